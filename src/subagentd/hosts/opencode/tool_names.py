"""OpenCode's names for its tools. MCP servers and plugins add more, so an unknown name alone is no mistake."""

from msgspec import Struct

from subagentd.hostkit.spelling import near_miss
from subagentd.hostkit.tool_limit import Purpose
from subagentd.hostkit.vocabulary import foreign_tool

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
EDITING = ("write", "edit", "patch")
"""In `tools`, all of these stand for the permission `edit`."""
WITHOUT_PATTERNS = ("todowrite", "question", "webfetch", "websearch", "doom_loop")
_ALSO_EDITING = ("multiedit", "apply_patch")
KNOWN = (*BY_PURPOSE.values(), "patch", "lsp", "codesearch", "todoread", "external_directory", "doom_loop")


class Meant(Struct, frozen=True):
    tool: str
    owner: str | None = None
    """The title of the host whose name was written."""


def meant_by(name: str) -> Meant | None:
    """The tool that a name which OpenCode does not know plainly stands for."""
    if name in KNOWN or "*" in name or "?" in name:
        return None
    if (foreign := foreign_tool(name, "opencode")) and foreign.equivalent:
        return Meant(foreign.equivalent, foreign.owner)
    if name.lower() in _ALSO_EDITING:
        return Meant("edit")
    return Meant(tool) if (tool := near_miss(name, KNOWN)) else None


def has_unknown_powers(name: str) -> bool:
    """`task` starts agents that may have any tool. Another host's name for a tool matches nothing."""
    return name in ("*", "task") or not (name in KNOWN or name in _ALSO_EDITING or foreign_tool(name, "opencode"))
