"""A value that is computed from the disk through a reader, and computed again when something that it read changes."""

from collections.abc import Callable
from typing import Generic, TypeVar

from subagentd.engine.debounce import DEBOUNCE_SECONDS
from subagentd.engine.scanning.recording_reader import RecordingReader
from subagentd.vfs.cache import FileCache
from subagentd.vfs.tracker import Tracker

T = TypeVar("T")


class LivePlan(Generic[T]):
    def __init__(self, cache: FileCache, placeholder: T) -> None:
        self.value = placeholder
        self.reader = RecordingReader(Tracker(cache, self._mark_dirty))
        self.due_at: float | None = 0
        """When it is to be computed again. Zero is at once."""
        self.dirty = False
        self._cache = cache

    def is_due(self, now: float | None) -> bool:
        return self.due_at is not None and (now is None or self.due_at <= now)

    def needs_update(self, now: float | None) -> bool:
        return self.dirty or self.is_due(now)

    def update(self, now: float | None, compute: Callable[[RecordingReader], T]) -> RecordingReader | None:
        """After computing again, returns the old reader. Close that last, so that what is needed stays cached."""
        self.dirty = False
        if (outdated := self.reader.outdated()) and self.due_at is None:
            # Half of a settings file can be valid, so any change to one waits for the save to end.
            self.due_at = (now or 0) + DEBOUNCE_SECONDS if outdated & self.reader.once_parsed else 0
        if not self.is_due(now):
            return None
        old, self.due_at, self.reader = self.reader, None, RecordingReader(Tracker(self._cache, self._mark_dirty))
        self.value = compute(self.reader)
        return old

    def _mark_dirty(self) -> None:
        self.dirty = True
