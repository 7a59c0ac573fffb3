"""The keys of a definition. Any other is legal and goes to the model's provider, so only likely mistakes are named."""

from typing import Any

from subagentd.formats.document import Fault, cite
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.key_table import KeyTable
from subagentd.hostkit.spelling import letters
from subagentd.hostkit.vocabulary import foreign_key
from subagentd.hosts.opencode.permissions import ACTIONS
from subagentd.model import Key

MODES = ("subagent", "primary", "all")
THEME_COLORS = ("primary", "secondary", "accent", "success", "warning", "error", "info")

KEYS = KeyTable(
    Key("name", "what the agent is called, in place of its path"),
    Key("description", "when to hand work to this agent"),
    Key("mode", "whether it takes delegated work, leads a session, or both", MODES),
    Key("model", "its model, as `provider/model`"),
    Key("variant", "the variant of that model"),
    Key("temperature", "how much the model's answers vary"),
    Key("top_p", "the share of likely tokens that the model samples from"),
    Key("steps", "the most steps that it may take", spellings=("maxSteps",)),
    Key("color", "its colour on screen: `#rrggbb` in quotes, or one of the theme's", THEME_COLORS),
    Key("permission", "an action for every tool, or a map from tool to action", ACTIONS),
    Key("tools", "a map from tool to `true` or `false`"),
    Key("hidden", "whether menus leave it out", ("true", "false")),
    Key("disable", "whether this name is switched off", ("true", "false")),
    Key("reasoningEffort", "how hard the model thinks"),
    Key("options", "settings for the model's provider"),
    powers=("permission",),
    mistakes={
        "permissions": "permission",
        "disabled": "disable",
        "maxTurns": "steps",
        "effort": "reasoningEffort",
        "model_reasoning_effort": "reasoningEffort",
        "colour": "color",
    },
)
_TOOL_LIMITS = frozenset(
    {"tools", "permission", "permissions", "allowedtools", "enabledtools", "disallowedtools", "disabledtools"}
)
_READ_ONLY_SWITCHES = {"readonly": True, "permissionmode": "plan", "sandboxmode": "read-only"}
_PROVIDER_OPTIONS = frozenset({"instructions", "metadata", "service_tier"})
"""Keys of other hosts that providers take too."""
_PASSES_ON = "only sends it to the model's provider"


def check_other_keys(fields: Fields) -> None:
    for key in fields.unknown_keys():
        if key == "prompt" or key in _PROVIDER_OPTIONS:
            continue
        meant = KEYS.suggest(key)
        owner = "OpenCode 2" if key in ("permissions", "disabled", "system") else foreign_key(key, "opencode")
        cause = f"{cite(key)} is {owner}'s key" if owner else f"{cite(key)} is not an agent's key"
        is_also_given = bool(meant and fields.spelling(KEYS.key_of[meant].name))
        if _is_limit(key, meant, fields.data[key]):
            _report_lost_limit(fields, key, meant, cause)
        elif meant and not is_also_given:
            fields.report.warn(fields.rename("unknown-field", key, meant, cause), _PASSES_ON)
        elif owner or (meant and letters(meant) == letters(key)):
            span = fields.span((key,), of_key=True)
            fault = Fault("unknown-field", cause, "Remove it, unless the provider takes it", span)
            fields.report.add("info" if owner and is_also_given else "warning", fault, _PASSES_ON)


def _report_lost_limit(fields: Fields, key: str, meant: str | None, cause: str) -> None:
    remedy = "Write the limit as a `permission` map, with entries such as `edit: deny`"
    fault = Fault("unrestricted-tools", cause, remedy, fields.span((key,), of_key=True))
    if meant and isinstance(fields.data[key], dict):
        fault = fields.rename("unrestricted-tools", key, meant, cause)
    # A file that is written for several tools has a limit in the spelling of each.
    has_own = not meant and any(isinstance(fields.data.get(own), dict) for own in ("permission", "tools"))
    fields.report.add("info" if has_own else "warning", fault, "does not apply this limit")


def _is_limit(key: str, meant: str | None, value: Any) -> bool:
    written = letters(key[:99])
    if written in _READ_ONLY_SWITCHES:
        return bool(value == _READ_ONLY_SWITCHES[written])
    return bool(value) and (written in _TOOL_LIMITS or meant in _TOOL_LIMITS)
