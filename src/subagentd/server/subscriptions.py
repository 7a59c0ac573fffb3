"""One view as the event loop sees it: its newest snapshot, encoded once for all subscribers."""

import time
from collections.abc import Callable, Iterable

import msgspec

from subagentd.answers.listing import listing_members
from subagentd.engine.snapshot import Snapshot
from subagentd.hostkit.spec import ViewSpec


class OpenView:
    def __init__(self, spec: ViewSpec) -> None:
        self.spec = spec
        self.snapshot = Snapshot()
        self.pinned = False
        self.requests = 0
        self.last_used = time.monotonic()
        self.subscribers: dict[Subscription, None] = {}
        self._listing: list[bytes] | None = None
        self._events: tuple[int, bytes] | None = None

    @property
    def is_needed(self) -> bool:
        return bool(self.pinned or self.requests or self.subscribers)

    def publish(self, snapshot: Snapshot) -> None:
        self.snapshot, self._listing, self._events = snapshot, None, None
        for subscription in self.subscribers:
            subscription.wake()

    def listing(self, *, prompts: bool) -> Iterable[bytes]:
        """Of the snapshot as it is at this call. Nothing is encoded until it is read."""
        if self._listing is not None and not prompts:
            return self._listing
        pieces = listing_members(self.snapshot, prompts=prompts)
        return pieces if prompts else self._keeping(self.snapshot, pieces)

    def _keeping(self, snapshot: Snapshot, pieces: Iterable[bytes]) -> Iterable[bytes]:
        kept = []
        for piece in pieces:
            kept.append(piece)
            yield piece
        if snapshot is self.snapshot:
            self._listing = [b"".join(kept)]

    def events_since(self, older: Snapshot) -> bytes:
        if self._events is None or self._events[0] != older.revision:
            self._events = older.revision, msgspec.json.encode(self.snapshot.events_since(older))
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
