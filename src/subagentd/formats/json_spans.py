"""Where a JSON file's keys and values are, which the decoder does not say. It expects text that has parsed."""

import json
from collections.abc import Collection

from subagentd import limits
from subagentd.formats import regex
from subagentd.formats.document import Document, Fault, KeyPath, Span, too_deep, too_many_nodes

STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
COMMENT = r"//[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
"""Both also match when they are not closed, so that no text is read twice."""
_TOKEN = regex.deferred(
    rf'{COMMENT}|(?P<key>{STRING})(?=(?:\s|{COMMENT})*+:)|(?P<value>{STRING}|[^\s\[\]{{}},:"/]++)|[\[\]{{}},]'
)


def scan(text: str, wanted: Collection[str]) -> Document | Fault:
    """A document with the spans at and below the `wanted` top-level keys, and no data. The limits apply to those."""
    document = Document()
    path: list[str | int] = []
    starts: list[int] = []
    for token in _TOKEN.finditer(text):
        sign = token[0]
        if sign in ("[", "{"):
            path.append(0 if sign == "[" else "")
            starts.append(token.start())
        elif sign in ("]", "}") and path:
            path.pop()
            _record(document.value_spans, path, wanted, (starts.pop(), token.end()))
        elif sign == "," and path and isinstance(path[-1], int):
            path[-1] += 1
        elif token["key"] and path:
            path[-1] = json.loads(sign, strict=False)
            _record(document.key_spans, path, wanted, token.span())
        elif token["value"]:
            _record(document.value_spans, path, wanted, token.span())
        if len(path) > limits.DATA_DEPTH and path[0] in wanted:
            return too_deep(token.span())
        if len(document.value_spans) > limits.DATA_NODES:
            return too_many_nodes(token.span())
    return document


def _record(spans: dict[KeyPath, Span], path: list[str | int], wanted: Collection[str], span: Span) -> None:
    if path and path[0] in wanted:
        spans[tuple(path)] = span
