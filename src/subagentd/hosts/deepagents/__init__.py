"""deepagents: one folder per agent, containing AGENTS.md, and remote agents in its config file."""

from subagentd.hostkit.host import Host, last_path_wins
from subagentd.hostkit.powers.access import with_session_tools
from subagentd.hostkit.powers.grants import SERVERS
from subagentd.hostkit.sources import Layout
from subagentd.hosts.deepagents import config, folders, models, rules

HOST = Host(
    name="deepagents",
    plan=folders.plan,
    layout=Layout(".md", "folder-each", "AGENTS.md"),
    builtins=(with_session_tools("general-purpose", "Takes any task, with the main agent's tools"),),
    keys=rules.KEYS,
    tools={
        "read": "read_file",
        "write": "write_file",
        "edit": "edit_file",
        "shell": "execute",
        "grep": "grep",
        "glob": "glob",
        "list": "ls",
        "fetch": "fetch_url",
        "search": "web_search",
        "todo": "write_todos",
        "agent": "task",
        "ask": "ask_user",
    },
    parser=rules.markdown,
    place=rules.place,
    fails_on_unreadable=("folder",),
    fails_on_values=True,
    path_order=last_path_wins,
    tie_rule="the folder that is read last wins, and we take them in path order",
    combine=models.excuse_losers,
    winners=config.winners,
    grants={".deepagents/.mcp.json": SERVERS, ".mcp.json": SERVERS},
)
