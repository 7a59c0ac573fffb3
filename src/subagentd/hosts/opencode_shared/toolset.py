"""One version's names for its tools. MCP servers and plugins add more, so an unknown name alone is no mistake."""

from collections.abc import Mapping

from msgspec import Struct

from subagentd.hostkit.parsing.spelling import near_miss
from subagentd.hostkit.powers.tool_limit import Purpose, ToolLimit
from subagentd.hostkit.vocabulary import foreign_tool
from subagentd.model import Access

BY_PURPOSE: dict[Purpose, str] = {
    "read": "read",
    "write": "write",
    "edit": "edit",
    "shell": "bash",
    "grep": "grep",
    "glob": "glob",
    "list": "list",
    "fetch": "webfetch",
    "search": "websearch",
    "todo": "todowrite",
    "agent": "task",
    "skill": "skill",
    "ask": "question",
}
"""Version 1's names. Version 2 renames two, and has no `list`."""
EDITING = ("write", "edit", "patch")
"""In `tools`, all of these stand for the permission `edit`."""
HARMLESS = frozenset({"read", "grep", "glob", "list", "todowrite", "question"})
_ALSO_EDITING = ("multiedit", "apply_patch")


class Meant(Struct, frozen=True):
    tool: str
    owner: str | None = None
    """The title of the host whose name was written."""


class Toolset(Struct, frozen=True, eq=False):
    host: str
    by_purpose: Mapping[Purpose, str]
    others: tuple[str, ...]
    without_patterns: tuple[str, ...]
    """In a `permission` map, these take only an action."""
    renamed: Mapping[str, str] = {}
    """The other names that `tools` and `permission` may use."""

    @property
    def known(self) -> tuple[str, ...]:
        return *self.by_purpose.values(), *self.others

    @property
    def kinds(self) -> dict[str, Access]:
        return {"read": "read", "grep": "read", "glob": "read", "edit": "write", self.by_purpose["shell"]: "run"}

    def meant_by(self, name: str) -> Meant | None:
        """The tool that a name which is not known plainly stands for."""
        if name in self.known or "*" in name or "?" in name:
            return None
        if (foreign := foreign_tool(name, self.host)) and foreign.equivalent:
            return Meant(foreign.equivalent, foreign.owner)
        if name.lower() in _ALSO_EDITING:
            return Meant("edit")
        return Meant(tool) if (tool := near_miss(name, self.known)) else None

    def has_unknown_powers(self, name: str) -> bool:
        """An agent that it starts may have any tool. Another host's name for a tool matches nothing."""
        if name in ("*", self.by_purpose["agent"]):
            return True
        return not (name in self.known or name in _ALSO_EDITING or foreign_tool(name, self.host))

    def actions_for(self, limit: ToolLimit) -> dict[str, str]:
        """`allow` would lift a prompt that the user's configuration asks for, so only harmless tools get it."""
        names: dict[Purpose, str] = {**self.by_purpose, "write": "edit"}
        denied = {names[purpose]: "deny" for purpose in names if purpose in limit.denied}
        if limit.allowed is None:
            return denied
        kept = (names[purpose] for purpose in limit.kept if purpose in names and names[purpose] not in denied)
        return {"*": "deny"} | {tool: "allow" if tool in HARMLESS else "ask" for tool in kept}
