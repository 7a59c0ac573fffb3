"""The keys of a definition. Any other is legal and goes to the model's provider, so only likely mistakes are named."""

from msgspec.structs import replace

from subagentd.hostkit.parsing.key_table import KeyTable
from subagentd.hostkit.powers.tool_limit import Enforcer
from subagentd.hosts.opencode import tool_names
from subagentd.hosts.opencode_shared.permissions import ACTIONS
from subagentd.hosts.opencode_shared.shapes import MODES, SENT_TO_PROVIDER, THEME_COLORS
from subagentd.model import Key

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
    Key("permission", "an action for every tool, or a map from tool to action", ACTIONS[::-1]),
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
    enforcer=Enforcer(("permission", "tools"), tool_names.enforce),
)


OTHER_KEYS = replace(
    SENT_TO_PROVIDER,
    harmless=("prompt", *SENT_TO_PROVIDER.harmless),
    owner=dict.fromkeys(("permissions", "disabled", "system"), "OpenCode 2").get,
)
