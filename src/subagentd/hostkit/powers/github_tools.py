"""The general tool names of GitHub's agent files, which Copilot CLI and VS Code both read."""

from subagentd.hostkit.powers.tool_limit import Purpose, by_listing

BY_PURPOSE: dict[Purpose, str] = {
    "read": "read",
    "edit": "edit",
    "shell": "execute",
    "grep": "search",
    "fetch": "web",
    "todo": "todo",
    "agent": "agent",
}
ENFORCER = by_listing({**BY_PURPOSE, "write": "edit", "glob": "search", "search": "web"}, ("tools",))
