"""JavaScript's conversions between text and other values, which Qwen Code applies to several keys."""

import math
from decimal import Decimal
from typing import Any

from subagentd.formats import regex

_NUMBER = regex.deferred(
    r"(?P<decimal>[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?)"
    r"|0[xX][0-9a-fA-F]{1,200}|0[oO][0-7]{1,200}|0[bB][01]{1,200}"
)


def to_number(text: str) -> int | float | None:
    """As `Number(text)`. None unless that is finite."""
    if not (match := _NUMBER.fullmatch(text.strip())):
        return None
    number = float(match[0] if match["decimal"] else int(match[0], 0))
    if not math.isfinite(number):
        return None
    return int(number) if number.is_integer() else number


def has_map(value: Any) -> bool:
    """Qwen Code's maps have no prototype, so `String` throws on one."""
    return isinstance(value, dict) or (isinstance(value, list) and any(map(has_map, value)))


def to_string(value: Any) -> str:
    """As `String(value)`, for a value with no map in it."""
    match value:
        case bool():
            return "true" if value else "false"
        case int():
            return _number_to_string(float(value) if value.bit_length() < 1024 else math.inf)
        case float():
            return _number_to_string(value)
        case list():
            return ",".join(map(to_string, value))
    return str(value or "")


def _number_to_string(number: float) -> str:
    if not math.isfinite(number):
        return str(Decimal(number))
    return format(Decimal(repr(number or 0.0)).normalize(), "f" if 1e-6 <= abs(number or 1) < 1e21 else "e")


def length(text: str) -> int:
    """In UTF-16 units."""
    return len(text.encode("utf-16-le")) // 2
