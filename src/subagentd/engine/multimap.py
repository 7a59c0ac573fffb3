"""A map from a key to a set of values, which keeps no empty sets."""

from collections.abc import Collection, Iterator
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")

_MOST_IN_A_TUPLE = 8


class MultiMap(Generic[K, V]):
    """Nearly every set is tiny, and is kept as a tuple, which takes a quarter of the memory."""

    def __init__(self) -> None:
        self._sets: dict[K, tuple[V, ...] | dict[V, None]] = {}

    def __getitem__(self, key: K) -> Collection[V]:
        return self._sets.get(key, ())

    def __iter__(self) -> Iterator[K]:
        return iter(self._sets)

    def among(self, keys: set[K]) -> set[K]:
        """Those that it has. It goes through the smaller of the two."""
        return {key for key in min(keys, self._sets, key=len) if key in keys and key in self._sets}

    def put(self, key: K, value: V, *, present: bool) -> None:
        values = self._sets.get(key, ())
        if present and isinstance(values, tuple) and len(values) < _MOST_IN_A_TUPLE:
            self._sets[key] = values if value in values else (*values, value)
            return
        values = dict.fromkeys(values) if isinstance(values, tuple) else values
        if present:
            values[value] = None
        else:
            del values[value]
        if values:
            self._sets[key] = values if len(values) >= _MOST_IN_A_TUPLE else tuple(values)
        else:
            del self._sets[key]
