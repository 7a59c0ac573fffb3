"""A map from a key to a set of values, which keeps no empty sets."""

from collections.abc import Collection, Iterator
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class MultiMap(Generic[K, V]):
    def __init__(self) -> None:
        self._sets: dict[K, dict[V, None]] = {}

    def __getitem__(self, key: K) -> Collection[V]:
        return self._sets.get(key, ())

    def __iter__(self) -> Iterator[K]:
        return iter(self._sets)

    def put(self, key: K, value: V, *, present: bool) -> None:
        if present:
            self._sets.setdefault(key, {})[value] = None
            return
        del self._sets[key][value]
        if not self._sets[key]:
            del self._sets[key]
