"""`diff`: pair the units of two sides, host by host, and gather what differs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from subagentd import ospath
from subagentd.catalog import HOST_NAMES
from subagentd.engine.view import ViewState
from subagentd.errors import ConfigError
from subagentd.hostkit.sources import Found
from subagentd.hostkit.spec import ANY_CLONE, NOWHERE, DaemonOptions
from subagentd.model import encodable
from subagentd.ospath import is_below
from subagentd.review import agents
from subagentd.review.copies import Copies, Copy
from subagentd.review.grants import settings_changes
from subagentd.review.report import Change, Report
from subagentd.review.scope import scope_changes
from subagentd.review.sides import Side, Sides, open_sides

_ORDER = ("scope", "stopped", "replaced", "settings", "changed", "appeared", "removed", "moved", "text")


class _Part(NamedTuple):
    """One host in one unit."""

    folder: str
    """Relative to the root, for which it is empty."""
    kind: str
    host: str


def diff(folder: str, first: str, second: str | None = None) -> Report:
    with open_sides(folder, first, second) as sides:
        for side in (sides.old, sides.new):
            paths = (side.root, *(() if side.checkout else sides.newly_ignored))
            side.scan(replace(ANY_CLONE, workspace=side.root, project=True, paths=paths), sides.config, as_cloned=True)
            _require_whole(side)
        changes = _merged([*_Comparison(sides).changes(), *scope_changes(sides)])
    changes.sort(key=lambda one: (not one.widens, one.path is None, _ORDER.index(one.kind), one.unit, one.path or ""))
    return Report(encodable(sides.root), *sides.revisions, any(one.widens for one in changes), changes)


def _require_whole(side: Side) -> None:
    for one in side.view.snapshot.diagnostics.get(encodable(side.root)) or ():
        if one.code == "too-large":
            raise ConfigError(side.as_on_disk(f"{one.cause}, so the change cannot be reviewed."))


def _merged(changes: Iterable[Change]) -> list[Change]:
    """What is the same for several hosts is said once. So is what a package only inherits, which comes later."""
    first: dict[Change, Change] = {}
    for change in changes:
        key = replace(change, hosts=(), unit="")
        known = first.get(key, change)
        hosts = tuple(host for host in HOST_NAMES if host in (*known.hosts, *change.hosts))
        first[key] = replace(known, hosts=hosts, widens=bool(change.gained))
    return list(first.values())


class _Comparison:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._views = {side: dict(_parts(side)) for side in (sides.old, sides.new)}
        self._outer: dict[_Part, tuple[list[Found], list[Found]]] = {}
        """For each package so far, all of its agents, and those whose files differ."""

    def changes(self) -> Iterator[Change]:
        old, new = self._sides.old, self._sides.new
        # A host or a unit that the change takes out of use is still judged, or removing a marker would hide the rest.
        parts = {*self._views[old], *self._views[new]}
        folders = {"", *(part.folder for part in parts if part.kind == "package")}
        parts.update(_Part(folder, "package", host) for folder in folders for host in old.project.config.hosts or ())
        pairs: dict[_Part, tuple[Copies, Copies]] = {}
        for part in sorted(parts):
            views = self._view(old, part), self._view(new, part)
            pairs[part] = self._copies(part, *views)
            yield from _placed(part, settings_changes((old, new), views, *part))
        for host in HOST_NAMES:
            yield from self._of_host({part: pair for part, pair in pairs.items() if part.host == host})

    def _of_host(self, pairs: dict[_Part, tuple[Copies, Copies]]) -> Iterator[Change]:
        departures = agents.Departures()
        departed: dict[tuple[str | None, str], tuple[_Part, Change]] = {}
        arrived: list[tuple[_Part, Copy, Copy | None]] = []
        for part, (earlier, later) in pairs.items():
            yield from _placed(part, agents.unjudged(earlier, later))
            was_in_use, is_in_use = (self._is_in_use(side, part) for side in (self._sides.old, self._sides.new))
            for key in sorted(earlier.by_name.keys() | later.by_name.keys()):
                old, new = earlier.by_name.get(key), later.by_name.get(key)
                if old and old.path and not was_in_use:
                    old = None
                # A built-in comes and goes with its host, which is no news.
                if old and new and old.is_picked and new.is_picked and (old.loads == new.loads or not new.path):
                    change = agents.between(old, new, part.folder)
                    if not (is_in_use or (change and change.gained)):
                        change = agents.out_of_use(old, part.kind)
                    yield from _placed(part, filter(None, [change]))
                elif new and new.loads:
                    arrived.append((part, new, old))
                elif old and old.loads and (later.by_name or _is_in(old, part)):
                    departed.setdefault((old.path, old.name), (part, change := agents.stopped(old, later, key)))
                    if change.kind == "removed":
                        departures.add(old)
        for part, new, unloaded in arrived:
            if earlier_self := departures.earlier_self(new):
                departed.pop((earlier_self.path, earlier_self.name), None)
            yield from _placed(part, [agents.appeared(new, unloaded, earlier_self, part.folder)])
        for part, change in departed.values():
            yield from _placed(part, [change])

    def _is_in_use(self, side: Side, part: _Part) -> bool:
        """A collection that is only now declared was there before."""
        if part in self._views[side]:
            return True
        if part.kind != "package":
            return not side.is_later
        above = (one for one in self._views[side] if one.kind == "package" and one.host == part.host)
        return part.host in (side.project.config.hosts or ()) or any(_contains(one, part) for one in above)

    def _view(self, side: Side, part: _Part) -> ViewState | None:
        if view := self._views[side].get(part):
            return view
        # A package that is new would have had its parents' agents and settings.
        is_folder = side.tracker.stat(side.path(part.folder)).kind == "folder"
        if not (is_folder if side.is_later else part.kind != "plugin"):
            return None
        survey, folder = side.view.survey, side.path(part.folder)
        spec = (survey.package(folder) if part.kind == "package" else survey.collection(folder, part.host)).spec
        if part.kind == "plugin":
            spec = survey.collection(ospath.join(folder, "agents"), part.host, "plugin").spec
        view = ViewState(replace(spec, host=part.host, only_hosts=None), DaemonOptions(system_root=NOWHERE), side.cache)
        view.update(None)
        return view

    def _copies(self, part: _Part, before: ViewState | None, after: ViewState | None) -> tuple[Copies, Copies]:
        old, new = self._sides.old, self._sides.new
        earlier, later = Copies(old, before, part.host), Copies(new, after, part.host)
        if part.kind != "package":
            return earlier, later
        if any(view and view.heir for view in (before, after)):
            # A nested package has only the agents of its parents that compete with its own. Add those that may differ.
            wanted = earlier.originals() + later.originals()
            settings = _own_settings(old, before, part), _own_settings(new, after, part)
            for outer, (every, differing) in self._outer.items() if any(settings) else ():
                if outer.host == part.host and _contains(outer, part):
                    wanted += differing if settings[0] == settings[1] else every
            for view in (before, after):
                if view and view.heir:
                    view.index.apply(view.heir.further(wanted))
                    view.index.settle()
            earlier, later = Copies(old, before, part.host), Copies(new, after, part.host)
        digests = [{(copy.path, copy.original.digest) for copy in one.by_name.values()} for one in (earlier, later)]
        odd, copies = digests[0] ^ digests[1], [*earlier.by_name.values(), *later.by_name.values()]
        differing = [copy.original for copy in copies if (copy.path, copy.original.digest) in odd]
        self._outer[part] = [copy.original for copy in copies], differing
        return earlier, later


def _parts(side: Side) -> Iterator[tuple[_Part, ViewState]]:
    for unit, view in side.view.views.items():
        for host in view.index.in_use:
            yield _Part(unit.folder[len(side.root) + 1 :], unit.kind, host), view


def _contains(outer: _Part, inner: _Part) -> bool:
    return not outer.folder or is_below(inner.folder, outer.folder)


def _is_in(copy: Copy, part: _Part) -> bool:
    return is_below(copy.found.path or "", copy.side.path(part.folder)) or part.kind != "package"


def _own_settings(side: Side, view: ViewState | None, part: _Part) -> dict[str, str]:
    """The text of each file that the host reads in the package, or between it and the root."""
    paths = view.plans[part.host].reader.once_parsed if view else ()
    top = side.path(part.folder.partition("/")[0])
    return {side.relative(path): side.text(path) for path in paths if is_below(path, top)}


def _placed(part: _Part, changes: Iterable[Change]) -> Iterator[Change]:
    return (replace(change, unit=encodable(part.folder) or ".", hosts=(part.host,)) for change in changes)
