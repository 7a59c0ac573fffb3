"""Which package a path belongs to, and which project. The markers and manifests in the catalogue decide."""

import os
from collections.abc import Sequence

from subagentd import ospath
from subagentd.catalog import CATALOG
from subagentd.environment import home
from subagentd.hostkit.sources import Found
from subagentd.hostkit.spec import normal_path
from subagentd.ospath import is_below
from subagentd.project.config import FILE_NAME

SIGNS = sorted(
    (
        (sign, host, is_manifest)
        for host, entry in CATALOG.items()
        for is_manifest, signs in ((False, entry.markers), (True, entry.manifests))
        for sign in signs
    ),
)
"""Each relative path that shows a host, with that host's name and whether it is a manifest."""


def git_root(path: str) -> str | None:
    return next((one for one in ospath.lineage(path) if os.path.lexists(ospath.join(one, ".git"))), None)


def package_of(found: Found) -> str | None:
    """The folder that contains its tool's folder or config. None for a collection, and for what is not a project's."""
    source = found.source
    path = f"{source.path or found.path}/"
    end = max((path.rfind(f"/{marker}/") for marker in CATALOG[source.origin].markers), default=-1)
    return path[:end] or "/" if end >= 0 and source.scope == "project" else None


def owner_of(path: str) -> str | None:
    """The nearest folder above a path that is a bundle, or a package with the path among its markers."""
    for folder in ospath.lineage(ospath.parent_of(path)):
        for sign, _, is_manifest in SIGNS:
            full = ospath.join(folder, sign)
            if is_below(path, full) or (is_manifest and os.path.isfile(full)):
                return folder
    return None


def project_of(path: str, home: str) -> str | None:
    """A workspace whose project may have a use for a file. With a config, its collections can be anywhere."""
    owner = os.path.dirname(path) if os.path.basename(path) == FILE_NAME else owner_of(path)
    root = git_root(path)
    if root and root != home and (owner or os.path.isfile(ospath.join(root, FILE_NAME))):
        return root
    return None if owner == home else owner


def by_root(paths: Sequence[str], workspace: str) -> dict[str, list[str]]:
    """Each path under its git root. Outside git that is the workspace, or for a path elsewhere, its own unit.

    Links above a project are resolved. Those inside it stay, since a host finds files through them.
    """
    roots: dict[str, dict[str, None]] = {}
    workspace = ospath.realpath(workspace)
    for given in map(ospath.abspath, paths):
        inside = _before_first_link(given, workspace)
        top = git_root(inside) or owner_of(inside) or inside
        path = normal_path(ospath.realpath(top), ospath.relpath(given, top))
        inside = _before_first_link(path, workspace)
        folder = owner_of(inside) or (inside if os.path.isdir(inside) else os.path.dirname(inside))
        roots.setdefault(git_root(inside) or (workspace if is_below(folder, workspace) else folder), {})[path] = None
    return {root: list(paths) for root, paths in roots.items()}


def _before_first_link(path: str, workspace: str) -> str:
    """A path, cut off before the first link that a project controls. The project's root is looked for from there.

    Otherwise a clone could link to another repository, and have that checked and fixed. Links in a home folder that
    happens to be a repository are the user's own.
    """
    for step in reversed(list(ospath.lineage(path))):
        folder = ospath.parent_of(step)
        if os.path.islink(step) and (git_root(folder) not in (None, home()) or is_below(folder, workspace)):
            return folder
    return path
