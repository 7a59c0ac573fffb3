"""The YAML that OpenCode accepts and a strict parser does not: js-yaml 3's laxness, and OpenCode's own repair."""

import re

from subagentd.formats.document import Document, Fault, Span, excerpt
from subagentd.formats.yaml import loader
from subagentd.formats.yaml.loader import Failure
from subagentd.formats.yaml.rewriting import load_rewritten
from subagentd.hosts.opencode_shared.scalars import FLAVOUR

_REPAIRABLE = re.compile(r"---\r?\n(.*?)\r?\n---", re.DOTALL)
_REPAIRED_LINE = re.compile(
    r"""^[A-Za-z_][A-Za-z0-9_]*+(?P<separator>[^\S\n]*+:[^\S\n]*+)(?P<value>(?!["'])[^:\r\n]*+:[^\r\n]*)""",
    re.MULTILINE,
)
_LEADING_TAB = re.compile(r"^ *+(\t[ \t]*+)(?!-)", re.MULTILINE)
_LINE_AT_MARGIN = re.compile(r"^[^\s#][^\r\n]*", re.MULTILINE)
_QUOTED_ENTRY = re.compile(r"""(?:[^:]|:(?![ \t]))++:[ \t]++(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')([ \t]*+)(?=[^#:])""")

_Edits = list[tuple[Span, str]]


def load(text: str, span: Span, edits: _Edits | None = None) -> Document | Failure:
    loaded = load_rewritten(text, span, sorted(edits), FLAVOUR) if edits else loader.load(text, span, FLAVOUR)
    if isinstance(loaded, Failure) or not loaded.repeated_keys:
        return loaded
    key, first = loaded.repeated_keys[0]
    return Failure(Fault("syntax", f"{excerpt(key)} is given again further down", "Merge the two into one", first))


def load_laxly(text: str, span: Span) -> Document | None:
    """For text that is not valid YAML. None when js-yaml 3 refuses it too."""
    edits = _lax_edits(text, span)
    loaded = load(text, span, edits) if edits else None
    return loaded if isinstance(loaded, Document) else None


def _lax_edits(text: str, span: Span) -> _Edits:
    """js-yaml 3 skips a tab before a key, and lets the next key follow a quoted value on the same line."""
    edits = [(tab.span(1), "") for tab in _LEADING_TAB.finditer(text, *span)]
    for line in _LINE_AT_MARGIN.finditer(text, *span):
        at = line.start()
        while entry := _QUOTED_ENTRY.match(text, at, line.end()):
            edits.append((entry.span(1), "\n"))
            at = entry.end()
    return edits


def repair(text: str, span: Span) -> Document | Failure | None:
    """Turn each unquoted value that contains a colon into a block. None when that changes nothing."""
    if not (fenced := _REPAIRABLE.match(text)):
        return None
    edits: _Edits = []
    for line in _REPAIRED_LINE.finditer(text, *fenced.span(1)):
        value_end = line.start("value") + len(line["value"].rstrip())
        edits += [(line.span("separator"), ": |-\n  "), ((value_end, line.end()), "")]
    if not edits and "\r\n" not in fenced[1]:  # it also turns CRLF into LF, which counts as a change
        return None
    return load(text, span, edits + _lax_edits(text, span))
