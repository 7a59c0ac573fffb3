"""Decides when the file cache is swept: often where events fall short, rarely elsewhere, and on request."""

import math
import time
from collections.abc import Callable
from functools import partial

import anyio

from subagentd.logs import Log
from subagentd.server.coverage import Coverage
from subagentd.server.lanes import Lane
from subagentd.vfs.cache import FileCache
from subagentd.watch.watcher import Watcher

_FAST_INTERVAL = 1.0
_UNCOVERED_INTERVAL = 10.0
_LEAST_RARE_INTERVAL, _RARE_SECONDS_PER_PATH = 300.0, 0.3
_HANDOVER_SECONDS = 0.01
_TRIP_SECONDS = 0.25
"""Most wires are tripped by a plain save, which the watcher is left to report."""


def rare_interval(paths: int) -> float:
    """For what events cover. It grows with the work, so that more files cost no more."""
    return max(_LEAST_RARE_INTERVAL, paths * _RARE_SECONDS_PER_PATH)


class Sweeper:
    def __init__(
        self,
        cache: FileCache,
        coverage: Coverage,
        watcher: Watcher,
        interval: float | None,
        lane: Lane,
        log: Log,
        after_sweep: Callable[[], None],
    ) -> None:
        self.interval = interval
        """As the user has set it: between sweeps of everything, or 0 for none. None leaves it to the coverage."""
        self.sweeps = 0
        self.repairs = 0
        self._cache = cache
        self._coverage = coverage
        self._watcher = watcher
        self._lane = lane
        self._log = log
        self._after_sweep = after_sweep
        self._wakeup = anyio.Event()
        self._requested: anyio.Event | None = None
        self._after_loss = False
        self._last_full = self._last_network = time.monotonic()
        self._uncovered_due = math.inf
        self._waking_at = 0.0
        self._has_wires = anyio.Event()

    def request(self, *, after_loss: bool = False) -> anyio.Event:
        """The event is set at the end of a sweep that starts after this call."""
        self._after_loss |= after_loss
        self._requested = self._requested or anyio.Event()
        self._wakeup.set()
        return self._requested

    def reschedule(self) -> None:
        """For when a sweep may have come due sooner."""
        if self._coverage.is_known and self._cache.tree.unsettled:
            self._uncovered_due = min(self._uncovered_due, time.monotonic() + _UNCOVERED_INTERVAL)
        if self._next_due < self._waking_at:
            self._wakeup.set()

    def count_repairs(self, changes: int) -> None:
        """Of changes that only a sweep found. That is worth a line only where an event was expected."""
        self.repairs += changes
        if changes and self._watcher.mode == "events":
            self._log.info("sweep_repaired", changes=changes)

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._follow_wires)
            await self._sweep_when_due()

    async def _follow_wires(self) -> None:
        await self._has_wires.wait()
        while wires := self._coverage.wires:
            await anyio.wait_readable(wires.inotify.number)
            await anyio.sleep(_TRIP_SECONDS)
            wires.collect()
            self._uncovered_due = time.monotonic()
            self._wakeup.set()

    async def _sweep_when_due(self) -> None:
        while True:
            now = time.monotonic()
            if self._requested:
                await self._sweep_on_request(self._requested)
            elif now >= self._full_due:
                await self._sweep_on_time()
            elif now >= self._network_due:
                changes, _ = await self._sweep(self._cache.sweep_network)
                self._last_network = time.monotonic()
                self.repairs += changes
            elif now >= self._uncovered_due:
                self._uncovered_due = math.inf
                if self._coverage.is_known:
                    self.count_repairs((await self._sweep(self._coverage.sweep_uncovered))[0])
            else:
                self._wakeup, self._waking_at = anyio.Event(), self._next_due
                with anyio.move_on_after(self._waking_at - now):
                    await self._wakeup.wait()

    @property
    def _relies_on_events(self) -> bool:
        return self.interval is None and self._watcher.is_reliable

    @property
    def _next_due(self) -> float:
        return min(self._full_due, self._network_due, self._uncovered_due)

    @property
    def _full_due(self) -> float:
        if self._relies_on_events and self._coverage.is_known:
            return self._last_full + rare_interval(len(self._cache))
        interval = _UNCOVERED_INTERVAL if self.interval is None else self.interval or math.inf
        if self._watcher.trouble or self._watcher.mode != "events":
            interval = min(interval, _FAST_INTERVAL)
        return self._last_full + interval

    @property
    def _network_due(self) -> float:
        return self._last_network + _FAST_INTERVAL if self._cache.uses_network else math.inf

    async def _sweep_on_request(self, done: anyio.Event) -> None:
        after_loss, self._after_loss, self._requested = self._after_loss, False, None
        changes, work_seconds = await self._sweep_all()
        self.count_repairs(changes if after_loss else 0)
        done.set()
        await anyio.sleep(work_seconds)  # so that a stream of requests takes half of the time at most

    async def _sweep_on_time(self) -> None:
        if self._watcher.pace.is_polling and self._watcher.folders:
            self._watcher.pace.poll_now()  # what it has already seen is not the sweep's find
            await anyio.sleep(_HANDOVER_SECONDS)
        changes, _ = await self._sweep_all()
        self.count_repairs(changes)
        if changes and self._watcher.mode == "events":
            self._watcher.rearm()  # it has missed something, so a watch may be dead

    async def _sweep_all(self) -> tuple[int, float]:
        watched = self._watcher.folders if self._relies_on_events else None
        self._uncovered_due = math.inf
        outcome = await self._sweep(partial(self._coverage.sweep_all, watched))
        self._last_full = self._last_network = time.monotonic()
        if self._coverage.wires:
            self._has_wires.set()
        return outcome

    async def _sweep(self, sweep: Callable[[], set[str]]) -> tuple[int, float]:
        """Returns the number of changes, and the processor time that it took."""

        def timed() -> tuple[int, float]:
            began = time.thread_time()
            return len(sweep()), time.thread_time() - began

        outcome = await self._lane.run(timed)
        self.sweeps += 1
        self._after_sweep()
        return outcome
