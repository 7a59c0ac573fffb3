"""Check one definition's values, from Markdown or JSON, and keep those that merge."""

import math
import re
from typing import Any

from msgspec.structs import replace

from subagentd.formats.document import Fault
from subagentd.formats.plain import plain
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.models import IS_CLAUDE_ALIAS, is_claude_alias
from subagentd.hostkit.settings import range_in
from subagentd.hostkit.shapes import COUNT, FLAG, MAP, TEXT, Mismatch, Shape, choice
from subagentd.hostkit.unknown_keys import check_keys
from subagentd.hosts.opencode import keys, tool_limits
from subagentd.hosts.opencode.layers import Layer, is_usable_model
from subagentd.hosts.opencode.placeholders import has_placeholder
from subagentd.hosts.opencode.refusals import require

DOES_NOT_START = diagnose(
    "opencode",
    "error",
    Fault("host-fails", "This file has an error", "Fix it: until then, none of the listed agents is available"),
    "does not start",
)
HEX_COLOR = re.compile(r"#[0-9a-fA-F]{6}")
_NAMED_COLORS = {
    "red": "#ff0000",
    "blue": "#0000ff",
    "green": "#008000",
    "yellow": "#ffff00",
    "purple": "#800080",
    "orange": "#ffa500",
    "pink": "#ffc0cb",
    "cyan": "#00ffff",
    "magenta": "#ff00ff",
}
"""As CSS defines them."""
_THEME_COLOR = choice(*keys.THEME_COLORS)
SHAPES = {
    **dict.fromkeys(("description", "model", "variant"), TEXT),
    **dict.fromkeys(("hidden", "disable"), FLAG),
    **dict.fromkeys(
        ("temperature", "top_p"), Shape("a finite number", (int, float), lambda value: abs(value) < math.inf)
    ),
    **dict.fromkeys(
        ("steps", "maxSteps"), replace(COUNT, accepts=lambda value: value < 2**53 and COUNT.accepts(value))
    ),
    "mode": choice(*keys.MODES),
    "color": replace(_THEME_COLOR, wanted=f'`"#rrggbb"`, {_THEME_COLOR.wanted}'),
    "options": MAP,
}
_TEXTS = ("description", "model", "variant", "mode", "color")


def read_layer(fields: Fields, *, is_json: bool, is_mode: bool) -> Layer:
    """A wrong value refuses the definition."""
    data = fields.data
    kept: dict[str, Any] = {}
    for key, value in data.items():
        if is_json and has_placeholder(value):
            kept |= {key: value} if key in _TEXTS else {}
        elif key in SHAPES:
            _check_value(fields, key, value)
            kept[key] = value
    permission = tool_limits.read_permission(fields, is_json=is_json)
    check_keys(fields, keys.OTHER_KEYS)
    _check_model(fields, kept.get("model"))
    if fields.report.refused:
        return Layer({})
    if is_mode:
        if kept.get("mode", "primary") != "primary":
            cause, remedy = "This definition is a mode", "Remove `mode`, or define it among the agents"
            fields.warn_key(("mode",), "ignored-field", cause, "makes it `primary` whatever `mode` says", remedy)
        kept["mode"] = "primary"
    if "maxSteps" in kept:
        kept.setdefault("steps", kept.pop("maxSteps"))
    if permission:
        kept["permission"] = permission
    if isinstance(effort := data.get("reasoningEffort", kept.get("options", {}).get("reasoningEffort")), str):
        kept["reasoningEffort"] = effort
    others = {key: value for key, value in data.items() if key not in keys.KEYS.key_of and key != "prompt"}
    return Layer(
        plain(kept | others),
        sets_prompt=not is_json or "prompt" in data,
        rule_ranges=tool_limits.rule_ranges(fields) if is_json and permission else {},
        disable_range=range_in(fields.report, fields.document, ("disable",)),
    )


def _check_value(fields: Fields, key: str, value: Any) -> None:
    color = value if key == "color" and isinstance(value, str) else ""
    if code := _NAMED_COLORS.get(color.lower()):
        cause = "`color` is a colour's name, as in Claude Code"
        fields.reject(Mismatch((key,), cause, 'Write it as `"#rrggbb"`, with the quotes', f'"{code}"'))
    elif not HEX_COLOR.fullmatch(color):
        require(fields, (key,), value, SHAPES[key])


def _check_model(fields: Fields, model: Any) -> None:
    if model and isinstance(model, str) and not is_usable_model(model):
        remedy = "Write it as `provider/model`, or remove it to use the session's model"
        cause = IS_CLAUDE_ALIAS if is_claude_alias(model) else "`model` names no provider"
        fault = Fault("cannot-start", cause, remedy, fields.span(("model",)))
        fields.report.add("error", fault, "lists the agent, and fails when it is used")


def check_name(fields: Fields) -> bool:
    """OpenCode does not check `name`. With another type than text, its list of agents breaks, and so does every run."""
    name = fields.data.get("name")
    return name is None or fields.check(("name",), name, TEXT, "error")
