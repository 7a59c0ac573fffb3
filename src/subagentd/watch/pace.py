"""When the watcher asks watchfiles for events: as soon as inotify has any that matter, or else by polling."""

import math
import os
import select
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from subagentd.watch.inotify import Inotify
from subagentd.watch.upheavals import Upheavals

BUSY_STEP = 0.002
IDLE_STEP = 0.1
BUSY_SECONDS = 30
"""Without inotify, polling is fast for this long after any activity."""

_FIRST_FOLLOW_UP, _LAST_FOLLOW_UP = 0.0001, 4.0
"""watchfiles' thread may be behind a wake-up, so it is asked again at growing intervals. Then nothing is polled."""
_PAUSE_AFTER_CHANGE, _PAUSE_PER_NOISY_PATH, _LONGEST_PAUSE = 0.002, 0.003, 0.01
"""Wake-ups are rationed. A few stray files cost a save nothing, and a storm wakes it a hundred times a second."""
_BURST_SECONDS = 0.1
"""So much pausing is waived after a quiet moment, since one save is often several events."""
_MOST_NOISE = 500
"""Unrelated paths that may pile up in watchfiles, which a save would have to wait behind."""


class Pace:
    """The stop event that `RustNotify.watch` polls. With a step of 0 its `is_set` sets the pace, by sleeping.

    `watch` polls, and then returns once two polls in a row have seen the same number of changes. So only every
    second poll sleeps: the one between them confirms at once what the sleep has gathered.
    """

    def __init__(self, relevant: Callable[[set[str]], list[str]], on_loss: Callable[[], None]) -> None:
        self.stop_at = math.inf
        self.was_woken = False
        """Whether anything that matters has changed since `watch`."""
        self._relevant = relevant
        self._on_loss = on_loss
        self._inotify: Inotify | None = None
        self._interrupts, self._interrupt = os.pipe()
        os.set_blocking(self._interrupt, False)
        self._poller = select.poll()
        self._poller.register(self._interrupts, select.POLLIN)
        self.upheavals = Upheavals(self._poller, relevant)
        self._busy_until = time.monotonic() + BUSY_SECONDS
        self._follow_up = _LAST_FOLLOW_UP
        self._paused_until = 0.0
        self._awaited: set[str] = set()
        self._noise = 0
        self._sleeps = False

    @property
    def is_polling(self) -> bool:
        return self._inotify is None

    @property
    def step(self) -> float:
        if self.is_polling:
            return BUSY_STEP if time.monotonic() < self._busy_until else IDLE_STEP
        return self._follow_up

    def watch(self, folders: Collection[str]) -> None:
        """Wake up for changes in these folders. If the system refuses, poll."""
        self.was_woken, self._follow_up, self._awaited = False, math.inf, set()
        try:
            if self._inotify is None:
                self._inotify = Inotify()
                self._poller.register(self._inotify.descriptor, select.POLLIN)
            self._inotify.watch(folders)
        except OSError:
            self.release_watches()

    def release_watches(self) -> None:
        if inotify := self._inotify:
            self._inotify = None
            self._poller.unregister(inotify.descriptor)
            inotify.close()

    def received(self, paths: Collection[str]) -> None:
        """watchfiles has reported these. Once it has caught up with inotify, one last follow-up is enough."""
        self._awaited.difference_update(paths)
        if not self._awaited:
            self._follow_up = _LAST_FOLLOW_UP
        self.hurry()

    def hurry(self) -> None:
        was_idle = self.step == IDLE_STEP
        self._busy_until = time.monotonic() + BUSY_SECONDS
        if was_idle:
            self.poll_now()

    def poll_now(self) -> None:
        with suppress(BlockingIOError):  # asked for already
            os.write(self._interrupt, b".")

    def stop(self, at: float) -> None:
        if at < self.stop_at:
            self.stop_at = at
            self.poll_now()

    def is_set(self) -> bool:
        self._sleeps = not self._sleeps
        if self._sleeps:
            self.sleep()
        return time.monotonic() >= self.stop_at

    def sleep(self) -> None:
        until = min(time.monotonic() + self.step, self.stop_at)
        if self._follow_up < _LAST_FOLLOW_UP:
            self._follow_up = min(4 * self._follow_up, _LAST_FOLLOW_UP)
        else:
            self._follow_up = math.inf
            self._awaited.clear()  # they came before their wake-up
        while (now := time.monotonic()) < until:
            if now < self._paused_until:
                time.sleep(min(self._paused_until, until) - now)
            elif until - now < 0.001:  # `poll` counts in milliseconds
                time.sleep(until - now)
            elif ready := self._poll(until - now):
                if self._interrupts in ready:
                    return
                if self._inotify and self._is_worth_asking(self._inotify.read()):
                    return

    def sleep_until_stopped(self) -> None:
        while (left := self.stop_at - time.monotonic()) > 0:
            self._poll(left)

    def _poll(self, seconds: float) -> Collection[int]:
        ready = dict(self._poller.poll(None if seconds == math.inf else seconds * 1000))
        if self._interrupts in ready:
            os.read(self._interrupts, 4096)
        if self.upheavals.happened(ready):
            self._on_loss()
        return ready

    def _pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() - _BURST_SECONDS) + seconds

    def _is_worth_asking(self, paths: set[str] | None) -> bool:
        if paths is None:
            self._on_loss()
        elif relevant := self._relevant(paths):
            self._awaited.update(relevant)
        else:
            self._pause(min(len(paths) * _PAUSE_PER_NOISY_PATH, _LONGEST_PAUSE))
            rounds, self._noise = divmod(self._noise + len(paths), _MOST_NOISE)
            return rounds > 0
        self._pause(_PAUSE_AFTER_CHANGE)
        self.was_woken, self._follow_up = True, _FIRST_FOLLOW_UP
        return True
