"""What every format yields: data, where each part of it stands, and faults."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct, field

from subagentd import limits
from subagentd.formats import regex
from subagentd.model import Code

Span = tuple[int, int]
"""Offsets into the decoded text, which has no byte order mark."""

KeyPath = tuple[str | int, ...]

_MARKS = regex.deferred("[\ufdd8\ufdd9]")  # noncharacters, which Unicode keeps for such internal use
_EXCERPT = regex.deferred("\ufdd8[^\ufdd9]*\ufdd9")


class Replacement(Struct, frozen=True):
    """One edit that fixes a fault."""

    title: str
    span: Span
    text: str


class Fault(Struct, frozen=True):
    """A cause and its remedy. The consequence differs by host, which adds it."""

    code: Code
    cause: str
    remedy: str
    span: Span | None = None
    fix: Replacement | None = None
    variable: str | None = None
    """The one that has no value, if that is the fault. The file's place may give it one after all."""


class Document(Struct):
    data: dict[str, Any] = field(default_factory=dict)
    key_spans: dict[KeyPath, Span] = field(default_factory=dict)
    value_spans: dict[KeyPath, Span] = field(default_factory=dict)
    repeated_keys: list[tuple[str, Span]] = field(default_factory=list)
    whole: bool = True
    """False when part of the text could not be read, so an absent key proves nothing."""

    def parts(self) -> dict[KeyPath, "Document"]:
        """By the first two steps of its path, the spans of each value as if it were a document of its own."""
        parts: dict[KeyPath, Document] = {}
        for path, span in self.key_spans.items():
            parts.setdefault(path[:2], Document()).key_spans[path[2:]] = span
        for path, span in self.value_spans.items():
            parts.setdefault(path[:2], Document()).value_spans[path[2:]] = span
        return parts


def too_many_nodes(span: Span | None = None) -> Fault:
    cause = f"The data has more than {limits.DATA_NODES:,} nodes, aliases expanded, which is the limit"
    return Fault("too-large", cause, "Move bulky data out of it", span)


def too_deep(span: Span | None = None) -> Fault:
    return Fault("too-large", f"The data exceeds the depth limit of {limits.DATA_DEPTH}", "Flatten it", span)


def excess(data: object, deepest: int = limits.DATA_DEPTH) -> Fault | None:
    """For data that was not read by a parser which keeps to these limits."""
    level, nodes = [data], 0
    for _ in range(deepest + 1):
        containers = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        if not (level := [value for container in containers for value in container]):
            return None
        if (nodes := nodes + len(level)) > limits.DATA_NODES:
            return too_many_nodes()
    return too_deep()


def repeated_key(key: str, span: Span, code: Code = "syntax") -> Fault:
    return Fault(code, f"{excerpt(key)} is given again further down", "Merge the two into one", span)


def cite(name: str) -> str:
    """A name or a key, short enough for a message. It is always shown, so never use it for a file's values."""
    line = _MARKS.sub("", name[:41]).partition("\n")[0]
    return f"`{line}`" if line == name and len(line) <= 40 else f"`{line[:40]}…`"


def excerpt(value: str) -> str:
    """A piece of a file, for a fault's message. It is marked, so that it can be left out where the file is secret."""
    return f"\ufdd8{cite(value)}\ufdd9"


def with_excerpts(message: str) -> str:
    return message if message.isascii() else _MARKS.sub("", message)


def without_excerpts(message: str, but: Callable[[str], bool]) -> str:
    def shown(match: re.Match[str]) -> str:
        return match[0][1:-1] if but(match[0][2:-2]) else "this text" if match.start() else "This text"

    return _EXCERPT.sub(shown, message)
