"""Decides when the file cache is swept: on a timer, every second where events cannot be relied on, and on request."""

import math
import time
from collections.abc import Callable
from functools import partial

import anyio

from subagentd.logs import Log
from subagentd.server.lanes import Lane
from subagentd.vfs.cache import FileCache
from subagentd.watch.watcher import Watcher

_FAST_INTERVAL = 1.0
_HANDOVER_SECONDS = 0.01


class Sweeper:
    def __init__(
        self, cache: FileCache, watcher: Watcher, interval: float, lane: Lane, log: Log, after_sweep: Callable[[], None]
    ) -> None:
        self.interval = interval
        self.sweeps = 0
        self.repairs = 0
        self._cache = cache
        self._watcher = watcher
        self._lane = lane
        self._log = log
        self._after_sweep = after_sweep
        self._wakeup = anyio.Event()
        self._requested: anyio.Event | None = None
        self._after_loss = False
        self._last_full = self._last_network = time.monotonic()
        self._waking_at = 0.0

    def request(self, *, after_loss: bool = False) -> anyio.Event:
        """The event is set at the end of a sweep that starts after this call."""
        self._after_loss |= after_loss
        self._requested = self._requested or anyio.Event()
        self._wakeup.set()
        return self._requested

    def reschedule(self) -> None:
        """For when a sweep may have come due sooner."""
        if min(self._full_due, self._network_due) < self._waking_at:
            self._wakeup.set()

    def count_repairs(self, changes: int) -> None:
        """Of changes that only a sweep found. That is worth a line only where an event was expected."""
        self.repairs += changes
        if changes and self._watcher.mode == "events":
            self._log.info("sweep_repaired", changes=changes)

    async def run(self) -> None:
        while True:
            now = time.monotonic()
            if self._requested:
                await self._sweep_on_request(self._requested)
            elif now >= self._full_due:
                await self._sweep_on_time()
            elif now >= self._network_due:
                changes, _ = await self._sweep(network_only=True)
                self.repairs += changes
            else:
                self._wakeup, self._waking_at = anyio.Event(), min(self._full_due, self._network_due)
                with anyio.move_on_after(self._waking_at - now):
                    await self._wakeup.wait()

    @property
    def _full_due(self) -> float:
        interval = self.interval or math.inf
        if self._watcher.trouble or self._watcher.mode != "events":
            interval = min(interval, _FAST_INTERVAL)
        return self._last_full + interval

    @property
    def _network_due(self) -> float:
        return self._last_network + _FAST_INTERVAL if self._cache.uses_network else math.inf

    async def _sweep_on_request(self, done: anyio.Event) -> None:
        after_loss, self._after_loss, self._requested = self._after_loss, False, None
        changes, work_seconds = await self._sweep()
        self.count_repairs(changes if after_loss else 0)
        done.set()
        await anyio.sleep(work_seconds)  # so that a stream of requests takes half of the time at most

    async def _sweep_on_time(self) -> None:
        if self._watcher.pace.is_polling and self._watcher.folders:
            self._watcher.pace.poll_now()  # what it has already seen is not the sweep's find
            await anyio.sleep(_HANDOVER_SECONDS)
        changes, _ = await self._sweep()
        self.count_repairs(changes)
        if changes and self._watcher.mode == "events":
            self._watcher.rearm()  # it has missed something, so a watch may be dead

    async def _sweep(self, *, network_only: bool = False) -> tuple[int, float]:
        """Returns the number of changes, and the processor time that it took."""
        outcome = await self._lane.run(partial(self._timed_sweep, network_only))
        self.sweeps += 1
        self._last_network = time.monotonic()
        if not network_only:
            self._last_full = self._last_network
        self._after_sweep()
        return outcome

    def _timed_sweep(self, network_only: bool) -> tuple[int, float]:
        began = time.thread_time()
        return len(self._cache.sweep(network_only=network_only)), time.thread_time() - began
