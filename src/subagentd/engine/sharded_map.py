"""An immutable map whose versions share most of their memory, so that both an update and a comparison are cheap."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")

_SHARDS = 128
_EMPTY: tuple[dict[Any, Any], ...] = ({},) * _SHARDS


class ShardedMap(Generic[K, V]):
    __slots__ = ("_shards",)

    def __init__(self, shards: tuple[dict[K, V], ...] = _EMPTY) -> None:
        self._shards = shards

    def get(self, key: K) -> V | None:
        return self._shards[hash(key) % _SHARDS].get(key)

    def items(self) -> Iterator[tuple[K, V]]:
        return chain.from_iterable(shard.items() for shard in self._shards)

    def updated(self, changes: Mapping[K, V | None]) -> "ShardedMap[K, V]":
        """None deletes a key."""
        shards = list(self._shards)
        for key, value in changes.items():
            at = hash(key) % _SHARDS
            if shards[at] is self._shards[at]:
                shards[at] = shards[at].copy()
            if value is None:
                shards[at].pop(key, None)
            else:
                shards[at][key] = value
        return ShardedMap(tuple(shards)) if changes else self

    def differences(self, older: "ShardedMap[K, V]") -> Iterator[tuple[K, V | None, V | None]]:
        """Each key whose value is another object, with the old value and the new."""
        for old, new in zip(older._shards, self._shards, strict=True):
            if old is not new:
                yield from ((key, old.get(key), value) for key, value in new.items() if old.get(key) is not value)
                yield from ((key, old[key], None) for key in old.keys() - new.keys())
