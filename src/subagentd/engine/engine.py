"""The open views, over one shared file cache. Start-up, edits, sweeps and one-shot scans all go through it."""

from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from subagentd.engine.project_view import AnyView, open_view
from subagentd.engine.snapshot import Snapshot
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.protocol.events import Event
from subagentd.vfs.cache import FileCache


class Change(Struct, frozen=True, dict=True):
    spec: ViewSpec
    old: Snapshot | None
    """None for a view's first scan."""
    new: Snapshot

    @cached_property
    def events(self) -> list[Event]:
        """Worked out once, for subscribers and the log."""
        return self.new.events_since(self.old or Snapshot())


class Engine:
    """It blocks, and starts no threads. Different views may be worked on at once, each by one thread at a time.

    `now` is any monotonic clock's reading. With None, nothing is debounced.
    """

    def __init__(self, options: DaemonOptions) -> None:
        self.cache = FileCache()
        self.options = options
        self.views: dict[ViewSpec, AnyView] = {}
        self._revision = 0

    # One view

    def catch_up(self, view: AnyView, now: float | None) -> int:
        """Check all that a view depends on. Returns how many paths had changed."""
        since = self.cache.new_generation()
        view.look_again()
        changed = self.cache.check(self.cache.unchecked(view.nodes(), since), since)
        view.update(now)
        # It may have come to depend on nodes of other views, which can be as old as its own were.
        while due := self.cache.unchecked(view.nodes(), since):
            changed |= self.cache.check(due, since)
            view.update(now)
        return len(changed)

    def publish_view(self, view: AnyView, now: float | None) -> Change | None:
        if now is not None and (due := view.due_paths(now)):
            self.cache.hint([self.cache.real_entry(path) for path in due])
        old = view.snapshot
        is_new = not old.revision
        revision = max(self._revision, old.revision) + 1
        view.update(None if is_new else now)
        view.publish(revision, None if is_new else now)
        if is_new:
            view.snapshot = replace(view.snapshot, revision=revision)
        if view.snapshot is old:
            return None
        self._revision = max(self._revision, revision)
        return Change(view.spec, None if is_new else old, view.snapshot)

    # Every view in turn, for a caller with one thread

    def open(self, spec: ViewSpec) -> AnyView:
        """The view has no snapshot worth reading until the next `publish`."""
        if spec not in self.views:
            self.views[spec] = open_view(spec, self.options, self.cache)
            self.catch_up(self.views[spec], None)
        return self.views[spec]

    def publish(self, now: float | None) -> list[Change]:
        return [change for view in self.views.values() if (change := self.publish_view(view, now))]
