"""What a definition's values may be. Each version also reads some definitions in the other's shape."""

import math
from typing import Any

from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.hostkit.parsing.shapes import COUNT, FLAG, MAP, TEXT, Mismatch, Shape, choice
from subagentd.hostkit.parsing.unknown_keys import KeyPolicy
from subagentd.hostkit.vocabulary import powers
from subagentd.hosts.opencode_shared.fields import OpenCodeFields

MODES = ("subagent", "primary", "all")
THEME_COLORS = ("primary", "secondary", "accent", "success", "warning", "error", "info")
HEX_COLOR = regex.deferred(r"#[0-9a-fA-F]{6}")
MODEL = regex.deferred(r"(?P<model>[^/#]+/[^#]+)(?:#(?P<variant>[^#]+))?")
"""As version 2 writes it."""
NAMED_COLORS = {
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
_THEME_COLOR = choice(*THEME_COLORS)
SHAPES = {
    **dict.fromkeys(("description", "model", "variant"), TEXT),
    **dict.fromkeys(("hidden", "disable"), FLAG),
    **dict.fromkeys(
        ("temperature", "top_p"), Shape("a finite number", (int, float), lambda value: abs(value) < math.inf)
    ),
    **dict.fromkeys(
        ("steps", "maxSteps"), replace(COUNT, accepts=lambda value: value < 2**53 and COUNT.accepts(value))
    ),
    "mode": choice(*MODES),
    "color": replace(_THEME_COLOR, wanted=f'`"#rrggbb"`, {_THEME_COLOR.wanted}'),
    "options": MAP,
}
"""Version 1's."""
NEW_SHAPES = {key: SHAPES[key] for key in ("description", "mode", "hidden", "steps")} | {"disabled": FLAG}
"""Those of version 2's that both versions check alike."""
NEW_KEYS = {"permissions": list, "request": dict, "system": str, "disabled": bool}
"""The keys that only version 2 has. With another type of value, such a key is rather a slip."""
WRITE_MODEL = "Write it as `provider/model`, or remove it to use the session's model"
WRITE_COLOR = 'Write it as `"#rrggbb"`, with the quotes'
_TEXTS = ("description", "model", "variant", "mode", "color", "system")
_UNLESS_TAKEN = "Remove it, unless the provider takes it"
SENT_TO_PROVIDER = KeyPolicy(
    effect="only sends it to the model's provider",
    unknown="is not an agent's key",
    foreign="warning",
    harmless=("instructions", "metadata", "service_tier"),  # providers take these
    removal=lambda _fields, key, fault: fault if key in powers() else replace(fault, remedy=_UNLESS_TAKEN),
)


def checked_values(fields: OpenCodeFields, shapes: dict[str, Shape]) -> dict[str, Any]:
    """The values that have a shape. A wrong one refuses the definition. A placeholder is not checked."""
    kept: dict[str, Any] = {}
    for key, value in fields.data.items():
        if key not in shapes:
            continue
        if fields.is_placeholder(value):
            kept |= {key: value} if key in _TEXTS else {}
            continue
        kept[key] = value
        color = value if key == "color" and isinstance(value, str) else ""
        if code := NAMED_COLORS.get(color.lower()):
            cause = "`color` is a colour's name, as in Claude Code"
            fields.reject(Mismatch((key,), cause, WRITE_COLOR, f'"{code}"'))
        elif not HEX_COLOR.fullmatch(color):
            fields.require((key,), value, shapes[key])
    if "maxSteps" in kept:
        kept.setdefault("steps", kept.pop("maxSteps"))
    return kept


def make_primary(fields: OpenCodeFields, values: dict[str, Any]) -> None:
    """For a definition in a modes folder, or under the key `mode`."""
    if values.get("mode", "primary") != "primary":
        cause, remedy = "This definition is a mode", "Remove `mode`, or define it among the agents"
        fields.warn_key(("mode",), "ignored-field", cause, "makes it `primary` whatever `mode` says", remedy)
    values["mode"] = "primary"
