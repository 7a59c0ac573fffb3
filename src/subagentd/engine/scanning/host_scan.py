"""One host in one view: its plan, and a scan of each source in that plan. Ranking is left to the index."""

from collections.abc import Iterator
from functools import partial

from subagentd.engine.scanning.live_plan import LivePlan
from subagentd.engine.scanning.recording_reader import RecordingReader
from subagentd.engine.scanning.source_scan import SourceScan, Swap
from subagentd.hostkit.diagnostics import internal_error
from subagentd.hostkit.host import Host
from subagentd.hostkit.planning.planner import Plan, Planner, Reader
from subagentd.hostkit.sources import Source
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.vfs.cache import FileCache
from subagentd.vfs.nodes import Node
from subagentd.vfs.tracker import Tracker


class HostScan:
    def __init__(self, host: Host, spec: ViewSpec, options: DaemonOptions, cache: FileCache) -> None:
        self.host = host
        self.options = options
        self.live_plan = LivePlan(cache, Plan())
        self.scans: dict[Source, SourceScan] = {}
        self._spec = spec
        self._cache = cache
        self._dirty_scans: dict[SourceScan, None] = {}

    @property
    def plan(self) -> Plan:
        return self.live_plan.value

    @property
    def reader(self) -> RecordingReader:
        return self.live_plan.reader

    @property
    def has_dirty_scans(self) -> bool:
        return bool(self._dirty_scans)

    def reconfigure(self, options: DaemonOptions) -> None:
        if options != self.options:
            self.options, self.live_plan.due_at = options, 0

    def make_plan(self, reader: Reader) -> Plan:
        """A defect in the host's code costs this host's part of the view, which then says so."""
        planner = Planner(self.host, self._spec, self.options, reader)
        try:
            return planner.make()
        except Exception as error:
            self._cache.parses.defects.record(error, stage="plan", host=self.host.name, workspace=self._spec.workspace)
            planner.plan = Plan(in_use=planner.plan.in_use)
            planner.report(None, "cli", internal_error(self.host.name, "this tool's settings"))
            return planner.plan

    def set_sources(self, sources: list[Source]) -> tuple[list[Swap], list[SourceScan]]:
        """Also returns the scans that are no longer needed. Close them last, so that parses stay cached."""
        old, self.scans = self.scans, {}
        for source in sources:
            if source in old:
                self.scans[source] = old.pop(source)
            elif source.path:
                scan = self.scans[source] = SourceScan(self.host, source, source.path, self._cache, self._open_tracker)
                self._dirty_scans[scan] = None
        for scan in old.values():
            self._dirty_scans.pop(scan, None)
        gone: list[Swap] = [(found, None) for scan in old.values() for items in scan.found.values() for found in items]
        return gone, list(old.values())

    def take_dirty_scans(self) -> Iterator[SourceScan]:
        for scan in list(self._dirty_scans):  # other threads add to it
            del self._dirty_scans[scan]
            if self.scans.get(scan.source) is scan:
                yield scan

    def nodes(self) -> Iterator[Node]:
        yield from self.reader.tracker.nodes()
        for scan in self.scans.values():
            yield from scan.tracker.nodes()

    def close(self) -> None:
        self.reader.close()
        for scan in self.scans.values():
            scan.close()
        self._dirty_scans.clear()

    def _open_tracker(self, scan: SourceScan) -> Tracker:
        return Tracker(self._cache, partial(self._mark_dirty, scan))

    def _mark_dirty(self, scan: SourceScan) -> None:
        self._dirty_scans[scan] = None
