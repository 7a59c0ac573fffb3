"""Where a TOML file's keys and values are, which tomli does not say.

The scan comes before the parse, so it also enforces the limits. It leaves syntax errors to the parser.
"""

import re

from subagentd import limits
from subagentd.formats import regex
from subagentd.formats.document import Document, Fault, KeyPath, Span, too_deep, too_many_nodes

# Possessive repeats and optional closers keep this linear on strings that never end.
_TOKEN = regex.deferred(
    r'''(?P<comment>\#[^\n]*+)
      | (?P<string>"""(?:[^"\\]++|\\.?|""?(?!"))*+"{0,5} | \'\'\'(?:[^']++|\'\'?(?!'))*+'{0,5}
                   | "(?:[^"\\\n]++|\\[^\n]?)*+"? | '[^'\n]*+'?)
      | (?P<word>[^\s\[\]{}=,\#"']++)
      | (?P<sign>[\[\]{}=,]|\n\s*+)''',
    re.VERBOSE | re.DOTALL,
)
_TOKENS_PER_NODE = 8


class _Scan:
    def __init__(self) -> None:
        self.document = Document()
        self.nodes = self.deepest = 0
        self._table: KeyPath = ()
        self._open: list[tuple[KeyPath, int, list[int] | None]] = []  # path, start, and an array's next index
        self._parts: list[str] = []
        self._parts_span: Span = (0, 0)
        self._value: KeyPath | None = None  # where the next value belongs
        self._header_brackets = 0
        self._last_items: dict[KeyPath, int] = {}  # the index of the latest table in each `[[array]]`

    def text(self, token: re.Match[str]) -> None:
        if self._value is not None:
            start = self.document.value_spans.get(self._value, token.span())[0]  # a date and time has two words
            self._record(self._value, (start, token.end()))
            return
        self._parts_span = (self._parts_span[0] if self._parts else token.start()), token.end()
        word = token[0]
        self._parts += [word[1:-1]] if token.lastgroup == "string" else filter(None, word.split("."))
        self.deepest = max(self.deepest, len(self._parts))

    def sign(self, sign: str, at: int) -> None:
        if sign == "=":
            self._value = self._name(self._open[-1][0] if self._open else self._table)
        elif sign in "[{" and self._value is not None:
            self._open.append((self._value, at, [0] if sign == "[" else None))
            self.deepest = max(self.deepest, len(self._value) + 1)
            self._value = (*self._value, 0) if sign == "[" else None
        elif sign in "]}" and self._open:
            path, start, _ = self._open.pop()
            self._record(path, (start, at + 1))
            self._value = None
        elif sign == "," and self._open:
            path, _, index = self._open[-1]
            if index:
                index[0] += 1
            self._value = (*path, index[0]) if index else None
        elif not self._open:
            if sign == "]" and self._header_brackets:
                self._enter_table(is_item=self._header_brackets > 1)
            self._header_brackets = self._header_brackets + 1 if sign == "[" else 0
            self._value, self._parts = None, []

    def _enter_table(self, *, is_item: bool) -> None:
        self._table = path = self._name(())
        if is_item:
            self._last_items[path] = self._last_items.get(path, -1) + 1
            self._table = (*path, self._last_items[path])
            self.document.key_spans[self._table] = self._parts_span

    def _name(self, parent: KeyPath) -> KeyPath:
        path = parent
        for part in self._parts:
            if path in self._last_items:
                path = (*path, self._last_items[path])
            path = (*path, part)
            if path not in self.document.key_spans:
                self.document.key_spans[path] = self._parts_span
                self.nodes += 1
        self._parts = []
        self.deepest = max(self.deepest, len(path))
        return path

    def _record(self, path: KeyPath, span: Span) -> None:
        self.document.value_spans[path] = span
        self.nodes += 1


def scan(text: str) -> Document | Fault:
    """A document with spans, and no data yet."""
    state = _Scan()
    for tokens, token in enumerate(_TOKEN.finditer(text), 1):
        if token.lastgroup == "sign":
            state.sign(token[0][0], token.start())
        elif token.lastgroup != "comment":
            state.text(token)
        if state.deepest > limits.DATA_DEPTH:
            return too_deep((token.start(), token.start() + 1))
        if state.nodes > limits.DATA_NODES or tokens > limits.DATA_NODES * _TOKENS_PER_NODE:
            return too_many_nodes(token.span())
    return state.document
