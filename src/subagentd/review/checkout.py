"""A commit in a temporary folder. An entry is written when the engine first asks about it, so the rest costs nothing.

The repository's place is `TEMPORARY/its/real/path`, and whatever lies beside that path is a link to the real thing.
So a link or a setting that leads out of the repository finds what it would on disk.
"""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from subagentd import limits, ospath, system
from subagentd.catalog import CATALOG
from subagentd.errors import GitError
from subagentd.formats.document import Fault
from subagentd.project.config import FILE_NAME
from subagentd.project.units import MARKERS
from subagentd.review.git import FOLDER, LINK, PROGRAM, SUBMODULE, Entry, Repository
from subagentd.vfs import syscalls
from subagentd.vfs.tree import NodeTree

_SIGNS = (*MARKERS, *(sign for entry in CATALOG.values() for sign in entry.companion_markers))
_FIRST_PARTS = sorted({sign.partition("/")[0] for sign in _SIGNS})


class _Folder(Struct):
    repository: Repository
    tree: str
    unwritten: dict[str, Entry] | None = None


class Checkout(NodeTree):
    def __init__(self, repository: Repository, commit: str, *, like_working_tree: bool) -> None:
        """With `like_working_tree`, a file gets the line endings that git gave it there."""
        super().__init__()
        self._repository = repository
        self._commit = commit
        self._like_working_tree = like_working_tree
        self._temporary = tempfile.TemporaryDirectory(prefix="subagentd-")
        self.top = ospath.realpath(self._temporary.name)
        self.folder = self._inside(repository.root)
        self._folders: dict[str, _Folder] = {}
        """Only those that were made here as folders, so nothing is ever written through a link."""
        self._submodules: list[Repository] = []
        self._entries = self._bytes = 0
        self._failure: GitError | None = None

    def close(self) -> None:
        for submodule in self._submodules:
            submodule.close()
        self._temporary.cleanup()
        if self._failure:  # the engine carries on after a failure in a host's code
            raise self._failure

    def start(self) -> None:
        """Write what the walk for units looks for, since that does not go through the file cache."""
        os.makedirs(self.folder)
        self._add_work_tree(self.folder, self._repository, self._commit)
        if self.write_path(config := ospath.join(self.folder, FILE_NAME)).kind == "absent":
            Path(config).touch()  # for the review's own rules to stand in for

    def write_path(self, path: str) -> syscalls.FileInfo:
        """Write all that leads to a path."""
        info = self.stat_path(self.folder)
        for step in Path(path).relative_to(self.folder).parts:
            info = self.stat_path(ospath.join(info.real, step)) if info.kind == "folder" else syscalls.ABSENT
        return info

    def stat_path(self, entry: str) -> syscalls.FileInfo:
        while (info := syscalls.stat_path(entry)).kind in ("absent", "broken") and info.via:
            folder, name = os.path.split(info.via[-1])
            if not (self._write(folder, [name]) or self._mirror(folder, name)):
                break
        return info

    def list_names(self, folder: str) -> set[str] | Fault:
        self._write(folder, list(self._unwritten(folder))[: limits.FOLDER_ENTRIES + 1])
        return syscalls.list_names(folder)

    def _add_work_tree(self, root: str, repository: Repository, commit: str) -> None:
        self._folders[root] = _Folder(repository, commit)
        os.mkdir(marker := ospath.join(root, ".git"))
        for name in ("HEAD", "index"):  # with an index that says nothing, every file counts as tracked
            Path(marker, name).touch()
        for path in repository.find(commit, [*_FIRST_PARTS, ".gitignore"]):
            if all(map(_is_safe, path.split("/"))):
                self.write_path(full := ospath.join(root, path))
                for sign in (sign for sign in _SIGNS if sign.startswith(os.path.basename(path) + "/")):
                    self.write_path(ospath.join(os.path.dirname(full), sign))

    def _unwritten(self, path: str) -> dict[str, Entry]:
        if (folder := self._folders.get(path)) is None:
            return {}
        if folder.unwritten is None:
            try:
                entries = folder.repository.entries(folder.tree)
            except GitError as error:
                self._failure = error
                raise
            folder.unwritten = {name: entry for name, entry in entries.items() if _is_safe(name)}
        return folder.unwritten

    def _write(self, folder: str, names: Iterable[str]) -> bool:
        """Says whether the commit has any of them that was not written yet."""
        unwritten = self._unwritten(folder)
        entries = {ospath.join(folder, name): unwritten.pop(name) for name in names if name in unwritten}
        try:
            if entries:
                self._write_entries(self._folders[folder].repository, entries)
        except OSError as error:
            self._failure = GitError(f"A commit cannot be written to {self.top} ({error.strerror}).")
        except GitError as error:
            self._failure = error
        if self._failure:
            raise self._failure
        return bool(entries)

    def _write_entries(self, repository: Repository, entries: dict[str, Entry]) -> None:
        self._spend(len(entries), 0)
        files = {path: entry for path, entry in entries.items() if entry.mode not in (FOLDER, SUBMODULE)}
        contents = []
        for data in repository.contents([entry.id for entry in files.values()], limits.SETTINGS_FILE_BYTES):
            self._spend(0, len(data or b""))
            contents.append(data)
        for (path, entry), data in zip(files.items(), contents, strict=True):
            if os.path.lexists(path):  # two names that differ only in case, on a disk that ignores it
                continue
            if entry.mode == LINK:
                self._link(path, os.fsdecode((data or b"").partition(b"\0")[0]) or path)
                continue
            with open(path, "xb") as file:
                if data is None:
                    file.truncate(limits.SETTINGS_FILE_BYTES + 1)
                else:
                    file.write(self._with_line_endings(repository, path, data))
            if entry.mode == PROGRAM:
                os.chmod(path, 0o700)
        for path, entry in entries.items():
            if path not in files and not os.path.lexists(path):
                os.mkdir(path)
                if entry.mode == FOLDER:
                    self._folders[path] = _Folder(repository, entry.id)
                else:
                    self._add_submodule(path, entry.id)

    def _add_submodule(self, path: str, commit: str) -> None:
        """One that is not checked out is an empty folder, as it is on disk."""
        real = self._outside(path)
        if ospath.realpath(real) == real and os.path.lexists(ospath.join(real, ".git")):
            self._submodules.append(submodule := Repository(real))
            self._add_work_tree(path, submodule, submodule.revision(commit).commit)

    def _with_line_endings(self, repository: Repository, path: str, data: bytes) -> bytes:
        if not self._like_working_tree or b"\r" in data:
            return data
        real = self._outside(path)
        on_disk = syscalls.read(real, limits.SETTINGS_FILE_BYTES)
        if not isinstance(on_disk, bytes) or b"\r\n" not in on_disk:
            return data
        staged = repository.staged(Path(real).relative_to(repository.root).as_posix())
        return data if staged is None or b"\r" in staged else data.replace(b"\n", b"\r\n")

    def _mirror(self, folder: str, name: str) -> bool:
        path = ospath.join(folder, name)
        is_beside = Path(folder) in Path(self.folder).parents and Path(folder).is_relative_to(self.top)
        if (
            system.IS_WINDOWS
            or not is_beside
            or os.path.lexists(path)
            or not os.path.lexists(real := self._outside(path))
        ):
            return False
        if os.path.islink(real):  # it may lead back into the repository
            self._link(path, ospath.readlink(real))
        else:
            os.symlink(real, path)
        return True

    def _link(self, path: str, target: str) -> None:
        try:
            os.symlink(self._inside(target) if os.path.isabs(target) else target, path)
        except OSError:
            if not system.IS_WINDOWS:
                raise
            Path(path).write_bytes(os.fsencode(target))  # as git does there, for a user who may not make links

    def _inside(self, real: str) -> str:
        return ospath.join(self.top, *Path(real).parts[1:])

    def _outside(self, path: str) -> str:
        return ospath.join(Path(self._repository.root).anchor, ospath.relpath(path, self.top))

    def _spend(self, entries: int, size: int) -> None:
        self._entries += entries
        self._bytes += size
        if self._entries > limits.CHECKOUT_ENTRIES or self._bytes > limits.CHECKOUT_BYTES:
            raise GitError(
                f"What the tools would look at in commit {self._commit[:12]} exceeds the limit of "
                f"{limits.CHECKOUT_ENTRIES:,} entries or {limits.CHECKOUT_BYTES // limits.MIB} MiB."
            )


def _is_safe(name: str) -> bool:
    """Git checks out no other name, though a tree can contain any."""
    return name.lower() not in ("", ".", "..", ".git") and os.path.basename(name) == name
