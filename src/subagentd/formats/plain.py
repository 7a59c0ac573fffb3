"""Tell the types of parsed data, and make it fit for JSON."""

import base64
import datetime
import math
from typing import Any, TypeGuard


def plain(value: Any) -> Any:
    """Spell as text what JSON cannot represent. The value must already be within the limits on size and depth."""
    match value:
        case str():
            return value
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case float() if not math.isfinite(value):
            return str(value)
        case int() if not -(2**63) <= value < 2**64:
            # Python refuses to print a very long integer in decimal.
            return str(value) if value.bit_length() < 4096 else hex(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case bytes():
            return base64.b64encode(value).decode()
    return value


def kind_of(value: Any) -> str:
    """A value's type, in the words of a message."""
    kinds: tuple[tuple[type | tuple[type, ...], str], ...] = (
        (type(None), "empty"),
        (bool, "a boolean"),
        ((int, float), "a number"),
        (str, "text"),
        (list, "a list"),
        (dict, "a map"),
        ((datetime.date, datetime.time), "a date"),
    )
    return next((words for kind, words in kinds if isinstance(value, kind)), "binary data")


def is_texts(value: Any) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def texts_in(value: Any) -> list[str]:
    """The items of a list that are text, or the value itself if it is."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
