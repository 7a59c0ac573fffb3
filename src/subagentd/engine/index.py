"""One view's verdicts, kept so that a change costs only the names and paths that it touches.

It takes what the scans find, and gives a record for each path. Timing and snapshots are left to the view.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from subagentd.catalog import HOST_NAMES
from subagentd.defects import Defects
from subagentd.engine import merging
from subagentd.engine.across.copies import Copies
from subagentd.engine.across.references import References
from subagentd.engine.borrowers import Borrowers, lowered
from subagentd.engine.candidates import Candidates, Key, keys_of
from subagentd.engine.merging import Reading, Row
from subagentd.engine.multimap import MultiMap
from subagentd.engine.ranking import Standing, resolve
from subagentd.engine.safety.boundary import Boundary
from subagentd.engine.safety.disclosure import disclosed
from subagentd.engine.safety.fix_offers import FixOffers
from subagentd.engine.scanning.source_scan import Swap
from subagentd.engine.verdicts import Blockers, is_meant_as_agent, verdict_on
from subagentd.engine.versions import Versions
from subagentd.errors import CorruptStateError
from subagentd.hostkit.diagnostics import as_note, internal_error
from subagentd.hostkit.planning.planner import Plan
from subagentd.hostkit.sources import Found
from subagentd.hosts import HOSTS
from subagentd.model import Diagnostic, encodable


class PathRecord(Struct, frozen=True, gc=False):
    """What a view says of one path. Agents that have no file share the path None."""

    items: tuple[Found, ...] = ()
    rows: tuple[Row, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()


BLANK = PathRecord()


class Index:
    def __init__(self, host: str, defects: Defects, references: References) -> None:
        self.merged = host == "all"
        self.in_use: tuple[str, ...] = () if self.merged else (host,)
        self.versions = Versions()
        self.boundary = Boundary()
        self.candidates = Candidates()
        self.borrowers = Borrowers()
        self.records: dict[str | None, PathRecord] = {}
        self._present: tuple[str, ...] = self.in_use
        """The hosts in use, before the choice among the versions of a tool."""
        self._defects = defects
        self._copies = Copies()
        self._references = references
        self._plans: dict[str, Plan] = {}
        self._standings: dict[Found, Standing] = {}
        self._rows: MultiMap[str, Row] = MultiMap()
        """Those that some host ranks, by name."""
        self._stopping: MultiMap[str, str] = MultiMap()
        """For each host, the paths that keep it from loading anything."""
        self._dirty_keys: set[Key] = set()
        self._dirty_paths: set[str | None] = set()

    @property
    def fix_offers(self) -> FixOffers:
        return FixOffers(self.candidates, self.boundary, self.in_use if self.merged else None, self._defects)

    def apply(self, swaps: Iterable[Swap]) -> None:
        for old, new in swaps:
            if old:
                self._standings.pop(old, None)
                self._put(old, present=False)
            if new:
                self._put(new, present=True)

    def set_plan(self, host: str, plan: Plan) -> None:
        old, self._plans[host] = self._plans.get(host), plan
        self.apply(zip_longest(old.given if old else (), plan.given))
        if old and old.sources != plan.sources:
            self.look_again(self._references.lookups.askers)
        if old and (old.gates, old.details) != (plan.gates, plan.details):
            self._dirty_keys.update(key for key in self.candidates.with_key if key[0] == host)

    def set_in_use(self, hosts: tuple[str, ...]) -> None:
        if self.merged:
            self._present = hosts

    def set_boundary(self, boundary: Boundary) -> None:
        if boundary != self.boundary:
            self.boundary = boundary
            self._copies.touch_all()
            self._dirty_paths.update(self.records, filter(None, [boundary.project.config_path]))

    def look_again(self, items: Iterable[Found]) -> None:
        self._dirty_paths.update(found.path for found in items)

    def settle(self) -> dict[str | None, PathRecord]:
        """Resolve what was touched. Returns the records that were replaced."""
        if self.merged and (chosen := self.versions.chosen_among(self._present)) != self.in_use:
            self.in_use = chosen
            self._copies.touch_all()
            self._dirty_paths.update(self.records)
        if self.merged and self.borrowers.take_change(self.in_use):
            self._dirty_paths.update(self.records)
        for touched in (*self._dirty_keys, *self._dirty_paths):
            self._dirty_paths.update(found.path for found in self.candidates.dependents[touched])
        for group in self.candidates.groups(self._dirty_keys):
            self._keep(group, self._resolve(group[0].source.host, group))
        self.look_again(self._copies.settle(self._standings, self.in_use, self.boundary))
        replaced = {path: self._rewrite(path) for path in self._dirty_paths}
        self._dirty_keys, self._dirty_paths = set(), set()
        return replaced

    @contextmanager
    def overlaid(self, swaps: list[Swap], also_in_use: Collection[str]) -> Iterator[None]:
        """Apply some changes for the length of a query."""
        in_use = self._present
        self._change_or_fail(tuple(host for host in HOST_NAMES if host in in_use or host in also_in_use), swaps)
        try:
            yield
        finally:
            self._change_or_fail(in_use, [(new, old) for old, new in reversed(swaps)])
            self._references.lookups.drop_unused()

    def ranked(self, name: str) -> list[Row]:
        """The view's definitions of a name, best first."""
        rows = list(self._rows[name])
        if len(rows) > 1:
            rows.sort(key=merging.row_order if self.merged else merging.host_order)
        return rows

    def blockers(self) -> Blockers:
        return {host: min(self._stopping[host]) for host in self._stopping}

    def standing_of(self, found: Found) -> Standing:
        """With its secrets. What clients may see is in `reading_of`."""
        return self._standings.get(found) or Standing(found, "rejected")

    def diagnostics_of(self, found: Found) -> list[Diagnostic]:
        if standing := self._standings.get(found):
            diagnostics = standing.all_diagnostics
            if found.parsed.references or found in self._copies.findings:
                diagnostics += self._across_files(found)
        else:  # with keys and no standing, it is a second path to a file that has one
            diagnostics = found.parsed.diagnostics and (() if keys_of(found) else found.parsed.diagnostics)
        return disclosed(found, diagnostics, self.candidates, self.boundary, self.fix_offers) if diagnostics else []

    def reading_of(self, found: Found, diagnostics: list[Diagnostic]) -> Reading | None:
        """None for what is no agent and was not meant to be one, such as a README or a folder."""
        is_named = found in self._standings and (found.name or found.parsed.agent)
        if not (is_named or is_meant_as_agent(found, diagnostics)):
            return None
        standing = self.standing_of(found)
        if (served := self._served(standing.found)) is not standing.found:
            standing = replace(standing, found=served)
        return standing, verdict_on(standing, diagnostics)

    def _across_files(self, found: Found) -> tuple[Diagnostic, ...]:
        if self.boundary.is_foreign(found):
            return ()
        plan, wider = self._plans[found.source.host], self._copies.findings.get(found)
        return *self._references.missing(found, self.candidates, plan, self.boundary.project), *filter(None, [wider])

    def _served(self, found: Found) -> Found:
        parsed = found.parsed
        if parsed.agent:
            return self.boundary.served(found)
        if not (found.is_settings or self.boundary.is_quotable(found, self.candidates.at_path[found.path])):
            return replace(found, parsed=replace(parsed, name=None, meant=None))
        meant = self.boundary.served(replace(found, parsed=replace(parsed, agent=parsed.meant)))
        name = self.boundary.served_name(found)
        return replace(found, parsed=replace(parsed, name=name, meant=meant.parsed.agent))

    def _change_or_fail(self, in_use: tuple[str, ...], swaps: list[Swap]) -> None:
        try:
            self.set_in_use(in_use)
            self.apply(swaps)
            self.settle()
        except Exception as error:
            raise CorruptStateError("An overlay was left half applied") from error

    def _put(self, found: Found, *, present: bool) -> None:
        self._dirty_paths.add(found.path)
        self.borrowers.put(found, present=present)
        if self.merged:
            self._copies.put(found, present=present)
        if not present:
            self._references.lookups.forget(found)
        self.versions.put(found, present=present)
        self._dirty_keys.update(self.candidates.put(found, present=present))
        if self.candidates.is_linked(found.real_path) or found.real_path != found.path:
            # Whether a fix is safe depends on who else reads the file.
            self._dirty_paths.update(
                one.path for one in self.candidates.in_file(found.real_path) if one.parsed.fix_subject
            )

    def _resolve(self, host: str, group: Collection[Found]) -> dict[Found, Standing]:
        try:
            return resolve(HOSTS[host], group, self._plans[host])
        except Exception as error:  # a defect in a host's code must cost one name
            self._defects.record(error, stage="rank", host=host)
            return {found: Standing(found, "rejected", (internal_error(host, "this agent"),)) for found in group}

    def _keep(self, group: Collection[Found], standings: dict[Found, Standing]) -> None:
        for found in group:
            if (standing := standings.get(found)) != self._standings.get(found):
                self._dirty_paths.add(found.path)
                self._copies.touch(found)
                if standing:
                    self._standings[found] = standing
                else:
                    del self._standings[found]

    def _rewrite(self, path: str | None) -> PathRecord:
        old = self.records.pop(path, BLANK)
        self._file(path, old, present=False)
        project = self.boundary.project
        if project.diagnostics and path == project.config_path:
            self.records[path] = PathRecord(diagnostics=project.diagnostics)
        elif items := self.candidates.at_path[path]:
            self.records[path] = self._record(items)
            self._file(path, self.records[path], present=True)
        return old

    def _file(self, path: str | None, record: PathRecord, *, present: bool) -> None:
        for row in record.rows:
            if row.state != "unloaded":
                self._rows.put(row.name, row, present=present)
        for host in {one.host for one in record.diagnostics if one.code == "host-fails"}:
            self._stopping.put(host, encodable(path or ""), present=present)

    def _record(self, unordered: Collection[Found]) -> PathRecord:
        items = sorted(unordered, key=_steady_order) if len(unordered) > 1 else unordered
        readings: list[Reading] = []
        diagnostics: list[Diagnostic] = []
        is_meant = False
        for found in items:
            if found.source.host not in self.in_use or (self.merged and found.path is None and found.is_agent_file):
                continue
            own = self.diagnostics_of(found)
            counts = not (own and self.merged and self.borrowers.only_borrows(found))
            if reading := self.reading_of(found, own):
                readings.append(reading)
                is_meant |= counts or reading[0].state != "rejected"
            if found.source.scope != "builtin":
                diagnostics += own if counts else map(lowered, own)
        if read := len(readings) > 1 and [one for one in readings if one[0].found.is_agent_file]:
            readings = read
        if diagnostics and any(standing.state != "rejected" for standing, _ in readings):
            # A file that one host reads is where it belongs, even if another does not look there.
            diagnostics = [as_note(one) if one.code == "misplaced" else one for one in diagnostics]
        rows = tuple(merging.rows_of(readings)) if is_meant else ()
        return PathRecord(tuple(items), rows, distinct(diagnostics) if diagnostics else ())


def distinct(diagnostics: list[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Two sources can reach one file."""
    return tuple({(one.host, one.path, one.name, one.message, one.range): one for one in diagnostics}.values())


def _steady_order(found: Found) -> tuple[object, ...]:
    """The same whatever the order of arrival, so that a live view equals a cold scan."""
    source = found.source
    return HOST_NAMES.index(source.host), source.rank, source.order, found.part, found.name or ""
