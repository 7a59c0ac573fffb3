"""One view as the event loop sees it: its newest snapshot, encoded once for all subscribers."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import anyio
import msgspec
from anyio.lowlevel import checkpoint

from subagentd.answers.listing import listing_members
from subagentd.engine.engine import Change
from subagentd.engine.snapshot import Snapshot
from subagentd.hostkit.spec import ViewSpec
from subagentd.server.writer import Writer


class OpenView:
    def __init__(self, spec: ViewSpec, writer: Writer) -> None:
        self.spec = spec
        self.writer = writer
        self.snapshot = Snapshot()
        self.scanned = anyio.Event()
        self.pinned = False
        self.was_subscribed_to = False
        self.requests = 0
        self.last_used = time.monotonic()
        self.subscribers: dict[Subscription, None] = {}
        self._listing: list[bytes] | None = None
        self._change: Change | None = None
        """The newest, until a subscriber has needed its events."""
        self._events: tuple[int, bytes] | None = None

    @property
    def is_needed(self) -> bool:
        return bool(self.pinned or self.requests or self.subscribers)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1
            self.last_used = time.monotonic()

    def publish(self, change: Change) -> None:
        self.snapshot, self._listing, self._events = change.new, None, None
        self._change = change if self.subscribers else None
        self.scanned.set()
        for subscription in self.subscribers:
            subscription.wake()

    async def listing(self, *, prompts: bool) -> Iterable[bytes]:
        """Of the snapshot as it is at this call. A reply cannot be taken back, so what fails to encode fails here."""
        snapshot = self.snapshot
        if prompts:  # too large to keep for a slow reader, so it is encoded once as a trial and again as it is sent
            for _ in listing_members(snapshot, prompts=True):
                await checkpoint()
            return listing_members(snapshot, prompts=True)
        if self._listing is not None:
            return self._listing
        pieces = []
        for piece in listing_members(snapshot, prompts=False):
            pieces.append(piece)
            await checkpoint()
        listing = [b"".join(pieces)]
        if snapshot is self.snapshot:
            self._listing = listing = self._listing or listing
        return listing

    def events_since(self, older: Snapshot) -> bytes:
        if self._events is None or self._events[0] != older.revision:
            change, self._change = self._change, None
            events = change.events if change and change.old is older else self.snapshot.events_since(older)
            self._events = older.revision, msgspec.json.encode(events)
        return self._events[1]


class Subscription:
    """The last snapshot that a subscriber was sent. It is not a queue, so a slow reader costs no memory."""

    def __init__(self, view: OpenView, wake: Callable[[], None]) -> None:
        self.view = view
        self.last_sent = view.snapshot
        self.wake = wake
        view.subscribers[self] = None

    def take_events(self) -> bytes | None:
        """The events that lead to the present, which from now on counts as sent."""
        if self.last_sent is self.view.snapshot:
            return None
        events = self.view.events_since(self.last_sent)
        self.last_sent = self.view.snapshot
        return None if events == b"[]" else events

    def end(self) -> None:
        del self.view.subscribers[self]
        self.view.last_used = time.monotonic()
        self.last_sent = Snapshot()  # a cancelled task's frame can keep this object until the next collection
