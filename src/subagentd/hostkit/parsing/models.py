"""Claude Code's names for models, which come along when an agent is copied to a host that does not know them."""

from subagentd.hostkit.parsing.fields import Fields

CLAUDE_ALIASES = ("inherit", "sonnet", "opus", "haiku", "fable", "best", "opusplan")
LONG_CONTEXT_SUFFIX = "[1m]"
IS_CLAUDE_ALIAS = "`model` is one of Claude Code's aliases"


def is_claude_alias(model: object) -> bool:
    return isinstance(model, str) and model.strip().lower().removesuffix(LONG_CONTEXT_SUFFIX) in CLAUDE_ALIASES


def warn_of_claude_alias(fields: Fields) -> None:
    """For a host that passes `model` on as it is written. It is no error, since a proxy may know the name."""
    if is_claude_alias(fields.data.get("model")):
        remedy = "Name one of its own models, or remove the key to use the session's"
        effect = "asks its provider for a model of that name, which is likely to fail"
        fields.warn(("model",), "invalid-field", IS_CLAUDE_ALIAS, effect, remedy)
