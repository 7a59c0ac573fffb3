"""`sources` and `fields`: where a view's hosts look, and who reads a given path."""

from subagentd import ospath
from subagentd.answers.params import absolute
from subagentd.engine.project_view import AnyView, ProjectView
from subagentd.engine.view import ViewState
from subagentd.hostkit import misplaced
from subagentd.hosts import HOSTS
from subagentd.model import Key, encodable
from subagentd.ospath import is_below
from subagentd.project.ownership import project_of
from subagentd.project.units import MARKERS, Unit
from subagentd.protocol.messages import FieldsParams, FileKeys, HostSources, Searched, Sources, UnitInfo


def unit_info(unit: Unit) -> UnitInfo:
    return UnitInfo(encodable(unit.folder), unit.kind)


def sources(view: AnyView) -> Sources:
    project = view.project.value
    chosen_in = project.config_path if view.spec.host == "all" and project.config.hosts is not None else None
    units = view.views if isinstance(view, ProjectView) else {}
    asked = dict.fromkeys(host for part in view.parts for host in part.plans)
    hosts = {host: _host_sources(host, [part for part in view.parts if host in part.plans]) for host in asked}
    return Sources(hosts, chosen_in and encodable(chosen_in), list(map(unit_info, units)), MARKERS if units else ())


def _host_sources(host: str, parts: list[ViewState]) -> HostSources:
    layouts = {scan.source.layout for part in parts for scan in part.scans if scan.source.host == host}
    plans = (plan for part in parts for plan in (part.plans[host], part.project))
    indexes = [part.index for part in parts]
    return HostSources(
        any(host in index.in_use for index in indexes),
        list(dict.fromkeys(place for part in parts for place in searched(part, host))),
        sorted({encodable(path) for plan in plans for path in plan.reader.loaded_paths()}),
        sorted({suffix for layout in layouts if layout for suffix in misplaced.relevant_suffixes(layout)}),
        bool(HOSTS[host].borrows)
        and all(index.merged and not index.borrowers.counts(host, in_project=True) for index in indexes),
    )


def searched(view: ViewState, host: str) -> list[Searched]:
    """Best first."""
    scans = (scan for scan in view.scans if scan.source.host == host and not scan.source.not_searched)
    return [
        Searched(encodable(scan.root), scan.source.scope, scan.tracker.stat(scan.root).kind not in ("absent", "broken"))
        for scan in sorted(scans, key=lambda scan: (scan.source.rank, scan.source.order))
    ]


def spellings(view: ViewState, path: str) -> list[str]:
    """The paths under which the view knows a file. An editor may have opened it through a link, or its target."""
    if path in view.index.records or view.scans.covering(path):
        return [path]
    real = ospath.realpath(path)
    known = {found.path for record in view.index.records.values() for found in record.items if found.real_path == real}
    for scan in view.scans:
        root = scan.tracker.stat(scan.root)
        if root.kind == "folder" and real.startswith(root.real + "/"):
            known.add(scan.root + real.removeprefix(root.real))
    return sorted(filter(None, known)) or [path]


def fields(view: AnyView, params: FieldsParams) -> FileKeys:
    with view.unit_of(path := absolute("path", params.path)) as (_, chosen):
        paths = spellings(chosen, path)
        if path == view.project.value.config_path or any(_matters(chosen, one) for one in paths):
            return _fields(chosen, paths)
    project = view.project.value
    elsewhere = None if project.root and is_below(path, project.folder) else project_of(path, view.spec.home)
    return FileKeys(None, (), workspace=elsewhere and encodable(elsewhere))


def _matters(view: ViewState, path: str) -> bool:
    layouts = (scan.source.layout for scan in view.scans.covering(path))
    is_agent = any(not one or path.lower().endswith(misplaced.relevant_suffixes(one)) for one in layouts)
    return is_agent or view.reads_as_settings(path)


def _fields(view: ViewState, paths: list[str]) -> FileKeys:
    covering = ((scan, path) for scan in view.scans for path in paths if scan.covers(path))
    readers = [scan for scan, path in covering if misplaced.classify(scan.source, path, ()) is True]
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
