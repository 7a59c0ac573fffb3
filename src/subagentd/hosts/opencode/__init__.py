"""OpenCode 1: definitions of one name merge, any Markdown file is an agent, and one wrong type stops the tool."""

from subagentd.hostkit.host import Host, last_path_wins
from subagentd.hostkit.powers.grants import Grants
from subagentd.hosts.opencode import config, folders, markdown, merging
from subagentd.hosts.opencode.keys import KEYS
from subagentd.hosts.opencode.layers import BUILTINS
from subagentd.hosts.opencode.tool_names import TOOLS
from subagentd.hosts.opencode_shared import default_agent, files

HOST = Host(
    name="opencode",
    plan=folders.plan,
    layout=files.AGENTS_LAYOUT,
    builtins=tuple(layer.agent(name) for name, layer in BUILTINS.items()),
    keys=KEYS,
    tools=TOOLS.by_purpose,
    parser=markdown.agent_file,
    place=files.place,
    cli_parser=config.command_line,
    fails_on_values=True,
    scope_order=None,
    path_order=last_path_wins,
    tie_rule="the order is undefined, and subagentd assumes that the last path wins",
    combine=default_agent.checking(merging.combine, "fails to start a session unless it is told another agent"),
    grants=files.grants(Grants(servers="mcp", other="plugin formatter lsp")),
)
