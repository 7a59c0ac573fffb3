"""From the views of a repository to one list of findings and one list of fixes, each given once."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from subagentd.catalog import HOST_NAMES
from subagentd.engine.index import BLANK, PathRecord
from subagentd.fixer.planning import FileFix, FixPlanner, Skipped
from subagentd.model import Diagnostic, Directory
from subagentd.project.paths import before_first_link, git_root, is_below
from subagentd.project.units import owner_of
from subagentd.repository.project import Project, Unit, root_of
from subagentd.repository.settings import require_valid


class RepositoryCheck:
    """One scan. The paths must exist, and may be in several repositories."""

    def __init__(self, paths: Sequence[str], workspace: str, host: str, directories: Sequence[Directory]) -> None:
        by_root: dict[str, list[str]] = {}
        workspace = os.path.realpath(workspace)
        for path in dict.fromkeys(_resolved(path, workspace) for path in paths):
            by_root.setdefault(root_of(path, workspace), []).append(path)
        self._projects = [
            Project(root, paths, host, () if number else directories)
            for number, (root, paths) in enumerate(by_root.items())
        ]
        self._judged = [(project, *one) for project in self._projects for one in _records_by_unit(project)]
        self.root = self._projects[0].root
        self.is_restricted = any(one.config.exclude or one.config.hosts is not None for one in self._projects)
        read = [
            (found.real_path or path, found.source.host)
            for project, unit, records in self._judged
            for path, record in records.items()
            if path and not project.config.excludes(project.relative(path))
            for found in record.items
            if found.is_agent_file and found.source.host in unit.view.index.in_use
        ]
        self.files = len({path for path, _ in read})
        """How many agent files were read, and not excluded."""
        self.hosts = [name for name in HOST_NAMES if any(name == host for _, host in read)]

    def unfollowed_links(self) -> list[str]:
        """Folders that were named, but are behind a link and are no host's."""
        folders = (path for project in self._projects for path in project.paths if os.path.isdir(path))
        read = [path for _, _, records in self._judged for path in records if path]
        linked = (folder for folder in folders if os.path.realpath(folder) != folder)
        return [folder for folder in linked if not any(is_below(path, folder) for path in read)]

    def unlisted_folders(self) -> list[str]:
        return [
            folder
            for project in self._projects
            for folder in project.layout.unlisted
            if any(is_below(folder, path) for path in project.paths)
        ]

    def diagnostics(self) -> list[Diagnostic]:
        """A link, or a marketplace and its plugin, can lead to one file twice."""
        first_seen: dict[tuple[object, ...], PathRecord] = {}
        found = []
        for project, unit, records in self._judged:
            for path, record in records.items():
                for one in record.diagnostics:
                    key = one.host, _real_path(path, record), one.severity, one.code, one.range
                    if first_seen.setdefault(key, record) is record:
                        found.append(_with_config(project, _vetted(project, unit, one)))
        return sorted(found, key=lambda one: one.path or "")

    def fixes(self, wanted: Callable[[Diagnostic], bool]) -> list[FileFix | Skipped]:
        planned: dict[str, FileFix | Skipped] = {}
        for project, unit, records in self._judged:
            # The planner follows a file to where a move would take it, so name the paths to leave, not those to fix.
            others = unit.view.index.records.keys() - records.keys()

            def is_wanted(one: Diagnostic, project: Project = project, others: set[str | None] = others) -> bool:
                return one.path not in others and wanted(_with_config(project, one))

            for one in FixPlanner(unit.view, project.widest(unit), user_files=False, wanted=is_wanted).fixes():
                if not isinstance(planned.get(real := os.path.realpath(one.path)), FileFix):
                    planned[real] = one
        return list(planned.values())


def _resolved(path: str, workspace: str) -> str:
    """With the links above the project resolved. Those inside it stay, since a host finds files through them."""
    absolute = Path(os.path.abspath(path))
    inside = before_first_link(str(absolute), workspace)
    top = Path(git_root(inside) or owner_of(inside) or inside)
    return str(top.resolve() / absolute.relative_to(top))


def _real_path(path: str | None, record: PathRecord) -> str | None:
    return next((found.real_path for found in record.items if found.real_path), path)


def _vetted(project: Project, unit: Unit, diagnostic: Diagnostic) -> Diagnostic:
    """A bundle's file can be another host's too, which the unit's own view does not see."""
    if diagnostic.fix is None or not project.layout.bundles:
        return diagnostic
    record = project.widest(unit).index.records.get(diagnostic.path, BLANK)
    same = [one for one in record.diagnostics if (one.host, one.message) == (diagnostic.host, diagnostic.message)]
    return replace(diagnostic, fix=None) if same and not any(one.fix for one in same) else diagnostic


def _with_config(project: Project, diagnostic: Diagnostic) -> Diagnostic:
    """Outside git, the view of a nested package does not see the root's `.subagentd.toml`."""
    path = diagnostic.path or ""
    if is_below(path, project.root) and project.config.ignores(
        project.relative(path), diagnostic.host, diagnostic.code
    ):
        return replace(diagnostic, ignored=True)
    return diagnostic


def _records_by_unit(project: Project) -> Iterator[tuple[Unit, dict[str | None, PathRecord]]]:
    """What each unit has to say on the paths asked for. A package reads its parents' files, and they judge them."""
    judges: dict[str | None, Unit] = {}
    for unit in project.units:  # sorted, so a package comes after its parents
        for path in unit.view.index.records if unit.is_package else ():
            if path not in judges or is_below(path or "", unit.folder):
                judges[path] = unit
    asked = _Asked(project)
    for unit in project.units:
        require_valid(unit.view.project.value.diagnostics if unit.is_package and unit.folder in asked else ())
        records = unit.view.index.records
        own = (path for path in records if path is None or not unit.is_package or judges[path] is unit)
        yield unit, {path: records[path] for path in own if asked.covers(unit, path, records[path])}


class _Asked:
    """The paths that were asked for, and all below them."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._paths = {*project.paths, *map(os.path.realpath, project.paths)}

    def __contains__(self, path: str) -> bool:
        while path not in self._paths and path != "/":
            path = os.path.dirname(path)
        return path in self._paths

    def covers(self, unit: Unit, path: str | None, record: PathRecord) -> bool:
        if path is None:
            return True
        if path in self or (_real_path(path, record) or path) in self:
            return not self._project.git_ignores(path)
        # A config file or a manifest can name an agent file anywhere.
        is_named = any(found.source.layout is None and not found.is_settings for found in record.items)
        return is_named and unit.folder in self
