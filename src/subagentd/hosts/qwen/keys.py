"""The keys that Qwen Code reads. It ignores any other."""

from subagentd.hostkit.parsing.key_table import KeyTable, tools_key
from subagentd.hostkit.powers.tool_limit import by_listing
from subagentd.hosts.qwen import tools
from subagentd.model import Key

EXECUTION_KEYS = ("executor", "executionBackend")
"""They say where the agent runs, so a file that has one never falls back to another definition."""
MADE_TEXT = ("name", "description", "model", "maxTurns", "background", "permissionMode")
"""It makes text of their values, if only for its log. That fails on a map, and refuses the file."""

KEYS = KeyTable(
    Key("name", "what the agent is called", required=True),
    Key("description", "when to hand work to this agent", required=True),
    tools_key("tools", tools.NAMES, tools.KINDS, known=tools.TOOL_OF),
    tools_key("disallowedTools", tools.NAMES, tools.KINDS, known=tools.TOOL_OF, denies=True),
    Key("model", "a model's id, `provider:id`, `fast` or `inherit`", ("inherit", "fast")),
    Key("modelConfig", "an older place for `model`", suggested=False),
    Key("maxTurns", "the most turns that it may take"),
    Key("runConfig", "its limits: `max_turns` and `max_time_minutes`"),
    Key("approvalMode", "how it asks for approval", ("plan", "default", "auto-edit", "auto", "yolo", "bubble")),
    Key(
        "permissionMode",
        "Claude Code's form of `approvalMode`, used only without it",
        ("plan", "dontAsk", "default", "acceptEdits", "auto", "bypassPermissions"),
    ),
    Key(
        "color", "its colour on screen", ("red", "blue", "green", "yellow", "purple", "orange", "pink", "cyan", "auto")
    ),
    Key("background", "whether it runs in the background", ("true", "false")),
    Key("mcpServers", "its own MCP servers, by name"),
    Key("hooks", "commands to run at events"),
    Key("executor", "an outside program that runs it: `kind`, `command` and `args`"),
    Key("executionBackend", "where its tools run", ("container",)),
    powers=("approvalMode", "permissionMode", "mcpServers", "hooks", *EXECUTION_KEYS),
    enforcer=by_listing(
        tools.BY_PURPOSE, ("tools", "disallowedTools", "approvalMode", "permissionMode"), for_none="todo_write"
    ),
)
