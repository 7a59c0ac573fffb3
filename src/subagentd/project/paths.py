"""Questions about absolute paths."""

import os

from subagentd import ospath
from subagentd.environment import home
from subagentd.ospath import is_below


def git_root(path: str) -> str | None:
    return next((one for one in ospath.lineage(path) if os.path.lexists(ospath.join(one, ".git"))), None)


def before_first_link(path: str, workspace: str) -> str:
    """A path, cut off before the first link that a project controls. The project's root is looked for from there.

    Otherwise a clone could link to another repository, and have that checked and fixed. Links in a home folder that
    happens to be a repository are the user's own.
    """
    for step in reversed(list(ospath.lineage(path))):
        folder = ospath.parent_of(step)
        if os.path.islink(step) and (git_root(folder) not in (None, home()) or is_below(folder, workspace)):
            return folder
    return path
