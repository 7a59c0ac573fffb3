"""One view's verdicts, kept so that a change costs only the names and paths that it touches.

It takes what the scans find, and gives a record for each path. Timing and snapshots are left to the view.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from subagentd.catalog import HOST_NAMES
from subagentd.defects import Defects
from subagentd.engine import merging
from subagentd.engine.candidates import Candidates, Key, keys_of, name_key
from subagentd.engine.merging import Row
from subagentd.engine.multimap import MultiMap
from subagentd.engine.ranking import Verdict, resolve
from subagentd.engine.safety.boundary import Boundary
from subagentd.engine.safety.disclosure import Disclosure
from subagentd.engine.safety.fix_offers import FixOffers
from subagentd.engine.scanning.source_scan import Swap
from subagentd.errors import CorruptStateError
from subagentd.hostkit.diagnostics import internal_error
from subagentd.hostkit.planner import Plan
from subagentd.hostkit.sources import Found
from subagentd.hosts import HOSTS
from subagentd.model import Diagnostic


class PathRecord(Struct, frozen=True, gc=False):
    """What a view says of one path. Agents that have no file share the path None."""

    items: tuple[Found, ...] = ()
    rows: tuple[Row, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()


BLANK = PathRecord()


class Index:
    def __init__(self, host: str, defects: Defects) -> None:
        self.merged = host == "all"
        self.in_use: tuple[str, ...] = () if self.merged else (host,)
        self.boundary = Boundary()
        self.candidates = Candidates()
        self.records: dict[str | None, PathRecord] = {}
        self._defects = defects
        self._plans: dict[str, Plan] = {}
        self._verdicts: dict[Found, Verdict] = {}
        self._rows: MultiMap[str, Row] = MultiMap()
        self._moves: MultiMap[Key | str | None, Found] = MultiMap()
        """Misplaced files, by the name and the path that must be free for them to move."""
        self._dirty_keys: set[Key] = set()
        self._dirty_paths: set[str | None] = set()

    @property
    def fix_offers(self) -> FixOffers:
        return FixOffers(self.candidates, self.boundary, self.in_use if self.merged else None, self._defects)

    @property
    def disclosure(self) -> Disclosure:
        return Disclosure(self.candidates, self.boundary, self.fix_offers)

    def apply(self, swaps: Iterable[Swap]) -> None:
        for old, new in swaps:
            if old:
                self._verdicts.pop(old, None)
                self._put(old, present=False)
            if new:
                self._put(new, present=True)

    def set_plan(self, host: str, plan: Plan) -> None:
        old, self._plans[host] = self._plans.get(host), plan
        if old and (old.gates, old.details) != (plan.gates, plan.details):
            self._dirty_keys.update(key for key in self.candidates.with_key if key[0] == host)

    def set_in_use(self, hosts: tuple[str, ...]) -> None:
        if self.merged and hosts != self.in_use:
            self.in_use = hosts
            self._dirty_paths.update(self.records)

    def set_boundary(self, boundary: Boundary) -> None:
        if boundary != self.boundary:
            self.boundary = boundary
            self._dirty_paths.update(self.records, filter(None, [boundary.project.config_path]))

    def settle(self) -> dict[str | None, PathRecord]:
        """Resolve what was touched. Returns the records that were replaced."""
        for touched in (*self._dirty_keys, *self._dirty_paths):
            self._dirty_paths.update(found.path for found in self._moves[touched])
        seen: set[Key] = set()
        for key in self._dirty_keys:
            if key not in seen:
                group = self.candidates.competing(key, seen)
                self._keep(group, self._resolve(key[0], group))
        replaced = {path: self._rewrite(path) for path in self._dirty_paths}
        self._dirty_keys, self._dirty_paths = set(), set()
        return replaced

    @contextmanager
    def overlaid(self, swaps: list[Swap], also_in_use: Collection[str]) -> Iterator[None]:
        """Apply some changes for the length of a query."""
        in_use = self.in_use
        self._change_or_fail(tuple(host for host in HOST_NAMES if host in in_use or host in also_in_use), swaps)
        try:
            yield
        finally:
            self._change_or_fail(in_use, [(new, old) for old, new in reversed(swaps)])

    def ranked(self, name: str) -> list[Row]:
        """The view's definitions of a name, best first."""
        rows = list(self._rows[name])
        if len(rows) > 1:
            rows.sort(key=merging.merged_order if self.merged else merging.host_order)
        return rows

    def verdicts(self, host: str, name: str) -> list[Verdict]:
        """One host's, on all that compete with a name, best first."""
        return list(self._resolve(host, self.candidates.competing(name_key(host, name), set())).values())

    def diagnostics_of(self, found: Found) -> list[Diagnostic]:
        if verdict := self._verdicts.get(found):
            diagnostics = (*verdict.found.parsed.diagnostics, *verdict.diagnostics)
        else:  # with keys and no verdict, it is a second path to a file that has one
            diagnostics = found.parsed.diagnostics and (() if keys_of(found) else found.parsed.diagnostics)
        return self.disclosure.publish(found, diagnostics) if diagnostics else []

    def _change_or_fail(self, in_use: tuple[str, ...], swaps: list[Swap]) -> None:
        try:
            self.set_in_use(in_use)
            self.apply(swaps)
            self.settle()
        except Exception as error:
            raise CorruptStateError("An overlay was left half applied") from error

    def _put(self, found: Found, *, present: bool) -> None:
        self._dirty_paths.add(found.path)
        self._dirty_keys.update(self.candidates.put(found, present=present))
        if self.candidates.is_linked(found.real_path) or found.real_path != found.path:
            # Whether a fix is safe depends on who else reads the file.
            self._dirty_paths.update(
                one.path for one in self.candidates.in_file(found.real_path) if one.parsed.fix_subject
            )
        for diagnostic in () if found.is_agent_file else found.parsed.diagnostics:
            if diagnostic.fix and diagnostic.fix.move_to:
                self._moves.put(diagnostic.fix.move_to, found, present=present)
                self._moves.put(name_key(found.source.host, found.name or ""), found, present=present)

    def _resolve(self, host: str, group: Collection[Found]) -> dict[Found, Verdict]:
        try:
            return resolve(HOSTS[host], group, self._plans[host]) if group else {}
        except Exception as error:  # a defect in a host's code must cost one name
            self._defects.record(error, stage="rank", host=host)
            return {found: Verdict(found, "rejected", (internal_error(host, "this agent"),)) for found in group}

    def _keep(self, group: Collection[Found], verdicts: dict[Found, Verdict]) -> None:
        for found in group:
            if (verdict := verdicts.get(found)) != self._verdicts.get(found):
                self._dirty_paths.add(found.path)
                if verdict:
                    self._verdicts[found] = verdict
                else:
                    del self._verdicts[found]

    def _rewrite(self, path: str | None) -> PathRecord:
        old = self.records.pop(path, BLANK)
        for row in old.rows:
            self._rows.put(row.name, row, present=False)
        project = self.boundary.project
        if project.diagnostics and path == project.config_path:
            self.records[path] = PathRecord(diagnostics=project.diagnostics)
        elif items := self.candidates.at_path[path]:
            record = self.records[path] = self._record(items)
            for row in record.rows:
                self._rows.put(row.name, row, present=True)
        return old

    def _record(self, unordered: Collection[Found]) -> PathRecord:
        items = sorted(unordered, key=_steady_order) if len(unordered) > 1 else unordered
        by_host: dict[str, list[Verdict]] = {}
        diagnostics: list[Diagnostic] = []
        for found in items:
            host = found.source.host
            if verdict := self._verdicts.get(found):
                served = self.boundary.served(verdict.found)
                by_host.setdefault(host, []).append(
                    verdict if served is verdict.found else replace(verdict, found=served)
                )
            elif found.is_agent_file and not keys_of(found):
                by_host.setdefault(host, []).append(Verdict(found, "rejected"))
            if host in self.in_use and found.source.scope != "builtin":
                diagnostics += self.diagnostics_of(found)
        if self.merged:
            rows = merging.merged_rows(by_host, self.in_use)
            diagnostics = diagnostics and merging.soften(diagnostics, rows)
        else:
            rows = [row for host, verdicts in by_host.items() for row in merging.host_rows(host, verdicts)]
        return PathRecord(tuple(items), tuple(rows), distinct(diagnostics) if diagnostics else ())


def distinct(diagnostics: list[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Two sources can reach one file."""
    return tuple({(one.host, one.path, one.name, one.message, one.range): one for one in diagnostics}.values())


def _steady_order(found: Found) -> tuple[object, ...]:
    """The same whatever the order of arrival, so that a live view equals a cold scan."""
    source = found.source
    return HOST_NAMES.index(source.host), source.rank, source.order, found.part, found.name or ""
