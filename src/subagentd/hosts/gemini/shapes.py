"""The types that only Gemini CLI demands of values."""

import math

import msgspec

from subagentd.hostkit.parsing.shapes import Shape


def _is_json(value: str) -> bool:
    try:
        return bool(msgspec.json.decode(value, type=msgspec.Raw))
    except (msgspec.DecodeError, RecursionError):
        return False


NUMBER = Shape("a number", (int, float), lambda value: isinstance(value, int) or not math.isnan(value))
JSON = Shape("text that contains JSON", (str,), _is_json)
