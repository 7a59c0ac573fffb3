"""One snapshot from those of a project's units. Where several have read a file, the nearest speaks for it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from subagentd.engine.definitions import RankedDefinition
from subagentd.engine.multimap import MultiMap
from subagentd.engine.sharded_map import ShardedMap
from subagentd.engine.snapshot import Snapshot
from subagentd.engine.view import ViewState
from subagentd.hostkit.result import FixSubject
from subagentd.model import Definition, Diagnostic, encodable
from subagentd.ospath import is_below
from subagentd.project.units import Unit

K = TypeVar("K")
Views = Mapping[Unit, ViewState]
Readers = MultiMap[str | None, ViewState]
"""By a file's real path."""
_Entries = tuple[RankedDefinition, ...]
_Table = ShardedMap[K, _Entries]

_NOTHING = Snapshot()


class ProjectSnapshot:
    """A change costs the names and paths that it touches, and a look at each unit."""

    def __init__(self) -> None:
        self._taken: dict[Unit, Snapshot] = {}
        self._with_name: MultiMap[str, Unit] = MultiMap()
        self._with_unloaded: MultiMap[str | None, Unit] = MultiMap()
        self._with_diagnostics: MultiMap[str | None, Unit] = MultiMap()
        self._own_findings: dict[str | None, Diagnostic] = {}
        self._dirty_paths: set[str | None] = set()

    def set_own_findings(self, findings: Iterable[Diagnostic]) -> None:
        """Those of the walk. Its units may be others now, and so may object to other fixes."""
        old, self._own_findings = self._own_findings, {one.path: one for one in findings}
        self._dirty_paths.update(old, self._own_findings, self._with_diagnostics)

    def updated(self, snapshot: Snapshot, revision: int, views: Views) -> Snapshot:
        names: set[str] = set()
        unloaded: set[str | None] = set()
        paths, self._dirty_paths = self._dirty_paths, set()
        before, self._taken = self._taken, {unit: view.snapshot for unit, view in views.items()}
        for unit in self._taken | before:
            if (old := before.get(unit, _NOTHING)) is not (new := self._taken.get(unit, _NOTHING)):
                names.update(_note(self._with_name, unit, new.names.differences(old.names)))
                unloaded.update(_note(self._with_unloaded, unit, new.unloaded.differences(old.unloaded)))
                paths.update(_note(self._with_diagnostics, unit, new.diagnostics.differences(old.diagnostics)))
        readers = readers_of(views, paths)
        return snapshot.updated(
            revision,
            {name: _once_each(views, self._with_name[name], lambda one: one.names, name) for name in names},
            {path: _once_each(views, self._with_unloaded[path], lambda one: one.unloaded, path) for path in unloaded},
            {path: self._diagnostics(path, views, readers) for path in paths},
        )

    def _diagnostics(self, path: str | None, views: Views, readers: Readers) -> tuple[Diagnostic, ...]:
        said = [self._own_findings[path]] if path in self._own_findings else []
        for unit in sorted(self._with_diagnostics[path], key=lambda unit: _order(unit, path)):
            if speaks_for(unit, views[unit], path):
                known = {(one.host, one.code, one.range) for one in said}
                own = self._taken[unit].diagnostics.get(path) or ()
                said += vetted(
                    readers, views[unit], [one for one in own if (one.host, one.code, one.range) not in known]
                )
        return tuple(said)


def readers_of(views: Views, paths: set[str | None]) -> Readers:
    """For all of these files at once, so that the cost is not that of files times units."""
    at_paths = (view.index.candidates.at_path for view in views.values())
    real_paths = paths.union(one.real_path for files in at_paths for path in files.among(paths) for one in files[path])
    readers = Readers()
    for view in views.values() if real_paths else ():
        for real_path in view.index.candidates.files_among(real_paths):
            readers.put(real_path, view, present=True)
    return readers


def vetted(
    readers: Readers, own: ViewState, diagnostics: Sequence[Diagnostic], draft: bytes | None = None
) -> list[Diagnostic]:
    """Without the fixes to which another unit objects. A link can give one file to two of them."""

    def is_unsafe(diagnostic: Diagnostic) -> bool:
        items = own.index.candidates.at_path[diagnostic.path]
        real_path = own.index.candidates.real_path(diagnostic.path)
        others = (view for view in readers[real_path] if view is not own)
        sharing = ((view, one) for view in others for one in view.index.candidates.in_file(real_path))
        subjects = (one.parsed.fix_subject for one in items)
        subject = next(filter(None, subjects), None) if draft is None else FixSubject(draft)
        return subject is not None and any(
            (one.source.plugin and view.index.boundary.objection_to_writing(one))
            or view.index.fix_offers.objection_to_result(one, subject, diagnostic)
            for view, one in sharing
        )

    return [replace(one, fix=None) if one.fix and is_unsafe(one) else one for one in diagnostics]


def in_unit(definition: Definition, unit: Unit) -> Definition:
    """What the user or an administrator has installed is in none."""
    is_the_projects = unit.kind != "package" or definition.scope == "project"
    return replace(definition, unit=encodable(unit.folder)) if is_the_projects else definition


def _note(holders: MultiMap[K, Unit], unit: Unit, changes: Iterable[tuple[K, object, object]]) -> Iterator[K]:
    for key, _, new in changes:
        holders.put(key, unit, present=new is not None)
        yield key


def _order(unit: Unit, path: str | None) -> tuple[object, ...]:
    return unit.distance(path), unit.folder, unit.kind, unit.spec.only_hosts or ()


def speaks_for(unit: Unit, view: ViewState, path: str | None) -> bool:
    """A nested package leaves to its parents what it inherits, but not a file that its own settings name."""
    if view.heir is None or is_below(path or "", encodable(unit.folder)):
        return True
    return any(scan.root == path and not scan.source.layout for scan in view.scans)


def _once_each(views: Views, units: Collection[Unit], table: Callable[[Snapshot], _Table[K]], key: K) -> _Entries:
    groups = ((unit, enumerate(table(views[unit].snapshot).get(key) or ())) for unit in units)
    entries = [(unit, rank, entry) for unit, group in groups for rank, entry in group]
    entries = [(unit, rank, one) for unit, rank, one in entries if speaks_for(unit, views[unit], one.definition.path)]
    if len(units) > 1:
        entries.sort(key=lambda item: _order(item[0], item[2].definition.path), reverse=True)
        entries = list({item[2].definition.id: item for item in entries}.values())
        entries.sort(key=lambda item: (item[0].folder, item[0].kind, item[0].spec.only_hosts or (), item[1]))
    return tuple(replace(entry, definition=in_unit(entry.definition, unit)) for unit, _, entry in entries)
