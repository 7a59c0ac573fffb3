"""The one task that touches the engine. It runs each job on a worker thread, so the event loop never waits."""

import math
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import anyio
from anyio import to_thread

from subagentd.engine.engine import Change, Engine
from subagentd.errors import RequestError

T = TypeVar("T")


class Job(Generic[T]):
    """Once posted it runs to its end, whatever becomes of the task that posted it."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work
        self._outcome: T | RequestError
        self.done = anyio.Event()

    def perform(self) -> None:
        try:
            self._outcome = self._work()
        except RequestError as error:
            self._outcome = error

    async def result(self) -> T:
        if not self.done.is_set():
            await self.done.wait()
        if isinstance(self._outcome, RequestError):
            raise self._outcome
        return self._outcome


class Writer:
    """Any other exception in a job ends `run`, and with it the daemon: a restart is better than a stale answer."""

    def __init__(
        self, engine: Engine, announce: Callable[[list[Change]], None], record: Callable[[list[Change]], None]
    ) -> None:
        """`announce` is called on the event loop after every job. `record` is called on a thread, after that."""
        self.engine = engine
        self.busy = False
        self._announce = announce
        self._record = record
        self._post, self._jobs = anyio.create_memory_object_stream[Job[Any]](math.inf)
        self._deadline = math.inf
        self._limiter = anyio.CapacityLimiter(1)  # its own, so that other threads' work cannot starve it
        self._last_progress = -1

    def post(self, work: Callable[[], T]) -> Job[T]:
        """Jobs run in order. Each connection waits for its own, which bounds the queue."""
        job = Job(work)
        self._post.send_nowait(job)
        return job

    def is_alive(self) -> bool:
        """Idle, or further on than at the last call."""
        last, self._last_progress = self._last_progress, self.engine.cache.progress
        return not self.busy or last != self._last_progress

    async def run(self) -> None:
        with self._post, self._jobs:
            while True:
                await self._perform(await self._next_job())

    async def _next_job(self) -> Job[Any]:
        with anyio.move_on_after(self._deadline - time.monotonic()):
            return await self._jobs.receive()
        return Job(lambda: None)  # a debounce has ended

    async def _perform(self, job: Job[Any]) -> None:
        self.busy = True
        changes = await to_thread.run_sync(self._step, job, abandon_on_cancel=True, limiter=self._limiter)
        self._announce(changes)
        job.done.set()
        if changes:
            await to_thread.run_sync(self._record, changes, abandon_on_cancel=True, limiter=self._limiter)
        self.busy = False

    def _step(self, job: Job[Any]) -> list[Change]:
        job.perform()
        changes = self.engine.publish(time.monotonic())
        self._deadline = self.engine.deadline or math.inf
        return changes
