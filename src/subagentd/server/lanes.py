"""How blocking work gets a thread, so that the event loop never waits and long work delays nothing else.

anyio's threads can be given work only by the event loop. These take it from any thread, which a save needs.
"""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_SLICE, _LONGEST_SLICE = 0.005, 0.05
_SPARE_THREADS = 2


class Sleeper(Generic[T]):
    """The place where one task sleeps. Any thread may take on waking it, and only one can."""

    def __init__(self) -> None:
        self._unclaimed: list[asyncio.Future[T | None]] = []

    @contextmanager
    def asleep(self) -> Iterator[asyncio.Future[T | None]]:
        """Gives what the task is to wait for."""
        self._unclaimed.append(waking := asyncio.get_running_loop().create_future())
        try:
            yield waking
        finally:
            self._unclaimed.clear()

    def claim(self) -> asyncio.Future[T | None] | None:
        """The task sleeps on until this has an outcome. None if it is awake, or another has claimed it."""
        try:
            return self._unclaimed.pop()
        except IndexError:
            return None

    def wake(self) -> None:
        if waking := self.claim():
            _deliver(waking, waking.set_result, None)


def _deliver(future: asyncio.Future[Any], settle: Callable[[Any], None], outcome: object) -> None:
    def arrive() -> None:
        if not future.cancelled():
            settle(outcome)

    with suppress(RuntimeError):  # the loop has closed
        future.get_loop().call_soon_threadsafe(arrive)


class Lane:
    """Starts work in order, each piece when the one before it has ended or has used up its time slice.

    So short pieces run one after another. A long or stalled one is left to run beside them.
    """

    def __init__(self, on_work: Callable[[], None]) -> None:
        self.running = 0
        self._on_work = on_work
        self._lock = threading.Lock()
        self._queue: deque[tuple[Callable[[], Any], asyncio.Future[Any]]] = deque()
        self._spare_threads: list[SimpleQueue[None]] = []
        self._latest = threading.Lock()
        """Locked until the piece that started last has ended."""
        self._slice_ends = 0.0

    async def run(self, work: Callable[[], T]) -> T:
        """If the caller is cancelled, work that has not started is dropped, and other work is left to end."""
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self.start(work, outcome)
        return await outcome

    def start(self, work: Callable[[], T], outcome: asyncio.Future[T]) -> None:
        """For any thread."""
        with self._lock:
            self._queue.append((work, outcome))
            if len(self._queue) == 1:
                self._call_thread()

    def _call_thread(self) -> None:
        """Only the head of the queue has one. The last to be used is the likeliest to be in the processor's cache."""
        if self._spare_threads:
            self._spare_threads.pop().put(None)
        else:
            threading.Thread(target=self._serve, name="lane", daemon=True).start()

    def _serve(self) -> None:
        calls: SimpleQueue[None] = SimpleQueue()
        while self._run_next(calls):
            calls.get()

    def _run_next(self, calls: SimpleQueue[None]) -> bool:
        """Says whether the thread stays, as a spare one."""
        self._latest.acquire(timeout=max(0, self._slice_ends - time.monotonic()))
        with self._lock:
            work, outcome = self._queue.popleft()
            unfinished = self._latest = threading.Lock()
            unfinished.acquire()
            self.running += 1
            # The threads share one interpreter, so a slice is longer when there are more of them.
            self._slice_ends = time.monotonic() + min(self.running * _SLICE, _LONGEST_SLICE)
            if self._queue:
                self._call_thread()
        self._on_work()
        settle: Callable[[Any], None]
        try:
            settle, result = outcome.set_result, None if outcome.cancelled() else work()
        except BaseException as error:
            settle, result = outcome.set_exception, error
        with self._lock:
            self.running -= 1
            if stays := len(self._spare_threads) < _SPARE_THREADS:
                self._spare_threads.append(calls)
        unfinished.release()
        _deliver(outcome, settle, result)  # last, so that the event loop finds the interpreter free
        return stays


class Lanes:
    """A save never queues behind a request or a sweep."""

    def __init__(self, on_work: Callable[[], None]) -> None:
        """`on_work` is called on the thread of each piece, before it."""
        self.saves = Lane(on_work)
        self.requests = Lane(on_work)
        self.sweeps = Lane(on_work)

    @property
    def busy(self) -> bool:
        return bool(self.saves.running or self.requests.running or self.sweeps.running)
