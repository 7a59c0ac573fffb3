"""Where VT Code looks, and what it means when both of its user folders have a name."""

import os
import sys

from msgspec.structs import replace

from subagentd import ospath
from subagentd.formats.document import cite
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.sources import Found, Layout
from subagentd.hostkit.spec import ViewSpec, normal_path
from subagentd.hosts.vtcode import config, plugins, rules

MARKDOWN = Layout(".md", "flat")
_TOML = Layout(".toml", "flat")
_LEGACY, _CANONICAL = "legacy", "canonical"
_LEGACY_WINS = "the legacy home folder is read first and wins, though the config folder was meant to"
_ON_MACOS = "Library/Application Support/com.vinhnx.vtcode"


def plan(planner: Planner) -> None:
    spec = planner.spec
    legacy = spec.folder("VTCODE_HOME", ".vtcode")
    if spec.workspace:
        planner.own_agents(ospath.join(spec.workspace, ".vtcode"), "project")
        _borrowed(planner, spec.workspace, "project")
        config.plan_switch(planner, spec.workspace)
    planner.own_agents(legacy, "user", details=_LEGACY)
    if (canonical := _app_folder(spec, "VTCODE_CONFIG", "XDG_CONFIG_HOME", ".config")) != legacy:
        planner.own_agents(canonical, "user", details=_CANONICAL)
    _borrowed(planner, spec.home, "user")

    bases = []
    if planner.wants("user"):
        codex_home = spec.variable("CODEX_HOME")
        bases = (
            [codex_home] if codex_home else [_app_folder(spec, "VTCODE_DATA", "XDG_DATA_HOME", ".local/share"), legacy]
        )
    if spec.workspace:
        bases += [ospath.join(spec.workspace, name) for name in (".vtcode", ".agents")]
    for root in dict.fromkeys(ospath.join(base, "plugins") for base in bases):
        for name in planner.reader.names(root):
            plugins.plan_plugin(planner, ospath.join(root, name))


def _app_folder(spec: ViewSpec, own_variable: str, xdg_variable: str, xdg_default: str) -> str:
    if sys.platform == "darwin":
        return spec.folder(own_variable, _ON_MACOS)
    xdg = spec.raw_variable(xdg_variable) or ""
    return spec.variable(own_variable) or normal_path(spec.home, xdg if os.path.isabs(xdg) else xdg_default, "vtcode")


def _borrowed(planner: Planner, base: str, scope: str) -> None:
    planner.folder(ospath.join(base, ".claude", "agents"), scope, origin="claude")
    planner.folder(ospath.join(base, ".codex", "agents"), scope, origin="codex", layout=_TOML, parser=rules.toml)


def compare_user_folders(candidates: list[Found], _details: object) -> list[Found]:
    """VT Code copies the legacy folder into the config folder, so a name in both is a problem only if they differ."""
    if len(candidates) < 2:
        return candidates
    loaded = [found for found in candidates if found.parsed.agent]
    legacy, canonical = (
        next((one for one in loaded if one.source.details == kind), None) for kind in (_LEGACY, _CANONICAL)
    )
    if legacy is None or canonical is None or legacy.real_path == canonical.real_path:
        return candidates
    if legacy.digest == canonical.digest:
        cause = "This is an identical copy, made at start-up, of a file in the legacy home folder"
        remedy = "Remove that one before you edit this one"
        marked = {canonical: canonical.colliding(legacy, "info", cause, "reads that one", remedy)}
    else:
        cause, remedy = f"Both user folders have an agent named {cite(legacy.name or '')}", "Remove one"
        marked = {
            legacy: legacy.colliding(canonical, "warning", cause, f"takes this one ({_LEGACY_WINS})", remedy),
            canonical: canonical.colliding(legacy, "warning", cause, f"skips this one ({_LEGACY_WINS})", remedy),
        }
    if legacy is loaded[0]:
        marked[canonical] = replace(marked[canonical], explanation=_LEGACY_WINS.capitalize())
    return [marked.get(found, found) for found in candidates]
