"""Everything that one view's hosts have found, indexed so that a change costs only the names that it touches."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from msgspec import Struct

from subagentd.catalog import HOST_NAMES
from subagentd.engine import merging
from subagentd.engine.merging import Row
from subagentd.engine.ranking import Verdict, resolve
from subagentd.engine.source_scan import Swap
from subagentd.hostkit.sources import Found
from subagentd.hosts import HOSTS
from subagentd.model import Diagnostic

K = TypeVar("K")


class PathRecord(Struct, frozen=True, gc=False):
    """What a view says of one path. Agents that have no file share the path None."""

    items: tuple[Found, ...] = ()
    rows: tuple[Row, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()


BLANK = PathRecord()


class Index:
    def __init__(self, host: str) -> None:
        self.merged = host == "all"
        self.in_use: tuple[str, ...] = () if self.merged else (host,)
        self.records: dict[str | None, PathRecord] = {}
        self._denied: dict[str, Mapping[str, str]] = {}
        self._at_path: dict[str | None, dict[Found, None]] = {}
        self._of_name: dict[tuple[str, str], dict[Found, None]] = {}
        self._verdicts: dict[Found, Verdict] = {}
        self._rows: dict[str, dict[Found, Row]] = {}
        self._dirty_names: set[tuple[str, str]] = set()
        self._dirty_paths: set[str | None] = set()

    def apply(self, swaps: Iterable[Swap]) -> None:
        for old, new in swaps:
            if old:
                self._verdicts.pop(old, None)
                self._file(old, add=False)
            if new:
                self._file(new, add=True)

    def deny(self, host: str, denied: Mapping[str, str]) -> None:
        self._dirty_names.update((host, name) for name, _ in self._denied.get(host, {}).items() ^ denied.items())
        self._denied[host] = denied

    def use(self, hosts: tuple[str, ...]) -> None:
        if self.merged and hosts != self.in_use:
            self.in_use = hosts
            self._dirty_paths.update(self._at_path)

    def settle(self) -> dict[str | None, PathRecord]:
        """Resolve what was touched. Returns the sheets that were replaced."""
        for host, name in self._dirty_names:
            candidates = self._of_name.get((host, name), {})
            verdicts = resolve(HOSTS[host], candidates, self._denied.get(host, {}))
            for found in candidates:
                if (verdict := verdicts.get(found)) != self._verdicts.get(found):
                    self._dirty_paths.add(found.path)
                    if verdict:
                        self._verdicts[found] = verdict
                    else:
                        del self._verdicts[found]
        replaced = {path: self._rewrite(path) for path in self._dirty_paths}
        self._dirty_names, self._dirty_paths = set(), set()
        return replaced

    @contextmanager
    def overlaid(self, swaps: list[Swap], also_in_use: Collection[str]) -> Iterator[None]:
        in_use = self.in_use
        self.use(tuple(host for host in HOST_NAMES if host in in_use or host in also_in_use))
        self.apply(swaps)
        self.settle()
        try:
            yield
        finally:
            self.use(in_use)
            self.apply((new, old) for old, new in reversed(swaps))
            self.settle()

    def ranked(self, name: str) -> list[Row]:
        """The view's definitions of a name, best first."""
        rows = list(self._rows.get(name, {}).values())
        if len(rows) > 1:
            rows.sort(key=merging.merged_order if self.merged else merging.host_order)
        return rows

    def verdicts(self, host: str, name: str) -> list[Verdict]:
        """One host's, best first."""
        return list(resolve(HOSTS[host], self._of_name.get((host, name), ()), self._denied.get(host, {})).values())

    def diagnostics_of(self, found: Found) -> list[Diagnostic]:
        if verdict := self._verdicts.get(found):
            return [found.placed(one) for one in (*verdict.found.parsed.diagnostics, *verdict.diagnostics)]
        is_duplicate = found.is_agent_file and found.name
        return [] if is_duplicate else [found.placed(one) for one in found.parsed.diagnostics]

    def _file(self, found: Found, *, add: bool) -> None:
        self._dirty_paths.add(found.path)
        _index(self._at_path, found.path, found, add=add)
        if found.is_agent_file and found.name:
            self._dirty_names.add(key := (found.source.host, found.name))
            _index(self._of_name, key, found, add=add)

    def _rewrite(self, path: str | None) -> PathRecord:
        old = self.records.pop(path, BLANK)
        for row in old.rows:
            del self._rows[row.name][row.found]
            if not self._rows[row.name]:
                del self._rows[row.name]
        if items := self._at_path.get(path):
            record = self.records[path] = self._record(items)
            for row in record.rows:
                self._rows.setdefault(row.name, {})[row.found] = row
        return old

    def _record(self, unordered: Iterable[Found]) -> PathRecord:
        items = sorted(unordered, key=_steady_order)
        by_host: dict[str, list[Verdict]] = {}
        diagnostics: list[Diagnostic] = []
        for found in items:
            host = found.source.host
            if verdict := self._verdicts.get(found):
                by_host.setdefault(host, []).append(verdict)
            elif found.is_agent_file and not found.name:
                by_host.setdefault(host, []).append(Verdict(found, "rejected"))
            if host in self.in_use and found.source.scope != "builtin":
                diagnostics += self.diagnostics_of(found)
        if self.merged:
            rows = merging.merged_rows(by_host, self.in_use)
            diagnostics = diagnostics and merging.soften(diagnostics, rows)
        else:
            rows = [row for host, verdicts in by_host.items() for row in merging.host_rows(host, verdicts)]
        return PathRecord(tuple(items), tuple(rows), distinct(diagnostics))


def distinct(diagnostics: list[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Two sources can reach one file."""
    return tuple({(one.host, one.path, one.name, one.message, one.range): one for one in diagnostics}.values())


def _steady_order(found: Found) -> tuple[object, ...]:
    """The same whatever the order of arrival, so that a live view equals a cold scan."""
    return HOST_NAMES.index(found.source.host), found.source.rank, found.source.order, found.name or ""


def _index(index: dict[K, dict[Found, None]], key: K, found: Found, *, add: bool) -> None:
    if add:
        index.setdefault(key, {})[found] = None
    else:
        del index[key][found]
        if not index[key]:
            del index[key]
