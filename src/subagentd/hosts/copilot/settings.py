"""The few keys that we take from Copilot CLI's settings. `config.json` can also contain its sign-in token."""

from typing import Any

from msgspec import Struct

from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.settings import JsonFile, JsonPlaces
from subagentd.model import Range


class _Subagents(Struct, rename="camel"):
    disabled_subagents: list[str] = []


class _MarketplaceSource(Struct):
    source: str = ""
    path: str | None = None


class _Marketplace(Struct):
    source: _MarketplaceSource | str | None = None


class ProjectSettings(Struct, rename="camel"):
    enabled_plugins: dict[str, Any] = {}

    def __post_init__(self) -> None:
        """Parses are compared, and to Python `1` equals `true`."""
        self.enabled_plugins = {plugin: switch is True for plugin, switch in self.enabled_plugins.items()}


class UserSettings(ProjectSettings):
    subagents: _Subagents | None = None
    extra_known_marketplaces: dict[str, _Marketplace] = {}

    def marketplace_folder(self, name: str) -> str | None:
        source = (self.extra_known_marketplaces.get(name) or _Marketplace()).source
        return source.path if isinstance(source, _MarketplaceSource) and source.source == "directory" else None


class Install(Struct):
    name: str
    marketplace: str | None = None
    enabled: bool = True
    cache_path: str | None = None


class State(Struct, rename="camel"):
    """`config.json`, which the CLI writes itself."""

    installed_plugins: list[Install] = []
    trusted_folders: list[str] = []


@JsonFile("copilot", UserSettings, comments=True, trailing_commas=True).keeping
def read_user_settings(report: Report, settings: UserSettings) -> tuple[UserSettings, dict[str, Range | None]]:
    """With the place of each disabled agent's name."""
    names, places = (settings.subagents or _Subagents()).disabled_subagents, JsonPlaces(report, "subagents")
    return settings, {name: places.range(("subagents", "disabledSubagents", at)) for at, name in enumerate(names)}


read_project_settings = JsonFile("copilot", ProjectSettings, comments=True, trailing_commas=True)
read_state = JsonFile("copilot", State, comments=True)
