"""The few keys that we take from Copilot CLI's settings. `config.json` can also contain its sign-in token."""

from typing import Any

from msgspec import Struct

from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, JsonPlaces, Settings, json_settings, read_json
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


def read_user_settings(data: bytes) -> Settings[tuple[UserSettings, dict[str, Range | None]]]:
    """With the place of each disabled agent's name."""
    report = Report("copilot", data, SETTINGS_REFUSAL)
    if (settings := read_json(report, UserSettings, comments=True, trailing_commas=True)) is None:
        return Settings(None, report.diagnostics())
    names = settings.subagents and settings.subagents.disabled_subagents
    disabled = JsonPlaces(report, "subagents").items(names, "subagents", "disabledSubagents")
    return Settings((settings, disabled), report.diagnostics())


read_project_settings = json_settings("copilot", ProjectSettings, comments=True, trailing_commas=True)
read_state = json_settings("copilot", State, comments=True)
