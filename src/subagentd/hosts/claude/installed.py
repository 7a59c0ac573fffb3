"""Which plugins are on for a user, and where their files are. Each one that is on and does not load gets an error."""

from msgspec import Struct, field

from subagentd import ospath
from subagentd.environment import expand_home
from subagentd.formats.document import cite
from subagentd.hostkit.planning.layers import Layers, Setting
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import JsonFile
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.claude.manifests import MARKETPLACE_MANIFEST, PLUGIN_MANIFEST, Marketplace, parse_marketplace
from subagentd.hosts.claude.plugins import (
    Listing,
    Plugin,
    add_agents,
    folder_name,
    open_in_place,
    open_plugin,
    report_not_loaded,
)
from subagentd.hosts.claude.settings import PLUGIN_FOLDERS, PLUGIN_SWITCHES
from subagentd.model import encodable

_SKILLS, _INLINE = "skills-dir", "inline"
_NOT_MARKETPLACES = (_SKILLS, _INLINE, "builtin", "synced")
"""What follows the `@` in the id of a plugin that comes from no marketplace."""


class _Install(Struct, rename="camel"):
    install_path: str
    scope: str = "user"
    project_path: str | None = None


class _Installs(Struct):
    plugins: dict[str, list[_Install] | _Install] = field(default_factory=dict)


class _Origin(Struct):
    source: str = ""
    path: str | None = None


class _KnownMarketplace(Struct, rename="camel"):
    install_location: str
    source: _Origin = field(default_factory=_Origin)


_parse_installs = JsonFile("claude", _Installs)
_parse_known = JsonFile("claude", dict[str, _KnownMarketplace])


class _OpenMarketplace(Struct, frozen=True):
    content: Marketplace
    path: str
    root: str
    is_local: bool
    """Whether it is a folder of the user's, whose plugins are read in place and not from the cache."""


def plan_plugins(planner: Planner, config: str, layers: Layers, projects: set[str]) -> None:
    """`projects` are the real paths for which a plugin may be installed, to count in this workspace."""
    finder = _Finder(planner, config, projects)
    if folders := layers.within("user").deciding(PLUGIN_FOLDERS):
        for written in dict.fromkeys(filter(None, folders.value.split(":"))):
            finder.add_folder(normal_path(config, expand_home(written, planner.spec.home)), folders)
    switches = layers.by_name(PLUGIN_SWITCHES)
    enabled = {plugin_id: switch for plugin_id, switch in switches.items() if switch.value}
    disabled = switches.keys() - enabled.keys()
    finder.add_from_marketplaces(enabled)
    finder.add_skills_folder(disabled)
    finder.drop_unmet_dependencies(disabled)
    for plugin, _ in finder.found.values():
        add_agents(planner, plugin)


class _Finder:
    def __init__(self, planner: Planner, config: str, projects: set[str]) -> None:
        self._planner = planner
        self._reader = planner.reader
        self._config = config
        self._projects = projects
        self.found: dict[str, tuple[Plugin, Setting]] = {}
        self._assumed: set[str] = set()
        """Plugins that are on, but outside the view. They count as dependencies."""

    def add_folder(self, root: str, mention: Setting) -> None:
        if not self._reader.is_folder(root):
            cause = "A folder in `env.CLAUDE_CODE_PLUGIN_DIRS` does not exist"
            report_not_loaded(self._planner, mention, folder_name(root), cause, "Correct the path, or remove it")
        elif self._planner.wants("user") and (plugin := open_plugin(self._planner, root, folder_name(root))):
            self.found.setdefault(f"{plugin.manifest.name}@{_INLINE}", (plugin, mention))

    def add_skills_folder(self, disabled: set[str]) -> None:
        skills = ospath.join(self._config, "skills")
        for name in self._reader.names(skills) if self._planner.wants("user") else ():
            root, plugin_id = ospath.join(skills, name), f"{encodable(name)}@{_SKILLS}"
            manifest = ospath.join(root, PLUGIN_MANIFEST)
            is_on = plugin_id not in disabled and self._reader.exists(manifest)
            if is_on and (plugin := open_plugin(self._planner, root, encodable(name))):
                self.found[plugin_id] = plugin, Setting("name", name, path=manifest, scope="plugin")

    def add_from_marketplaces(self, enabled: dict[str, Setting]) -> None:
        by_marketplace: dict[str, dict[str, Setting]] = {}
        for plugin_id, mention in sorted(enabled.items()):
            if (market := plugin_id.partition("@")[2]) in _NOT_MARKETPLACES:
                self._assumed.add(plugin_id)
            else:
                by_marketplace.setdefault(market, {})[plugin_id] = mention
        if not by_marketplace:
            return
        records = ospath.join(self._config, "plugins")
        known_path = ospath.join(records, "known_marketplaces.json")
        known = self._planner.settings(known_path, "user", _parse_known)
        if known is None and self._reader.exists(known_path):  # its own error says why
            return
        installs_path = ospath.join(records, "installed_plugins.json")
        installs = self._planner.settings(installs_path, "user", _parse_installs)
        is_broken = installs is None and self._reader.exists(installs_path)
        for market, plugins in by_marketplace.items():
            marketplace = self._open_marketplace(market, (known or {}).get(market), plugins)
            if marketplace and (marketplace.is_local or not is_broken):
                for plugin_id, mention in plugins.items():
                    recorded = installs.plugins.get(plugin_id, []) if installs else []
                    self._add(plugin_id, mention, marketplace, recorded if isinstance(recorded, list) else [recorded])

    def _open_marketplace(
        self, name: str, known: _KnownMarketplace | None, plugins: dict[str, Setting]
    ) -> _OpenMarketplace | None:
        if not name:
            cause, remedy = "This id names no marketplace", "Write it as `plugin@marketplace`"
        elif known is None:
            cause, remedy = f"The marketplace {cite(name)} is unknown", "Add it with `claude plugin marketplace add`"
        else:
            root = path = normal_path(self._config, known.install_location)
            if self._reader.is_folder(root):  # one from a URL is stored as a single file
                own_path = known.source.path if known.source.source in ("github", "git") else None
                path = normal_path(root, own_path or MARKETPLACE_MANIFEST)
            if self._reader.exists(path):
                content = self._planner.settings(path, "plugin", parse_marketplace)
                return _OpenMarketplace(content, path, root, known.source.source == "directory") if content else None
            cause = f"The marketplace {cite(name)} is gone from {encodable(root)}"
            remedy = "Restore it, or add it again with `claude plugin marketplace add`"
        for plugin_id, mention in plugins.items():
            report_not_loaded(self._planner, mention, plugin_id, cause, remedy)
        return None

    def _add(self, plugin_id: str, mention: Setting, marketplace: _OpenMarketplace, installs: list[_Install]) -> None:
        name, _, market = plugin_id.partition("@")
        install = min(installs, key=self._distance, default=None)
        entry = marketplace.content.entries.get(name)
        if not self._planner.wants(install.scope if install else mention.scope):
            self._assumed.add(plugin_id)
            return
        if entry is None:
            cause = f"The marketplace {cite(market)} does not list {cite(name)}"
            remedy = "Update the marketplace, or remove this from `enabledPlugins`"
            report_not_loaded(self._planner, mention, plugin_id, cause, remedy)
            return
        listing = Listing(entry, marketplace.path)
        cache = normal_path(self._config, install.install_path) if install else ""
        plugin = None
        if entry.fault or (entry.folder and marketplace.is_local):
            plugin = open_in_place(self._planner, marketplace.root, name, listing)
        elif why := self._why_not_installed(install, cache, is_fetched=entry.folder is None):
            report_not_loaded(self._planner, mention, plugin_id, why, "Install it with `claude plugin install`")
        else:
            plugin = open_plugin(self._planner, cache, name, listing)
        if plugin:
            self.found[plugin_id] = plugin, mention

    def _distance(self, install: _Install) -> int:
        """0 for this project's install, 1 for the user's, and 2 for another project's."""
        if not install.project_path or install.scope in ("user", "managed"):
            return 1
        return 0 if self._reader.real(normal_path("/", install.project_path)) in self._projects else 2

    def _why_not_installed(self, install: _Install | None, cache: str, *, is_fetched: bool) -> str | None:
        if install is None:
            return "This plugin is enabled but not installed"
        if is_fetched and self._distance(install) == 2:
            return "This plugin is installed only for another project"
        return None if self._reader.is_folder(cache) else f"The installed copy is gone from {encodable(cache)}"

    def drop_unmet_dependencies(self, disabled: set[str]) -> None:
        """A plugin that is dropped takes those that need it along."""
        while unmet := {one: needed for one in self.found if (needed := self._unmet_dependency(one))}:
            for plugin_id, needed in unmet.items():
                state = "is turned off" if needed in disabled else "is missing or does not load"
                cause = f"The dependency {cite(needed)} {state}"
                _, mention = self.found.pop(plugin_id)
                report_not_loaded(self._planner, mention, plugin_id, cause, "Install and enable that plugin")

    def _unmet_dependency(self, plugin_id: str) -> str | None:
        market = plugin_id.partition("@")[2]
        for needed in self.found[plugin_id][0].dependencies:
            if "@" not in needed and market in _NOT_MARKETPLACES:  # it has no marketplace of its own, so any will do
                if not any(other.startswith(f"{needed}@") for other in (*self.found, *self._assumed)):
                    return needed
                continue
            full = needed if "@" in needed else f"{needed}@{market}"
            if full not in self.found and full not in self._assumed:
                return full
        return None
