"""The keys and tool names of all hosts together, so that one host can recognise another's without importing it.

`subagentd.hosts` fills this from the hosts' own tables when it is imported, before any file is parsed.
"""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from subagentd.formats.vocabulary import Vocabulary

if TYPE_CHECKING:
    from subagentd.hostkit.host import Host

Purpose = Literal[
    "read", "write", "edit", "shell", "grep", "glob", "list", "fetch", "search", "todo", "agent", "skill", "ask"
]
"""What a tool is for, by which one host's name for it is translated to another's."""

VOCABULARY = Vocabulary()
"""The keys of Markdown frontmatter."""
POWERS: set[str] = set()
"""The keys that grant something in any host."""
_HOSTS: dict[str, "Host"] = {}


class ForeignTool(Struct, frozen=True):
    owner: str
    """The title of the host whose name this is."""
    equivalent: str | None


def learn(hosts: Iterable["Host"]) -> None:
    _others.cache_clear()
    for host in hosts:
        _HOSTS[host.name] = host
        table = host.keys
        POWERS.update(table.powers)
        if host.layout.suffix == ".md":
            lists = (spelling for spelling, key in table.key_of.items() if key.is_list)
            VOCABULARY.add(table.known, prose=table.prose, lists=lists)


def foreign_key(key: str, host: str) -> str | None:
    """The title of another host that reads this key. Where several do, the one whose files are most often copied."""
    return next((other.title for other in _others(host) if key in other.keys.key_of), None)


def foreign_tool(tool: str, host: str) -> ForeignTool | None:
    """Whose name for a tool this is, and what `host` calls that tool."""
    own = _HOSTS[host].tools
    # A name was most likely copied from a host whose agent files list tools.
    for other in sorted(_others(host), key=lambda other: not any(key.is_list for key in other.keys.keys)):
        if purpose := next((purpose for purpose, name in other.tools.items() if name == tool), None):
            return ForeignTool(other.title, own.get(purpose))
    return None


@cache
def _others(host: str) -> list["Host"]:
    def borrowers(owner: "Host") -> int:
        return sum(owner.name in other.borrows for other in _HOSTS.values())

    return sorted((other for other in _HOSTS.values() if other.name != host), key=borrowers, reverse=True)
