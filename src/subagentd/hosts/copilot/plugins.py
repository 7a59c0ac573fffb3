"""Copilot CLI's plugins: which are on, where each one is, and which of its files are agents."""

import os
from typing import Any

from msgspec import Struct, field

from subagentd import ospath
from subagentd.catalog import CATALOG
from subagentd.formats.document import Fault, cite
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import JsonFile
from subagentd.hostkit.sources import Layout
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.copilot.settings import State, UserSettings, read_project_settings, read_state
from subagentd.model import encodable

*OWN_MANIFESTS, MARKETPLACE = CATALOG["copilot"].manifests
_MANIFESTS = (*OWN_MANIFESTS, ".claude-plugin/plugin.json")
_PROJECT_SETTINGS = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
)
_OPEN_SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
_FLAT = Layout(".md", "flat")


class _Manifest(Struct):
    name: Any = None
    agents: list[str] | str | None = None
    schema: Any = field(default=None, name="$schema")


class _Entry(Struct):
    name: str
    source: Any = None


class _Marketplace(Struct):
    plugins: list[_Entry] = []


_read_manifest = JsonFile("copilot", _Manifest)
_read_marketplace = JsonFile("copilot", _Marketplace)


def plan(planner: Planner, config: str, settings: UserSettings, project: str | None) -> None:
    state = planner.settings(ospath.join(config, "config.json"), "user", read_state) or State()
    switches = dict(settings.enabled_plugins)
    if (
        project
        and (state.installed_plugins or settings.extra_known_marketplaces)
        and (planner.spec.is_trusted or _is_trusted(planner, project, state))
    ):
        for name in _PROJECT_SETTINGS:
            if layer := planner.settings(ospath.join(project, name), "project", read_project_settings):
                switches |= layer.enabled_plugins
    roots = {}
    for install in state.installed_plugins:
        key = f"{install.name}@{install.marketplace}" if install.marketplace else install.name
        if switches.get(key, install.enabled):
            default = ospath.join("installed-plugins", install.marketplace or "", install.name)
            roots[key] = normal_path(config, install.cache_path or default)
    for key in sorted(key for key, on in switches.items() if on):
        name, _, market = key.partition("@")
        if (folder := settings.marketplace_folder(market)) is None:
            continue
        if root := _entries(planner, normal_path(config, folder)).get(name):
            roots[key] = root
        elif key not in roots:
            cause = f"The plugin {cite(key)} is on, and its marketplace does not list it"
            fault = Fault("invalid-field", cause, "Correct the name, or the marketplace's path")
            planner.report_fault(ospath.join(config, "settings.json"), "user", "error", fault, "does not load it")
    for key, root in roots.items():
        _plugin(planner, key.partition("@")[0], root)


def plan_bundle(planner: Planner, root: str) -> None:
    plugins = _entries(planner, root)
    if root not in plugins.values() and any(planner.reader.exists(ospath.join(root, one)) for one in OWN_MANIFESTS):
        _plugin(planner, None, root)
    for name, folder in plugins.items():
        _plugin(planner, name, folder)


def _is_trusted(planner: Planner, project: str, state: State) -> bool:
    folders = (normal_path(folder) for folder in state.trusted_folders if os.path.isabs(folder))
    return any(ospath.is_below(path, folder) for folder in folders for path in (project, planner.reader.real(project)))


def _entries(planner: Planner, folder: str) -> dict[str, str]:
    """The plugins that a marketplace keeps in its own folder."""
    marketplace = planner.settings(ospath.join(folder, MARKETPLACE), "plugin", _read_marketplace) or _Marketplace()
    return {one.name: normal_path(folder, one.source) for one in marketplace.plugins if isinstance(one.source, str)}


def _plugin(planner: Planner, name: str | None, root: str) -> None:
    """The manifest may be missing or broken. It names the plugin only in a source folder, which no list names."""
    path = next((path for one in _MANIFESTS if planner.reader.exists(path := ospath.join(root, one))), "")
    manifest = (planner.settings(path, "plugin", _read_manifest) if path else None) or _Manifest()
    name = name or (manifest.name if isinstance(manifest.name, str) else encodable(os.path.basename(root)))
    if manifest.schema == _OPEN_SCHEMA:
        root, manifest = ospath.join(root, "com.github.copilot"), _Manifest()
    planner.plugin_agents(path, root, manifest.agents, plugin=name, rank=f"plugin {name}", layout=_FLAT)
