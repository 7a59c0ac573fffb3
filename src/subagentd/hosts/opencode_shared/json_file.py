"""Read the keys of one JSON file that bear on agents. The rest may be secret, and is never built."""

from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from subagentd.formats import json_data, json_spans
from subagentd.formats.document import Document, Fault, Span
from subagentd.formats.plain import kind_of
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.shapes import LIST, MAP, TEXT, Shape
from subagentd.hostkit.planning.settings import only
from subagentd.hosts.opencode_shared import placeholders

JSON_FILES = ("opencode.jsonc", "opencode.json")
SECTIONS = ("agent", "mode", "agents")
OTHER_SHAPES = {
    **dict.fromkeys(("default_agent", "small_model", "username"), TEXT),
    "model": Shape("`provider/model`", (str, dict)),
    **dict.fromkeys(("instructions", "plugin", "disabled_providers", "enabled_providers"), LIST),
    **dict.fromkeys(("provider", "mcp", "command"), MAP),
}
"""Version 1's types for the other keys that people write most."""
_STAND_INS: dict[bytes, Any] = {b"{": {}, b"[": [], b'"': "", b"t": True, b"f": False, b"n": None}
_UNREAD = Fault(
    "syntax",
    "This placeholder stands outside quotes, and subagentd does not read what replaces it",
    "Check that part yourself",
)
_BUILT = (*SECTIONS, "tools", "permission", "permissions", "default_agent")
_KEYS = only(*_BUILT, **{key: Raw for key in (*OTHER_SHAPES, "plugins") if key not in _BUILT})


def read_document(report: Report) -> Document:
    """It is empty if the file is, or is refused. No value's type has been checked."""
    report.check_encoding(takes_bom=True, replaces_bytes=True)
    if report.refused or not report.text:
        return Document()
    text, unquoted = placeholders.mask_unquoted(report.text)
    text = json_data.strict(text, comments=True, trailing_commas=True)
    keys = _load_keys(report, text, unquoted)
    data = {key: value for key, value in keys.items() if key in _BUILT}
    others = _stand_ins(keys)
    mistyped = [key for key, shape in OTHER_SHAPES.items() if key in others and type(others[key]) not in shape.types]
    document = json_spans.scan(text, [*data, *mistyped]) if data or mistyped else Document()
    if isinstance(document, Fault):
        report.refuse(document)
        return Document()
    for span in sorted(set(unquoted).intersection(document.value_spans.values())):
        report.add("info", replace(_UNREAD, span=span), "may load more than is shown")
    return replace(document, data=placeholders.without_masked(data) | others)


def _stand_ins(keys: dict[str, Any]) -> dict[str, Any]:
    """For each value that is not built, an empty one of its type."""
    starts = {key: bytes(memoryview(raw)[:4]) for key, raw in keys.items() if key not in _BUILT}
    known = (key for key, start in starts.items() if not placeholders.is_masked(start[1:].decode(errors="replace")))
    return {key: _STAND_INS.get(starts[key][:1], 0) for key in known}


def _load_keys(report: Report, text: str, unquoted: list[Span]) -> dict[str, Any]:
    keys = json_data.load(text, _KEYS)
    if not isinstance(keys, Fault):
        return keys
    at = keys.span[0] if keys.span else 0
    before = len(text[:at].rstrip())
    if not text.strip():
        report.refuse(Fault("syntax", "The file contains only white space or comments", "Write `{}` in it", (0, 0)))
    elif culprit := next((span for span in unquoted if span[0] <= at and before <= span[1]), None):
        report.warn(replace(_UNREAD, span=culprit), "may load agents from this file that are not shown")
    else:
        report.refuse(keys)
    return {}


def take_bad_sections(document: Document) -> dict[str, Fault]:
    """Remove each section that is no map, and give its fault."""
    bad = [key for key in SECTIONS if not isinstance(document.data.get(key, {}), dict)]
    remedy = "Make it a map from name to agent"
    return {
        key: Fault("invalid-field", f"`{key}` is {kind_of(document.data.pop(key))}", remedy, document.value_spans[key,])
        for key in bad
    }
