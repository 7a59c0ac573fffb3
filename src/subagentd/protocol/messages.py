"""Each method's parameters and result. Parameters refuse unknown fields; results tolerate them."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from subagentd.catalog import HostName, HostOrAll
from subagentd.model import Definition, Diagnostic, Directory, Key, PluginFile, Range, Related


class NoParams(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """For methods that take no view."""


class ViewParams(NoParams, frozen=True, kw_only=True):
    """Which host, started where, with which environment."""

    workspace: str | None = None
    host: HostOrAll = "all"
    also_hosts: tuple[HostName, ...] = ()
    """In use even where no folder shows it, unless a `hosts` setting chooses."""
    env: dict[str, str | None] | None = None
    include_user: bool = True
    include_defaults: bool = True
    profile: str | UnsetType = UNSET
    directories: tuple[Directory, ...] = ()
    cli_agents: dict[str, Any] | None = None
    plugin_files: tuple[PluginFile, ...] = ()
    project: bool = False
    """The whole project around the workspace: every package, plugin and collection."""
    assume_trust: bool = False
    """As if the user had trusted the workspace in each tool, and approved its agents."""
    sync: bool = False


class ListParams(ViewParams, frozen=True, kw_only=True):
    prompts: bool = False


class GetParams(ViewParams, frozen=True, kw_only=True):
    """Exactly one of `name` and `id`."""

    name: str | None = None
    id: str | None = None
    any_state: bool = False
    """If no such agent is effective, give one that is shadowed or unloaded."""


class ExplainParams(ViewParams, frozen=True, kw_only=True):
    """Exactly one of `name` and `path`."""

    name: str | None = None
    path: str | None = None


class ValidateParams(ViewParams, frozen=True, kw_only=True):
    path: str
    text: str


class FieldsParams(ViewParams, frozen=True, kw_only=True):
    path: str


class CheckParams(ViewParams, frozen=True, kw_only=True):
    """With `paths`, only those are checked, and as in any clone: nothing of this machine plays a part."""

    project: bool = True
    paths: tuple[str, ...] = ()


class HostsParams(ViewParams, frozen=True, kw_only=True):
    only_in_use: bool = False


class UnsubscribeParams(NoParams, frozen=True, kw_only=True):
    subscription: int


class Listing(Struct, frozen=True):
    """Definitions are sorted by name, then by rank."""

    revision: int
    effective: Sequence[Definition]
    shadowed: Sequence[Definition]
    diagnostics: Sequence[Diagnostic]
    unloaded: Sequence[Definition] = ()

    @property
    def definitions(self) -> list[Definition]:
        return [*self.effective, *self.shadowed, *self.unloaded]


class Subscribed(Listing, frozen=True, kw_only=True):
    subscription: int


class Assumption(Struct, frozen=True):
    """The version of a tool that was taken to be in use. `path` is a file with keys that only it has."""

    host: str
    path: str | None = None


class Checked(Struct, frozen=True):
    """Each finding once. `files` counts the agent files that were read, and `hosts` are those that read them."""

    diagnostics: Sequence[Diagnostic]
    files: int
    hosts: Sequence[str]
    root: str | None
    is_restricted: bool = False
    """Whether `hosts` or `exclude` in `.subagentd.toml` may have left files out."""
    assumed: Sequence[Assumption] = ()
    """Those without which there would be other errors or warnings."""


class UnitInfo(Struct, frozen=True):
    path: str
    kind: Literal["package", "plugin", "collection"]


class Match(Struct, frozen=True):
    """`others` are the further copies of that name which some host picks."""

    definition: Definition
    others: Sequence[Definition] = ()


class Searched(Struct, frozen=True):
    path: str
    scope: str
    exists: bool


class Candidate(Struct, frozen=True):
    definition: Definition
    reason: str
    influences: Sequence[Related] = ()
    """The settings that change its access or its permissions."""


class HostExplanation(Struct, frozen=True):
    """`obstacles` are faults elsewhere that can keep the agent from loading, such as a broken settings file."""

    candidates: Sequence[Candidate]
    diagnostics: Sequence[Diagnostic]
    searched: Sequence[Searched]
    obstacles: Sequence[Diagnostic] = ()
    unloaded: Sequence[Definition] = ()
    is_settings: bool = False
    """Whether the path that was asked about is one of the host's settings files."""

    @property
    def has_a_say(self) -> bool:
        return bool(self.candidates or self.unloaded or self.diagnostics or self.is_settings)


class Explanation(Struct, frozen=True):
    """`suggestions` contains near names, when no host knows anything of the one asked for."""

    hosts: dict[str, HostExplanation]
    suggestions: Sequence[str] = ()
    unit: UnitInfo | None = None
    """In a whole project's view, the one that the answer is for."""
    unchecked: Diagnostic | None = None
    """In a whole project's view, for a path that looks like an agent and that no tool reads."""


EffectKind = Literal["turns-off", "widens", "narrows"]


class Effect(Struct, frozen=True):
    """What one setting does to some agents. `phrase` has the setting as its unspoken subject: "allows `bash`"."""

    host: str
    range: Range
    kind: EffectKind
    phrase: str
    agents: Sequence[str]


class Validation(Struct, frozen=True):
    recognized: bool
    definitions: Sequence[Definition]
    diagnostics: Sequence[Diagnostic]
    unloaded: Sequence[Definition] = ()
    effects: Sequence[Effect] = ()


class HostSources(Struct, frozen=True):
    """`settings` are the other files that the answer depends on. `suffixes` end the files that matter in a folder."""

    in_use: bool
    searched: Sequence[Searched]
    settings: Sequence[str] = ()
    suffixes: Sequence[str] = ()
    only_borrows: bool = False
    """Whether it has no agents of its own in the project, so that its findings on others' files are notes."""


class Sources(Struct, frozen=True):
    hosts: dict[str, HostSources]
    chosen_in: str | None = None
    """The `.subagentd.toml` whose `hosts` decides which are in use."""
    units: Sequence[UnitInfo] = ()
    """In a whole project's view. The first is the package at its root."""
    markers: Sequence[str] = ()
    """In a whole project's view, the relative paths that make a folder a unit. Send `sync` when one appears."""


class FileKeys(Struct, frozen=True):
    """The keys of the host that owns a file. `host` is null where none would read it."""

    host: str | None
    keys: Sequence[Key]
    matters: bool = False
    """Whether the view reads the file, as an agent or as settings, or would report it as misplaced."""
    workspace: str | None = None
    """Otherwise, the folder of another project in which it may."""


class WatcherStatus(Struct, frozen=True):
    state: Literal["watching", "degraded"]
    reason: str | None = None
    folders: int = 0
    mode: str = "events"
    stalled: bool = False
    """Whether a call to the file system has not returned, so that answers may be late."""


class ViewStatus(Struct, frozen=True, kw_only=True):
    workspace: str | None = None
    host: str = "all"
    revision: int = 0
    effective: int = 0
    shadowed: int = 0
    diagnostics: int = 0
    subscribers: int = 0
    pinned: bool = False


class Stats(Struct, frozen=True, kw_only=True):
    files: int = 0
    parses: int = 0
    cached_parses: int = 0
    sweeps: int = 0
    sweep_repairs: int = 0
    connections: int = 0
    subscriptions: int = 0
    log_lines_dropped: int = 0


class HostInfo(Struct, frozen=True):
    """`evidence` says whether that version was `run`, or only its `source` or its makers' `sdk` was read."""

    name: str
    title: str
    version: str
    evidence: str
    merges: bool = False
    """Whether definitions of one name can merge. A definition's `merged_in` says whether it does."""


ChosenBy = Literal["named", "installed", "keys", "default"]


class Installed(Struct, frozen=True):
    """`version` is null where it cannot be told without running the command."""

    command: str
    version: str | None
    is_unknown_major: bool = False
    """Whether its major version is another than the rules were checked against."""


class HostUse(HostInfo, frozen=True, kw_only=True):
    """`decided_by` is the folder or file behind `reason`. `installed` is null where no command was found."""

    in_use: bool
    reason: Literal["named", "found", "not-named", "not-found", "other-version"] = "not-found"
    decided_by: str | None = None
    chosen_by: ChosenBy | None = None
    """What chose among the versions of this tool, where there was a choice to make."""
    installed: Installed | None = None


class Hosts(Struct, frozen=True):
    hosts: Sequence[HostUse]


class Status(Struct, frozen=True, kw_only=True):
    version: str
    protocol: int
    instance: str
    pid: int
    uptime_s: float
    watcher: WatcherStatus
    views: Sequence[ViewStatus]
    stats: Stats
    socket: str | None = None
    log_file: str | None = None
    hosts: Sequence[HostInfo] = ()
    variables: Sequence[str] = ()


METHODS: dict[str, tuple[type[NoParams], type | None]] = {
    "list": (ListParams, Listing),
    "get": (GetParams, Match),
    "explain": (ExplainParams, Explanation),
    "validate": (ValidateParams, Validation),
    "check": (CheckParams, Checked),
    "sources": (ViewParams, Sources),
    "hosts": (HostsParams, Hosts),
    "fields": (FieldsParams, FileKeys),
    "subscribe": (ListParams, Subscribed),
    "unsubscribe": (UnsubscribeParams, None),
    "status": (NoParams, Status),
    "shutdown": (NoParams, None),
}
"""Each method's parameters and result."""
