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
from subagentd.engine.view import View
from subagentd.errors import LimitError
from subagentd.hostkit.spec import ViewSpec
from subagentd.logs import Log
from subagentd.server.subscriptions import Feed
from subagentd.server.writer import Writer

T = TypeVar("T")

IDLE_SECONDS = 600


class Feeds:
    def __init__(self, writer: Writer, log: Log, sync: Callable[[ViewSpec], Awaitable[None]]) -> None:
        self._sync = sync
        self._writer = writer
        self._registry = writer.registry
        self._log = log
        self._feeds: dict[ViewSpec, Feed] = {}

    def __iter__(self) -> Iterator[Feed]:
        return iter(self._feeds.values())

    def announce(self, changes: list[Change]) -> None:
        for change in changes:
            feed = self._feeds.get(change.spec)
            # A new feed must not take the last words of a view with its spec that is about to close.
            if feed and (feed.snapshot.revision or change.old is None):
                feed.publish(change.new)

    async def ready(self, spec: ViewSpec, *, sync: bool) -> Feed:
        """Open and scanned. It may close at the caller's next wait, though not before a question is answered."""
        if spec not in self._feeds:
            await to_thread.run_sync(check_openable, spec, abandon_on_cancel=True)
        # A scan that begins after the request needs no second look.
        sync &= spec in self._feeds
        feed = self._feeds.get(spec) or self._admit(spec)
        feed.requests += 1
        try:
            if sync:
                await self._sync(spec)
            elif not feed.snapshot.revision:
                await self.ask(feed, lambda _view: None)
            return feed
        finally:
            feed.requests -= 1
            feed.last_used = time.monotonic()

    async def ask(self, feed: Feed, question: Callable[[View], T]) -> T:
        return await self._writer.post(lambda: question(self._registry.views[feed.spec])).result()

    def pin(self, specs: Collection[ViewSpec]) -> None:
        """Keep exactly these views open for good. They need not exist on disk yet."""
        for feed in self:
            feed.pinned = feed.spec in specs
        for spec in specs:
            (self._feeds.get(spec) or self._admit(spec)).pinned = True

    def close_idle(self, now: float) -> None:
        for feed in [feed for feed in self if not feed.is_needed and feed.last_used + IDLE_SECONDS <= now]:
            self._close(feed, "idle")

    async def expire(self) -> None:
        while True:
            await anyio.sleep(IDLE_SECONDS / 40)
            self.close_idle(time.monotonic())

    def _admit(self, spec: ViewSpec) -> Feed:
        if len(self._feeds) >= limits.VIEWS:
            spare = min((feed for feed in self if not feed.is_needed), key=lambda feed: feed.last_used, default=None)
            if spare is None:
                raise LimitError(f"The limit of {limits.VIEWS} views is reached, and every one is in use")
            self._close(spare, "least recently used")
        feed = self._feeds[spec] = Feed(spec)
        self._writer.post(partial(self._registry.open, spec))
        return feed

    def _close(self, feed: Feed, reason: str) -> None:
        del self._feeds[feed.spec]
        self._writer.post(partial(self._registry.close, feed.spec))
        self._log.info("view_closed", workspace=feed.spec.workspace, host=feed.spec.host, reason=reason)
