"""Where VS Code looks, in the order of its list of agents."""

import os
import sys
from itertools import islice
from typing import Any

from subagentd import ospath
from subagentd.catalog import CATALOG
from subagentd.formats import regex
from subagentd.hostkit.planning import git
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.sources import Layout
from subagentd.hostkit.spec import ViewSpec, normal_path
from subagentd.hosts.vscode import rules
from subagentd.hosts.vscode.settings import Switches, read_layer

MARKER, COMPANION = *CATALOG["vscode"].markers, *CATALOG["vscode"].companion_markers
_DEFAULTS = (MARKER, ".claude/agents", "~/.claude/agents", "~/.copilot/agents")
_OWNERS = {"/.github/agents": "copilot", "/.copilot/agents": "copilot", "/.claude/agents": "claude"}
_LOCATION = regex.deferred(r"(?![A-Za-z]:/|/|~(?!/))[^\\*?\[\]{}\0\n]{1,1024}")
_MOST_LOCATIONS = 200


def _is_another_kind(name: str) -> bool:
    is_named_so = name in ("README.md", "copilot-instructions.md") or name.lower() == "skill.md"
    return is_named_so or name.endswith((".prompt.md", ".instructions.md"))


LAYOUT = Layout(".md", "flat", skips=_is_another_kind)
_ELSEWHERE = Layout(".md", "flat", skips=lambda name: not name.endswith(rules.AGENT_SUFFIXES))


def plan(planner: Planner) -> None:
    spec, workspace = planner.spec, planner.spec.workspace
    if workspace and all(planner.reader.is_folder(ospath.join(workspace, one)) for one in (MARKER, COMPANION)):
        planner.mark_in_use(ospath.join(workspace, COMPANION))
    if not planner.is_shown:
        return
    profile = _profile(spec)
    folders = [(profile, "user"), *([(ospath.join(workspace, COMPANION), "project")] if workspace else ())]
    layers = planner.layers(((ospath.join(folder, "settings.json"), scope) for folder, scope in folders), read_layer)
    switches = planner.plan.details = Switches(**{one.name: one.value for one in layers.each("switch")})

    wanted = dict.fromkeys(_DEFAULTS, True) | {one.name: one.value for one in layers.each("location")}
    users = {*_DEFAULTS, *(one.name for one in layers.within("user").each("location") if one.value)}
    locations = list(islice((one for one in wanted if wanted[one] and _LOCATION.fullmatch(one)), _MOST_LOCATIONS))
    for one in locations:
        if one.startswith("~/"):  # what only a project names is no more trusted than the project
            _add(planner, normal_path(spec.home, f".{one[1:]}"), "user" if one in users else "project")
    _add(planner, ospath.join(profile, "prompts"), "user")
    roots = _roots(planner, workspace, switches) if workspace else []
    for one in locations:
        for root in () if one.startswith("~/") else roots:
            _add(planner, normal_path(root, one), "project")


def _profile(spec: ViewSpec) -> str:
    on_macos = sys.platform == "darwin"
    base = f"{spec.home}/Library/Application Support" if on_macos else spec.folder("XDG_CONFIG_HOME", ".config")
    return normal_path(base, "Code", "User")


def _roots(planner: Planner, workspace: str, switches: Switches) -> list[str]:
    """Its parents count only up to a git root, and only if that is found before the home folder."""
    lineage = git.lineage(planner.reader, workspace if switches.reads_parents else None)
    return lineage.folders if lineage.root and planner.spec.home not in lineage.folders[1:] else [workspace]


def _add(planner: Planner, path: str, scope: str) -> None:
    """A location may be one file. The name of the folder decides which files count, and how they are read."""
    is_file = path.endswith(".md") and not planner.reader.is_folder(path)
    folder, name = os.path.split(path) if is_file else (path, "")
    owner = next((owner for ending, owner in _OWNERS.items() if folder.endswith(ending)), None)
    layout = LAYOUT if owner else _ELSEWHERE
    more: dict[str, Any] = {"origin": owner or "vscode", "parser": rules.claudes if owner == "claude" else rules.own}
    if not is_file:
        planner.folder(path, scope, layout=layout, **more)
    elif layout.skips and not layout.skips(name):
        planner.file(path, scope, **more)
