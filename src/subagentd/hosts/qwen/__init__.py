"""Qwen Code: compares names without case, and reads frontmatter line by line when it is not valid YAML."""

from subagentd.hostkit.host import Host, first_path_wins
from subagentd.hostkit.powers.access import with_session_tools
from subagentd.hostkit.powers.grants import Grants
from subagentd.hostkit.sources import Layout
from subagentd.hosts.qwen import folders, keys, rules, tools
from subagentd.model import Agent

HOST = Host(
    name="qwen",
    plan=folders.plan,
    layout=Layout(".md", "flat"),
    builtins=(
        with_session_tools("general-purpose", "Takes research and tasks of several steps"),
        with_session_tools("Explore", "Searches and reads the code", ("read", "run")),
        Agent(name="statusline-setup", description="Sets up the status line", access=("read", "write")),
        with_session_tools("review-agent", "Takes one part of a code review"),
        Agent(name="claude-code", description="Hands the task to Claude Code"),
        Agent(name="codex", description="Hands the task to Codex"),
    ),
    plan_bundle=folders.plan_bundle,
    keys=keys.KEYS,
    tools=tools.BY_PURPOSE,
    parser=rules.markdown,
    place=folders.place,
    path_order=first_path_wins,
    tie_rule="the first file in name order wins",
    name_key=str.lower,
    combine=folders.combine,
    loose_names=True,
    grants={
        ".qwen/settings.json": Grants(
            allow="permissions.allow tools.allowed",
            ask="permissions.ask",
            deny="permissions.deny tools.exclude",
            only="tools.core",
            mode="tools.approvalMode",
            hooks="hooks",
            servers="mcpServers",
            other="tools.sandbox tools.discoveryCommand tools.callCommand mcp.allowed mcp.excluded hooksConfig",
        )
    },
    bundle_grants=folders.EXTENSIONS.grants,
)
