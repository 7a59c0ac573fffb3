"""How blocking work gets a thread, so that the event loop never waits and long work delays nothing else."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

import anyio
from anyio import to_thread

T = TypeVar("T")

_SLICE, _LONGEST_SLICE = 0.005, 0.05


class Lane:
    """Starts work in order, each piece when the one before it has ended or has used up its time slice.

    So short pieces run one after another on one thread. A long or stalled one is left to run beside them.
    """

    def __init__(self) -> None:
        self.running = 0
        self._queue = anyio.Lock(fast_acquire=True)
        self._threads = anyio.CapacityLimiter(math.inf)
        self._latest: anyio.Event | None = None
        self._slice_ends = 0.0

    async def run(self, work: Callable[[], T]) -> T:
        async with self._queue:
            if self._latest and not self._latest.is_set():
                with anyio.move_on_after(self._slice_ends - time.monotonic()):
                    await self._latest.wait()
            ended = self._latest = anyio.Event()
            self.running += 1
            # The threads share one interpreter, so a slice is longer when there are more of them.
            self._slice_ends = time.monotonic() + min(self.running * _SLICE, _LONGEST_SLICE)
        try:
            return await to_thread.run_sync(work, abandon_on_cancel=True, limiter=self._threads)
        finally:
            self.running -= 1
            ended.set()


class Lanes:
    """A save never queues behind a request or a sweep."""

    def __init__(self) -> None:
        self.saves = Lane()
        self.requests = Lane()
        self.sweeps = Lane()

    @property
    def busy(self) -> bool:
        return bool(self.saves.running or self.requests.running or self.sweeps.running)
