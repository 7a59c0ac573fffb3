"""Check one definition's values, from Markdown or JSON, and keep those that merge."""

import math
import re
from collections.abc import Callable
from typing import Any

from subagentd.formats.document import Fault
from subagentd.formats.plain import kind_of, plain
from subagentd.formats.yaml.quoting import quoted
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.fields import Fields
from subagentd.hosts.opencode import keys, tool_limits
from subagentd.hosts.opencode.layers import Layer, is_usable_model
from subagentd.hosts.opencode.placeholders import has_placeholder
from subagentd.hosts.opencode.refusals import refuse, refuse_choice, refuse_flag, refuse_type, written

DOES_NOT_START = diagnose(
    "opencode",
    "error",
    Fault("host-fails", "An error in this file is fatal", "Fix it: until then, none of the listed agents is available"),
    "does not start",
)
HEX_COLOR = re.compile(r"#[0-9a-fA-F]{6}")
_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,8})(?:\.[0-9]{1,9})?")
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
_LARGEST_COUNT = 2**53 - 1

Check = Callable[[Fields, str, Any], None]


def check_text(fields: Fields, key: str, value: Any) -> None:
    if isinstance(value, list | dict):
        refuse_type(fields, (key,), value, "one piece of text, in quotes")
    elif not isinstance(value, str):
        source = value is not None and written(fields, (key,))
        refuse_type(fields, (key,), value, "text in quotes", quoted(source) if source else None)


def check_flag(fields: Fields, key: str, value: Any) -> None:
    if not isinstance(value, bool):
        refuse_flag(fields, (key,), value)


def check_count(fields: Fields, key: str, value: Any) -> None:
    if type(value) not in (int, float):
        refuse_type(fields, (key,), value, "a whole number from 1, without quotes", _unquoted(value))
    elif not (1 <= value <= _LARGEST_COUNT and value == int(value)):
        refuse(fields, (key,), f"`{key}` is not a whole number from 1", "Make it one, or remove it")


def check_mode(fields: Fields, key: str, value: Any) -> None:
    if value not in keys.MODES:
        refuse_choice(fields, (key,), value, keys.MODES)


def check_map(fields: Fields, key: str, value: Any) -> None:
    if not isinstance(value, dict):
        refuse_type(fields, (key,), value, "a map")


def _check_number(fields: Fields, key: str, value: Any) -> None:
    if type(value) not in (int, float):
        refuse_type(fields, (key,), value, "a number, without quotes", _unquoted(value))
    elif isinstance(value, float) and not math.isfinite(value):
        refuse(fields, (key,), f"`{key}` is not a finite number", "Make it one")


def _unquoted(value: Any) -> str | None:
    return value if isinstance(value, str) and _NUMBER.fullmatch(value) else None


def _check_color(fields: Fields, key: str, value: Any) -> None:
    if value in keys.THEME_COLORS or (isinstance(value, str) and HEX_COLOR.fullmatch(value)):
        return
    if isinstance(value, str) and (code := _NAMED_COLORS.get(value.lower())):
        cause = "`color` is a colour's name, as in Claude Code"
        refuse(fields, (key,), cause, 'Write it as `"#rrggbb"`, with the quotes', f'"{code}"')
    else:
        refuse_choice(fields, (key,), value, ('"#rrggbb"', *keys.THEME_COLORS))


_CHECKS: dict[str, Check] = {
    **dict.fromkeys(("description", "model", "variant"), check_text),
    **dict.fromkeys(("hidden", "disable"), check_flag),
    **dict.fromkeys(("temperature", "top_p"), _check_number),
    **dict.fromkeys(("steps", "maxSteps"), check_count),
    "mode": check_mode,
    "color": _check_color,
    "options": check_map,
}
_TEXTS = ("description", "model", "variant", "mode", "color")


def read_layer(fields: Fields, *, is_json: bool, is_mode: bool) -> Layer:
    """A wrong value refuses the definition."""
    data = fields.data
    kept: dict[str, Any] = {}
    for key, value in data.items():
        if is_json and has_placeholder(value):
            kept |= {key: value} if key in _TEXTS else {}
        elif check := _CHECKS.get(key):
            check(fields, key, value)
            kept[key] = value
    permission = tool_limits.read_permission(fields, is_json=is_json)
    keys.check_other_keys(fields)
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
    return Layer(plain(kept | others), sets_prompt=not is_json or "prompt" in data)


def _check_model(fields: Fields, model: Any) -> None:
    if model and isinstance(model, str) and not is_usable_model(model):
        remedy = "Write it as `provider/model`, or remove it to use the session's model"
        is_alias = model in ("inherit", "sonnet", "opus", "haiku", "fable")
        cause = "`model` is one of Claude Code's aliases" if is_alias else "`model` names no provider"
        fault = Fault("cannot-start", cause, remedy, fields.span(("model",)))
        fields.report.add("error", fault, "lists the agent, and fails when it is used")


def check_name(fields: Fields) -> bool:
    """OpenCode does not check `name`. With another type than text, its list of agents breaks, and so does every run."""
    name = fields.data.get("name")
    if name is None or isinstance(name, str):
        return True
    source = not isinstance(name, list | dict) and written(fields, ("name",))
    refuse(fields, ("name",), f"`name` is {kind_of(name)}", "Put it in quotes", quoted(source) if source else None)
    return False
