"""JSON settings to just the keys that a type declares. The rest, secrets included, is never built."""

import re
from typing import TypeVar

import msgspec

from subagentd.formats.document import Fault, too_deep

T = TypeVar("T")

_BYTE = re.compile(r"\(byte (\d+)\)")
_PLACE = re.compile(r" - at `\$\.?(.*)`")


def load(text: str, shape: type[T]) -> T | Fault:
    data = text.encode()
    try:
        return msgspec.json.decode(data, type=shape)
    except RecursionError:
        return too_deep()
    except msgspec.ValidationError as error:
        place = _PLACE.search(str(error))
        what = f"`{place[1]}`" if place else "The file"
        return Fault("invalid-field", f"{what} has the wrong shape ({_PLACE.sub('', str(error))})", "Correct it")
    except msgspec.DecodeError as error:
        byte = _BYTE.search(str(error))
        if not byte:
            return Fault("syntax", "The JSON ends before it is complete", "Close it", (len(text), len(text)))
        at = len(data[: int(byte[1])].decode(errors="ignore"))
        if "trailing comma" in str(error):
            at = text.rfind(",", 0, at + 1)
            return Fault("syntax", "JSON allows no comma after the last item", "Remove it", (at, at + 1))
        if text.startswith(("//", "/*"), at):
            return Fault("syntax", "JSON allows no comments", "Remove it", (at, at + 2))
        remedy = "Check the quotes, commas and brackets around it"
        return Fault("syntax", "This is not valid JSON", remedy, (at, min(at + 1, len(text))))
