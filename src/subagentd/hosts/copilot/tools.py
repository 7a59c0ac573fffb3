"""Copilot CLI's names for tools. It checks none, and a name that matches nothing gives no tool."""

from subagentd.hostkit.tool_limit import Purpose
from subagentd.model import Access

BY_PURPOSE: dict[Purpose, str] = {
    "read": "read",
    "edit": "edit",
    "shell": "execute",
    "grep": "search",
    "fetch": "web",
    "todo": "todo",
    "agent": "agent",
}

_BY_ACCESS: dict[Access, str] = {
    "read": "read view notebookread search grep glob",
    "write": "edit create multiedit write notebookedit",
    "run": "execute shell bash powershell",
}
KINDS: dict[str, Access] = {name: kind for kind, names in _BY_ACCESS.items() for name in names.split()}
"""In lower case, since it matches names in any case. Claude Code's names are among its aliases."""
