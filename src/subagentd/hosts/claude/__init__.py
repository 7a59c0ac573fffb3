"""Claude Code: walks up to the git root, reads folders to any depth, and repairs what YAML it can."""

from subagentd.hostkit.host import Host, last_path_wins
from subagentd.hostkit.sources import Layout
from subagentd.hosts.claude import folders, rules
from subagentd.model import Agent

HOST = Host(
    name="claude",
    plan=folders.plan,
    layout=Layout(".md", "nested"),
    builtins=(
        Agent(name="general-purpose", description="Takes research and tasks of several steps"),
        Agent(name="Explore", description="Searches and reads the code"),
        Agent(name="Plan", description="Works out a plan and changes nothing"),
        Agent(name="claude", description="Takes work that fits no other agent"),
        Agent(name="statusline-setup", description="Sets up the status line"),
        Agent(name="claude-code-guide", description="Answers questions about Claude Code"),
    ),
    project_markers=(".claude",),
    tools={
        "read": "Read",
        "write": "Write",
        "edit": "Edit",
        "shell": "Bash",
        "grep": "Grep",
        "glob": "Glob",
        "list": "LS",
        "fetch": "WebFetch",
        "search": "WebSearch",
        "todo": "TodoWrite",
        "agent": "Agent",
        "skill": "Skill",
        "ask": "AskUserQuestion",
    },
    keys=rules.KEYS,
    parser=rules.markdown,
    place=rules.place,
    cli_parser=rules.command_line,
    path_order=last_path_wins,
    tie_rule="the order is undefined; in practice the last path wins",
)
