"""One view: its hosts' scans feed an index, and the index's changes pass through a debouncer into a snapshot."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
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
from subagentd.engine.scanning.live_plan import LivePlan
from subagentd.engine.scanning.recording_reader import RecordingReader
from subagentd.engine.scanning.scans import Scans
from subagentd.engine.snapshot import Snapshot
from subagentd.engine.verdicts import Blockers
from subagentd.hostkit.diagnostics import internal_error
from subagentd.hostkit.planning.installs import Finder
from subagentd.hostkit.planning.planner import Plan, Planner, Reader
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
        self.plans = {host: LivePlan(cache, Plan()) for host in hosts}
        self.scans = Scans(cache)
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
        self._live: list[LivePlan[Any]] = [self.project, self._installed, *self.plans.values()]
        self._host_options = options
        """As the project's config leaves them."""
        self._debouncer = Debouncer(self.index.records)
        self._replaced: dict[str | None, PathRecord] = {}
        self._blockers: Blockers = {}
        """As published."""

    @property
    def dirty(self) -> bool:
        """Whether the cache has reported a change that `update` has not seen."""
        return bool(self.scans.dirty) or self._lookups.dirty or any(plan.dirty for plan in self._live)

    @property
    def parts(self) -> list["ViewState"]:
        return [self]

    def unit_of(self, _path: str) -> AbstractContextManager[tuple[None, "ViewState"]]:
        return nullcontext((None, self))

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
        return chain(self.scans.nodes(), self._lookups.nodes(), *(plan.reader.tracker.nodes() for plan in self._live))

    def read_paths(self) -> Iterator[str]:
        """Of the files that a host in use has read, each as it was found and with links resolved."""
        for path, record in self.index.records.items():
            if path and (record.rows or record.diagnostics):
                yield from (path, *filter(None, (found.real_path for found in record.items[:1])))

    def reads_as_settings(self, path: str) -> bool:
        return any(path in plan.reader.loaded_paths() for plan in self.plans.values())

    def has_a_say_on(self, path: str) -> bool:
        """Whether some host looks there for agents or settings."""
        return bool(self.index.candidates.in_file(path) or self.scans.covering(path)) or self.reads_as_settings(path)

    def make_plan(self, host: str, reader: Reader) -> Plan:
        """A defect in the host's code costs this host's part of the view, which then says so."""
        planner = Planner(HOSTS[host], self.spec, self._host_options, reader)
        try:
            return planner.make()
        except Exception as error:
            self.cache.parses.defects.record(error, stage="plan", host=host, workspace=self.spec.workspace)
            planner.plan = Plan(in_use=planner.plan.in_use)
            planner.report(None, "cli", internal_error(host, "this tool's settings"))
            return planner.plan

    def due_paths(self, now: float) -> list[str]:
        if self.deadline is None or now < self.deadline:
            return []
        settings = (path for plan in self._live if plan.is_due(now) for path in plan.reader.once_parsed)
        return [*self._debouncer.due(now), *settings]

    def update(self, now: float | None) -> bool:
        """Bring the index level with the cache. Says whether it may now look in other places."""
        is_due = any(plan.needs_update(now) for plan in self._live)
        if not (is_due or self.dirty or (self.heir and self.heir.is_behind)):
            return False
        retired = self._replan(now) if is_due else []
        if retired:
            self._follow_plans()
        self.index.apply(self.scans.update())
        for reader in retired:
            reader.close()
        self.agents_folders = [scan.folder for scan in self.scans if scan.folder]
        if self.heir:
            self.index.apply(self.heir.catch_up(self.index.candidates))
        self.index.look_again(self._lookups.refresh())
        self._replaced = self.index.settle() | self._replaced
        self._lookups.drop_unused()
        return bool(retired)

    def _replan(self, now: float | None) -> list[RecordingReader]:
        """Every host plans before any scans, since which version of a tool is read depends on all their plans."""
        readers = [self.project.update(now, partial(find_project, self.spec))]
        old_options, self._host_options = self._host_options, self._options_in_project()
        self.index.borrowers.named = self._host_options.hosts or ()
        for host, plan in self.plans.items():
            if self._host_options != old_options:
                plan.due_at = 0
            if reader := plan.update(now, partial(self.make_plan, host)):
                readers.append(reader)
                self.index.set_plan(host, plan.value)
        readers.append(self._choose_versions(now, only_named=self._host_options.hosts is not None))
        return list(filter(None, readers))

    def _follow_plans(self) -> None:
        sources = [source for host, plan in self.plans.items() for source in self._sources_of(host, plan.value)]
        if self.heir:
            self.heir.inherit(sources)
            sources = [source for source in sources if source not in self.heir.sources]
        self.index.apply(self.scans.open(sources) + self.scans.keep_only(sources))
        self.index.set_in_use(tuple(host for host, plan in self.plans.items() if plan.value.in_use))
        settings = frozenset(path for plan in self.plans.values() for path in plan.reader.parsed_real_paths())
        self.index.set_boundary(Boundary(self.project.value, settings, self.spec.repository))

    def _choose_versions(self, now: float | None, *, only_named: bool) -> RecordingReader | None:
        """A command is looked for, and watched, only if its tool is in use and nothing else decides."""
        plans = {host: plan.value for host, plan in self.plans.items()} if self.index.merged else {}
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

    def _sources_of(self, host: str, plan: Plan) -> list[Source]:
        """A host that is not in use has no say. Its own folders stay, so that a new file there can be validated."""
        if self.index.versions.rules_out(host):
            return []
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
        deadlines = (self._debouncer.deadline, *(plan.due_at for plan in self._live))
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
        self._lookups.close()
        self.scans.keep_only(())
        for plan in self._live:
            plan.reader.close()


def unloaded_in(record: PathRecord) -> tuple[RankedDefinition, ...]:
    entries = [definition_of(row, {}) for row in record.rows if row.state == "unloaded"]
    return tuple(sorted(entries, key=lambda entry: entry.definition.name))
