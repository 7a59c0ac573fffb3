"""Cursor, as its SDK loads agents: frontmatter is lines and not YAML. The editor may differ, and access is unknown."""

from subagentd.hostkit.host import Host, first_path_wins
from subagentd.hostkit.powers.grants import HOOKS, MANIFEST, SERVERS, WHOLE_FILE, Grants
from subagentd.hosts.cursor import folders, rules
from subagentd.hosts.cursor.keys import KEYS
from subagentd.model import Agent

HOST = Host(
    name="cursor",
    plan=folders.plan,
    layout=folders.LAYOUT,
    builtins=(
        Agent(name="Explore", description="Searches and reads the code"),
        Agent(name="Bash", description="Runs shell commands, and keeps their output apart"),
        Agent(name="Browser", description="Drives a web browser"),
    ),
    borrows={"claude": rules.borrowed},
    spared_only_in_use=True,
    plan_bundle=folders.plan_plugin,
    keys=KEYS,
    parser=rules.own,
    place=rules.place,
    path_order=first_path_wins,
    tie_rule="the first path wins",
    grants={
        ".cursor/cli.json": Grants(allow="permissions.allow", ask="permissions.ask", deny="permissions.deny"),
        ".cursor/hooks.json": HOOKS,
        ".cursor/mcp.json": SERVERS,
    },
    bundle_grants={
        ".cursor-plugin/plugin.json": MANIFEST,
        "hooks/hooks.json": HOOKS,
        **dict.fromkeys((".mcp.json", "mcp.json"), WHOLE_FILE),
    },
)
