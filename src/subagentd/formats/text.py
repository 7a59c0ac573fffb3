"""Decoding, and the conversion between offsets and LSP positions."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable

from msgspec import Struct

from subagentd.formats import regex
from subagentd.formats.document import Fault, Span
from subagentd.model import Edit, Position, Range

BOM = "\ufeff"
_LINE_BREAK = regex.deferred(r"\r\n?|\n")
_CONFLICT_MARKER = regex.deferred(r"^(?:<{7}|>{7})(?= |\r?$)", re.MULTILINE)
_WIDE_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Decoded(Struct, frozen=True):
    """The text as its author saw it, even where the bytes are not UTF-8."""

    text: str
    bom: bool = False
    fault: Fault | None = None
    wide: bool = False


def decode(data: bytes) -> Decoded:
    if encoding := _wide_encoding(data):
        fault = Fault("encoding", f"The file is saved as {encoding[:6].upper()}", "Save it as UTF-8", (0, 0))
        return Decoded(data.decode(encoding, "replace"), fault=fault, wide=True)
    bom = data.startswith(codecs.BOM_UTF8)
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return Decoded(data.decode(), bom)
    except UnicodeDecodeError as error:
        at = len(data[: error.start].decode())
        cause = f"The byte 0x{data[error.start]:02X} is not UTF-8 (the file may be Latin-1 or Windows-1252)"
        return Decoded(data.decode(errors="replace"), bom, Fault("encoding", cause, "Save it as UTF-8", (at, at + 1)))


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _WIDE_MARKS:
        if data.startswith(mark):
            return encoding
    if len(data) >= 4 and data[:4].count(0) == 2:
        return "utf-16-le" if data[1] == data[3] == 0 else "utf-16-be" if data[0] == data[2] == 0 else None
    return None


def line_span(text: str, offset: int) -> Span:
    """The line that contains an offset, less its ending."""
    start = text.rfind("\n", 0, offset) + 1
    end = text.find("\n", offset)
    end = len(text) if end < 0 else end
    return start, end - 1 if end > start and text[end - 1] == "\r" else end


def newline_of(text: str) -> str:
    first = _LINE_BREAK.search(text)
    return first[0] if first else "\n"


def without_crlf(text: str) -> str:
    """Looking for one character is many times quicker than looking for two."""
    return text.replace("\r\n", "\n") if "\r" in text else text


def unix_newlines(text: str) -> str:
    return without_crlf(text).replace("\r", "\n")


def join_surrogates(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def bare_returns(text: str) -> Fault | None:
    """For a format that needs line feeds, a file that has only carriage returns."""
    if "\n" in text or "\r" not in text:
        return None
    first = text.index("\r")
    return Fault("syntax", "The lines end in a bare carriage return", "Save the file with LF or CRLF", (first, first))


def merge_conflict(text: str, span: Span) -> Fault | None:
    marker = _CONFLICT_MARKER.search(text, *span)
    return Fault("syntax", "A merge conflict is unresolved here", "Resolve it", marker.span()) if marker else None


class Lines:
    """Converts between offsets in a text and LSP positions."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._starts = [0]
        self._last = 0, 0, 0
        self._breaks = _LINE_BREAK.finditer(text)

    def _index(self, *, to_offset: int = -1, to_line: int = -1) -> None:
        """Only as far as is needed, which is seldom past the frontmatter."""
        starts = self._starts
        while (starts[-1] <= to_offset or len(starts) <= to_line + 1) and (match := next(self._breaks, None)):
            starts.append(match.end())

    def position(self, offset: int) -> Position:
        self._index(to_offset=offset)
        line = bisect_right(self._starts, offset) - 1
        start = self._starts[line]
        if self.text.isascii():
            return Position(line, offset - start)
        # Counted from the last position if that is on this line, since minified JSON is one long line.
        known, units = self._last[1:] if self._last[0] == line else (start, 0)
        units += (len(_utf16(self.text[known:offset])) - len(_utf16(self.text[offset:known]))) // 2
        self._last = line, offset, units
        return Position(line, units)

    def range(self, span: Span) -> Range:
        return Range(self.position(span[0]), self.position(span[1]))

    def line(self, number: int) -> str:
        """Empty past the end of the text."""
        self._index(to_line=number)
        bounds = self._starts[number : number + 2]
        return self.text[bounds[0] : bounds[1] if bounds[1:] else None].rstrip("\r\n") if bounds else ""

    def column(self, position: Position) -> int:
        """In characters, where the position counts UTF-16 units."""
        return len(_utf16(self.line(position.line))[: position.character * 2].decode("utf-16-le", "surrogatepass"))

    def offset(self, position: Position) -> int:
        self._index(to_line=position.line)
        if position.line >= len(self._starts):
            return len(self.text)
        return self._starts[position.line] + self.column(position)


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """The edits must not overlap."""
    lines = Lines(text)
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: edit.range):
        pieces += [text[done : lines.offset(edit.range.start)], edit.new_text]
        done = lines.offset(edit.range.end)
    return "".join(pieces) + text[done:]
