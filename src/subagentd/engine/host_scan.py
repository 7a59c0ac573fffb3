"""One host in one view: its plan, and a tree for each source in that plan."""

from collections.abc import Iterator
from functools import partial

from subagentd.engine.debounce import DEBOUNCE_SECONDS
from subagentd.engine.merging import needed_sources
from subagentd.engine.recording_reader import RecordingReader
from subagentd.engine.source_scan import SourceScan, Swap
from subagentd.hostkit.host import Host
from subagentd.hostkit.planner import Plan, Planner
from subagentd.hostkit.result import AgentParser
from subagentd.hostkit.sources import Source
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.vfs.cache import FileCache, Node
from subagentd.vfs.tracker import Tracker


class HostScan:
    def __init__(self, host: Host, spec: ViewSpec, options: DaemonOptions, cache: FileCache) -> None:
        self.host = host
        self.options = options
        self.plan = Plan()
        self.scans: dict[Source, SourceScan] = {}
        self.reader = RecordingReader(Tracker(cache, self._mark_dirty))
        self.dirty = True
        self.replan_at: float | None = 0
        self._spec = spec
        self._cache = cache
        self._owned: dict[str | None, AgentParser] = {}
        self._dirty_scans: dict[SourceScan, None] = {}

    def reconfigure(self, options: DaemonOptions) -> None:
        self.options, self.replan_at = options, 0

    def defer_to(self, owned: dict[str | None, AgentParser]) -> None:
        """`owned` holds the folders that other hosts of the view read as their own."""
        if owned != self._owned:
            self._owned, self.replan_at = owned, 0

    def is_due(self, now: float | None) -> bool:
        return self.replan_at is not None and (now is None or self.replan_at <= now)

    def update(self, now: float | None) -> list[Swap]:
        self.dirty = False
        outdated = self.reader.outdated()
        if outdated and self.replan_at is None:
            # Half of a settings file can be valid, so any change to one waits for the save to end.
            self.replan_at = (now or 0) + DEBOUNCE_SECONDS if outdated & self.reader.once_parsed else 0
        swaps = self._replan() if self.is_due(now) else []
        dirty, self._dirty_scans = self._dirty_scans, {}
        for scan in dirty:
            swaps += scan.update()
        return swaps

    def nodes(self) -> Iterator[Node]:
        yield from self.reader.tracker.nodes()
        for scan in self.scans.values():
            yield from scan.tracker.nodes()

    def close(self) -> None:
        self.reader.tracker.close()
        for scan in self.scans.values():
            scan.tracker.close()
        self._dirty_scans.clear()

    def _replan(self) -> list[Swap]:
        """The new is built before the old is let go, so that what both need stays cached and watched."""
        old_plan, old_reader, old_scans = self.plan, self.reader, self.scans
        self.replan_at, self.reader, self.scans = None, RecordingReader(Tracker(self._cache, self._mark_dirty)), {}
        self.plan = Planner(self.host, self._spec, self.options, self.reader).make()
        swaps: list[Swap] = [(found, None) for found in old_plan.given]
        swaps += ((None, found) for found in self.plan.given)
        for source in needed_sources(self.plan, self._owned):
            if source in old_scans:
                self.scans[source] = old_scans.pop(source)
            elif source.path:
                scan = self.scans[source] = SourceScan(self.host, source, source.path, self._open_tracker)
                swaps += scan.update()
        old_reader.tracker.close()
        for scan in old_scans.values():
            swaps += ((found, None) for found in scan.found.values())
            self._dirty_scans.pop(scan, None)
            scan.tracker.close()
        return swaps

    def _open_tracker(self, scan: SourceScan) -> Tracker:
        return Tracker(self._cache, partial(self._mark_dirty, scan))

    def _mark_dirty(self, scan: SourceScan | None = None) -> None:
        self.dirty = True
        if scan:
            self._dirty_scans[scan] = None
