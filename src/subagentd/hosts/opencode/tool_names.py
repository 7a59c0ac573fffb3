"""OpenCode 1's names for its tools, and the line that limits them."""

from subagentd.hostkit.powers.tool_limit import Enforcement, ToolLimit
from subagentd.hosts.opencode_shared.toolset import BY_PURPOSE, Toolset

TOOLS = Toolset(
    "opencode",
    BY_PURPOSE,
    others=("patch", "lsp", "codesearch", "todoread", "external_directory", "doom_loop"),
    without_patterns=("todowrite", "question", "webfetch", "websearch", "doom_loop"),
)


def enforce(limit: ToolLimit) -> Enforcement:
    entries = ", ".join(f"{tool}: {action}" for tool, action in TOOLS.actions_for(limit).items())
    return Enforcement(f"permission: {{{entries}}}".replace("*", '"*"'))
