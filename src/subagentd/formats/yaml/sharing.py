"""Lets the hosts that read one file share a parse of it, wherever their flavours of YAML cannot differ.

The loader decides which parses those are. Flavours may still differ on scalars, so each reads those again.
"""

import threading
from typing import Any

from msgspec import Struct

from subagentd.formats.document import Document
from subagentd.formats.yaml.scalars import ScalarError, ScalarReader

_MOST_PARSES = 64
"""Enough for one file, with each entry and each fix that is tried when it is not valid."""
_LONGEST_SOURCE = 16_384

Scalar = tuple[str, bool, Any]
"""The text of a scalar with no tag, whether it is written bare, and the value that it was given."""


class _Parse(Struct, frozen=True):
    document: Document
    scalars: list[Scalar]
    read_scalar: ScalarReader

    def agrees_with(self, read_scalar: ScalarReader) -> bool:
        try:
            for text, bare, value in () if read_scalar is self.read_scalar else self.scalars:
                other = read_scalar(text, None, bare)
                if type(other) is not type(value) or other != value:
                    return False
        except ScalarError:
            return False
        return True


class _RecentParses(threading.local):
    def __init__(self) -> None:
        self._parses: dict[tuple[int, str], _Parse] = {}

    def find(self, start: int, source: str, read_scalar: ScalarReader) -> Document | None:
        parse = self._parses.get(_key(start, source))
        return _copy(parse.document) if parse and parse.agrees_with(read_scalar) else None

    def add(
        self, start: int, source: str, read_scalar: ScalarReader, document: Document, scalars: list[Scalar]
    ) -> None:
        if len(self._parses) >= _MOST_PARSES:
            self._parses.clear()
        if len(source) <= _LONGEST_SOURCE:
            self._parses[_key(start, source)] = _Parse(_copy(document), scalars, read_scalar)


RECENT_PARSES = _RecentParses()


def _key(start: int, source: str) -> tuple[int, str]:
    """Hosts differ on whether the last line break belongs to the YAML or to the closing fence."""
    return start, source.rstrip("\r\n")


def _copy(document: Document) -> Document:
    """Hosts change the documents that they are given."""
    spans = document.key_spans.copy(), document.value_spans.copy()
    return Document(_copy_value(document.data), *spans, document.repeated_keys.copy())


def _copy_value(value: Any) -> Any:
    if type(value) is dict:
        return {key: item if type(item) is str else _copy_value(item) for key, item in value.items()}
    return [_copy_value(item) for item in value] if type(value) is list else value
