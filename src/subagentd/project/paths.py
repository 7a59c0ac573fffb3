"""Questions about absolute paths."""

import os
from pathlib import Path

from subagentd.environment import home


def git_root(path: str) -> str | None:
    return next((str(one) for one in (Path(path), *Path(path).parents) if os.path.lexists(one / ".git")), None)


def is_below(path: str, folder: str) -> bool:
    """A folder counts as below itself."""
    return path == folder or path.startswith(os.path.join(folder, ""))


def before_first_link(path: str, workspace: str) -> str:
    """A path, cut off before the first link that a project controls. The project's root is looked for from there.

    Otherwise a clone could link to another repository, and have that checked and fixed. Links in a home folder that
    happens to be a repository are the user's own.
    """
    for step in (*reversed(Path(path).parents), Path(path)):
        folder = str(step.parent)
        if step.is_symlink() and (git_root(folder) not in (None, home()) or is_below(folder, workspace)):
            return folder
    return path
