"""A whole project as one view: a view for each unit, all worked by one thread. `check` and the editors both ask it."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from msgspec.structs import replace

from subagentd import ospath
from subagentd.engine.inheritance import Heir, SharedFolders
from subagentd.engine.project_snapshot import ProjectSnapshot
from subagentd.engine.scanning.live_plan import LivePlan
from subagentd.engine.scanning.recording_reader import RecordingReader
from subagentd.engine.snapshot import Snapshot
from subagentd.engine.view import ViewState
from subagentd.errors import LimitError
from subagentd.formats.document import Fault
from subagentd.hostkit.spec import NOWHERE, DaemonOptions, ViewSpec
from subagentd.model import Diagnostic
from subagentd.ospath import is_below
from subagentd.project.ownership import owner_of
from subagentd.project.root import Project, find_project, own_finding
from subagentd.project.unchecked import unchecked
from subagentd.project.units import Survey, Unit
from subagentd.vfs.cache import FileCache
from subagentd.vfs.nodes import Node

_LEAST_SECONDS_BETWEEN_WALKS = 30
_SECONDS_FOR_EACH_FOLDER = 0.25
"""So that a large project costs no more while idle than a small one."""


class ProjectView:
    """It has the interface of `ViewState`. Units are watched; new ones are found by a walk, since the rest is not."""

    def __init__(self, spec: ViewSpec, options: DaemonOptions, cache: FileCache) -> None:
        self.spec = spec
        self.cache = cache
        self.project = LivePlan(cache, Project())
        self.survey = Survey(spec, self.project.value)
        self.views: dict[Unit, ViewState] = {}
        """It is replaced and never changed, since other threads go through it."""
        self.snapshot = Snapshot()
        self.deadline: float | None = None
        self._options = DaemonOptions(system_root=NOWHERE) if spec.repository else options
        self._shared = SharedFolders(cache)
        self._whole = ProjectSnapshot()
        self._next_walk: float | None = None
        self._walk_interval = 0.0

    @property
    def dirty(self) -> bool:
        return self.project.dirty or bool(self._shared.scans.dirty) or any(view.dirty for view in self.parts)

    @property
    def parts(self) -> list[ViewState]:
        return list(self.views.values())

    @property
    def agents_folders(self) -> list[str]:
        return [folder for view in self.parts for folder in view.agents_folders]

    def reconfigure(self, options: DaemonOptions) -> None:
        if not self.spec.repository:
            self._options = options
            for unit, view in self.views.items():
                view.reconfigure(self._options_for(unit))

    def watch_path(self, folders: tuple[str, ...]) -> None:
        for view in self.parts:
            view.watch_path(folders)

    def look_again(self) -> None:
        self.project.due_at = 0

    def nodes(self) -> Iterator[Node]:
        yield from self.project.reader.tracker.nodes()
        yield from self._shared.scans.nodes()
        yield from (node for view in self.parts for node in view.nodes())

    def due_paths(self, now: float) -> list[str]:
        return [path for view in self.parts for path in view.due_paths(now)]

    def update(self, now: float | None) -> None:
        if now is not None and self._next_walk is not None and self._next_walk <= now:
            self.look_again()
        self._shared.update()
        replanned = [view for view in self.parts if view.update(now)]
        old = self.project.update(now, self._find_project) if self.project.needs_update(now) else None
        if old:
            self._walk()
            old.close()
            self._next_walk = None
        if old or replanned:
            self._shared.keep_only({one for view in self.parts if view.heir for one in view.heir.sources.values()})
        if now is not None and self._next_walk is None:
            self._next_walk = now + self._walk_interval

    def publish(self, revision: int, now: float | None) -> None:
        for view in self.parts:
            view.publish(revision, now)
        self.snapshot = self._whole.updated(self.snapshot, revision, self.views)
        deadlines = (self._next_walk, self.project.due_at, *(view.deadline for view in self.parts))
        self.deadline = min((deadline for deadline in deadlines if deadline is not None), default=None)

    def close(self) -> None:
        self.project.reader.close()
        self._shared.keep_only(())
        for view in self.parts:
            view.close()

    @contextmanager
    def unit_of(self, path: str) -> Iterator[tuple[Unit, ViewState]]:
        """The unit that a file belongs to, or would if it were saved."""
        nearest = sorted(self.views, key=lambda unit: unit.distance(path))
        known = next((unit for unit in nearest if self.views[unit].has_a_say_on(path)), None)
        folder = owner_of(path)
        if known or not folder or not is_below(folder, self.project.value.folder) or folder == nearest[0].folder:
            yield known or nearest[0], self.views[known or nearest[0]]
            return
        unit = self.survey.package(folder)  # it is new, or git ignores it
        with closing(self._open(unit)) as view:
            yield unit, view

    def _find_project(self, reader: RecordingReader) -> Project:
        project = find_project(self.spec, reader)
        if project.root and not self.spec.repository:  # another branch may have other units
            reader.load(ospath.join(project.folder, ".git/HEAD"), bytes)
        return project

    def _walk(self) -> None:
        project = self.project.value
        self.survey = survey = Survey(self.spec, project)
        findings: list[Diagnostic] = []
        try:
            survey.run()
            self._set_units(survey.units())
            self._set_units([*self.views, *self._bare_folders()])
            findings += self._unchecked()
        except LimitError as error:
            fault = Fault("too-large", str(error).rstrip("."), "Until then, part of the project is not checked")
            findings.append(own_finding(self.spec, project.folder, "error", fault))
            self._set_units(survey.units())
        self._whole.set_own_findings(findings)
        self._walk_interval = max(_LEAST_SECONDS_BETWEEN_WALKS, _SECONDS_FOR_EACH_FOLDER * len(survey.listings))
        survey.listings.clear()

    def _set_units(self, units: list[Unit]) -> None:
        old = self.views
        self.views = {unit: old.get(unit) or self._open(unit, is_first=unit is units[0]) for unit in units}
        for unit in old.keys() - self.views.keys():
            old[unit].close()

    def _open(self, unit: Unit, *, is_first: bool = False) -> ViewState:
        heir = Heir(self._shared, unit.folder) if unit.kind == "package" and not is_first else None
        view = ViewState(unit.spec, self._options_for(unit), self.cache, heir)
        if first := next(iter(self.views.values()), None):
            view.watch_path(first.watched_path)
        view.update(None)
        view.publish(1, None)
        return view

    def _options_for(self, unit: Unit) -> DaemonOptions:
        return self._options if unit.kind == "package" else DaemonOptions(system_root=NOWHERE)

    def read_paths(self) -> set[str]:
        return {path for view in self.parts for path in view.read_paths()}

    def _bare_folders(self) -> list[Unit]:
        """With one host and `check PATH`, a folder in which nothing was found is itself an agents folder."""
        if self.spec.host == "all" or not self.spec.paths:
            return []
        known = self.read_paths().union(unit.folder for unit in self.views if unit.kind == "collection")
        folders = (path for path in self.spec.paths if os.path.isdir(path) and not self.survey.has_unit_below(path))
        bare = (folder for folder in folders if not any(is_below(path, folder) for path in known))
        return [self.survey.collection(folder, self.spec.host) for folder in bare]

    def _unchecked(self) -> Iterator[Diagnostic]:
        project = self.project.value
        scans = (scan for view in self.parts for scan in view.scans)
        skipping = {scan.root: scan.source.layout.skips for scan in scans if scan.source.layout}
        for path, fault in unchecked(project, self.survey, self.read_paths(), self.spec.paths):
            steps = map(os.path.split, ospath.lineage(path))
            # A host may leave out some names by a rule of its own, which is how its users put a file aside.
            if not any((skips := skipping.get(folder)) and skips(name) for folder, name in steps):
                self.project.reader.exists(path)  # so that its finding goes when it does
                finding = own_finding(self.spec, path, "warning", fault)
                yield replace(finding, ignored=project.ignores(path, finding))


AnyView = ViewState | ProjectView


def open_view(spec: ViewSpec, options: DaemonOptions, cache: FileCache) -> AnyView:
    return (ProjectView if spec.project else ViewState)(spec, options, cache)
