"""Find a workspace's repository through the recording reader, so that `git init` is noticed."""

import os
from collections.abc import Callable

from msgspec import Struct

from subagentd import ospath
from subagentd.hostkit.planning.planner import Reader
from subagentd.hostkit.spec import normal_path


class Lineage(Struct, frozen=True):
    folders: list[str]
    """From the workspace up to the git root, or to `/` outside a repository."""
    root: str | None

    def within(self, project: str | None) -> "Lineage":
        """Outside git, the folders above the project that is checked belong to the machine."""
        last = self.folders.index(project) if project in self.folders else 0
        return self if self.root else Lineage(self.folders[: last + 1], None)


def has_git_entry(reader: Reader, folder: str) -> bool:
    return reader.exists(ospath.join(folder, ".git"))


def has_repository(reader: Reader, folder: str) -> bool:
    """Stricter: a `.git` folder counts only with a `HEAD` in it."""
    marker = ospath.join(folder, ".git")
    return reader.exists(ospath.join(marker, "HEAD") if reader.is_folder(marker) else marker)


def lineage(reader: Reader, workspace: str | None, is_root: Callable[[Reader, str], bool] = has_git_entry) -> Lineage:
    folders: list[str] = []
    folder = workspace
    while folder:
        folders.append(folder)
        if is_root(reader, folder):
            return Lineage(folders, folder)
        folder = _parent(reader, folder)
    return Lineage(folders, None)


def _parent(reader: Reader, folder: str) -> str | None:
    """A host walks up its real working folder. The caller's spelling is kept for as long as it leads the same way."""
    real = reader.real(folder)
    if real == ospath.root_of(real):
        return None
    spelled, true = os.path.dirname(folder), os.path.dirname(real)
    return spelled if reader.real(spelled) == true or not reader.exists(folder) else true


def _first_line(data: bytes) -> str:
    return os.fsdecode(data[:4096].partition(b"\n")[0]).strip()


def git_folder(reader: Reader, root: str) -> str | None:
    """Where a `.git` file points, as in a linked worktree or a submodule."""
    marker = ospath.join(root, ".git")
    pointer = None if reader.is_folder(marker) else reader.load(marker, _first_line)
    if not isinstance(pointer, str) or not pointer.startswith("gitdir:"):
        return None
    return normal_path(reader.real(root), pointer.removeprefix("gitdir:").strip())


def main_checkout(reader: Reader, root: str) -> str | None:
    """The checkout that a linked worktree belongs to."""
    own = git_folder(reader, root)
    shared = own and reader.load(ospath.join(own, "commondir"), _first_line)
    if not own or not isinstance(shared, str):  # a submodule
        return None
    checkout, name = os.path.split(normal_path(own, shared))
    return checkout if name == ".git" else None


def is_registered_worktree(reader: Reader, root: str) -> bool:
    """Whether the main checkout points back at this worktree. It does not at one that was moved or copied."""
    own = git_folder(reader, root)
    back = own and reader.load(ospath.join(own, "gitdir"), _first_line)
    if not own or not isinstance(back, str):
        return False
    return reader.real(normal_path(own, back)) == reader.real(ospath.join(root, ".git"))
