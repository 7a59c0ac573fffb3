"""Definitions and diagnostics: the values that hosts make, the wire carries and clients read."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from subagentd.catalog import HostName

DirectoryScope = Literal["managed", "project", "user", "plugin"]
Severity = Literal["error", "warning", "info"]
Access = Literal["read", "write", "run"]
Program = Literal["hook", "mcp-server"]
State = Literal["effective", "shadowed", "unloaded"]
HostState = Literal["effective", "shadowed", "inactive", "rejected"]
Outcome = Literal["loads", "cannot-start", "blocked", "merged", "shadowed", "inactive", "rejected", "unknown"]
"""What a host does with a file, best first. `unknown` is for a file on which subagentd itself failed."""
Code = Literal[
    "unreadable",
    "broken-link",
    "too-large",
    "encoding",
    "no-frontmatter",
    "syntax",
    "missing-field",
    "invalid-field",
    "unknown-field",
    "ignored-field",
    "legacy-rule",
    "truncated-value",
    "unrestricted-tools",
    "misplaced",
    "name-collision",
    "inactive",
    "host-fails",
    "not-portable",
    "unknown-tool",
    "cannot-start",
    "access-differs",
    "missing-reference",
    "unchecked",
    "internal-error",
]

SCOPES = ("managed", "cli", "project", "user", "plugin", "builtin")
"""In the order in which the merged view ranks them."""


class Directory(Struct, frozen=True, forbid_unknown_fields=True):
    """One more agents folder, laid out as the host's own."""

    path: str
    host: HostName
    scope: DirectoryScope


class PluginFile(Struct, frozen=True, forbid_unknown_fields=True):
    """An agent file that belongs to a plugin."""

    plugin: str
    path: str


class Position(Struct, frozen=True, order=True, gc=False):
    """Zero-based, in UTF-16 units, as in LSP."""

    line: int
    character: int


class Range(Struct, frozen=True, order=True, gc=False):
    start: Position
    end: Position


class Edit(Struct, frozen=True, gc=False):
    range: Range
    new_text: str


class Fix(Struct, frozen=True, omit_defaults=True, gc=False):
    """Either edits to the file, or a new path for it."""

    title: str
    edits: Sequence[Edit] = ()
    move_to: str | None = None


class Related(Struct, frozen=True, gc=False):
    path: str | None
    message: str
    range: Range | None = None


class Diagnostic(Struct, frozen=True, kw_only=True, gc=False):
    """What is wrong with a file, what one host does about it, and the remedy."""

    host: str
    path: str | None = None
    name: str | None = None
    severity: Severity
    code: str
    message: str
    """The next three as prose."""
    cause: str = ""
    effect: str = ""
    """What the host does about the cause, with the host as its unspoken subject: "ignores it"."""
    remedy: str = ""
    range: Range | None = None
    related: Sequence[Related] = ()
    fix: Fix | None = None
    ignored: bool = False
    """The project's `.subagentd.toml` ignores it."""
    lowered_from: Severity | None = None
    """Set where it is only a note because its host just borrows the file. Naming the host in `hosts` restores this."""
    needs_consent: bool = False
    """Only the user's own trust or approval is missing. `check PATH` takes that as given."""
    quotable: bool = False
    """Whether a client may print the file's text beside it. False for any file that may contain secrets."""

    @property
    def is_problem(self) -> bool:
        return self.severity != "info" and not self.ignored


class Permissions(Struct, frozen=True, gc=False):
    default: str = "ask"
    allow: Sequence[str] = ()
    ask: Sequence[str] = ()
    auto: Sequence[str] = ()
    deny: Sequence[str] = ()
    order: Sequence[str] | UnsetType = UNSET
    """Where the last match wins: the rules that may overlap one with another action, first to last."""


class HookGroup(Struct, frozen=True):
    matcher: str | None
    hooks: Sequence[dict[str, Any]]


class Agent(Struct, frozen=True, kw_only=True, gc=False):
    """What a host takes from one file, wherever that file lies."""

    name: str
    description: str
    tools: Sequence[str] | None = None
    disallowed_tools: Sequence[str] = ()
    model: str | None = None
    color: str | None = None
    reasoning_effort: str | None = None
    max_turns: int | None = None
    initial_prompt: str | None = None
    memory: str | None = None
    isolation: str | None = None
    skills: Sequence[str] = ()
    aliases: Sequence[str] = ()
    nickname_candidates: Sequence[str] = ()
    mcp_servers: Sequence[str | dict[str, Any]] = ()
    hooks: dict[str, list[HookGroup]] | None = None
    permissions: Permissions | None = None
    mode: str = "subagent"
    background: bool = False
    access: Sequence[Access] | None = None
    """The kinds of tool that the started agent has. None when that cannot be known."""
    programs: Sequence[Program] = ()
    """The kinds of program that its definition has the host run, whatever its tools."""
    unknown_tools: Sequence[str] = ()
    """The tools that it may be offered and whose powers we do not know, such as an MCP server's."""
    extra: dict[str, Any] = {}

    def each_server(self) -> Iterator[tuple[str, Any]]:
        """Each MCP server's name and settings. One that is only named has None."""
        for entry in self.mcp_servers:
            yield from [(entry, None)] if isinstance(entry, str) else entry.items()


class Verdict(Struct, frozen=True, kw_only=True, gc=False):
    """What one host does with one definition, why, and what the agent can or could do there."""

    outcome: Outcome
    reason: str = ""
    """A sentence without its full stop. Empty where it plainly loads."""
    code: str | None = None
    """That of the diagnostic which says more."""
    decided_by: str | None = None
    """The path of the winner, of the file that blocks it, or of the settings that turn it off."""
    winner: str | None = None
    """The id of the definition that the host takes in its place."""
    access: Sequence[Access] | None = None
    programs: Sequence[Program] = ()
    unknown_tools: Sequence[str] = ()

    @property
    def wins(self) -> bool:
        """Whether the host picks this copy, even if it then cannot use it."""
        return self.outcome in ("loads", "cannot-start", "blocked")

    @property
    def is_access_known(self) -> bool:
        """A shell can do anything, so beside one an unknown tool adds nothing."""
        return self.access is not None and ("run" in self.access or not self.unknown_tools)

    def can(self, kind: str) -> bool:
        return kind in (self.access or ()) or (kind == "run" and bool(self.programs))


class Summary(Agent, frozen=True, kw_only=True, gc=False):
    """An agent in its place in a view: a definition less its prompt."""

    id: str
    state: State
    shadowed_by: str | None
    scope: str
    origin: str
    plugin: str | None
    path: str | None
    real_path: str | None
    hosts: dict[str, HostState]
    digest: str
    verdicts: dict[str, Verdict] = {}
    """For each host in use that reads the file, or was meant to."""
    reader: str = ""
    """The host whose reading the other fields give."""
    unit: str | None = None
    """In a whole project's view, the folder of the package, plugin or collection that it belongs to."""
    other_access: dict[str, Sequence[Access] | None] = {}
    """In the merged view, the access in each host in use that loads the file with other access than `access`."""
    merged_in: Sequence[str] = ()
    """The hosts in which it is shadowed, and still gives its fields to the winner."""

    @property
    def deciding(self) -> dict[str, Verdict]:
        """The verdicts that say what it can do: those of the hosts that pick it, or else all."""
        return {host: verdict for host, verdict in self.verdicts.items() if verdict.wins} or self.verdicts


class Definition(Summary, frozen=True, kw_only=True, gc=False):
    """One agent, or a file that was meant to be one. `prompt` comes only from `get`, and from `list` with `prompts`."""

    prompt: str | None = None


class Key(Struct, frozen=True):
    """A top-level key that a host reads."""

    name: str
    summary: str
    values: Sequence[str] = ()
    """To suggest, narrowest first."""
    required: bool = False
    spellings: Sequence[str] = ()
    is_list: bool = False
    """Whether it takes several values, in which case `values` are its possible items."""
    is_map: bool = False
    """Whether its value is a map, in which case `values` are its possible keys."""
    splits_text: bool = False
    """Whether a list may also be written as text with commas."""
    other_values: Sequence[str] = ()
    """Known, and not worth suggesting, such as a tool's old name."""
    not_with: Sequence[str] = ()
    """The keys beside which the host refuses it, each as `key` or as `key: value`."""
    only_with: Sequence[str] = ()
    """The keys of which it needs one."""
    suggested: bool = True
    """False for a key that has no effect, or that is never needed."""


def line_number(place: Range | None) -> int:
    """From 1. What has no place is shown at the first line."""
    return place.start.line + 1 if place else 1


def encodable(text: str) -> str:
    """Spell the bytes of a file name that is not UTF-8 as `\\xNN`, so that JSON can carry it."""
    if text.isascii():
        return text
    try:
        return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    except UnicodeEncodeError:
        return text.encode("utf-8", "backslashreplace").decode()


def joined(parts: Iterable[str], last: str = "and") -> str:
    *first, final = list(parts) or [""]
    return f"{', '.join(first)} {last} {final}" if first else final


def printable(text: str) -> str:
    """Spell out whatever a terminal would act on: escape sequences, line breaks, changes of direction."""
    if text.isprintable():
        return text
    return "".join(one if one.isprintable() or one in _HARMLESS else ascii(one)[1:-1] for one in encodable(text))


_HARMLESS = "\xa0\u200c\u200d\u3000"  # spaces and joiners, which emoji and several scripts need
