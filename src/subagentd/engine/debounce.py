"""Keep a file that has just gone missing, empty or invalid out of the news for a moment: it may be in mid-save."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from msgspec import Struct

from subagentd.engine.index import BLANK, Sheet
from subagentd.vfs.parse_cache import fingerprint

K = TypeVar("K")

HOLD_SECONDS = 0.075
_EMPTY_FILE = fingerprint(b"")


class _Hold(Struct, frozen=True):
    until: float
    before: Sheet
    """Also keeps the parse cached, for a file that turns up under another name."""


class Holds:
    """Names and paths wait here on their way from the ledger to a snapshot. None waits longer than one hold."""

    def __init__(self, sheets: Mapping[str | None, Sheet]) -> None:
        self._sheets = sheets
        self._holds: dict[str | None, _Hold] = {}
        self._names: dict[str, float] = {}
        self._paths: dict[str | None, float] = {}

    @property
    def deadline(self) -> float | None:
        waits = (*(hold.until for hold in self._holds.values()), *self._names.values(), *self._paths.values())
        return min(waits, default=None)

    def due(self, now: float) -> list[str]:
        """The paths to look at once more, before they are published."""
        return [path for path, hold in self._holds.items() if path and hold.until <= now]

    def sift(self, replaced: Mapping[str | None, Sheet], now: float | None) -> tuple[list[str], list[str | None]]:
        """Take what the ledger has changed; return the names and paths to publish. Without `now`, that is all."""
        until = (now or 0) + HOLD_SECONDS
        for path, before in replaced.items():
            after = self._sheets.get(path, BLANK)
            self._paths.setdefault(path, until)
            for row in before.rows + after.rows:
                self._names.setdefault(row.name, until)
            if now is not None and path and before.founds != after.founds:
                hold = self._holds.pop(path, None) or _Hold(until, before)
                if _is_suspect(hold.before, after):
                    self._holds[path] = hold
        self._holds = {path: hold for path, hold in self._holds.items() if now is not None and hold.until > now}
        held = {found.name for hold in self._holds.values() for found in hold.before.founds} - {None}

        def path_is_held(path: str | None) -> bool:
            return path in self._holds or any(found.name in held for found in self._sheets.get(path, BLANK).founds)

        return _release(self._names, held.__contains__, now), _release(self._paths, path_is_held, now)


def _release(waiting: dict[K, float], is_held: Callable[[K], bool], now: float | None) -> list[K]:
    free = [key for key, until in waiting.items() if now is None or until <= now or not is_held(key)]
    for key in free:
        del waiting[key]
    return free


def _is_suspect(before: Sheet, after: Sheet) -> bool:
    """Some host has lost the file, or none takes it."""
    takers = _takers(after)
    return not takers or not takers >= _takers(before)


def _takers(sheet: Sheet) -> set[str]:
    return {found.source.host for found in sheet.founds if found.reading.agent and found.digest != _EMPTY_FILE}
