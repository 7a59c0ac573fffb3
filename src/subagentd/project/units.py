"""A project's units: its packages, plugins and collections, found by the markers and manifests in the catalogue.

The walk lists folders and reads no file. It follows no link to a folder, and skips what git ignores.
"""

import os
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from subagentd import ospath
from subagentd.catalog import CATALOG, HOST_NAMES
from subagentd.environment import home
from subagentd.hostkit.spec import ANY_CLONE, Bundle, ViewSpec, normal_path
from subagentd.model import Directory
from subagentd.ospath import is_below
from subagentd.project.gitignore import GitIgnore
from subagentd.project.ownership import SIGNS, git_root, owner_of
from subagentd.project.root import Project

MARKERS = tuple(sorted({sign for sign, _, _ in SIGNS}))
_FIRST_PARTS = frozenset(sign.partition("/")[0] for sign, _, _ in SIGNS)


class Unit(Struct, frozen=True, cache_hash=True):
    """A part of a project that is judged by itself, and the view that does so."""

    folder: str
    kind: Literal["package", "plugin", "collection"]
    spec: ViewSpec

    def distance(self, path: str | None) -> tuple[bool, int, bool]:
        """A file belongs to the nearest unit that contains it. One that none contains belongs to the outermost."""
        is_inside = is_below(path or "", self.folder)
        return not is_inside, -len(self.folder) if is_inside else len(self.folder), self.kind != "package"


class Survey:
    """One walk of a project."""

    def __init__(self, spec: ViewSpec, project: Project) -> None:
        self.listings: list[tuple[str, list[str]]] = []
        """Each folder that was entered, with the names of its files."""
        self.unlisted: list[str] = []
        """Folders that could not be read."""
        self._spec = spec
        self._project = project
        self._root = root = project.folder
        # A home folder can be a repository of dot-files, and is still no project.
        self._base = spec.workspace if spec.workspace and root == spec.home else root
        self._packages: dict[str, set[str]] = {}
        self._bundles: dict[str, set[str]] = {}
        self._work_trees = {root: GitIgnore(root)}
        self._claimed: dict[str, str] = {}
        self._named_and_ignored: list[str] = []

    def run(self) -> None:
        """Raises `LimitError` if patterns take too much work."""
        spec = self._spec
        if not (spec.workspace and spec.include_defaults) or (
            spec.workspace in (spec.home, ospath.root_of(spec.workspace)) and not spec.paths
        ):
            return
        paths = spec.paths or (spec.workspace,)
        if self._base == self._root and git_root(self._root):
            self._walk(self._root)
        else:  # the root is then only where the command was started, and may be a whole home folder
            for path in paths:
                self._walk_around(path, ignoring=True)
        self._named_and_ignored = list(filter(self.git_ignores, paths))
        for path in self._named_and_ignored:
            self._walk_around(path, ignoring=False)

    def units(self) -> list[Unit]:
        """The first is the package at the root, which also answers for all that is outside the project."""
        spec, config = self._spec, self._project.config
        base = replace(self.package(self._base).spec, directories=() if spec.repository else spec.directories)
        base = replace(base, cli_agents=spec.cli_agents, plugin_files=spec.plugin_files)
        units = [Unit(self._base, "package", base if spec.workspace else replace(base, workspace=None))]
        units += (self.package(folder) for folder in sorted(self._packages) if folder != self._base)
        for folder, hosts in sorted(self._bundles.items()):
            if judging := tuple(filter(self.judges, sorted(hosts, key=HOST_NAMES.index))):
                bundles = tuple(Bundle(host, folder) for host in judging)
                units.append(Unit(folder, "plugin", replace(self._apart(), bundles=bundles, only_hosts=judging)))
        for one in config.collections if spec.include_defaults and not self._project.diagnostics else ():
            if self.judges(one.host):
                units.append(self.collection(normal_path(self._root, one.path), one.host))
        return units + [self.collection(one.path, one.host, one.scope) for one in spec.directories if spec.repository]

    def package(self, folder: str) -> Unit:
        spec = replace(self._spec, workspace=folder, root=self._root, project=False, paths=())
        spec = replace(spec, directories=(), cli_agents=None, plugin_files=())
        if spec.repository and spec.host == "all":  # a tool whose folder only this clone has does not count
            lineage = (self._packages.get(one, ()) for one in ospath.lineage(folder))
            hosts = {host for hosts in lineage for host in hosts}.union(self._project.config.hosts or ())
            spec = replace(spec, only_hosts=tuple(sorted(hosts)))
        return Unit(folder, "package", spec)

    def collection(self, folder: str, host: str, scope: str = "project") -> Unit:
        directory = Directory(folder, host, "plugin" if scope == "plugin" else "project")
        return Unit(folder, "collection", replace(self._apart(), directories=(directory,), only_hosts=(host,)))

    def judges(self, host: str) -> bool:
        named = self._project.config.hosts
        return self._spec.host in ("all", host) and (named is None or host in named)

    def left_to_others(self) -> Iterator[str]:
        """The folders of the hosts that were not asked."""
        yield from (sign for sign, folder in self._claimed.items() if not self._is_judged(sign, folder))
        yield from (folder for folder, hosts in self._bundles.items() if not any(map(self.judges, hosts)))
        collections = self._project.config.collections
        yield from (normal_path(self._root, one.path) for one in collections if not self.judges(one.host))

    def has_unit_below(self, folder: str) -> bool:
        return any(is_below(one, folder) for one in (*self._packages, *self._bundles))

    def git_ignores(self, path: str) -> bool:
        """Not if an ignored path was asked for by name."""
        inside = [folder for folder in self._work_trees if is_below(path, folder)]
        is_named = any(is_below(path, one) for one in self._named_and_ignored)
        return bool(inside) and not is_named and self._work_trees[max(inside, key=len)].ignores(path)

    def _apart(self) -> ViewSpec:
        """A plugin or a collection is judged as if it were installed, on a machine that has nothing else."""
        return replace(ANY_CLONE, host=self._spec.host, workspace=self._root, include_defaults=False)

    def _is_judged(self, path: str, folder: str) -> bool:
        return any(self.judges(host) for sign, host, _ in SIGNS if ospath.join(folder, sign) == path)

    def _walk_around(self, path: str, *, ignoring: bool) -> None:
        """The folders above a path, and all below it. What is in the home folder itself is the user's."""
        for folder in reversed([one for one in ospath.lineage(path) if one != path and is_below(one, self._base)]):
            if folder != home() or folder == owner_of(path):
                self._walk(folder, ignoring=ignoring, recursive=False)
        if os.path.isdir(path):
            self._walk(path, ignoring=ignoring)

    def _walk(self, top: str, *, ignoring: bool = True, recursive: bool = True) -> None:
        """Without `ignoring`, it also enters what git ignores."""
        if ospath.realpath(top) != normal_path(self._project.root or "/", ospath.relpath(top, self._root)):
            return
        pending = [(top, self._work_trees[self._root] if ignoring else None, False)]
        while pending:
            folder, gitignore, is_covered = pending.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
            except OSError:
                self.unlisted.append(folder)
                continue
            if entries.pop(".git", None) is not None and gitignore and folder != self._root:
                gitignore, is_covered = self._work_trees.setdefault(folder, GitIgnore(folder)), False
            if not _FIRST_PARTS.isdisjoint(map(ospath.folded, entries)):
                self._note_signs(folder, gitignore)
            self.listings.append((folder, [name for name, is_folder in entries.items() if not is_folder]))
            for path in [ospath.join(folder, name) for name, is_folder in entries.items() if is_folder and recursive]:
                covered = is_covered or bool(gitignore and gitignore.matches(path, is_folder=True))
                is_ignored = gitignore and covered and not gitignore.is_tracked(path)
                if not is_ignored and not self._project.excludes(path + "/"):
                    pending.append((path, gitignore, covered))

    def _note_signs(self, folder: str, gitignore: GitIgnore | None) -> None:
        for sign, host, is_manifest in SIGNS:
            path = ospath.join(folder, sign)
            # One host's `.tool-plugin/plugin.json` is not also another's bare `plugin.json`, one folder down.
            if (
                os.path.lexists(path)
                and self._claimed.setdefault(path, folder) == folder
                and self._counts(path, gitignore)
            ):
                hosts = (self._bundles if is_manifest else self._packages).setdefault(folder, set())
                beside = [ospath.join(folder, one) for one in CATALOG[host].companion_markers]
                if all(os.path.lexists(one) and self._counts(one, gitignore) for one in beside):
                    hosts.add(host)

    def _counts(self, sign: str, gitignore: GitIgnore | None) -> bool:
        """A folder that contains only ignored files, such as personal settings, is absent from every other clone."""
        is_excluded = self._project.excludes(sign + "/" * os.path.isdir(sign))
        return not (is_excluded or (gitignore and _is_all_ignored(sign, gitignore, depth=3)))


def _is_all_ignored(path: str, gitignore: GitIgnore, depth: int) -> bool:
    if gitignore.ignores(path):
        return True
    names = os.listdir(path) if depth and os.path.isdir(path) and os.access(path, os.R_OK) else []
    return bool(names) and all(_is_all_ignored(ospath.join(path, name), gitignore, depth - 1) for name in names)
