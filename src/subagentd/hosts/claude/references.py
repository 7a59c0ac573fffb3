"""The scripts, skills and agents that a Claude Code agent names."""

from subagentd.formats import regex
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.hook_commands import script_of
from subagentd.hostkit.parsing.hooks import each_hook
from subagentd.hostkit.powers.tool_spelling import split_at_commas
from subagentd.hosts.claude.tools import names_in
from subagentd.model import Agent

_SKILL_FOLDERS = ("skills", "commands")
_CALLABLE_AGENTS = regex.deferred(r"(?:Agent|Task)\(([^*()]+)\)")
_GUARD_EFFECTS = {
    None: "cannot run this guard",
    2: "blocks every call that this guard matches",
}
"""By exit status. Any other than 2 lets the call through."""
_FAILS_OPEN = "lets every call through: the guard fails open"


def note_references(fields: Fields, agent: Agent) -> None:
    for path, hook in each_hook(agent.hooks):
        is_shell_command = hook["type"] == "command" and "args" not in hook and hook.get("shell") != "powershell"
        if is_shell_command and (script := script_of(hook["command"], "CLAUDE_PROJECT_DIR")):
            is_guard = path[1] == "PreToolUse" and not hook.get("async")
            effect = _GUARD_EFFECTS.get(script.status_if_missing, _FAILS_OPEN) if is_guard else "cannot run the hook"
            fields.report.refer("script", script.path, effect, fields.span((*path, "command")))
    for name, path in names_in(fields.data, "skills") if agent.skills else ():
        fields.report.refer("skill", name, "starts the agent without it", fields.span(path), folders=_SKILL_FOLDERS)
    if agent.tools and any("(" in tool for tool in agent.tools):
        for tool, path in names_in(fields.data, "tools"):
            listed = _CALLABLE_AGENTS.fullmatch(tool)
            for name in split_at_commas(listed[1]) if listed else ():
                fields.report.refer("agent", name, "cannot hand work to it", fields.span(path))
