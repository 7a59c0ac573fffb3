"""The tokens of VS Code's own YAML. It has no tags or anchors, and of a line's colons only the first ends a key."""

import re
from typing import NamedTuple

from subagentd import limits
from subagentd.formats import regex
from subagentd.formats.document import Fault, too_many_nodes
from subagentd.formats.text import join_surrogates

TEXTS = ("plain", "quoted")
"""The kinds of token that are a value. A block of text counts as quoted."""

_MOST_TOKENS = 4 * limits.DATA_NODES
_END = r"(?![^ \t\r\n])"
_BREAK = regex.deferred(r"\r\n?|\n")
_BLANKS = regex.deferred(r"[ \t]*")
_REST = regex.deferred(r"[^\r\n]*")
_LINE = regex.deferred(r"( *)([^\r\n]*)(?:\r\n?|\n)?")
_MARKER = regex.deferred(rf"(?:---|\.\.\.){_END}")
_DASH = regex.deferred(f"-{_END}")
_BLOCK_HEADER = regex.deferred(r"([|>])([1-9+-]*+)[ \t]*+(?:#[^\r\n]*)?(?:\r\n?|\n|\Z)")
_COLONS = {"key": f":{_END}", "value": "(?!)", "flow": r":(?![^ \t\r\n,}\]])"}
_COLON = {place: regex.deferred(colon) for place, colon in _COLONS.items()}
_PLAIN_END = {
    place: regex.deferred(rf"[\r\n]|\Z|(?<=[ \t])#|{colon}" + (r"|[,\[\]{}]" if place == "flow" else ""))
    for place, colon in _COLONS.items()
}
_FOLD = r"(?<![ \t])[ \t]*+[\r\n][ \t\r\n]*+|[\r\n][ \t\r\n]*+"
_ESCAPE = r"\\(?:[\r\n](?:(?<=\r)\n)?[ \t]*|x[0-9a-fA-F].|u[0-9a-fA-F].{3}|U[0-9a-fA-F].{7}|.)"
_QUOTED = {
    "'": (regex.deferred(r"'((?:[^']++|'')*+)'?"), regex.deferred(f"''|{_FOLD}")),
    '"': (
        regex.deferred(rf'"((?:[^"\\]++|{_ESCAPE})*+)"?', re.DOTALL),
        regex.deferred(f"{_ESCAPE}|{_FOLD}", re.DOTALL),
    ),
}
_ESCAPED = dict(zip('nt\\"/r0abevf _', '\n\t\\"/\r\0\a\b\x1b\v\f \xa0', strict=True))
_HEX = regex.deferred("[0-9a-fA-F]+")


class Token(NamedTuple):
    kind: str
    """One of `TEXTS`, a sign, "indent", "break", "comment" or "end"."""
    start: int
    end: int
    column: int = 0
    text: str = ""


class UnreadableError(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Scanner:
    def __init__(self, text: str, start: int, end: int) -> None:
        self._text, self._at, self._line_start = text[:end], start, start
        self._tokens: list[Token] = []
        self._meaningful: list[Token] = []
        self._depth = 0
        """Of brackets. One that is never closed takes in every later line."""
        self._has_key = False

    def tokens(self) -> list[Token]:
        while self._at < len(self._text):
            self._line()
        return [*self._tokens, Token("end", self._at, self._at)]

    def _add(self, kind: str, end: int, text: str = "") -> None:
        token = Token(kind, self._at, end, self._at - self._line_start, text)
        if len(self._tokens) >= _MOST_TOKENS:
            raise UnreadableError(too_many_nodes((token.start, end)))
        self._tokens.append(token)
        if kind not in ("indent", "break", "comment"):
            self._meaningful.append(token)
        if kind == "quoted":
            self._line_start = max(self._line_start, *(self._text.rfind(one, self._at, end) + 1 for one in "\r\n"))
        self._at = end

    def _past(self, pattern: re.Pattern[str]) -> int:
        found = pattern.match(self._text, self._at)
        return found.end() if found else self._at

    def _line(self) -> None:
        self._line_start, self._has_key = self._at, False
        if (indented := self._past(_BLANKS)) > self._at:
            self._add("indent", indented)
        elif marker := _MARKER.match(self._text, self._at):
            self._add(marker[0], marker.end())
        if self._text.startswith("%", self._at):  # a directive
            self._at = self._past(_REST)
        while sign := self._text[(start := self._past(_BLANKS)) : start + 1].strip("\r\n"):
            self._at = start
            if sign in "|>" and not self._depth and (header := _BLOCK_HEADER.match(self._text, start)):
                return self._block(header)
            self._token(sign)
        self._at = start
        return self._add("break", self._past(_BREAK))

    def _token(self, sign: str) -> None:
        text, at = self._text, self._at
        place = "flow" if self._depth else "value" if self._has_key else "key"
        if sign == "#":
            self._add("comment", self._past(_REST))
        elif sign in "[{" or (self._depth and sign in "]},"):
            self._depth += (sign in "[{") - (sign in "]}")
            self._add(sign, at + 1)
        elif _DASH.match(text, at):
            self._add("-", at + 1)
        elif sign == ":" and (
            _COLON[place].match(text, at) or (self._depth and self._meaningful[-1].kind in ("quoted", "]", "}"))
        ):
            self._has_key |= not self._depth
            self._add(":", at + 1)
        elif sign in _QUOTED and (quoted := _QUOTED[sign][0].match(text, at)):
            value = _QUOTED[sign][1].sub(self._unescaped, quoted[1])
            self._add("quoted", quoted.end(), join_surrogates(value))
        elif stop := _PLAIN_END[place].search(text, at + 1):
            value = text[at : stop.start()].rstrip(" \t")
            self._add("plain", at + len(value), value)

    def _unescaped(self, found: re.Match[str]) -> str:
        """An escape that it does not know stays as it is."""
        piece = found[0]
        if piece == "''":
            return "'"
        if piece[0] != "\\":
            return "\n" * (len(_BREAK.findall(piece)) - 1) or " "
        if not (digits := _HEX.match(piece, 2)):
            return "" if piece[1] in "\r\n" else _ESCAPED.get(piece[1], piece)
        if (code := int(digits[0], 16)) > 0x10FFFF:
            span = self._at, self._at + 1
            raise UnreadableError(Fault("syntax", "An escape names no character", "Use single quotes", span))
        return chr(code)

    def _block(self, header: re.Match[str]) -> None:
        outer, given = self._outer_column(), header[2].strip("+-")[:1]
        margin = outer + int(given) if given else 0
        lines, end = [], header.end()
        for line in _LINE.finditer(self._text, end):
            indent = len(line[1])
            if not line[0] or (line[2] and (indent < margin if margin else indent <= outer)):
                break
            margin = margin or (indent if line[2] else 0)
            lines.append((line[1] + line[2])[margin:] if margin else "")
            end = line.end()
        blank = next((at for at, line in enumerate(reversed(lines)) if line), len(lines))
        del lines[len(lines) - blank :]
        value = "\n".join(lines) if header[1] == "|" else _folded(lines)
        breaks = 0 if "-" in header[2] else bool(lines) + (blank if "+" in header[2] else 0)
        self._add("quoted", end, value + "\n" * breaks)

    def _outer_column(self) -> int:
        """Of the key or the hyphen that a block belongs to."""
        match self._meaningful[-2:]:
            case [owner, Token(kind=":")] | [*_, Token(kind="-") as owner]:
                return owner.column
        return 0


def _folded(lines: list[str]) -> str:
    pieces, last, gap = [], "", 0
    for line in lines:
        if line:
            keeps_break = last and (last[0] in " \t" or line[0] in " \t")
            pieces += ["\n" * (gap + 1) if keeps_break else "\n" * gap or " " * bool(last), line]
        last, gap = (line, 0) if line else (last, gap + 1)
    return "".join(pieces)
