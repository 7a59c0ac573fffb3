"""The keys of a Cursor agent."""

from subagentd.hostkit.parsing.key_table import KeyTable
from subagentd.hostkit.powers.tool_limit import Enforcement, Enforcer, ToolLimit
from subagentd.model import Key

BOOLEAN = ("true", "false")


def _enforce(limit: ToolLimit) -> Enforcement:
    line = "" if "write" in limit.access else "readonly: true"
    is_whole = line and limit == ToolLimit.to_access(["read"])
    return Enforcement(line, "" if is_whole else "Cursor documents no way to choose single tools, only `readonly`")


_NAME = Key("name", "what the agent is called; without it, the file's name")
_DESCRIPTION = Key("description", "when to hand work to this agent")
KEYS = KeyTable(
    _NAME,
    _DESCRIPTION,
    Key("model", "`inherit`, or a model's id", ("inherit", "fast")),
    Key("readonly", "whether it is kept from editing files and changing state", BOOLEAN),
    Key("background", "whether the parent goes on without waiting for it", BOOLEAN, spellings=("is_background",)),
    Key("tools", "names of tools, on one line with commas; what they limit is not documented"),
    Key("force-default-model", "not documented", BOOLEAN),
    enforcer=Enforcer(("readonly", "tools"), _enforce),
)
PLUGIN_KEYS = KeyTable(_NAME, _DESCRIPTION, Key("permissionMode", "`readonly`", spellings=("permissionmode",)))
