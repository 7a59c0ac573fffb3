"""Which views are open: opened by a first request, kept while needed, closed when idle or to make room."""

import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from functools import partial
from typing import TypeVar

import anyio
from anyio import to_thread

from subagentd import limits
from subagentd.answers.params import check_openable
from subagentd.engine.engine import Change
from subagentd.engine.view import ViewState
from subagentd.errors import LimitError
from subagentd.hostkit.spec import ViewSpec
from subagentd.logs import Log
from subagentd.server.subscriptions import OpenView
from subagentd.server.writer import Writer

T = TypeVar("T")

IDLE_SECONDS = 600


class OpenViews:
    def __init__(self, writer: Writer, log: Log, sync: Callable[[ViewSpec], Awaitable[None]]) -> None:
        self._sync = sync
        self._writer = writer
        self._engine = writer.engine
        self._log = log
        self._views: dict[ViewSpec, OpenView] = {}

    def __iter__(self) -> Iterator[OpenView]:
        return iter(self._views.values())

    def announce(self, changes: list[Change]) -> None:
        for change in changes:
            opened = self._views.get(change.spec)
            # A reopened view must not get the last snapshot of its predecessor.
            if opened and (opened.snapshot.revision or change.old is None):
                opened.publish(change.new)

    async def ready(self, spec: ViewSpec, *, sync: bool) -> OpenView:
        """Open and scanned. It may close at the caller's next wait, though not before a question is answered."""
        if spec not in self._views:
            await to_thread.run_sync(check_openable, spec, abandon_on_cancel=True)
        # A scan that begins after the request needs no sweep.
        sync &= spec in self._views
        opened = self._views.get(spec) or self._admit(spec)
        opened.requests += 1
        try:
            if sync:
                await self._sync(spec)
            elif not opened.snapshot.revision:
                await self.ask(opened, lambda _view: None)
            return opened
        finally:
            opened.requests -= 1
            opened.last_used = time.monotonic()

    async def ask(self, opened: OpenView, question: Callable[[ViewState], T]) -> T:
        return await self._writer.post(lambda: question(self._engine.views[opened.spec])).result()

    def pin(self, specs: Collection[ViewSpec]) -> None:
        """Keep exactly these views open for good. They need not exist on disk yet."""
        for opened in self:
            opened.pinned = opened.spec in specs
        for spec in specs:
            (self._views.get(spec) or self._admit(spec)).pinned = True

    def close_idle(self, now: float) -> None:
        for opened in [opened for opened in self if not opened.is_needed and opened.last_used + IDLE_SECONDS <= now]:
            self._close(opened, "idle")

    async def expire(self) -> None:
        while True:
            await anyio.sleep(IDLE_SECONDS / 40)
            self.close_idle(time.monotonic())

    def _admit(self, spec: ViewSpec) -> OpenView:
        if len(self._views) >= limits.VIEWS:
            spare = min(
                (opened for opened in self if not opened.is_needed), key=lambda opened: opened.last_used, default=None
            )
            if spare is None:
                raise LimitError(f"The limit of {limits.VIEWS} views is reached, and every one is in use")
            self._close(spare, "least recently used")
        opened = self._views[spec] = OpenView(spec)
        self._writer.post(partial(self._engine.open, spec))
        return opened

    def _close(self, opened: OpenView, reason: str) -> None:
        del self._views[opened.spec]
        self._writer.post(partial(self._engine.close, opened.spec))
        self._log.info("view_closed", workspace=opened.spec.workspace, host=opened.spec.host, reason=reason)
