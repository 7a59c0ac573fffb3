"""JSON settings to just the keys that a type declares. The rest, secrets included, is never built."""

import re
from typing import TypeVar

import msgspec

from subagentd.formats import json_spans, regex
from subagentd.formats.document import Fault, KeyPath, Span, too_deep
from subagentd.formats.json_spans import COMMENT, STRING
from subagentd.formats.text import merge_conflict

T = TypeVar("T")

_COMMENTS = regex.deferred(f"{STRING}|(?P<blank>{COMMENT})")
_TRAILING_COMMAS = regex.deferred(rf"{STRING}|[\[{{]\s*+,|(?P<blank>,)(?=\s*+[\]}}])")
_HIGH, _LOW = r"\\u[dD][89abAB][0-9a-fA-F]{2}", r"\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_LONE_SURROGATES = regex.deferred(rf"\\\\|{_HIGH}{_LOW}|(?P<lone>{_HIGH}|{_LOW})")
_STEP = regex.deferred(r"\[(\d+)\]|([^.\[]+)")
_KINDS = {
    "array": "a list",
    "object": "an object",
    "str": "text",
    "bool": "a boolean",
    "int": "a whole number",
    "float": "a number",
}
_BYTE = regex.deferred(r"\(byte (\d+)\)")
_PLACE = regex.deferred(r" - at `\$\.?(.*)`")
_TYPE_NAMES_ONLY = regex.deferred(r"Expected `[^`]*`, got `\w+`|Object missing required field `\w+`")


def strict(text: str, *, comments: bool, trailing_commas: bool) -> str:
    """Turn what JSON with comments adds into spaces, so that every offset stays as it is."""
    text = _COMMENTS.sub(_blanked, text) if comments else text
    return _TRAILING_COMMAS.sub(_blanked, text) if trailing_commas else text


def _blanked(match: re.Match[str]) -> str:
    is_unclosed = match[0].startswith("/*") and not match[0].endswith("*/", 2)
    return " " * len(match[0]) if match["blank"] and not is_unclosed else match[0]


def load(text: str, shape: type[T]) -> T | Fault:
    """Like JavaScript, it takes half a surrogate pair, and an untyped number of any size."""
    if "\\ud" in text or "\\uD" in text:
        text = _LONE_SURROGATES.sub(lambda escape: "\\ufffd" if escape["lone"] else escape[0], text)
    data = text.encode()
    try:
        try:
            return msgspec.json.Decoder(shape, float_hook=float).decode(data)
        except msgspec.ValidationError as error:
            msgspec.json.decode(data, type=msgspec.Raw)  # a syntax error further on matters more
            return _shape_fault(text, str(error))
    except RecursionError:
        return too_deep()
    except msgspec.DecodeError as error:
        byte = _BYTE.search(str(error))
        if not byte:
            return Fault("syntax", "The JSON ends before it is complete", "Close it", (len(text), len(text)))
        offset = int(byte[1]) - ("trailing characters" in str(error))  # of those, it has already taken one byte
        at = len(data[:offset].decode(errors="ignore"))
        return merge_conflict(text, (0, len(text))) or _syntax_fault(text, at, str(error))


def _shape_fault(text: str, complaint: str) -> Fault:
    place, detail = _PLACE.search(complaint), _TYPE_NAMES_ONLY.match(complaint)  # other details quote the value
    cause = f"{f'`{place[1]}`' if place else 'The file'} has the wrong shape" + (
        f" ({_in_plain_words(detail[0])})" if detail else ""
    )
    return Fault("invalid-field", cause, "Correct it", _span_of(text, place[1] if place else ""))


def _in_plain_words(detail: str) -> str:
    def kinds(match: re.Match[str]) -> str:
        return " or ".join(_KINDS.get(kind, kind) for kind in match[1].split(" | ") if kind != "null") or "null"

    if detail.startswith("Expected"):
        return re.sub(r"`([^`]*)`", kinds, detail).replace("Expected", "expected")
    return detail.replace("Object missing required field", "it lacks")


def _span_of(text: str, place: str) -> Span:
    """The decoder writes `[...]` for any key of a map, so the span may be that of the whole map."""
    path: KeyPath = tuple(key or int(index) for index, key in _STEP.findall(place.partition("[...]")[0]))
    document = json_spans.scan(text, [str(step) for step in path[:1]])
    start = len(text) - len(text.lstrip())
    return (not isinstance(document, Fault) and document.value_spans.get(path)) or (start, start + 1)


def _syntax_fault(text: str, at: int, complaint: str) -> Fault:
    if "trailing comma" in complaint:
        at = text.rfind(",", 0, at + 1)
        return Fault("syntax", "JSON allows no comma after the last item", "Remove it", (at, at + 1))
    if text.startswith("/*", at) and "*/" not in text[at + 2 :]:
        return Fault("syntax", "This comment is never closed", "Close it with `*/`", (at, at + 2))
    if text.startswith(("//", "/*"), at):
        return Fault("syntax", "JSON allows no comments", "Remove it", (at, at + 2))
    span = at, min(at + 1, len(text))
    if text.startswith(tuple("'“”„‘’"), at):
        return Fault("syntax", "JSON takes only straight double quotes", 'Write `"` here', span)
    if "escape" in complaint:
        return Fault("syntax", "A backslash here starts an escape that does not exist", "Double the backslash", span)
    return Fault("syntax", "This is not valid JSON", "Check the quotes, commas and brackets around it", span)
