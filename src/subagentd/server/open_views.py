"""Which views are open: opened by a first request, kept while needed, closed when idle or to make room."""

import math
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from functools import partial

import anyio

from subagentd import limits
from subagentd.answers.params import check_openable
from subagentd.engine.engine import Change, Engine
from subagentd.errors import LimitError
from subagentd.hostkit.spec import ViewSpec
from subagentd.logs import Logs
from subagentd.server import change_log
from subagentd.server.lanes import Lanes
from subagentd.server.subscriptions import OpenView
from subagentd.server.writer import Writer
from subagentd.vfs.stalls import RETRY_SECONDS, MountStalledError, guarded

IDLE_SECONDS = 600


class OpenViews:
    def __init__(
        self,
        engine: Engine,
        lanes: Lanes,
        logs: Logs,
        sync: Callable[[Writer], Awaitable[None]],
        after_step: Callable[[], None],
    ) -> None:
        self._engine = engine
        self._lanes = lanes
        self._logs = logs
        self._sync = sync
        self._after_step = after_step
        self._views: dict[ViewSpec, OpenView] = {}
        self._start, self._unstarted = anyio.create_memory_object_stream[Writer](math.inf)

    def __iter__(self) -> Iterator[OpenView]:
        """For any thread."""
        return iter(list(self._views.values()))

    async def run(self) -> None:
        with self._start, self._unstarted:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._expire)
                async for writer in self._unstarted:
                    tasks.start_soon(writer.run)

    async def ready(self, spec: ViewSpec, *, sync: bool, subscribing: bool = False) -> OpenView:
        """Open and scanned. It may close at the caller's next wait, unless the caller has it `in_use`."""
        if spec not in self._views:
            await self._check_openable(spec)
        # A scan that begins after the request needs no sweep.
        sync &= spec in self._views
        opened = self._views.get(spec) or self._admit(spec)
        opened.was_subscribed_to |= subscribing
        with opened.in_use():
            if sync:
                await self._sync(opened.writer)
            elif not opened.snapshot.revision:
                await opened.scanned.wait()
        return opened

    def pin(self, specs: Collection[ViewSpec]) -> None:
        """Keep exactly these views open for good. They need not exist on disk yet."""
        for opened in self:
            opened.pinned = opened.spec in specs
        for spec in specs:
            (self._views.get(spec) or self._admit(spec)).pinned = True

    async def flush_pinned(self) -> None:
        for opened in [opened for opened in self if opened.pinned]:
            await opened.writer.flush()

    def close_idle(self, now: float) -> None:
        for opened in [opened for opened in self if not opened.is_needed and opened.last_used + IDLE_SECONDS <= now]:
            self._close(opened, "idle")

    async def _expire(self) -> None:
        while True:
            # A view that is needed now cannot fall due any sooner than one that was last used now.
            oldest = min((opened.last_used for opened in self if not opened.is_needed), default=time.monotonic())
            await anyio.sleep(oldest + IDLE_SECONDS - time.monotonic())
            self.close_idle(time.monotonic())

    async def _check_openable(self, spec: ViewSpec) -> None:
        check = partial(guarded, lambda _workspace: check_openable(spec), spec.workspace or "/")
        while True:
            try:
                await self._lanes.requests.run(check)
                return
            except MountStalledError:
                await anyio.sleep(RETRY_SECONDS)

    def _admit(self, spec: ViewSpec) -> OpenView:
        if len(self._views) >= limits.VIEWS:
            spare = min(
                (opened for opened in self if not opened.is_needed), key=lambda opened: opened.last_used, default=None
            )
            if spare is None:
                raise LimitError(f"The limit of {limits.VIEWS} views is reached, and every one is in use")
            self._close(spare, "least recently used")

        def announce(change: Change | None) -> None:
            if change:
                opened.publish(change)
            self._after_step()

        def record(change: Change) -> None:
            change_log.record(self._logs, change, followed=opened.was_subscribed_to, pinned=opened.pinned)

        opened = self._views[spec] = OpenView(spec, Writer(self._engine, spec, self._lanes, announce, record))
        self._start.send_nowait(opened.writer)
        return opened

    def _close(self, opened: OpenView, reason: str) -> None:
        del self._views[opened.spec]
        opened.writer.close()
        self._logs.log.info("view_closed", workspace=opened.spec.workspace, host=opened.spec.host, reason=reason)
