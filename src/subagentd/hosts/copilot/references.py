"""The scripts, skills and agents that a Copilot agent names."""

from subagentd.formats.document import KeyPath
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.handoffs import note_handoffs
from subagentd.hostkit.hook_commands import script_of
from subagentd.model import Agent

_SKILL_FOLDERS = ("skills", "../.agents/skills", "../.claude/skills")


def note_references(fields: Fields, agent: Agent) -> None:
    report = fields.report
    for at, name in enumerate(agent.skills):
        report.refer("skill", name, "cannot load it", fields.span(("skills", at)), folders=_SKILL_FOLDERS)
    for event, groups in (agent.hooks or {}).items():
        for index, group in enumerate(groups):
            for at, hook in enumerate(group.hooks):
                key = "bash" if "bash" in hook else "command"
                if isinstance(command := hook.get(key), str) and "cwd" not in hook and (script := script_of(command)):
                    path: KeyPath = ("hooks", event, index, "hooks", at, key)
                    report.refer("script", script.path, "cannot run the hook", fields.span(path))
    note_handoffs(fields, lambda name: (f"\0id {name}",))
