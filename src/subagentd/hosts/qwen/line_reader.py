"""Qwen Code's fallback for frontmatter that is not YAML. It knows `key: value`, and lists and maps of one level."""

import re
from typing import Any

from subagentd import limits
from subagentd.formats import regex
from subagentd.formats.document import Document, Fault, KeyPath, Span, too_many_nodes
from subagentd.hosts.qwen.javascript import to_number

_LINE = regex.deferred(r"[^\r\n]+")
_WORDS = {"true": True, "false": False, "null": None}
_ITEM, _INDENT = "  - ", "  "


def read_lines(text: str, span: Span) -> Document | Fault:
    lines = [line for line in _LINE.finditer(text, *span) if line[0].strip()[:1] not in ("", "#")]
    if len(lines) > limits.DATA_NODES:
        return too_many_nodes(lines[limits.DATA_NODES].span())
    reader = _LineReader(text)
    for at, line in enumerate(lines):
        reader.take(line, lines[at + 1][0] if at + 1 < len(lines) else "")
    return reader.document


class _LineReader:
    def __init__(self, text: str) -> None:
        self.document = Document()
        self._text = text
        self._list_key: str | None = None
        """The last key that had no value, until its list ends."""
        self._items: list[Any] | None = None
        self._map_key: str | None = None

    def take(self, line: re.Match[str], next_line: str) -> None:
        start, end = line.span()
        if line[0].startswith(_ITEM):
            self._add_item(start + len(_ITEM), end)
            return
        if self._items is not None:
            self._list_key = self._items = None
        before, colon, after = line[0].partition(":")
        key, key_span = before.strip(), self._trimmed(start, start + len(before))
        if self._map_key is not None and line[0].startswith(_INDENT):
            self.document.data[self._map_key][key] = self._value((self._map_key, key), end - len(after), end)
            self.document.key_spans[self._map_key, key] = key_span
            return
        self._map_key = None
        if not colon:
            return
        self.document.key_spans[key,] = key_span
        if after.strip():
            self.document.data[key] = self._value((key,), end - len(after), end)
        elif next_line.startswith(_INDENT) and not next_line.startswith(_ITEM):
            self._list_key, self._map_key = None, key
            self.document.data[key] = {}
        else:
            self._list_key = key

    def _add_item(self, start: int, end: int) -> None:
        if self._list_key is None:
            return
        if self._items is None:
            self._items = self.document.data[self._list_key] = []
        self._items.append(self._value((self._list_key, len(self._items)), start, end))

    def _trimmed(self, start: int, end: int) -> Span:
        piece = self._text[start:end]
        first = end - len(piece.lstrip())
        return first, first + len(piece.strip())

    def _value(self, path: KeyPath, start: int, end: int) -> Any:
        span = self.document.value_spans[path] = self._trimmed(start, end)
        written = self._text[slice(*span)]
        if written in _WORDS:
            return _WORDS[written]
        if len(written) > 1 and written[0] == written[-1] == '"':
            return written[1:-1].replace('\\"', '"').replace("\\\\", "\\")
        return written if (number := to_number(written)) is None else number
