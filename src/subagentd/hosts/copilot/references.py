"""The scripts, skills and agents that a Copilot agent names."""

from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.handoffs import note_handoffs
from subagentd.hostkit.parsing.hook_commands import script_of
from subagentd.hostkit.parsing.hooks import each_hook
from subagentd.model import Agent

_SKILL_FOLDERS = ("skills", "../.agents/skills", "../.claude/skills")


def note_references(fields: Fields, agent: Agent) -> None:
    report = fields.report
    for at, name in enumerate(agent.skills):
        report.refer("skill", name, "cannot load it", fields.span(("skills", at)), folders=_SKILL_FOLDERS)
    for path, hook in each_hook(agent.hooks):
        key = "bash" if "bash" in hook else "command"
        if isinstance(command := hook.get(key), str) and "cwd" not in hook and (script := script_of(command)):
            report.refer("script", script.path, "cannot run the hook", fields.span((*path, key)))
    note_handoffs(fields, lambda name: (f"\0id {name}",))
