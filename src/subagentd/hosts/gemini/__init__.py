"""Gemini CLI: refuses any key or tool that it does not know, and loads a project's agent only once it is approved."""

from subagentd.hostkit.host import Host, first_path_wins
from subagentd.hostkit.powers.access import with_session_tools
from subagentd.hostkit.powers.grants import WHOLE_FILE, Grants
from subagentd.hostkit.sources import Layout
from subagentd.hosts.gemini import folders, keys, rules, settings, tools
from subagentd.model import Agent

HOST = Host(
    name="gemini",
    plan=folders.plan,
    layout=Layout(".md", "flat", skips=lambda name: name.startswith("_")),
    builtins=(
        Agent(name="codebase_investigator", description="Works out how the code fits together", access=("read",)),
        Agent(name="cli_help", description="Answers questions about Gemini CLI", access=()),
        with_session_tools("generalist", "Takes any task, with every tool"),
    ),
    plan_bundle=folders.plan_bundle,
    keys=keys.KEYS,
    tools=tools.BY_PURPOSE,
    server_tools="mcp_{}_*",
    parser=rules.markdown,
    place=folders.place,
    scope_order=("builtin", "managed", "cli", "project", "user", "plugin"),
    path_order=first_path_wins,
    tie_rule="the first file in name order wins",
    combine=settings.apply,
    grants={
        ".gemini/settings.json": Grants(
            allow="tools.allowed",
            deny="tools.exclude",
            only="tools.core",
            mode="general.defaultApprovalMode",
            hooks="hooks",
            servers="mcpServers",
            other="""tools.sandbox tools.discoveryCommand tools.callCommand mcp.allowed mcp.excluded hooksConfig
            agents.overrides.*.mcpServers""",
        ),
        ".gemini/policies/*.toml": WHOLE_FILE,
    },
    bundle_grants=folders.EXTENSIONS.grants | {"policies/*.toml": WHOLE_FILE},
)
