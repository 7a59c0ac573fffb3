"""Parses, cached by parser and content, and shared by every view."""

from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

from subagentd.formats.document import Fault
from subagentd.hosts.finding import Parse
from subagentd.hosts.sources import fingerprint

Parser = Callable[[bytes], Any]


class Parses:
    """Holds its entries weakly, so a parse goes when the last view that shows it does."""

    def __init__(self) -> None:
        self.count = 0
        self._known: WeakValueDictionary[tuple[Parser, str], Parse] = WeakValueDictionary()

    def __len__(self) -> int:
        return len(self._known)

    def find(self, parser: Parser, digest: str) -> Parse | None:
        return self._known.get((parser, digest))

    def parse(self, parser: Parser, data: bytes) -> Parse | Fault:
        digest = fingerprint(data)
        if known := self.find(parser, digest):
            return known
        self.count += 1
        try:
            parse = self._known[parser, digest] = Parse(digest, parser(data))
        except Exception as error:  # a defect in a parser must cost one file, not every view
            cause = f"subagentd could not make sense of this file ({type(error).__name__})"
            return Fault("syntax", cause, "Simplify the file, and please report this")
        return parse
