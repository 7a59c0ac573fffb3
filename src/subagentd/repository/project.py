"""One project root and the paths to check in it: which views to open, and which host judges."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from subagentd.catalog import HOST_NAMES
from subagentd.engine.engine import Engine
from subagentd.engine.view import ViewState
from subagentd.environment import home
from subagentd.errors import ConfigError
from subagentd.hostkit.spec import DaemonOptions, ViewSpec, normal_path
from subagentd.model import Directory
from subagentd.project.config import FILE_NAME, ProjectConfig
from subagentd.project.paths import before_first_link, git_root, is_below
from subagentd.project.units import Layout, owner_of
from subagentd.repository.settings import require_valid

_NOWHERE = "/nonexistent"
"""Stands for the home and system folders, so that nothing of this machine is read."""
_BASE = ViewSpec(env=(("HOME", _NOWHERE),), include_user=False, repository=True)


class Unit(Struct, frozen=True):
    """A package, a bundle or a collection, as a view."""

    folder: str
    view: ViewState

    @property
    def is_package(self) -> bool:
        return self.view.spec.include_defaults


def root_of(path: str, workspace: str) -> str:
    """The git root. Outside git it is the workspace, or for a path elsewhere, the folder that the path belongs to."""
    path = before_first_link(path, workspace)
    folder = owner_of(path) or (path if os.path.isdir(path) else os.path.dirname(path))
    return git_root(path) or (workspace if is_below(folder, workspace) else folder)


def _read_config(root: str) -> ProjectConfig:
    """Through the engine, so that it is read exactly as views read it."""
    spec = replace(_BASE, workspace=root, include_defaults=False)
    project = Engine(DaemonOptions((), system_root=_NOWHERE)).open(spec).project.value
    require_valid(project.diagnostics)
    return project.config


class Project:
    """All of the root is scanned, so that a file gets the same verdict whether it is named or found."""

    def __init__(self, root: str, paths: Sequence[str], host: str, directories: Sequence[Directory]) -> None:
        self.root = root
        self.paths = [*paths, *(one.path for one in directories)]
        self._host = host
        self.config = _read_config(root)
        self.layout = Layout(root, lambda path: self.config.excludes(self.relative(path)))
        self._ignored_paths = self._walk(paths)
        in_use = {host, *(self.layout.hosts if self.config.hosts is None else self.config.hosts)}
        self._in_use = tuple(name for name in HOST_NAMES if name in in_use)
        self._engine = Engine(DaemonOptions(self._in_use, system_root=_NOWHERE))
        self.units = list(self._open_units())
        self.units += [self._open_collection(one) for one in (*directories, *self._bare_folders(paths))]

    def relative(self, path: str) -> str:
        return path.removeprefix(os.path.join(self.root, ""))

    def git_ignores(self, path: str) -> bool:
        """Not if an ignored path was asked for by name."""
        return self.layout.git_ignores(path) and not any(is_below(path, one) for one in self._ignored_paths)

    def widest(self, unit: Unit) -> ViewState:
        """The unit as every host in use sees it, whatever `--host` says. Bundles count, since two can share files."""
        if bundles := tuple(sorted(self.layout.bundles, key=lambda one: (one.root, one.host))):
            workspace = unit.folder if unit.is_package else self.root
            return self._engine_with_bundles.open(replace(_BASE, workspace=workspace, bundles=bundles))
        is_shared = unit.is_package and self._in_use[1:]
        return self._engine.open(replace(unit.view.spec, host="all")) if is_shared else unit.view

    @cached_property
    def _engine_with_bundles(self) -> Engine:
        hosts = {*self._in_use, *(one.host for one in self.layout.bundles)}
        return Engine(DaemonOptions(tuple(hosts), system_root=_NOWHERE))

    def _walk(self, paths: Sequence[str]) -> list[str]:
        """Returns those of the paths that git ignores."""
        if git_root(self.root):
            self.layout.walk(self.root)
        else:  # the root is then only where the command was started, and may be a whole home folder
            for path in paths:
                self._walk_around(path, ignoring=True)
        ignored = list(filter(self.layout.git_ignores, paths))
        for path in ignored:
            self._walk_around(path, ignoring=False)
        return ignored

    def _walk_around(self, path: str, *, ignoring: bool) -> None:
        """The folders above a path, and all below it. What is in the home folder itself is the user's."""
        for folder in reversed([str(one) for one in Path(path).parents if one.is_relative_to(self.root)]):
            if folder != home() or folder == owner_of(path):
                self.layout.walk(folder, ignoring=ignoring, recursive=False)
        if os.path.isdir(path):
            self.layout.walk(path, ignoring=ignoring)

    def _collections(self) -> Iterator[Directory]:
        for collection in self.config.collections:
            path = normal_path(self.root, collection.path)
            if not os.path.isdir(path) or not is_below(os.path.realpath(path), self.root):
                where = os.path.join(self.root, FILE_NAME)
                raise ConfigError(f"{where}: collections: {collection.path!r} is not a folder below the project root")
            yield Directory(path, next(name for name in HOST_NAMES if name == collection.host), "project")

    def _judges(self, host: str) -> bool:
        return host in (self.config.hosts if self.config.hosts is not None else HOST_NAMES) and self._host in (
            "all",
            host,
        )

    def _open_units(self) -> Iterator[Unit]:
        host = self._host if self._in_use[1:] else "".join(self._in_use)  # one host's view is the cheaper
        for folder in sorted(self.layout.packages) if host else ():
            yield Unit(folder, self._engine.open(replace(_BASE, host=host, workspace=folder)))
        for bundle in sorted(self.layout.bundles, key=lambda one: (one.root, one.host)):
            if self._judges(bundle.host):
                spec = replace(_BASE, host=bundle.host, workspace=self.root, include_defaults=False, bundles=(bundle,))
                yield Unit(bundle.root, self._engine.open(spec))
        yield from (self._open_collection(one) for one in self._collections() if self._judges(one.host))

    def _open_collection(self, directory: Directory) -> Unit:
        folder = directory if directory.scope == "plugin" else replace(directory, scope="project")
        spec = replace(_BASE, host=folder.host, workspace=self.root, include_defaults=False, directories=(folder,))
        return Unit(folder.path, self._engine.open(spec))

    def _bare_folders(self, paths: Sequence[str]) -> list[Directory]:
        """With `--host`, a folder in which nothing was found is itself an agents folder."""
        known = {*self.layout.packages, *(one.root for one in self.layout.bundles)}
        known.update(path for unit in self.units for path in (unit.folder, *unit.view.index.records) if path)
        bare = [path for path in paths if os.path.isdir(path) and not any(is_below(one, path) for one in known)]
        return [Directory(path, host, "project") for host in HOST_NAMES if host == self._host for path in bare]
