"""The keys that mean something in frontmatter. The caller supplies them, so that this package names none."""

import re
from collections.abc import Callable, Set
from functools import cached_property
from typing import NamedTuple


def _style_free(key: str) -> str:
    return re.sub(r"[ _-]", "", key.lower())


class Words(NamedTuple):
    keys: Set[str]
    prose: Set[str]
    """Keys whose value is free text."""
    lists: Set[str]


class Vocabulary:
    """Tells a key from a line of prose that happens to contain a colon.

    Gathering all the words is slow, so it waits for the first question about a key that is not among the `common` ones.
    """

    def __init__(self, common: Words, gather: Callable[[], Words]) -> None:
        self.common = common
        self._gather = gather

    @cached_property
    def _words(self) -> Words:
        return self._gather()

    @cached_property
    def _in_any_style(self) -> Words:
        return Words(*(set(map(_style_free, words)) for words in self._words))

    @property
    def keys(self) -> Set[str]:
        return self._words.keys

    def __contains__(self, key: str) -> bool:
        return key in self.common.keys or key in self.keys

    def has_all(self, keys: Set[str]) -> bool:
        return keys <= self.common.keys or keys <= self.keys

    def is_prose(self, key: str) -> bool:
        return key in (self.common if key in self.common.keys else self._words).prose

    def is_known(self, key: str) -> bool:
        """In any case, and with any separators."""
        return key in self.common.keys or _style_free(key) in self._in_any_style.keys

    def is_list(self, key: str) -> bool:
        return key in self.common.lists if key in self.common.keys else _style_free(key) in self._in_any_style.lists
