"""JSON settings to just the keys that a type declares. The rest, secrets included, is never built."""

import re
from typing import TypeVar

import msgspec

from subagentd.formats.document import Fault, too_deep

T = TypeVar("T")

STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
COMMENT = r"//[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
_COMMENTS = re.compile(f"{STRING}|(?P<blank>{COMMENT})")
_TRAILING_COMMAS = re.compile(rf"{STRING}|[\[{{]\s*+,|(?P<blank>,)(?=\s*+[\]}}])")
_BYTE = re.compile(r"\(byte (\d+)\)")
_PLACE = re.compile(r" - at `\$\.?(.*)`")
_TYPE_NAMES_ONLY = re.compile(r"Expected `[^`]*`, got `\w+`|Object missing required field `\w+`")


def strict(text: str, *, comments: bool, trailing_commas: bool) -> str:
    """Turn what JSON with comments adds into spaces, so that every offset stays as it is."""
    text = _COMMENTS.sub(_blanked, text) if comments else text
    return _TRAILING_COMMAS.sub(_blanked, text) if trailing_commas else text


def _blanked(match: re.Match[str]) -> str:
    is_unclosed = match[0].startswith("/*") and not match[0].endswith("*/", 2)
    return " " * len(match[0]) if match["blank"] and not is_unclosed else match[0]


def load(text: str, shape: type[T]) -> T | Fault:
    data = text.encode()
    try:
        return msgspec.json.decode(data, type=shape)
    except RecursionError:
        return too_deep()
    except msgspec.ValidationError as error:
        place, detail = _PLACE.search(str(error)), _TYPE_NAMES_ONLY.match(str(error))  # other details quote the value
        what = f"`{place[1]}`" if place else "The file"
        return Fault(
            "invalid-field", f"{what} has the wrong shape" + (f" ({detail[0]})" if detail else ""), "Correct it"
        )
    except msgspec.DecodeError as error:
        byte = _BYTE.search(str(error))
        if not byte:
            return Fault("syntax", "The JSON ends before it is complete", "Close it", (len(text), len(text)))
        at = len(data[: int(byte[1])].decode(errors="ignore"))
        if "trailing comma" in str(error):
            at = text.rfind(",", 0, at + 1)
            return Fault("syntax", "JSON allows no comma after the last item", "Remove it", (at, at + 1))
        if text.startswith("/*", at) and "*/" not in text[at + 2 :]:
            return Fault("syntax", "This comment is never closed", "Close it with `*/`", (at, at + 2))
        if text.startswith(("//", "/*"), at):
            return Fault("syntax", "JSON allows no comments", "Remove it", (at, at + 2))
        remedy = "Check the quotes, commas and brackets around it"
        return Fault("syntax", "This is not valid JSON", remedy, (at, min(at + 1, len(text))))
