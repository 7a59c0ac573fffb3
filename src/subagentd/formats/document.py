"""What every format yields: data, where each part of it stands, and faults."""

from typing import Any

from msgspec import Struct, field

from subagentd import limits
from subagentd.model import Code

Span = tuple[int, int]
"""Offsets into the decoded text, which has no byte order mark."""

KeyPath = tuple[str | int, ...]


class Replacement(Struct, frozen=True):
    """One replacement that removes a fault."""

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


class Document(Struct):
    data: dict[str, Any] = field(default_factory=dict)
    key_spans: dict[KeyPath, Span] = field(default_factory=dict)
    value_spans: dict[KeyPath, Span] = field(default_factory=dict)
    repeated_keys: list[tuple[str, Span]] = field(default_factory=list)
    whole: bool = True
    """False when part of the text could not be read, so an absent key proves nothing."""


def too_many_nodes(span: Span | None = None) -> Fault:
    cause = f"The data has more than {limits.DATA_NODES:,} nodes, aliases expanded, which is the limit"
    return Fault("too-large", cause, "Move bulky data out of it", span)


def too_deep(span: Span | None = None) -> Fault:
    return Fault("too-large", f"The data is nested past the depth limit of {limits.DATA_DEPTH}", "Flatten it", span)


def excerpt(value: str) -> str:
    """A piece of the file, short enough for a message."""
    line = value[:41].partition("\n")[0]
    return f"`{line}`" if line == value and len(line) <= 40 else f"`{line[:40]}…`"
