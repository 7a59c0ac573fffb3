"""The one task that touches a view's state. Each view has its own, so that none waits for another."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

import anyio
from anyio.lowlevel import checkpoint

from subagentd.engine.engine import Change, Engine
from subagentd.engine.project_view import AnyView, open_view
from subagentd.errors import CorruptStateError
from subagentd.hostkit.spec import ViewSpec
from subagentd.server.lanes import Lane, Lanes, Sleeper

T = TypeVar("T")

_TURNS_TO_SEND = 2
"""Of the event loop. A thread that logged meanwhile would take the interpreter from the subscribers."""


class Job(Generic[T]):
    """If the task that waits for it is cancelled before it starts, it is dropped. Once started, it runs to its end."""

    def __init__(self, work: Callable[[AnyView], T], *, read_only: bool) -> None:
        self.done = anyio.Event()
        self.abandoned = False
        self._work = work
        self._read_only = read_only
        self._outcome: T | Exception

    def perform(self, view: AnyView) -> None:
        try:
            self._outcome = self._work(view)
        except Exception as error:
            if isinstance(error, CorruptStateError) or not self._read_only:
                raise
            self._outcome = error

    async def result(self) -> T:
        try:
            await self.done.wait()
        finally:
            self.abandoned = True
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome


class Writer:
    """Scans the view, and then publishes its changes and performs its jobs, with changes first.

    An exception that may have left the view half changed ends `run`, and with it the daemon: a restart is better than
    a wrong answer.
    """

    def __init__(
        self,
        engine: Engine,
        spec: ViewSpec,
        lanes: Lanes,
        announce: Callable[[Change | None], None],
        record: Callable[[Change], None],
    ) -> None:
        """`announce` is called on the event loop after every step. `record` is called on a thread, after that."""
        self.deadline = math.inf
        """When something that is being debounced falls due."""
        self.view = open_view(spec, engine.options, engine.cache)
        self._engine = engine
        self._lanes = lanes
        self._record = record
        self._announce = announce
        self._jobs: deque[Job[Any]] = deque()
        self._sleeper = Sleeper[Change]()
        self._recording: anyio.Event | None = None
        self._closed = False

    def post(self, work: Callable[[AnyView], T], *, read_only: bool = False) -> Job[T]:
        """Jobs run in order. Each connection waits for its own, so clients take turns and the queue is bounded."""
        self._jobs.append(job := Job(work, read_only=read_only))
        self._sleeper.wake()
        return job

    async def ask(self, question: Callable[[AnyView], T]) -> T:
        """An exception in the question is the caller's."""
        return await self.post(question, read_only=True).result()

    async def flush(self) -> None:
        """Wait for the jobs so far, and until what the file cache knows is published and logged."""
        await self.ask(lambda _view: None)

    async def wait_until_recorded(self) -> None:
        """Wait for the log lines of what has been announced, and for no other work."""
        if self._recording:
            await self._recording.wait()

    def wake_if_dirty(self) -> None:
        """For any thread. The step starts from here, and the event loop first hears of it when it is done."""
        if self.view.dirty and (waking := self._sleeper.claim()):
            self._lanes.saves.start(partial(self._perform, None), waking)

    def close(self) -> None:
        self._closed = True
        self._sleeper.wake()

    async def run(self) -> None:
        await self._step(self._lanes.requests, Job(partial(self._engine.catch_up, now=None), read_only=False))
        while self._jobs or not self._closed:
            if not self._jobs:
                await self._conclude(self._lanes.saves, await self._sleep(), None)
            if self.view.dirty or self.deadline <= time.monotonic():
                await self._step(self._lanes.saves, None)
            if self._jobs and not (job := self._jobs.popleft()).abandoned:
                await self._step(self._lanes.requests, job)
        await self._lanes.requests.run(self.view.close)
        self._announce(None)
        del self._announce, self._record  # a cycle through them would keep the view's parses until the next collection

    async def _sleep(self) -> Change | None:
        """Until there is a job or a deadline, or a step that `wake_if_dirty` has started is done."""
        with self._sleeper.asleep() as waking:
            self.wake_if_dirty()
            if self.deadline < math.inf:
                await asyncio.wait([waking], timeout=self.deadline - time.monotonic())
                self._sleeper.wake()
            return await waking

    async def _step(self, lane: Lane, job: Job[Any] | None) -> None:
        await self._conclude(lane, await lane.run(partial(self._perform, job)), job)

    async def _conclude(self, lane: Lane, change: Change | None, job: Job[Any] | None) -> None:
        self.deadline = math.inf if self.view.deadline is None else self.view.deadline
        self._announce(change)
        if job:
            job.done.set()
        if change:
            self._recording = anyio.Event()
            for _ in range(_TURNS_TO_SEND):
                await checkpoint()
            await lane.run(partial(self._record, change))
            self._recording.set()

    def _perform(self, job: Job[Any] | None) -> Change | None:
        if job:
            job.perform(self.view)
        self.view.update(time.monotonic())  # on its own, so that a debounce starts after a long update and not before
        return self._engine.publish_view(self.view, time.monotonic())
