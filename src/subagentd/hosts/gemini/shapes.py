"""The types that Gemini CLI demands of values, at any depth. It converts nothing, and a null is a wrong type."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from subagentd.formats.document import Fault, KeyPath, Replacement, cite
from subagentd.formats.plain import kind_of
from subagentd.formats.yaml.quoting import quoted
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.spelling import one_of

_QUOTED_NUMBER = re.compile(r"""(["'])([1-9][0-9]{0,8})\1""")


class Shape(Struct, frozen=True):
    words: str
    accepts: Callable[[Any], bool]
    items: "Shape | None" = None
    """For a list or a map, the shape of each value in it."""


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and not math.isnan(value))


def _is_url(value: Any) -> bool:
    if not isinstance(value, str):
        return False
    try:
        parts = urlsplit(value.strip())
        _ = parts.port  # raises unless it is a number
    except ValueError:
        return False
    if parts.scheme in ("http", "https"):
        return " " not in (parts.hostname or parts.path.strip("/") or " ")
    return bool(parts.scheme)


def _is_json(value: Any) -> bool:
    try:
        return isinstance(value, str) and bool(msgspec.json.decode(value, type=msgspec.Raw))
    except (msgspec.DecodeError, RecursionError):
        return False


def word(*allowed: str) -> Shape:
    return Shape(one_of(allowed), lambda value: value in allowed)


TEXT = Shape("text", lambda value: isinstance(value, str))
FILLED_TEXT = Shape("text that is not empty", lambda value: isinstance(value, str) and value != "")
NUMBER = Shape("a number", _is_number)
COUNT = Shape("a whole number from 1", lambda value: _is_number(value) and value >= 1 and value % 1 == 0)
FLAG = Shape("`true` or `false`", lambda value: isinstance(value, bool))
URL = Shape("an absolute URL", _is_url)
JSON = Shape("text that contains JSON", _is_json)
MAP = Shape("a map", lambda value: isinstance(value, dict))
TEXT_LIST = Shape("a list of text", lambda value: isinstance(value, list), TEXT)
TEXT_MAP = Shape("a map of text", MAP.accepts, TEXT)


def check_map(fields: Fields, path: KeyPath, values: dict[str, Any], shapes: Mapping[str, Shape]) -> None:
    """Keys that have no shape are left alone."""
    for key, value in values.items():
        if shape := shapes.get(key):
            check(fields, (*path, key), value, shape)


def check(fields: Fields, path: KeyPath, value: Any, shape: Shape) -> bool:
    if not shape.accepts(value):
        fields.report.refuse(_wrong_shape(fields, path, value, shape))
        return False
    if shape.items:
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            check(fields, (*path, step), item, shape.items)
    return True


def _wrong_shape(fields: Fields, path: KeyPath, value: Any, shape: Shape) -> Fault:
    """It names the key and never the value, which may be a secret."""
    subject = f"An item of {cite(str(path[-2]))}" if isinstance(path[-1], int) else cite(path[-1])
    span = fields.span(path)
    written = fields.report.text[slice(*span)] if fields.document.value_spans.get(path) == span else ""
    if value is None:
        return Fault("invalid-field", f"{subject} is empty", f"Make it {shape.words}, or remove it", span)
    if shape in (TEXT, FILLED_TEXT) and not isinstance(value, str | list | dict):
        fix = Replacement("Quote the value", span, quoted(written)) if written[:1].isalnum() else None
        return Fault("invalid-field", f"{subject} is read as {kind_of(value)}", "Put it in quotes", span, fix)
    if shape in (NUMBER, COUNT) and (number := _QUOTED_NUMBER.fullmatch(written)):
        fix = Replacement("Remove the quotes", span, number[2])
        return Fault("invalid-field", f"{subject} is text, not a number", "Remove the quotes", span, fix)
    remedy = "Remove it: a server with a `command` needs none" if value == "stdio" else "Correct it"
    return Fault("invalid-field", f"{subject} is not {shape.words}", remedy, span)
