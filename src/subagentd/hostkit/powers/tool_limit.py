"""A limit on an agent's tools in no host's words, and the lines with which one host enforces it."""

from collections.abc import Callable, Collection, Mapping
from typing import Literal

from msgspec import Struct

from subagentd.model import Access

Purpose = Literal[
    "read", "write", "edit", "shell", "grep", "glob", "list", "fetch", "search", "todo", "agent", "skill", "ask"
]
"""What a tool is for, by which one host's name for it is translated to another's."""

KIND_OF: Mapping[Purpose, Access | None] = {
    **dict.fromkeys(("read", "grep", "glob", "list"), "read"),
    **dict.fromkeys(("write", "edit"), "write"),
    "shell": "run",
    **dict.fromkeys(("fetch", "search")),
}
"""The tools that advice may grant. Others are left out: one that starts another agent could do anything."""


class ToolLimit(Struct, frozen=True):
    allowed: frozenset[Purpose] | None = None
    """None lets through every tool that is not denied, such as an MCP server's."""
    denied: frozenset[Purpose] = frozenset()

    @classmethod
    def to_access(cls, kinds: Collection[Access]) -> "ToolLimit":
        return cls(denied=frozenset(purpose for purpose, kind in KIND_OF.items() if kind and kind not in kinds))

    @property
    def kept(self) -> list[Purpose]:
        return [one for one in KIND_OF if one not in self.denied and (self.allowed is None or one in self.allowed)]

    @property
    def access(self) -> set[Access]:
        return {kind for purpose in self.kept if (kind := KIND_OF[purpose])}

    def __and__(self, other: "ToolLimit") -> "ToolLimit":
        lists = [one.allowed for one in (self, other) if one.allowed is not None]
        return ToolLimit(lists[0] & lists[-1] if lists else None, self.denied | other.denied)


class Enforcement(Struct, frozen=True):
    line: str = ""
    """For the top level of an agent file. It is empty if the host has no key that helps."""
    gap: str = ""
    """What the host cannot enforce, and what to do about that. It is empty if `line` keeps the whole limit."""


class Enforcer(Struct, frozen=True):
    """How one host limits tools."""

    keys: tuple[str, ...]
    """Those that take effect. The first is the one that `enforce` writes."""
    enforce: Callable[[ToolLimit], Enforcement]
    reads_through_shell: bool = False
    """Whether an agent without its shell has no other way to read text files."""


NO_LIMITS = Enforcer(
    (), lambda _limit: Enforcement(gap="No key limits its tools: give this work to a tool that has one")
)


def by_listing(names: Mapping[Purpose, str], keys: tuple[str, ...], *, for_none: str = "") -> Enforcer:
    """For a host that takes a list of the only tools. `for_none` is a harmless tool, where `[]` means all."""

    def enforce(limit: ToolLimit) -> Enforcement:
        barred = {names.get(purpose) for purpose in limit.denied}  # one tool may serve several purposes
        listed = dict.fromkeys(name for one in limit.kept if (name := names.get(one)) and name not in barred)
        return Enforcement(f"{keys[0]}: [{', '.join(listed) or for_none}]")

    return Enforcer(keys, enforce)
