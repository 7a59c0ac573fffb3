"""The keys of a definition, in its two shapes: version 2's own, and version 1's, which it converts."""

from msgspec.structs import replace

from subagentd.hostkit.parsing.key_table import KeyTable
from subagentd.hostkit.parsing.unknown_keys import KeyPolicy
from subagentd.hostkit.powers.tool_limit import Enforcer
from subagentd.hosts.opencode2 import rules
from subagentd.hosts.opencode_shared.shapes import MODES, SENT_TO_PROVIDER
from subagentd.model import Key

_FLAG = ("true", "false")
_IN_BOTH = (
    Key("description", "when to hand work to this agent"),
    Key("mode", "whether it takes delegated work, leads a session (the default), or both", MODES),
    Key("model", "its model, as `provider/model`"),
    Key("variant", "the variant of that model"),
    Key("steps", "the most steps that it may take"),
    Key("color", "its colour on screen: `#rrggbb`, in quotes"),
    Key("hidden", "whether menus and the model are not told of it", _FLAG),
)
_NEW = (
    Key("permissions", "a list of rules, each with `action`, `resource` and `effect`; the last match wins"),
    Key("request", "`headers` and `body` for its requests to the model's provider"),
    Key("disabled", "whether this name is switched off", _FLAG),
    Key("system", "its prompt, in JSON", suggested=False),
)
SUCCESSORS = {
    "permission": "permissions",
    "tools": "permissions",
    "disable": "disabled",
    "maxSteps": "steps",
    "prompt": "system",
    "options": "request.body",
    "temperature": "request.body.temperature",
    "top_p": "request.body.top_p",
    "reasoningEffort": "request.body.reasoningEffort",
}
"""Version 1's keys, with what takes the place of each."""
_OLD = tuple(Key(key, f"version 1's key for `{new}`", suggested=False) for key, new in SUCCESSORS.items())
NEW_SHAPE = frozenset(key.name for key in (*_IN_BOTH, *_NEW))

KEYS = KeyTable(
    *_IN_BOTH,
    *_NEW,
    *_OLD,
    powers=("permissions", "permission"),
    mistakes={"maxTurns": "steps", "colour": "color"},
    enforcer=Enforcer(("permissions", "permission", "tools"), rules.enforce),
)
IN_NEW_SHAPE = KeyPolicy(unknown="is not an agent's key", foreign="warning", harmless=("name",))
IN_OLD_SHAPE = replace(SENT_TO_PROVIDER, harmless=("name", *SENT_TO_PROVIDER.harmless))
