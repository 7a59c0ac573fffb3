"""Other hosts' keys and tool names, so that one host can recognise another's without depending on it.

A host is imported only when a question needs it, and a file with only the commonest keys asks none.
"""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Protocol

from msgspec import Struct

from subagentd.catalog import HOST_NAMES
from subagentd.formats.known_keys import Vocabulary, Words
from subagentd.hostkit.powers.tool_limit import Enforcer, Purpose
from subagentd.model import Key

POWERLESS = frozenset({"name", "description", "tools", "disallowedTools", "model", "color"})
"""Common keys that are not among `powers`."""
_COMMON = Words(
    keys=POWERLESS | {"effort", "hooks", "maxTurns", "mcpServers", "memory", "mode", "permissionMode", "skills"},
    prose={"description"},
    lists={"tools", "disallowedTools", "skills"},
)
"""What the hosts' tables say of these keys. A test keeps the two alike."""


class _Keys(Protocol):
    key_of: dict[str, Key]
    prose: tuple[str, ...]
    powers: tuple[str, ...]
    enforcer: Enforcer


class _Layout(Protocol):
    suffix: str


class Peer(Protocol):
    """What others may know of a host."""

    name: str
    title: str
    layout: _Layout
    borrows: Mapping[str, object]
    keys: _Keys
    tools: Mapping[Purpose, str]


class ForeignTool(Struct, frozen=True):
    owner: str
    """The title of the host whose name this is."""
    equivalent: str | None


@cache
def host_named(name: str) -> Peer:
    host: Peer = import_module(f"subagentd.hosts.{name}").HOST
    return host


def all_hosts() -> list[Peer]:
    return [host_named(name) for name in HOST_NAMES]


@cache
def powers() -> frozenset[str]:
    """The keys that grant something in any host."""
    return frozenset(key for host in all_hosts() for key in host.keys.powers)


def _frontmatter_words() -> Words:
    tables = [host.keys for host in all_hosts() if host.layout.suffix == ".md"]
    keys = [(spelling, key.is_list) for table in tables for spelling, key in table.key_of.items()]
    prose = (key for table in tables for key in table.prose)
    return Words({key for key, _ in keys}, set(prose), {key for key, is_list in keys if is_list})


VOCABULARY = Vocabulary(_COMMON, _frontmatter_words)


def foreign_key(key: str, host: str) -> str | None:
    """The title of another host that reads this key. Where several do, the one whose files are most often copied."""
    return next((other.title for other in _others(host) if key in other.keys.key_of), None)


def foreign_tool(tool: str, host: str) -> ForeignTool | None:
    """Whose name for a tool this is, and what `host` calls that tool."""
    own = host_named(host).tools
    # A name was most likely copied from a host whose agent files list tools.
    for other in sorted(_others(host), key=lambda other: not any(key.is_list for key in other.keys.key_of.values())):
        if purpose := next((purpose for purpose, name in other.tools.items() if name == tool), None):
            return ForeignTool(other.title, own.get(purpose))
    return None


@cache
def _others(host: str) -> list[Peer]:
    def borrowers(owner: Peer) -> int:
        return sum(owner.name in other.borrows for other in all_hosts())

    return sorted((other for other in all_hosts() if other.name != host), key=borrowers, reverse=True)
