"""Every open view, over one shared file cache. Start-up, edits, sweeps and one-shot scans all go this way."""

from msgspec import Struct
from msgspec.structs import replace

from subagentd.engine.snapshot import Snapshot
from subagentd.engine.view import ViewState
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.vfs.cache import FileCache


class Change(Struct, frozen=True):
    spec: ViewSpec
    old: Snapshot | None
    """None for a view's first scan."""
    new: Snapshot


class Engine:
    """`now` is any monotonic clock's reading. With None, nothing is debounced."""

    def __init__(self, options: DaemonOptions) -> None:
        self.cache = FileCache()
        self.views: dict[ViewSpec, ViewState] = {}
        self._options = options
        self._revision = 0

    @property
    def deadline(self) -> float | None:
        """When `publish` should be called even if nothing else happens."""
        return min((view.deadline for view in self.views.values() if view.deadline is not None), default=None)

    def open(self, spec: ViewSpec) -> ViewState:
        """The view has no snapshot worth reading until the next `publish`."""
        if spec not in self.views:
            self.views[spec] = ViewState(spec, self._options, self.cache)
            self.catch_up(self.views[spec], None)
        return self.views[spec]

    def close(self, spec: ViewSpec) -> None:
        if view := self.views.pop(spec, None):
            view.close()

    def reconfigure(self, options: DaemonOptions) -> None:
        if options != self._options:
            self._options = options
            for view in self.views.values():
                for host_scan in view.host_scans:
                    host_scan.reconfigure(options)

    def catch_up(self, view: ViewState, now: float | None) -> int:
        """Check all that one view depends on. Returns how many files had changed."""
        self.cache.new_generation()
        self.cache.sweep(view.nodes())
        touched = view.update(now)
        while self.cache.sweep(view.nodes()):  # it may have come to depend on nodes of other views, as old as its own
            touched |= view.update(now)
        return _count(touched)

    def sweep(self, now: float | None) -> int:
        """Check everything. Returns how many files had changed."""
        self.cache.new_generation()
        self.cache.sweep()
        return _count({path for view in self.views.values() for path in view.update(now)})

    def publish(self, now: float | None) -> list[Change]:
        if now is not None and (due := [path for view in self.views.values() for path in view.due_paths(now)]):
            self.cache.hint([self.cache.real_entry(path) for path in due])
        changes = []
        revision = self._revision + 1
        for spec, view in self.views.items():
            old = view.snapshot
            is_new = not old.revision
            view.update(None if is_new else now)
            view.publish(revision, None if is_new else now)
            if is_new:
                view.snapshot = replace(view.snapshot, revision=revision)
            if view.snapshot is not old:
                changes.append(Change(spec, None if is_new else old, view.snapshot))
                self._revision = revision
        return changes


def _count(touched: set[str | None]) -> int:
    """A change of plan that touches no file counts as one."""
    return len(touched - {None}) or len(touched)
