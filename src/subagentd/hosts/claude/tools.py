"""Which tools a started agent gets from its `tools`, `disallowedTools` and `memory`. It reports nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from subagentd.formats import regex
from subagentd.formats.document import KeyPath
from subagentd.hostkit.powers.access import SESSION_TOOLS, access_of
from subagentd.hosts.claude import names
from subagentd.model import Access

_WORD = regex.deferred(r"(?:[^ ,(]++|\([^)]*+\)?)++")
_MCP_TOOL = regex.deferred(r"mcp__(?:[^*\s]+|(?:(?!__)[^*\s])+__\*)")
_ALL_MCP_TOOLS = "mcp__*"
SEARCH_TOOLS = frozenset({"Grep", "Glob"})
_MEMORY_TOOLS = frozenset({"Read", "Write", "Edit"})
_EVERY_TOOL = frozenset(names.OFFERED_TOOLS) - SEARCH_TOOLS
_USABLE = frozenset({*names.OFFERED_TOOLS, *names.SESSION_TOOLS, *names.UNSEEN_TOOLS})
_KNOWN = frozenset({*_USABLE, *names.MAIN_SESSION_TOOLS, *names.RETIRED_TOOLS})
_KNOWN_IN_ANY_CASE = frozenset(map(str.lower, _KNOWN))


def split_names(text: str) -> list[str]:
    """Commas and spaces separate names, outside parentheses. Line breaks and semicolons do not."""
    return [name for word in _WORD.findall(text) if (name := word.strip())]


def names_in(data: Mapping[str, Any], key: str) -> list[tuple[str, KeyPath]]:
    """Those of a text or of a list's texts, each with the path of its text."""
    value = data.get(key)
    if isinstance(value, str):
        return [(name, (key,)) for name in split_names(value)]
    items = enumerate(value) if isinstance(value, list) else ()
    return [(name, (key, at)) for at, item in items if isinstance(item, str) for name in split_names(item)]


class ToolName(Struct, frozen=True, gc=False):
    """One name in a list of tools."""

    written: str
    tool: str
    """Without its specifier, and with an alias resolved."""
    has_specifier: bool
    """Whether it has a pattern in parentheses that is meant to narrow it, as in `Bash(git:*)`."""
    path: KeyPath

    @classmethod
    def parse(cls, written: str, path: KeyPath) -> "ToolName":
        has_brackets = written.endswith(")") and written.find("(") > 0
        tool, _, specifier = written[:-1].partition("(") if has_brackets else (written, "", "")
        return cls(written, names.TOOL_ALIASES.get(tool, tool), specifier not in ("", "*"), path)

    @property
    def is_mcp(self) -> bool:
        return bool(_MCP_TOOL.fullmatch(self.tool))

    def is_known(self, *, denying: bool = False) -> bool:
        return self.tool in _KNOWN or self.is_mcp or (denying and self.tool == _ALL_MCP_TOOLS)


def are_all_offered(listed: Sequence[ToolName]) -> bool:
    return all(one.written in names.OFFERED_TOOLS for one in listed)


class Toolset(Struct, frozen=True):
    left: frozenset[str]
    """What the started agent is offered, including tools that only some sessions have."""
    can_start: bool
    unknown: tuple[str, ...] = ()
    """Those whose powers we do not know, and the names that a later release may know."""

    @property
    def access(self) -> tuple[Access, ...]:
        return access_of(self.left, names.TOOL_KINDS)


def resolve(
    granted: Sequence[ToolName] | None,
    denied: Sequence[ToolName],
    *,
    memory: bool,
    plan_mode: bool,
    withheld: frozenset[str] = frozenset(),
) -> Toolset:
    """`granted` is None for every tool. `withheld` are those that the settings deny to the whole session."""
    usable = _USABLE | {names.PLAN_MODE_TOOL} if plan_mode else _USABLE
    given = _EVERY_TOOL if granted is None else {one.tool for one in granted if one.tool in usable or one.is_mcp}
    if granted is not None:  # an agent that names a search tool gets it, whatever the settings say
        withheld -= SEARCH_TOOLS
    elif "Bash" in withheld:
        given |= SEARCH_TOOLS
    removed = {one.tool for one in denied}.union(withheld)
    left = {tool for tool in (given | _MEMORY_TOOLS if memory else given) if not _is_removed(tool, removed)}
    if "Bash" in left:  # it searches through the shell then
        left -= SEARCH_TOOLS
    if left or not granted:
        named = (one.tool for one in granted or () if _has_unknown_powers(one) and not _is_removed(one.tool, removed))
        unknown = SESSION_TOOLS if granted is None else tuple(dict.fromkeys(named))
        return Toolset(frozenset(left), can_start=True, unknown=unknown)
    # An agent starts with no tools only if its file plainly denies each one that it grants.
    plainly = {one.tool for one in denied if not one.has_specifier}
    return Toolset(frozenset(), all(one.tool in given and _is_removed(one.tool, plainly) for one in granted))


def _has_unknown_powers(name: ToolName) -> bool:
    """A known name in another case, or a wildcard, is known to give nothing."""
    if name.is_mcp or name.tool in names.TOOLS_OF_UNKNOWN_POWER:
        return True
    return name.tool.lower() not in _KNOWN_IN_ANY_CASE and "*" not in name.tool


def _is_removed(tool: str, denied: set[str]) -> bool:
    if tool.startswith("mcp__"):
        server = "__".join(tool.split("__", 2)[:2])
        return not denied.isdisjoint((tool, server, f"{server}__*", _ALL_MCP_TOOLS))
    return tool in denied or (tool == "Monitor" and "Bash" in denied)
