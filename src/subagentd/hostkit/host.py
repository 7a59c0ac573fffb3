"""The interface of a host: where it looks, what is in a file, and which definition wins."""

import os
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from subagentd.catalog import TITLES
from subagentd.formats.document import Document
from subagentd.hostkit.parsing.key_table import KeyTable
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.powers.grants import Grants
from subagentd.hostkit.powers.tool_limit import Enforcement, Purpose, ToolLimit
from subagentd.hostkit.result import AgentParser, ParseResult
from subagentd.hostkit.sources import Found, Layout, Location
from subagentd.model import SCOPES, Access, Agent, Directory

if TYPE_CHECKING:
    from subagentd.hostkit.planning.planner import Planner

_REVERSED_BYTES = bytes(range(255, -1, -1))


def first_path_wins(path: str) -> bytes:
    """Compares folder by folder, as Rust's paths do."""
    return os.fsencode(path).replace(b"/", b"\0")


def last_path_wins(path: str) -> bytes:
    return os.fsencode(path).translate(_REVERSED_BYTES) + b"\xff"


class Host(Struct, frozen=True, kw_only=True):
    """One coding tool's rules. Its functions are pure: the engine decides when to call them, and caches the results."""

    name: str

    # Where does it look?
    plan: Callable[["Planner"], None]
    """Adds the places that it reads by default, best first within each scope."""
    plan_given: Callable[["Planner"], None] = lambda _planner: None
    """Adds the files that the view's parameters name."""
    plan_directory: Callable[["Planner", Directory], None] = lambda planner, one: planner.folder(one.path, one.scope)
    takes_plugin_files: bool = False
    layout: Layout
    builtins: tuple[Agent, ...]
    borrows: Mapping[str, AgentParser] = {}
    """The other hosts whose agents folders it reads, each with the parser that it uses there."""
    spared_only_in_use: bool = False
    """Whether another host's own view fixes borrowed files without regard to it, since most fixes would harm it."""
    shares: tuple[str, ...] = ()
    """Those of them whose folders are as much its own, so that its findings there always count."""
    plan_bundle: Callable[["Planner", str], None] = lambda _planner, _root: None
    """Adds the agents of the bundle in a folder with one of the catalogue's `manifests`, as if it were enabled."""

    # What is in a file?
    keys: KeyTable
    tools: Mapping[Purpose, str] = {}
    """Its names for the tools that most hosts have."""
    server_tools: str | None = "mcp__{}__*"
    """How it names all the tools of the MCP server `{}`. None if it ignores the servers that an agent lists."""
    parser: AgentParser
    place: Callable[[Location, ParseResult], ParseResult] = lambda _location, parsed: parsed
    """Adds what the file's location decides, such as its name."""
    cli_parser: Callable[[Report, Document], ParseResult] | None = None
    fails_on_unreadable: tuple[str, ...] = ()
    """Whether an unreadable "file" or "folder" stops it from loading anything."""
    fails_on_values: bool = False
    """Whether a bad value can, even of `model` or `color`. Every fix to a file that it reads is then tried first."""

    # Which definition wins?
    scope_order: tuple[str, ...] | None = SCOPES
    """Best first. With None, the order in which `plan` adds sources is their rank."""
    path_order: Callable[[str], bytes]
    tie_rule: str
    name_key: Callable[[str], str] = lambda name: name
    """Definitions compete when this gives the same for their names."""
    more_keys: Callable[[Found], tuple[str, ...]] = lambda _found: ()
    """They also compete when they share one of these, which must differ from every name key."""
    combine: Callable[[list[Found], Any], list[Found]] = lambda candidates, _details: candidates
    """Given all that compete, best first and refused ones too, and `Plan.details`: each as the others leave it."""
    winners: Callable[[list[Found]], list[Found]] = lambda active: active[:1] * len(active)
    """For each active definition, best first, the one that the host uses in its place, which may be itself."""
    loose_names: bool = False
    """Whether a lookup also matches a name in any case, and an alias."""

    # What do its settings grant?
    grants: Mapping[str, Grants]
    """By path from a project's folder. The last part may have wildcards."""
    bundle_grants: Mapping[str, Grants] = {}
    """Likewise from a bundle's folder."""

    @property
    def title(self) -> str:
        return TITLES[self.name]

    def limit_to(self, access: Collection[Access]) -> Enforcement:
        """The line that holds an agent to these kinds of access, and whatever this host cannot enforce."""
        return self.keys.enforcer.enforce(ToolLimit.to_access(access))
