"""`sources` and `fields`: where a view's hosts look, and who reads a given path."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from subagentd import ospath
from subagentd.answers.params import absolute
from subagentd.engine.project_view import AnyView, ProjectView
from subagentd.engine.scanning.host_scan import HostScan
from subagentd.engine.scanning.source_scan import SourceScan
from subagentd.engine.view import ViewState
from subagentd.hostkit import misplaced
from subagentd.model import Key, encodable
from subagentd.ospath import is_below
from subagentd.project.units import MARKERS, Unit, project_of
from subagentd.protocol.messages import FieldsParams, FileKeys, HostSources, Searched, Sources, UnitInfo


@contextmanager
def view_for(view: AnyView, path: str) -> Iterator[tuple[Unit | None, ViewState]]:
    """The view itself, or in a whole project's, that of the file's unit."""
    with view.unit_of(path) if isinstance(view, ProjectView) else nullcontext((None, view)) as chosen:
        yield chosen


def unit_info(unit: Unit) -> UnitInfo:
    return UnitInfo(encodable(unit.folder), unit.kind)


def sources(view: AnyView) -> Sources:
    project = view.project.value
    chosen_in = project.config_path if view.spec.host == "all" and project.config.hosts is not None else None
    units = view.views if isinstance(view, ProjectView) else {}
    parts: dict[str, list[HostSources]] = {}
    for part in [view] if isinstance(view, ViewState) else units.values():
        for host_scan in part.host_scans:
            parts.setdefault(host_scan.host.name, []).append(_host_sources(part, host_scan))
    hosts = {host: _together(theirs) for host, theirs in parts.items()}
    return Sources(hosts, chosen_in and encodable(chosen_in), list(map(unit_info, units)), MARKERS if units else ())


def _together(parts: list[HostSources]) -> HostSources:
    return HostSources(
        any(one.in_use for one in parts),
        list(dict.fromkeys(place for one in parts for place in one.searched)),
        sorted({path for one in parts for path in one.settings}),
        sorted({suffix for one in parts for suffix in one.suffixes}),
        all(one.only_borrows for one in parts),
    )


def _host_sources(view: ViewState, host_scan: HostScan) -> HostSources:
    layouts = {source.layout for source in host_scan.scans if source.layout}
    suffixes = {suffix for layout in layouts for suffix in misplaced.relevant_suffixes(layout)}
    settings = sorted(map(encodable, host_scan.reader.loaded_paths() + view.project.reader.loaded_paths()))
    index, host = view.index, host_scan.host
    only_borrows = index.merged and bool(host.borrows) and not index.borrowers.counts(host.name, in_project=True)
    return HostSources(host.name in index.in_use, searched(host_scan), settings, sorted(suffixes), only_borrows)


def searched(host_scan: HostScan) -> list[Searched]:
    """Best first."""
    scans = sorted(host_scan.scans.values(), key=lambda scan: (scan.source.rank, scan.source.order))
    return [
        Searched(encodable(scan.root), scan.source.scope, scan.tracker.stat(scan.root).kind not in ("absent", "broken"))
        for scan in scans
        if not scan.source.not_searched
    ]


def spellings(view: ViewState, path: str) -> list[str]:
    """The paths under which the view knows a file. An editor may have opened it through a link, or its target."""
    scans = _source_scans(view)
    if path in view.index.records or any(scan.covers(path) for scan in scans):
        return [path]
    real = ospath.realpath(path)
    known = {found.path for record in view.index.records.values() for found in record.items if found.real_path == real}
    for scan in scans:
        root = scan.tracker.stat(scan.root)
        if root.kind == "folder" and real.startswith(root.real + "/"):
            known.add(scan.root + real.removeprefix(root.real))
    return sorted(filter(None, known)) or [path]


def fields(view: AnyView, params: FieldsParams) -> FileKeys:
    with view_for(view, path := absolute("path", params.path)) as (_, chosen):
        paths = spellings(chosen, path)
        if path == view.project.value.config_path or any(_matters(chosen, one) for one in paths):
            return _fields(chosen, paths)
    project = view.project.value
    elsewhere = None if project.root and is_below(path, project.folder) else project_of(path, view.spec.home)
    return FileKeys(None, (), workspace=elsewhere and encodable(elsewhere))


def _matters(view: ViewState, path: str) -> bool:
    layouts = (scan.source.layout for scan in _source_scans(view) if scan.covers(path))
    is_settings = any(path in one.reader.loaded_paths() for one in view.host_scans)
    return is_settings or any(not one or path.lower().endswith(misplaced.relevant_suffixes(one)) for one in layouts)


def _fields(view: ViewState, paths: list[str]) -> FileKeys:
    readers = [
        scan
        for scan in _source_scans(view)
        for path in paths
        if scan.covers(path) and misplaced.classify(scan.source, path, ()) is True
    ]
    if not readers:
        return FileKeys(None, (), matters=True)
    chosen = view.index.versions.chosen_among(tuple(scan.source.host for scan in readers))
    owner = min(readers, key=lambda scan: (scan.source.origin != scan.source.host, scan.source.host not in chosen)).host
    sharers = [scan.host for scan in readers if owner.name in scan.host.shares]
    hosts = [host for host in (owner, *sharers) if host.name in view.index.in_use] or [owner]
    keys: dict[str, Key] = {}
    for key in (key for host in hosts for key in host.keys.keys):
        keys.setdefault(key.name, key)
    return FileKeys(hosts[0].name, tuple(keys.values()), matters=True)


def _source_scans(view: ViewState) -> list[SourceScan]:
    return [scan for host_scan in view.host_scans for scan in host_scan.scans.values()]
