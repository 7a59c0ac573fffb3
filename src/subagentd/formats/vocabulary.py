"""The keys that mean something in frontmatter. The caller supplies them, so that this package names none."""

import re
from collections.abc import Iterable


def _style_free(key: str) -> str:
    return re.sub(r"[ _-]", "", key.lower())


class Vocabulary:
    """Tells a key from a line of prose that happens to contain a colon."""

    def __init__(self) -> None:
        self.keys: set[str] = set()
        self.prose_keys: list[str] = []
        """Keys whose value is free text."""
        self._in_any_style: set[str] = set()
        self._lists: set[str] = set()

    def add(self, keys: Iterable[str], *, prose: Iterable[str], lists: Iterable[str]) -> None:
        self.keys.update(keys)
        self.prose_keys = sorted({*self.prose_keys, *prose})
        self._in_any_style = set(map(_style_free, self.keys))
        self._lists.update(map(_style_free, lists))

    def is_known(self, key: str) -> bool:
        """In any case, and with any separators."""
        return _style_free(key) in self._in_any_style

    def is_list(self, key: str) -> bool:
        return _style_free(key) in self._lists
