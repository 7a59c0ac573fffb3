"""Frontmatter as VS Code parses it. Every value is text, and at whatever it does not expect it stops without a word."""

from typing import Any

from msgspec import Struct

from subagentd import limits
from subagentd.formats.document import Document, Fault, KeyPath, Span, too_deep, too_many_nodes
from subagentd.hosts.vscode.tokens import TEXTS, Scanner, Token, UnreadableError

_REPEATED = -1
"""Stands in the path of a repeated key's value, which does not count."""


class Header(Struct, frozen=True):
    document: Document
    """Its `repeated_keys` are the later ones, since the first counts."""
    stop: int | None = None
    """Where the text starts that is not read."""


def parse(text: str, span: Span) -> Header | Fault:
    try:
        return _Parser(Scanner(text, *span).tokens()).header()
    except UnreadableError as error:
        return error.fault


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._at = self._end = self._nodes = 0
        self._document = Document()

    def header(self) -> Header:
        self._skip_blank_lines()
        if self._is("---"):
            self._take()
            self._skip_blank_lines()
        first = self._at
        if isinstance(value := self._below((), -1), dict):
            self._document.data = value
        else:
            self._at = first
        self._skip("break", "indent", "comment", "...")
        return Header(self._document, None if self._is("end") else self._peek().start)

    # Looking at tokens

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._at + ahead, len(self._tokens) - 1)]

    def _is(self, *kinds: str, ahead: int = 0) -> bool:
        return self._peek(ahead).kind in kinds

    def _take(self) -> Token:
        token = self._peek()
        self._at, self._end = self._at + 1, token.end
        return token

    def _skip(self, *kinds: str) -> None:
        while self._is(*kinds):
            self._at += 1

    def _skip_blank_lines(self) -> None:
        while self._is("break", "comment") or (self._is("indent") and self._is("break", "comment", "end", ahead=1)):
            self._at += 1

    @property
    def _indent(self) -> int:
        """It is 0 in the middle of a line too."""
        token = self._peek()
        return token.end - token.start if token.kind == "indent" else 0

    def _starts_with(self, *kinds: str) -> bool:
        return self._is(*kinds, ahead=bool(self._indent))

    def _starts_with_key(self) -> bool:
        return self._starts_with(*TEXTS) and self._is(":", ahead=bool(self._indent) + 1)

    def _begin(self, path: KeyPath) -> int:
        self._skip("indent")
        token = self._peek()
        self._nodes += 1
        if len(path) > limits.DATA_DEPTH:
            raise UnreadableError(too_deep((token.start, token.end)))
        if self._nodes > limits.DATA_NODES:
            raise UnreadableError(too_many_nodes((token.start, token.end)))
        return token.start

    def _finish(self, path: KeyPath, start: int, value: Any) -> Any:
        self._document.value_spans[path] = start, max(start, self._end)
        return value

    def _empty(self, path: KeyPath) -> Any:
        return self._finish(path, self._end, "")

    def _place(self, mapping: dict[str, Any], path: KeyPath, key: str, span: Span) -> KeyPath:
        if key in mapping:
            self._document.repeated_keys += [] if path else [(key, span)]
            return *path, _REPEATED
        self._document.key_spans[(*path, key)] = span
        return *path, key

    # Indented values

    def _below(self, path: KeyPath, outer: int) -> Any:
        """A value that starts a line. `outer` is the column of its key or hyphen."""
        if self._starts_with("[", "{"):
            return self._bracketed(path)
        if self._starts_with("-"):
            return self._list(path, self._indent)
        if self._starts_with_key():
            return self._map(path, self._indent)
        return self._text(path, outer) if self._starts_with(*TEXTS) else self._empty(path)

    def _map(self, path: KeyPath, column: int) -> Any:
        """A key that is indented too far still belongs to it."""
        start = self._begin(path)
        mapping: dict[str, Any] = {}
        while not mapping or (self._indent >= column and self._starts_with_key()):
            self._skip("indent")
            key, _colon = self._take(), self._take()
            place = self._place(mapping, path, key.text, (key.start, key.end))
            mapping.setdefault(key.text, self._after_colon(place, column))
            self._skip_blank_lines()
        return self._finish(path, start, mapping)

    def _after_colon(self, path: KeyPath, column: int) -> Any:
        if self._is("[", "{"):
            return self._bracketed(path)
        if self._is(*TEXTS):
            return self._text(path, column)
        self._skip_blank_lines()
        is_its_own = self._indent > column or (self._indent == column and self._starts_with("-"))
        return self._below(path, column) if is_its_own else self._empty(path)

    def _list(self, path: KeyPath, column: int) -> Any:
        start = self._begin(path)
        items: list[Any] = []
        while not items or (self._indent >= column and self._starts_with("-")):
            self._skip("indent")
            self._take()
            items.append(self._after_hyphen((*path, len(items)), column))
            self._skip_blank_lines()
        return self._finish(path, start, items)

    def _after_hyphen(self, path: KeyPath, column: int) -> Any:
        if self._is("-"):
            return self._list(path, self._peek().column)
        if self._starts_with_key():
            return self._map(path, self._peek().column)
        if self._is("[", "{", *TEXTS):
            return self._below(path, column)
        self._skip_blank_lines()
        self._nodes += 1
        return self._below(path, column) if self._indent > column else self._empty(path)

    def _text(self, path: KeyPath, outer: int) -> Any:
        start, first = self._begin(path), self._take()
        pieces = [first.text]
        while first.kind == "plain" and (more := self._next_line(outer)) is not None:
            pieces.append(more)
        return self._finish(path, start, "".join(pieces))

    def _next_line(self, outer: int) -> str | None:
        """What an indented line adds to the plain text above it, unless it starts with a key."""
        before, breaks = self._at, 0
        while self._is("break"):
            self._at, breaks = self._at + 1, breaks + 1
            self._at += self._is("indent") and self._is("break", "end", ahead=1)
        if breaks and self._indent > outer and self._starts_with("-", *TEXTS) and not self._starts_with_key():
            self._skip("indent")
            token = self._take()
            words = token.text if token.kind != "-" else f"- {self._take().text}" if self._is(*TEXTS) else "-"
            return ("\n" * (breaks - 1) or " ") + words
        self._at = before
        return None

    # Values in brackets

    def _bracketed(self, path: KeyPath) -> Any:
        """The comma between two items may be missing."""
        start = self._begin(path)
        value = self._bracketed_list(path) if self._take().kind == "[" else self._bracketed_map(path)
        if self._is("]" if isinstance(value, list) else "}"):
            self._take()
        return self._finish(path, start, value)

    def _bracketed_list(self, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        while not self._is("]", "end"):
            if self._is("[", "{", *TEXTS):
                items.append(self._in_brackets((*path, len(items))))
            else:
                self._at += 1
        return items

    def _bracketed_map(self, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while self._is_next(*TEXTS):
            start, key = self._peek().start, self._words()
            place = self._place(mapping, path, key, (start, self._end))
            has_value = self._is_next(":") and self._take() and self._is_next("[", "{", *TEXTS)
            mapping.setdefault(key, self._in_brackets(place) if has_value else self._empty(place))
            self._at += self._is_next(",")
        return mapping

    def _is_next(self, *kinds: str) -> bool:
        self._skip("break", "indent", "comment")
        return self._is(*kinds)

    def _in_brackets(self, path: KeyPath) -> Any:
        return self._bracketed(path) if self._is("[", "{") else self._finish(path, self._begin(path), self._words())

    def _words(self) -> str:
        """Plain text goes on across lines."""
        words = [self._take()]
        while words[0].kind == "plain" and self._is("break", "comment") and self._is_next("plain"):
            words.append(self._take())
        return " ".join(word.text for word in words)
