"""Whether Qwen Code trusts a workspace, once `security.folderTrust.enabled` makes it ask."""

import os
from typing import Any

from subagentd import ospath
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import json_settings
from subagentd.hostkit.spec import normal_path

_read = json_settings("qwen", dict[str, Any], comments=True)


def is_trusted(planner: Planner, config: str, workspace: str) -> bool:
    """The deepest rule that covers it decides, and of two the one that denies. None means untrusted."""
    path = planner.spec.variable("QWEN_CODE_TRUSTED_FOLDERS_PATH") or ospath.join(config, "trustedFolders.json")

    def real(folder: str) -> str:
        return planner.reader.real(folder).rstrip("/") + "/"

    covering = []
    for written, level in (planner.settings(path, "user", _read) or {}).items():
        if level in ("TRUST_FOLDER", "TRUST_PARENT", "DO_NOT_TRUST") and written.isprintable():
            folder = normal_path(workspace, written)
            root = real(os.path.dirname(folder) if level == "TRUST_PARENT" else folder)
            if real(workspace).startswith(root):
                covering.append((len(root), level == "DO_NOT_TRUST"))
    return bool(covering) and not max(covering)[1]
