"""Delay the event that a file has gone missing, empty or invalid for a moment, since it may be in mid-save."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from msgspec import Struct

from subagentd.engine.index import BLANK, PathRecord
from subagentd.vfs.parse_cache import fingerprint

K = TypeVar("K")

DEBOUNCE_SECONDS = 0.075
_EMPTY_FILE = fingerprint(b"")


class _Delay(Struct, frozen=True):
    until: float
    before: PathRecord
    """Also keeps the parse cached, for a file that turns up under another name."""


class Debouncer:
    """Names and paths wait here on their way from the index to a snapshot. None waits longer than one delay."""

    def __init__(self, records: Mapping[str | None, PathRecord]) -> None:
        self._records = records
        self._delayed: dict[str | None, _Delay] = {}
        self._names: dict[str, float] = {}
        self._paths: dict[str | None, float] = {}
        self._winners: dict[str, str | None] = {}
        """For a waiting name, the other name that shadowed it, and which it so waits with."""

    @property
    def deadline(self) -> float | None:
        waits = (*(delay.until for delay in self._delayed.values()), *self._names.values(), *self._paths.values())
        return min(waits, default=None)

    def holds_name(self, name: str) -> bool:
        return name in self._names

    def holds_path(self, path: str) -> bool:
        return path in self._paths

    def due(self, now: float) -> list[str]:
        """The paths to look at once more, before they are published."""
        return [path for path, delay in self._delayed.items() if path and delay.until <= now]

    def release(
        self, replaced: Mapping[str | None, PathRecord], now: float | None
    ) -> tuple[list[str], list[str | None]]:
        """Take what the index has changed; return the names and paths to publish. Without `now`, that is all."""
        until = (now or 0) + DEBOUNCE_SECONDS
        for path, before in replaced.items():
            after = self._records.get(path, BLANK)
            self._paths.setdefault(path, until)
            for row in before.rows + after.rows:
                self._names.setdefault(row.name, until)
                if row.winner and row.winner.name != row.name:
                    self._winners.setdefault(row.name, row.winner.name)
            if now is not None and path and before.items != after.items:
                delay = self._delayed.pop(path, None) or _Delay(until, before)
                if _is_suspect(delay.before, after):
                    self._delayed[path] = delay
        self._delayed = {path: delay for path, delay in self._delayed.items() if now is not None and delay.until > now}
        delayed = {found.name for delay in self._delayed.values() for found in delay.before.items} - {None}

        def path_is_delayed(path: str | None) -> bool:
            return path in self._delayed or any(found.name in delayed for found in self._records.get(path, BLANK).items)

        names = _release(self._names, lambda name: name in delayed or self._winners.get(name) in delayed, now)
        self._winners = {name: winner for name, winner in self._winners.items() if name in self._names}
        return names, _release(self._paths, path_is_delayed, now)


def _release(waiting: dict[K, float], is_delayed: Callable[[K], bool], now: float | None) -> list[K]:
    free = [key for key, until in waiting.items() if now is None or until <= now or not is_delayed(key)]
    for key in free:
        del waiting[key]
    return free


def _is_suspect(before: PathRecord, after: PathRecord) -> bool:
    """Some host has lost the file, or none accepts it. A folder or settings that are mended wait for nothing."""
    has_only_faults = before.items and not any(found.real_path for found in (*before.items, *after.items))
    if has_only_faults and all(one.code != "host-fails" for one in after.diagnostics):
        return False
    accepting = _accepting_hosts(after)
    return not accepting or not accepting >= _accepting_hosts(before)


def _accepting_hosts(record: PathRecord) -> set[str]:
    return {found.source.host for found in record.items if found.parsed.agent and found.digest != _EMPTY_FILE}
