"""Cut frontmatter into top-level entries by its lines, as its author saw them, whether or not it parses."""

import re
from collections.abc import Iterator

from msgspec import Struct

from subagentd.formats import regex
from subagentd.formats.document import Span
from subagentd.formats.known_keys import Vocabulary

_LINE = regex.deferred(r"[^\r\n]+")
_KEY = regex.deferred(r"(?P<key>\w[\w.-]{0,99}|\"[^\"]{1,99}\"|'[^']{1,99}'|<<)(?P<separator> {0,9}:(?:[ \t]+|$))")
_KEY_WITH_TYPO = regex.deferred(r"(?P<key>[A-Za-z_-]{1,30})(?P<separator> ?[:：=]\s*)")
_SPACED_KEY = regex.deferred(r"(?P<key>[A-Za-z]{1,20}(?: [A-Za-z]{1,20}){1,2})(?P<separator>:(?:[ \t]+|$))")
_DIALOGUE = frozenset({"user", "assistant", "human", "commentary", "User", "Assistant", "Human", "Context", "Example"})
_MAYBE_DIALOGUE = frozenset({"answer", "ask", "context", "example", "input", "output", "question", "reply", "response"})
_NARRATION = regex.deferred(r'<[a-z/]|^"[^"]*"\s*[^\s#]')


class Line(Struct, frozen=True):
    start: int
    text: str
    indent: int
    end: int
    """Before any white space that ends it."""


class Entry(Struct):
    """A key's line, and the lines up to the next key. Text above the first key has the key `""`."""

    line: Line
    key: str = ""
    separator: str = ""
    is_prose: bool = False
    is_list: bool = False
    rest: list[Line] = []
    runs_on: bool = False
    value: str = ""
    """What stands on the key's own line."""

    def __post_init__(self) -> None:
        self.value = self.line.text[self.line.indent + len(self.key) + len(self.separator) :].rstrip()

    @property
    def key_span(self) -> Span:
        start = self.line.start + self.line.indent
        return start, start + len(self.key)

    @property
    def value_start(self) -> int:
        return min(self.key_span[1] + len(self.separator), self.line.end)

    @property
    def span(self) -> Span:
        return self.line.start, (self.rest[-1] if self.rest else self.line).end

    @property
    def is_bare(self) -> bool:
        """Whether the value starts on the key's line, with no quote, bracket or block indicator."""
        return bool(self.value) and self.value[0] not in "\"'[{|>&!#"

    def loose_lines(self) -> list[Line]:
        """Lines that belong to no value, because they are not indented under the key."""
        loose = (line for line in self.rest if line.indent <= self.line.indent)
        return [line for line in loose if self.value or not line.text.lstrip().startswith("-")]


def entries(text: str, span: Span, vocabulary: Vocabulary) -> list[Entry]:
    found = list(_split(text, span, vocabulary))
    for at, entry in enumerate(found):
        if entry.key == "description" and (entry.is_bare or not entry.value):
            _absorb_run_on(found, at, vocabulary)
            break
    return found


def _split(text: str, span: Span, vocabulary: Vocabulary) -> Iterator[Entry]:
    entry: Entry | None = None
    margin = 0
    for match in _LINE.finditer(text, *span):
        start, whole = match.start(), match[0]
        content = whole.lstrip()
        line = Line(start, whole, len(whole) - len(content), start + len(whole.rstrip()))
        if not content or (content.startswith("#") and line.indent <= margin):
            continue
        if entry is None:
            margin = line.indent
        key = _key_of(content, vocabulary)
        if key and (entry is None or line.indent <= margin or (vocabulary.is_known(key["key"]) and entry.is_bare)):
            if entry:
                yield entry
            name = key["key"]
            entry = Entry(line, name, key["separator"], vocabulary.is_prose(name), vocabulary.is_list(name))
        elif entry:
            entry.rest.append(line)
        else:
            entry = Entry(line)
    if entry:
        yield entry


def _key_of(content: str, vocabulary: Vocabulary) -> re.Match[str] | None:
    if key := _KEY.match(content):
        return key
    if key := _SPACED_KEY.match(content):
        # `Last updated: 2025` is a key of the author's own; `Use it when: a test has just failed` is a sentence.
        return key if vocabulary.is_known(key["key"]) or 0 < len(content[key.end() :].split(None, 3)) <= 3 else None
    key = _KEY_WITH_TYPO.match(content)
    return key if key and vocabulary.is_known(key["key"]) else None


def _absorb_run_on(found: list[Entry], at: int, vocabulary: Vocabulary) -> None:
    """Give the description the lines after it that are prose, even those that happen to read as keys."""
    description = found[at]
    suspect = ": " in description.value or description.value.endswith(":") or bool(description.loose_lines())
    last = at
    for number in range(at + 1, len(found)):
        entry = found[number]
        if vocabulary.is_known(entry.key):
            break
        prose = entry.key in _MAYBE_DIALOGUE or entry.key.istitle() or _NARRATION.search(entry.value)
        if (entry.value and (entry.key in _DIALOGUE or (suspect and prose))) or (suspect and entry.loose_lines()):
            last = number
    description.runs_on = last > at or bool(description.loose_lines())
    for entry in found[at + 1 : last + 1]:
        description.rest += [entry.line, *entry.rest]
    del found[at + 1 : last + 1]
