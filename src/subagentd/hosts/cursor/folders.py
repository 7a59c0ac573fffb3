"""Where Cursor looks."""

import os

from msgspec import Struct

from subagentd import ospath
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import JsonFile
from subagentd.hostkit.sources import Layout
from subagentd.hosts.cursor import rules
from subagentd.model import encodable

_SUFFIXES = (".md", ".mdc", ".markdown")
MANIFESTS = (".cursor-plugin/plugin.json", ".claude-plugin/plugin.json", "plugin.json")


def _is_skipped_folder(name: str) -> bool:
    is_hidden = name.startswith(".") and not name.lower().endswith(_SUFFIXES)
    return is_hidden or name in ("node_modules", "__pycache__", "dist", "build")


LAYOUT = Layout(".md", "nested", skips=_is_skipped_folder, in_any_case=_SUFFIXES, deepest=10)


class _Manifest(Struct):
    name: str = ""
    agents: list[str] | str | None = None


_read_manifest = JsonFile("cursor", _Manifest)


def plan(planner: Planner) -> None:
    spec = planner.spec
    bases = [(base, scope) for base, scope in ((spec.workspace, "project"), (spec.home, "user")) if base]
    for base, scope in bases:
        planner.own_folder(ospath.join(base, ".cursor"), scope)
    for base, scope in bases:
        planner.folder(ospath.join(base, ".cursor", "agents"), scope)
        planner.folder(ospath.join(base, ".claude", "agents"), scope, origin="claude", parser=rules.borrowed)
        if scope == "project" and planner.is_shown:
            planner.folder(ospath.join(base, ".grok", "agents"), scope)
    if planner.wants("user"):
        _plan_local_plugins(planner, ospath.join(spec.home, ".cursor", "plugins", "local"))


def _plan_local_plugins(planner: Planner, folder: str) -> None:
    reader = planner.reader
    for name in reader.names(folder):
        root = ospath.join(folder, name)
        is_inside = reader.real(root).startswith(reader.real(folder) + "/")
        if is_inside and not name.startswith(".") and reader.is_folder(root):
            plan_plugin(planner, root)


def plan_plugin(planner: Planner, root: str) -> None:
    """The first manifest that can be read counts, and a plugin needs none."""
    paths = (ospath.join(root, name) for name in MANIFESTS)
    read = ((path, found) for path in paths if (found := planner.settings(path, "plugin", _read_manifest)))
    path, manifest = next(read, ("", _Manifest()))
    name = manifest.name or encodable(os.path.basename(root))
    planner.plugin_agents(path, root, manifest.agents, plugin=name, rank="plugin", parser=rules.plugin)
