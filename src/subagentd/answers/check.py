"""`check`: each finding of a project once, and one count of the files that were read."""

from collections.abc import Iterator

from subagentd import ospath
from subagentd.catalog import HOST_NAMES
from subagentd.engine.project_view import AnyView, ProjectView
from subagentd.engine.versions import families_in
from subagentd.engine.view import ViewState
from subagentd.model import Diagnostic, encodable
from subagentd.protocol.messages import Assumption, Checked


def check(view: AnyView) -> Checked:
    assert isinstance(view, ProjectView)
    snapshot, project, scope = view.snapshot, view.project.value, Scope(view)
    definitions = [entry.definition for entry in snapshot.entries()]
    real_paths = {one.path: one.real_path or one.path for one in definitions}
    read = [one for one in definitions if one.path and scope.covers(one.path, one.real_path)]
    read = [one for one in read if not (one.unit and project.excludes(one.path or ""))]
    hosts = {host for one in read for host in one.verdicts}

    def real_path(diagnostic: Diagnostic) -> str | None:
        if diagnostic.path not in real_paths:
            real_paths[diagnostic.path] = diagnostic.path and ospath.realpath(diagnostic.path)
        return real_paths[diagnostic.path]

    found = [one for one in snapshot.all_diagnostics() if scope.covers(one.path, real_path(one))]
    # A link can lead to one file twice. Its own path is the one to report.
    paths: dict[tuple[object, ...], str | None] = {}
    keys = [(one.host, real_path(one), one.severity, one.code, one.range) for one in found]
    for one, key in zip(found, keys, strict=True):
        if key not in paths or one.path == key[1]:
            paths[key] = one.path
    return Checked(
        [one for one, key in zip(found, keys, strict=True) if paths[key] == one.path],
        len({real_paths[one.path] for one in read}),
        [host for host in HOST_NAMES if host in hosts],
        project.root and encodable(project.root),
        is_restricted=bool(project.config.exclude) or project.config.hosts is not None,
        assumed=list({one.host: one for part in view.views.values() for one in _assumptions(part, scope)}.values()),
    )


def _assumptions(view: ViewState, scope: "Scope") -> Iterator[Assumption]:
    """Only where another version of the tool would give other errors or warnings."""
    index = view.index
    for family in families_in(index.in_use if index.merged else ()):
        if not (choice := index.versions.choice(family)).is_assumed:
            continue
        findings: dict[str, set[object]] = {host: set() for host in family}
        for found in (found for record in index.records.values() for found in record.items):
            if found.source.host in family and scope.covers(found.path, found.real_path):
                serious = (one for one in index.diagnostics_of(found) if one.is_problem)
                findings[found.source.host].update((one.path, one.severity, one.code) for one in serious)
        if any(theirs != findings[choice.hosts[0]] for theirs in findings.values()):
            yield Assumption(choice.hosts[0], choice.path and encodable(choice.path))


class Scope:
    """The files that a check reports on: with `paths`, those and all below them that any clone has."""

    def __init__(self, view: ProjectView) -> None:
        self._view = view
        named = (*view.spec.paths, *(one.path for one in view.spec.directories))
        self._named = {
            ospath.folded(encodable(spelling)) for path in named for spelling in (path, ospath.realpath(path))
        }
        # A config file or a manifest can name an agent file anywhere.
        asked = (one for unit, one in view.views.items() if self._is_named(unit.folder))
        self._elsewhere = {scan.root for one in asked for scan in one.scans if scan.source.layout is None}

    def covers(self, path: str | None, real_path: str | None) -> bool:
        project = self._view.project.value
        if not self._view.spec.paths or path in (None, project.config_path, project.folder):
            return True
        if self._is_named(path or "/") or (real_path and self._is_named(real_path)):
            return not self._view.survey.git_ignores(path or "/")
        return path in self._elsewhere

    def _is_named(self, path: str) -> bool:
        return not self._named.isdisjoint(ospath.lineage(ospath.folded(path)))
