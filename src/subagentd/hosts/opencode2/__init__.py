"""OpenCode 2: definitions of one name merge, an agent is `primary` by default, and a fault costs one definition."""

from subagentd.hostkit.host import Host, last_path_wins
from subagentd.hostkit.powers.grants import Grants
from subagentd.hosts.opencode2 import config, folders, markdown, merging
from subagentd.hosts.opencode2.keys import KEYS
from subagentd.hosts.opencode2.layers import BUILTINS
from subagentd.hosts.opencode2.rules import TOOLS
from subagentd.hosts.opencode_shared import default_agent, files

HOST = Host(
    name="opencode2",
    plan=folders.plan,
    layout=files.AGENTS_LAYOUT,
    builtins=tuple(layer.agent(name) for name, layer in BUILTINS.items()),
    keys=KEYS,
    tools=TOOLS.by_purpose,
    parser=markdown.agent_file,
    place=markdown.place,
    cli_parser=config.command_line,
    scope_order=None,
    path_order=last_path_wins,
    tie_rule="the last path wins",
    combine=default_agent.checking(merging.combine, "starts sessions with another agent"),
    grants=files.grants(Grants(other="mcp plugin plugins formatter lsp")),
)
