"""Where VT Code looks."""

import os
import sys

from msgspec import Struct

from subagentd.hostkit.planner import Planner
from subagentd.hostkit.settings import json_settings
from subagentd.hostkit.sources import Layout
from subagentd.hostkit.spec import ViewSpec
from subagentd.hosts.vtcode import rules

MARKDOWN = Layout(".md", "flat")
_TOML = Layout(".toml", "flat")
_LEGACY_WINS = "the legacy home folder is read first and wins, though the config folder was meant to"
_ON_MACOS = "Library/Application Support/com.vinhnx.vtcode"


class _Manifest(Struct):
    name: str
    agents: list[str] | None = None


_read_manifest = json_settings("vtcode", _Manifest)


def plan(planner: Planner) -> None:
    spec = planner.spec
    legacy = spec.folder("VTCODE_HOME", ".vtcode")
    if spec.workspace:
        _own(planner, os.path.join(spec.workspace, ".vtcode"), "project")
        _borrowed(planner, spec.workspace, "project")
    for folder in dict.fromkeys((legacy, _app_folder(spec, "VTCODE_CONFIG", "XDG_CONFIG_HOME", ".config"))):
        _own(planner, folder, "user")
    _borrowed(planner, spec.home, "user")

    bases = []
    if planner.wants("user"):
        codex_home = spec.variable("CODEX_HOME")
        bases = (
            [codex_home] if codex_home else [_app_folder(spec, "VTCODE_DATA", "XDG_DATA_HOME", ".local/share"), legacy]
        )
    if spec.workspace:
        bases += [os.path.join(spec.workspace, name) for name in (".vtcode", ".agents")]
    for root in dict.fromkeys(os.path.join(base, "plugins") for base in bases):
        for name in planner.reader.names(root):
            _plugin(planner, os.path.join(root, name))


def plan_plugin_files(planner: Planner) -> None:
    for entry in planner.spec.plugin_files:
        planner.file(entry.path, "plugin", rank="plugins", plugin=entry.plugin, parser=rules.plugin)


def _app_folder(spec: ViewSpec, own_variable: str, xdg_variable: str, xdg_default: str) -> str:
    if sys.platform == "darwin":
        return spec.folder(own_variable, _ON_MACOS)
    return spec.variable(own_variable) or os.path.join(spec.folder(xdg_variable, xdg_default), "vtcode")


def _own(planner: Planner, folder: str, scope: str) -> None:
    planner.own_folder(folder, scope)
    planner.folder(os.path.join(folder, "agents"), scope, rank=f"own {scope}", tie_rule=_LEGACY_WINS)


def _borrowed(planner: Planner, base: str, scope: str) -> None:
    planner.folder(os.path.join(base, ".claude", "agents"), scope, origin="claude")
    planner.folder(os.path.join(base, ".codex", "agents"), scope, origin="codex", layout=_TOML, parser=rules.toml)


def _plugin(planner: Planner, folder: str) -> None:
    path = os.path.join(folder, ".vtcode-plugin", "plugin.json")
    if manifest := planner.settings(path, "plugin", _read_manifest):
        details = {"rank": "plugins", "plugin": manifest.name, "parser": rules.plugin}
        for file in planner.listed_files(path, folder, manifest.agents or []):
            planner.file(file, "plugin", **details)
        planner.folder(os.path.join(folder, "agents"), "plugin", **details)
