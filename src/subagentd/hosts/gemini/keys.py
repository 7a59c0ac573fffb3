"""The keys of Gemini CLI's local and remote agents. Any other key refuses the file."""

from msgspec.structs import replace

from subagentd.formats.document import Fault, Replacement, Span
from subagentd.formats.text import line_span
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.key_table import KeyTable, tools_key
from subagentd.hostkit.parsing.unknown_keys import KeyPolicy
from subagentd.hostkit.powers.tool_limit import by_listing
from subagentd.hosts.gemini import tools
from subagentd.model import Key

_COMMON = (
    Key("name", "what the agent is called, in lower case", required=True),
    Key("description", "when to hand work to this agent", required=True),
    Key("kind", "whether it runs here or is another service", ("local", "remote"), suggested=False),  # a card says so
    Key("display_name", "its name on screen"),
)
_LOCAL = (
    tools_key("tools", tools.OFFERED, tools.KINDS, known=(*tools.NAMES, *tools.RENAMED), splits_text=False),
    Key("model", "a model's name, or `inherit`", ("inherit",)),
    Key("temperature", "how much the model's answers vary"),
    Key("max_turns", "the most turns that it may take; 30 by default"),
    Key("timeout_mins", "the most minutes that it may run; 10 by default"),
    Key("mcp_servers", "its own MCP servers, by name"),
)
_REMOTE = (
    Key("agent_card_url", "the address of a remote agent's card", not_with=("agent_card_json",)),
    Key("agent_card_json", "a remote agent's card, as text that contains JSON", not_with=("agent_card_url",)),
    Key("auth", "how to sign in to a remote agent", only_with=("agent_card_url", "agent_card_json")),
)
_LOCAL_SIGNS = ("kind: local", *(key.name for key in _LOCAL))
_REMOTE_SIGNS = ("kind: remote", *(key.name for key in _REMOTE))
KEYS = KeyTable(
    *_COMMON,
    *(replace(key, not_with=_REMOTE_SIGNS) for key in _LOCAL),
    *(replace(key, not_with=(*_LOCAL_SIGNS, *key.not_with)) for key in _REMOTE),
    powers=("mcp_servers", *(key.name for key in _REMOTE)),
    enforcer=by_listing(tools.BY_PURPOSE, ("tools",)),
)
LOCAL_KEYS = KeyTable(*_COMMON, *_LOCAL, mistakes={"allowed-tools": "tools", "timeout": "timeout_mins"})
REMOTE_KEYS = KeyTable(*_COMMON, *_REMOTE, mistakes={"url": "agent_card_url"})


def _removal(fields: Fields, key: str, fault: Fault) -> Fault:
    if key in KEYS.key_of:
        own, other = ("local", "remote") if fields.table is LOCAL_KEYS else ("remote", "local")
        return replace(fault, cause=f"`{key}` is only for a {other} agent, and this one is {own}")
    return replace(fault, fix=_remove_color(fields, fault.span)) if key == "color" and fault.span else fault


def _remove_color(fields: Fields, key: Span) -> Replacement | None:
    """The one foreign key that is only a matter of looks. Dropping another could drop a limit."""
    text, value = fields.report.text, fields.document.value_spans.get(("color",))
    start, end = line_span(text, key[0])
    if start != key[0] or not value or value[1] != end:
        return None
    return Replacement("Remove `color`", (start, text.find("\n", end) + 1), "")


OTHER_KEYS = KeyPolicy(effect=None, removal=_removal)
