"""Find the packages and bundles in a folder tree, by the markers and manifests that the hosts declare.

It lists folders and reads no agent file. It follows no link to a folder, and skips what git ignores.
"""

import os
from collections.abc import Callable
from pathlib import Path

from subagentd.hostkit.spec import Bundle
from subagentd.hosts import HOSTS
from subagentd.project.gitignore import GitIgnore
from subagentd.project.paths import is_below

_SIGNS = sorted(
    (
        (sign, host.name, is_manifest)
        for host in HOSTS.values()
        for is_manifest, signs in ((False, host.project_markers), (True, host.manifests))
        for sign in signs
    ),
)
"""Each relative path that shows a host, with that host's name and whether it is a manifest."""
_FIRST_PARTS = frozenset(sign.partition("/")[0] for sign, _, _ in _SIGNS)


def owner_of(path: str) -> str | None:
    """The nearest folder above a path that is a bundle, or a package with the path among its markers."""
    for folder in map(str, Path(path).parents):
        for sign, _, is_manifest in _SIGNS:
            full = os.path.join(folder, sign)
            if is_below(path, full) or (is_manifest and os.path.isfile(full)):
                return folder
    return None


def manifest_above(path: str) -> str | None:
    """That of the nearest bundle which contains a path."""
    manifests = (folder / sign for folder in Path(path).parents for sign, _, is_manifest in _SIGNS if is_manifest)
    return next((str(manifest) for manifest in manifests if os.path.isfile(manifest)), None)


class Layout:
    """What the walks so far have found below one root."""

    def __init__(self, root: str, excludes: Callable[[str], bool]) -> None:
        self.packages: set[str] = set()
        self.bundles: set[Bundle] = set()
        self.hosts: set[str] = set()
        """Those with a package. A bundle does not count: many a `plugin.json` is for some other program."""
        self.unlisted: list[str] = []
        """Folders that could not be read."""
        self._root = root
        self._excludes = excludes
        self._work_trees = {root: GitIgnore(root)}
        self._claimed: dict[str, str] = {}

    def git_ignores(self, path: str) -> bool:
        inside = [folder for folder in self._work_trees if is_below(path, folder)]
        return bool(inside) and self._work_trees[max(inside, key=len)].ignores(path)

    def walk(self, top: str, *, ignoring: bool = True, recursive: bool = True) -> None:
        """Without `ignoring`, it also enters what git ignores."""
        if os.path.realpath(top) != top:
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
            if not _FIRST_PARTS.isdisjoint(entries):
                self._note_signs(folder, gitignore)
            for path in [os.path.join(folder, name) for name, is_folder in entries.items() if is_folder and recursive]:
                covered = is_covered or bool(gitignore and gitignore.matches(path, is_folder=True))
                if not self._excludes(path + "/") and not (gitignore and covered and not gitignore.is_tracked(path)):
                    pending.append((path, gitignore, covered))

    def _note_signs(self, folder: str, gitignore: GitIgnore | None) -> None:
        for sign, host, is_manifest in _SIGNS:
            path = os.path.join(folder, sign)
            # One host's `.tool-plugin/plugin.json` is not also another's bare `plugin.json`, one folder down.
            if (
                os.path.lexists(path)
                and self._claimed.setdefault(path, folder) == folder
                and self._counts(path, gitignore)
            ):
                if is_manifest:
                    self.bundles.add(Bundle(host, folder))
                else:
                    self.packages.add(folder)
                    self.hosts.add(host)

    def _counts(self, sign: str, gitignore: GitIgnore | None) -> bool:
        """A folder that contains only ignored files, such as personal settings, is absent from every other clone."""
        is_folder = os.path.isdir(sign)
        if self._excludes(sign + "/" * is_folder) or (gitignore and gitignore.ignores(sign)):
            return False
        names = os.listdir(sign) if is_folder and os.access(sign, os.R_OK) else []
        return not (gitignore and names and all(gitignore.ignores(os.path.join(sign, name)) for name in names))
