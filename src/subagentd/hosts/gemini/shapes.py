"""The types that only Gemini CLI demands of values."""

import math
from urllib.parse import urlsplit

import msgspec

from subagentd.hostkit.parsing.shapes import Shape


def _is_url(value: str) -> bool:
    try:
        parts = urlsplit(value.strip())
        _ = parts.port  # raises unless it is a number
    except ValueError:
        return False
    if parts.scheme in ("http", "https"):
        return " " not in (parts.hostname or parts.path.strip("/") or " ")
    return bool(parts.scheme)


def _is_json(value: str) -> bool:
    try:
        return bool(msgspec.json.decode(value, type=msgspec.Raw))
    except (msgspec.DecodeError, RecursionError):
        return False


NUMBER = Shape("a number", (int, float), lambda value: isinstance(value, int) or not math.isnan(value))
URL = Shape("an absolute URL", (str,), _is_url)
JSON = Shape("text that contains JSON", (str,), _is_json)
