"""Codex: layers of TOML roles that inherit from each other, with strict keys and project trust."""

from subagentd.hostkit.host import Host, first_path_wins
from subagentd.hostkit.powers.access import with_session_tools
from subagentd.hostkit.powers.grants import HOOKS, WHOLE_FILE, Grants
from subagentd.hostkit.sources import Layout
from subagentd.hosts.codex import inheritance, layers, roles
from subagentd.hosts.codex.keys import KEYS

HOST = Host(
    name="codex",
    plan=layers.plan,
    layout=Layout(".toml", "nested"),
    builtins=(
        with_session_tools("default", "Takes delegated work when no role is named"),
        with_session_tools("explorer", "Answers questions about the code"),
        with_session_tools("worker", "Carries out one bounded change"),
    ),
    keys=KEYS,
    tools={
        "shell": "exec_command",
        "edit": "apply_patch",
        "write": "apply_patch",
        "search": "web_search",
        "agent": "spawn_agent",
    },
    server_tools=None,
    parser=roles.scanned,
    place=roles.place,
    path_order=first_path_wins,
    tie_rule="tables in config.toml come first, then files in path order",
    combine=inheritance.inherit,
    grants={
        ".codex/config.toml": Grants(
            features="features",
            mode="sandbox_mode",
            hooks="hooks",
            servers="mcp_servers",
            other="""approval_policy approvals_reviewer default_permissions permissions sandbox_workspace_write
            shell_environment_policy web_search""",
        ),
        ".codex/hooks.json": HOOKS,
        ".codex/rules/*.rules": WHOLE_FILE,
    },
)
