"""Parses, cached by parser and content, and shared by every view."""

import hashlib
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

from subagentd.defects import Defects
from subagentd.formats.document import Fault

Parser = Callable[[bytes], Any]


class CachedParse:
    """What one parser made of some bytes. It stays cached for as long as anything refers to it."""

    __slots__ = ("__weakref__", "digest", "value")

    def __init__(self, digest: str, value: Any) -> None:
        self.digest = digest
        self.value = value


Loaded = CachedParse | Fault | None
"""Absent, unreadable and parsed are three states."""


Load = Callable[[Callable[[bytes], Any]], Loaded]


PARSER_FAILED = Fault("internal-error", "subagentd failed on this file", "Please report this")


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


class ParseCache:
    """Parse results by parser and digest. They are kept weakly, so each goes with the last view that shows it."""

    def __init__(self, defects: Defects | None = None) -> None:
        self.count = 0
        self.defects = defects or Defects()
        self._known: WeakValueDictionary[tuple[Parser, str], CachedParse] = WeakValueDictionary()
        self._latest = fingerprint(b""), b""

    def __len__(self) -> int:
        return len(self._known)

    def find(self, parser: Parser, digest: str) -> CachedParse | None:
        return self._known.get((parser, digest))

    def latest_bytes(self, digest: str) -> bytes | None:
        """The bytes that were parsed last, if they have this digest. The next host need not read them again."""
        latest_digest, data = self._latest
        return data if digest == latest_digest else None

    def parse(self, parser: Parser, data: bytes) -> CachedParse | Fault:
        digest, latest = self._latest
        if data is not latest:
            digest = fingerprint(data)
            self._latest = digest, data
        if known := self.find(parser, digest):
            return known
        self.count += 1
        try:
            parse = self._known[parser, digest] = CachedParse(digest, parser(data))
        except Exception as error:  # a defect in a parser must cost one file, not every view
            self.defects.record(error, stage="parse")
            return PARSER_FAILED
        return parse
