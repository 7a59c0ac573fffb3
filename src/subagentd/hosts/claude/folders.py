"""Where Claude Code looks, and the settings that deny agents and turn plugins on."""

import os
import re
from typing import Any

from msgspec import Struct, field

from subagentd.hostkit import git
from subagentd.hostkit.gates import NameGate
from subagentd.hostkit.planner import Planner
from subagentd.hostkit.settings import json_settings
from subagentd.hostkit.sources import Reason
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.claude import rules

_DENY_RULE = re.compile(r"(?:Agent|Task)\((.+)\)")


class _Permissions(Struct):
    deny: list[Any] | None = None


class _Settings(Struct, rename="camel"):
    permissions: _Permissions | None = None
    enabled_plugins: dict[str, Any] | None = None


class _Install(Struct, rename="camel"):
    install_path: str
    scope: str = "user"
    project_path: str | None = None


class _Installed(Struct):
    plugins: dict[str, list[_Install] | _Install] = field(default_factory=dict)


class _Manifest(Struct):
    name: str | None = None
    agents: list[str] | str | None = None


_read_settings = json_settings("claude", _Settings)
_read_installed = json_settings("claude", _Installed)
_read_manifest = json_settings("claude", _Manifest)


def plan(planner: Planner) -> None:
    spec = planner.spec
    config = spec.folder("CLAUDE_CONFIG_DIR", ".claude")
    managed = planner.system_folder("/etc/claude-code", on_macos="/Library/Application Support/ClaudeCode")
    lineage = git.lineage(planner.reader, spec.workspace)
    projects = _project_folders(planner, lineage)

    planner.folder(os.path.join(managed, ".claude", "agents"), "managed")
    for folder, scope in [*((os.path.join(project, ".claude"), "project") for project in projects), (config, "user")]:
        planner.own_folder(folder, scope)
        planner.folder(os.path.join(folder, "agents"), scope)

    weakest_first = {os.path.join(config, "settings.json"): "user"}
    if spec.workspace:
        weakest_first.setdefault(os.path.join(spec.workspace, ".claude", "settings.json"), "project")
        for folder in (spec.workspace, lineage.root or spec.workspace):
            weakest_first[os.path.join(folder, ".claude", "settings.local.json")] = "project"
    weakest_first[os.path.join(managed, "managed-settings.json")] = "managed"
    if enabled := _apply_settings(planner, weakest_first):
        _plugins(planner, config, enabled, {planner.reader.real(folder) for folder in projects})


def _project_folders(planner: Planner, lineage: git.Lineage) -> list[str]:
    reader = planner.reader
    home = reader.real(planner.spec.home)
    folders: list[str] = []
    for folder in lineage.folders:
        if reader.real(folder) == home:
            return folders
        folders.append(folder)
    if lineage.root and not reader.is_folder(os.path.join(lineage.root, ".claude", "agents")):
        folders += filter(None, [git.main_checkout(reader, lineage.root)])
    return folders


def _apply_settings(planner: Planner, weakest_first: dict[str, str]) -> list[str]:
    """Record the denied agents, and return the plugins that are on."""
    enabled: dict[str, Any] = {}
    reasons: dict[str, Reason] = {}
    for path, scope in weakest_first.items():
        if settings := planner.settings(path, scope, _read_settings):
            enabled |= settings.enabled_plugins or {}
            for rule in (settings.permissions and settings.permissions.deny) or []:
                if isinstance(rule, str) and (denied := _DENY_RULE.fullmatch(rule.strip())):
                    reasons[denied[1]] = Reason(
                        "A rule in `permissions.deny` names this agent", "Remove that rule", path
                    )
    planner.plan.gates.append(NameGate(reasons))
    return sorted(plugin for plugin, on in enabled.items() if on is True)


def _plugins(planner: Planner, config: str, enabled: list[str], projects: set[str]) -> None:
    record = os.path.join(config, "plugins", "installed_plugins.json")
    installed = planner.settings(record, "user", _read_installed) or _Installed()

    def distance(install: _Install) -> int:
        if not install.project_path:
            return 1
        return 0 if planner.reader.real(normal_path("/", install.project_path)) in projects else 2

    for plugin in enabled:
        if installs := installed.plugins.get(plugin):
            install = min(installs, key=distance) if isinstance(installs, list) else installs
            if planner.wants(install.scope):
                _plugin(planner, plugin.partition("@")[0], normal_path(config, install.install_path))


def _plugin(planner: Planner, name: str, root: str) -> None:
    path = os.path.join(root, ".claude-plugin", "plugin.json")
    manifest = planner.settings(path, "plugin", _read_manifest) if planner.reader.exists(path) else _Manifest()
    if manifest is None:
        return
    name = manifest.name or name
    details = {"rank": f"plugin {name}", "plugin": name, "parser": rules.plugin}
    if manifest.agents is None:
        planner.folder(os.path.join(root, "agents"), "plugin", **details)
        return
    listed = [manifest.agents] if isinstance(manifest.agents, str) else manifest.agents
    for entry in planner.listed_files(path, root, listed):
        (planner.folder if planner.reader.is_folder(entry) else planner.file)(entry, "plugin", **details)
