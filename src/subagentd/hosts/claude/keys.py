"""The keys of a Claude Code agent."""

from subagentd.hostkit.parsing.key_table import KeyTable, tools_key
from subagentd.hostkit.parsing.models import CLAUDE_ALIASES
from subagentd.hostkit.powers.tool_limit import by_listing
from subagentd.hosts.claude import names
from subagentd.model import Key

_CURRENT_TOOLS = {purpose: name for purpose, name in names.BY_PURPOSE.items() if name not in names.RETIRED_TOOLS}
_OTHER_TOOLS = (*names.TOOL_ALIASES, *names.MAIN_SESSION_TOOLS, *names.UNSEEN_TOOLS, *names.RETIRED_TOOLS)
KEYS = KeyTable(
    Key("name", "what the agent is called", required=True),
    Key("description", "when to hand work to this agent", required=True),
    tools_key("tools", names.SUGGESTED_TOOLS, names.TOOL_KINDS, known=_OTHER_TOOLS),
    tools_key("disallowedTools", names.SUGGESTED_TOOLS, names.TOOL_KINDS, known=_OTHER_TOOLS, denies=True),
    Key("model", "an alias, a full model name or `inherit`", CLAUDE_ALIASES),
    Key("permissionMode", "how it asks for permission", names.PERMISSION_MODES),
    Key("maxTurns", "the most turns that it may take"),
    Key("memory", "where it keeps what it learns", ("user", "project", "local")),
    Key("effort", "how hard the model thinks", ("low", "medium", "high", "xhigh", "max")),
    Key("isolation", "how its work is kept apart", ("worktree", "remote")),
    Key("color", "its colour on screen", ("red", "blue", "green", "yellow", "purple", "orange", "pink", "cyan")),
    Key("skills", "skills to load at its start", is_list=True),
    Key("mcpServers", "MCP servers, by name or in full"),
    Key("hooks", "commands to run at events", names.HOOK_EVENTS, is_map=True),
    Key("background", "whether it runs in the background", ("true", "false")),
    Key("initialPrompt", "its first message, when it is the main agent"),
    Key("omitClaudeMd", "whether it starts without the CLAUDE.md files", ("true", "false")),
    Key("autoCompactWindow", "the size at which its context is compacted"),
    Key("experimental", "options that may change"),
    prose=("initialPrompt",),
    powers=("permissionMode", "hooks", "mcpServers", "memory"),
    enforcer=by_listing(_CURRENT_TOOLS, ("tools", "disallowedTools")),
)
CLI_KEYS = KeyTable(*KEYS.keys, Key("prompt", "the agent's instructions", required=True))
