"""One view: its hosts' scans feed an index, and the index's changes pass through a debouncer into a snapshot."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from subagentd import limits
from subagentd.engine import versions
from subagentd.engine.across.references import References
from subagentd.engine.debounce import Debouncer
from subagentd.engine.definitions import RankedDefinition, definition_of
from subagentd.engine.index import BLANK, Index, PathRecord
from subagentd.engine.inheritance import Heir
from subagentd.engine.safety.boundary import Boundary
from subagentd.engine.scanning.host_scan import HostScan
from subagentd.engine.scanning.live_plan import LivePlan
from subagentd.engine.scanning.recording_reader import RecordingReader
from subagentd.engine.scanning.source_scan import SourceScan, Swap
from subagentd.engine.snapshot import Snapshot
from subagentd.engine.verdicts import Blockers
from subagentd.hostkit.planning.installs import Finder
from subagentd.hostkit.sources import Source
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.hosts import HOSTS
from subagentd.model import encodable
from subagentd.project.root import Project, find_project
from subagentd.vfs.cache import FileCache
from subagentd.vfs.nodes import Node


class ViewState:
    """All that the engine keeps for one view. Other threads may read only `dirty` and `agents_folders`."""

    def __init__(self, spec: ViewSpec, options: DaemonOptions, cache: FileCache, heir: Heir | None = None) -> None:
        """With `heir`, it is a nested package's, and has only those of its parents' agents that bear on its own."""
        self.heir = heir
        self.spec = spec
        self.cache = cache
        self.options = options
        self.watched_path: tuple[str, ...] = ()
        """The PATH of those who subscribe, in any folder of which a tool may yet be installed."""
        hosts = (host for host in HOSTS if spec.host in ("all", host))
        hosts = (host for host in hosts if spec.only_hosts is None or host in spec.only_hosts)
        self.host_scans = [HostScan(HOSTS[host], spec, options, cache) for host in hosts]
        self.project = LivePlan(cache, Project())
        references = References(spec, cache, is_nested=heir is not None)
        self._lookups = references.lookups
        self.index = Index(spec.host, cache.parses.defects, references)
        self.snapshot = Snapshot()
        self.deadline: float | None = None
        """When something that is being debounced falls due."""
        self.agents_folders: list[str] = []
        """The real paths of those that exist."""
        self._installed: LivePlan[tuple[str, ...]] = LivePlan(cache, ())
        self._sought: object = None
        """All that `_installed` was computed from, besides the disk."""
        self._plans: list[LivePlan[Any]] = [self.project, self._installed, *(one.live_plan for one in self.host_scans)]
        self._debouncer = Debouncer(self.index.records)
        self._replaced: dict[str | None, PathRecord] = {}
        self._blockers: Blockers = {}
        """As published."""

    @property
    def dirty(self) -> bool:
        """Whether the cache has reported a change that `update` has not seen."""
        return any(plan.dirty for plan in self._plans) or self._has_changed_files

    @property
    def _has_changed_files(self) -> bool:
        return self._lookups.dirty or any(one.has_dirty_scans for one in self.host_scans)

    def reconfigure(self, options: DaemonOptions) -> None:
        self.options = options
        self.project.due_at = 0

    def watch_path(self, folders: tuple[str, ...]) -> None:
        if not set(folders).issubset(self.watched_path):
            self.watched_path = tuple(dict.fromkeys((*folders, *self.watched_path)))[: limits.PATH_FOLDERS]
            self._installed.dirty = True

    def look_again(self) -> None:
        """All that it depends on is among its nodes, so there is nothing more to do."""

    def nodes(self) -> Iterator[Node]:
        yield from self.project.reader.tracker.nodes()
        yield from self._lookups.nodes()
        yield from self._installed.reader.tracker.nodes()
        for host_scan in self.host_scans:
            yield from host_scan.nodes()

    def read_paths(self) -> Iterator[str]:
        """Of the files that a host in use has read, each as it was found and with links resolved."""
        for path, record in self.index.records.items():
            if path and (record.rows or record.diagnostics):
                yield from (path, *filter(None, (found.real_path for found in record.items[:1])))

    def has_a_say_on(self, path: str) -> bool:
        """Whether some host looks there for agents or settings."""
        return bool(self.index.candidates.in_file(path)) or any(
            path in one.reader.loaded_paths() or any(scan.covers(path) for scan in one.scans.values())
            for one in self.host_scans
        )

    def due_paths(self, now: float) -> list[str]:
        if self.deadline is None or now < self.deadline:
            return []
        settings = (path for plan in self._plans if plan.is_due(now) for path in plan.reader.once_parsed)
        return [*self._debouncer.due(now), *settings]

    def update(self, now: float | None) -> set[str | None]:
        """Bring the index level with the cache. Returns the paths whose content changed, and None if a plan did."""
        touched: set[str | None] = set()
        swaps: list[Swap] = []
        retired: list[RecordingReader | SourceScan] = []
        if any(plan.needs_update(now) for plan in self._plans):
            swaps, retired = self._replan(now)
            if retired or any(plan.due_at is not None for plan in self._plans):
                touched.add(None)
        elif not (self._has_changed_files or (self.heir and self.heir.is_behind)):
            return touched
        swaps += self._rescan()
        for old in retired:
            old.close()
        self.agents_folders = [scan.folder for one in self.host_scans for scan in one.scans.values() if scan.folder]
        self.index.apply(swaps)
        if self.heir:
            self.index.apply(self.heir.catch_up(self.index.candidates))
        self.index.look_again(self._lookups.refresh())
        self._replaced = self.index.settle() | self._replaced
        self._lookups.drop_unused()
        return touched | {found.path for swap in swaps for found in swap if found}

    def _rescan(self) -> list[Swap]:
        """Each file goes through all of its hosts in turn, so that they share one read and one YAML parse."""
        scans_at: dict[str, tuple[SourceScan, ...]] = {}
        for host_scan in self.host_scans:
            for scan in host_scan.take_dirty_scans():
                for path in scan.update_structure():
                    scans_at[path] = (*scans_at.get(path, ()), scan)
        return [swap for path, scans in scans_at.items() for scan in scans for swap in scan.settle(path)]

    def _replan(self, now: float | None) -> tuple[list[Swap], list[RecordingReader | SourceScan]]:
        """Every host plans before any scans, since which version of a tool is read depends on all their plans."""
        swaps: list[Swap] = []
        readers = [self.project.update(now, partial(find_project, self.spec))]
        options = self._options_in_project()
        self.index.borrowers.named = options.hosts or ()
        for host_scan in self.host_scans:
            before = host_scan.plan
            host_scan.reconfigure(options)
            readers.append(host_scan.live_plan.update(now, host_scan.make_plan))
            if host_scan.plan is not before:
                swaps += [
                    *((found, None) for found in before.given),
                    *((None, found) for found in host_scan.plan.given),
                ]
                self.index.set_plan(host_scan.host.name, host_scan.plan)
        readers.append(self._choose_versions(now, only_named=options.hosts is not None))
        retired: list[RecordingReader | SourceScan] = [reader for reader in readers if reader]
        if not retired:
            return swaps, retired
        sources = {one: self._sources_of(one) for one in self.host_scans}
        inherited: Collection[Source] = ()
        if self.heir:
            self.heir.inherit(source for planned in sources.values() for source in planned)
            inherited = self.heir.sources
        for host_scan, planned in sources.items():
            gone, scans = host_scan.set_sources([source for source in planned if source not in inherited])
            swaps += gone
            retired += scans
        self.index.set_in_use(tuple(one.host.name for one in self.host_scans if one.plan.in_use))
        settings = frozenset(path for one in self.host_scans for path in one.reader.parsed_real_paths())
        self.index.set_boundary(Boundary(self.project.value, settings, self.spec.repository))
        return swaps, retired

    def _choose_versions(self, now: float | None, *, only_named: bool) -> RecordingReader | None:
        """A command is looked for, and watched, only if its tool is in use and nothing else decides."""
        plans = {one.host.name: one.plan for one in self.host_scans} if self.index.merged else {}
        unnamed = [host for host, plan in plans.items() if plan.in_use and not plan.is_named]
        families = [] if self.spec.repository else versions.families_in(unnamed)
        place = (*self.watched_path, *self.spec.search_path), self.options.system_root, self.project.value.root
        if (sought := families and (families, place)) != self._sought:
            self._sought, self._installed.due_at = sought, 0
        old = self._installed.update(
            now,
            lambda reader: versions.installed_versions(families, Finder(reader, self.spec, *place)) if families else (),
        )
        self.index.versions.settled = versions.settle(plans, self._installed.value, only_named=only_named)
        return old

    def _sources_of(self, host_scan: HostScan) -> list[Source]:
        """A host that is not in use has no say. Its own folders stay, so that a new file there can be validated."""
        if self.index.versions.rules_out(host_scan.host.name):
            return []
        plan = host_scan.plan
        return [one for one in plan.sources if plan.in_use or not self.index.merged or one.origin == one.host]

    def _options_in_project(self) -> DaemonOptions:
        """The project's `hosts` chooses among the tools, apart from one whose folder the caller names."""
        chosen = self.project.value.config.hosts
        if chosen is None or not self.index.merged:
            return self.options
        return replace(self.options, hosts=(*chosen, *(one.host for one in self.spec.directories)))

    def publish(self, revision: int, now: float | None) -> None:
        """Swap in a snapshot with this revision, if anything differs that is not being debounced."""
        if self._replaced or (self.deadline is not None and (now is None or self.deadline <= now)):
            names, paths = self._debouncer.release(self._replaced, now)
            self._replaced = {}
            if self._take_blockers():
                names += (name for name, _ in self.snapshot.names.items() if not self._debouncer.holds_name(name))
            records = {path and encodable(path): self.index.records.get(path, BLANK) for path in paths}
            self.snapshot = self.snapshot.updated(
                revision,
                {name: tuple(definition_of(row, self._blockers) for row in self.index.ranked(name)) for name in names},
                {path: unloaded_in(record) for path, record in records.items()},
                {path: record.diagnostics for path, record in records.items()},
            )
        deadlines = (self._debouncer.deadline, *(plan.due_at for plan in self._plans))
        self.deadline = min((deadline for deadline in deadlines if deadline is not None), default=None)

    def _take_blockers(self) -> bool:
        """Returns whether they changed. A file that is caught in mid-save blocks nobody."""
        blockers = self.index.blockers()
        differing = blockers.items() ^ self._blockers.items()
        if not differing or any(self._debouncer.holds_path(path) for _, path in differing):
            return False
        self._blockers = blockers
        return True

    def close(self) -> None:
        self.project.reader.close()
        self._lookups.close()
        self._installed.reader.close()
        for host_scan in self.host_scans:
            host_scan.close()


def unloaded_in(record: PathRecord) -> tuple[RankedDefinition, ...]:
    entries = [definition_of(row, {}) for row in record.rows if row.state == "unloaded"]
    return tuple(sorted(entries, key=lambda entry: entry.definition.name))
