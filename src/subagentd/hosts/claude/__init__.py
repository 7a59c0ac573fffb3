"""Claude Code: walks up to the git root, reads folders to any depth, and repairs what YAML it can."""

from subagentd.hostkit.host import Host, last_path_wins
from subagentd.hostkit.powers.access import with_session_tools
from subagentd.hostkit.powers.grants import HOOKS, MANIFEST, MARKETPLACE, SERVERS, WHOLE_FILE, Grants
from subagentd.hosts.claude import folders, plugins, rules
from subagentd.hosts.claude.keys import KEYS
from subagentd.hosts.claude.names import BY_PURPOSE
from subagentd.hosts.claude.session import apply_session
from subagentd.model import Agent

_NOT_FOR_RESEARCH = ("Agent", "Edit", "Write", "NotebookEdit")
_SETTINGS = Grants(
    allow="permissions.allow",
    ask="permissions.ask",
    deny="permissions.deny",
    mode="permissions.defaultMode",
    hooks="hooks",
    other="""permissions.additionalDirectories permissions.disableBypassPermissionsMode disableAllHooks sandbox
    enableAllProjectMcpServers enabledMcpjsonServers disabledMcpjsonServers enabledPlugins extraKnownMarketplaces
    agent env apiKeyHelper awsAuthRefresh awsCredentialExport otelHeadersHelper fileSuggestion statusLine""",
)

HOST = Host(
    name="claude",
    plan=folders.plan,
    plan_directory=plugins.plan_directory,
    layout=folders.LAYOUT,
    builtins=(
        with_session_tools("general-purpose", "Takes research and tasks of several steps"),
        with_session_tools(
            "Explore", "Searches and reads the code", ("read", "run"), disallowed_tools=_NOT_FOR_RESEARCH
        ),
        with_session_tools(
            "Plan", "Studies the code and works out a plan", ("read", "run"), disallowed_tools=_NOT_FOR_RESEARCH
        ),
        with_session_tools("claude", "Takes work that fits no other agent"),
        Agent(
            name="statusline-setup",
            description="Sets up the status line",
            tools=("Read", "Edit"),
            access=("read", "write"),
        ),
        # Known only from the documentation, which does not list its tools.
        Agent(name="claude-code-guide", description="Answers questions about Claude Code"),
    ),
    plan_bundle=plugins.plan_bundle,
    tools=BY_PURPOSE,
    keys=KEYS,
    parser=rules.markdown,
    place=rules.place,
    cli_parser=rules.command_line,
    combine=apply_session,
    path_order=last_path_wins,
    tie_rule="the order is undefined; in practice the last path wins",
    grants={".claude/settings.json": _SETTINGS, ".claude/settings.local.json": _SETTINGS, ".mcp.json": SERVERS},
    bundle_grants={
        "hooks/hooks.json": HOOKS,
        ".mcp.json": WHOLE_FILE,
        ".claude-plugin/plugin.json": MANIFEST,
        ".claude-plugin/marketplace.json": MARKETPLACE,
    },
)
