"""The key `agents`, which is OpenCode 2's spelling. Version 1 converts a few of its fields, and drops the rest."""

from typing import Any

from subagentd.formats.document import cite, excerpt
from subagentd.hostkit.parsing.shapes import MAP, TEXT, Shape
from subagentd.hostkit.vocabulary import VOCABULARY
from subagentd.hosts.opencode_shared import shapes
from subagentd.hosts.opencode_shared.fields import OpenCodeFields
from subagentd.hosts.opencode_shared.placeholders import has_placeholder

_RENAMED = {"system": "prompt", "disabled": "disable"}
_SHAPES = {
    **shapes.NEW_SHAPES,
    "system": TEXT,
    "color": Shape("a hexadecimal colour, `#rrggbb`", (str,), shapes.HEX_COLOR.fullmatch),
    "request": Shape("a map", (dict,), keys={"body": MAP}),
}


def converted(fields: OpenCodeFields) -> dict[str, Any]:
    """The entry in the spelling of `agent`. A wrong value refuses it."""
    entry: dict[str, Any] = {}
    for key, value in fields.data.items():
        if key == "model":
            entry |= _model(fields, value)
        elif shape := _SHAPES.get(key):
            if not has_placeholder(value):
                fields.require((key,), value, shape)
            entry |= _options(fields, value) if key == "request" else {_RENAMED.get(key, key): value}
        else:
            _lose(fields, (key,), cite(key) if key == "prompt" or key in VOCABULARY else excerpt(key))
    return entry


def _model(fields: OpenCodeFields, value: Any) -> dict[str, Any]:
    if has_placeholder(value):
        return {"model": value}
    if isinstance(value, str) and (parts := shapes.MODEL.fullmatch(value)):
        return {key: part for key, part in parts.groupdict().items() if part}
    if isinstance(value, dict):
        provider, model, variant = value.get("providerID"), value.get("model"), value.get("variant", "")
        if all(isinstance(part, str) for part in (provider, model, variant)):
            return {"model": f"{provider}/{model}"} | ({"variant": variant} if variant else {})
    remedy = "Write `provider/model`, or an object with `providerID` and `model`"
    fields.refuse(("model",), "`model` does not name a provider and a model", remedy)
    return {}


def _options(fields: OpenCodeFields, request: Any) -> dict[str, Any]:
    if not isinstance(request, dict):
        return {}
    if lost := next((key for key in request if key != "body"), None):
        _lose(fields, ("request", lost), "This part of `request`")
    return {"options": request.get("body", {})}


def _lose(fields: OpenCodeFields, path: tuple[str, ...], subject: str) -> None:
    cause = f"{subject} is not among the keys that are read under `agents`, the spelling of OpenCode 2"
    fields.warn_key(path, "ignored-field", cause, "ignores it", "Move the entry to `agent`, in that key's spelling")
