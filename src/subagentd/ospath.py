"""The functions of `os.path` that spell a path, with `/` on every system, so that no other module minds the difference.

On Windows a path looks like `C:/work/shop`, which every call there accepts.
"""

import os
import sys
from collections.abc import Iterator

if sys.platform == "win32":

    def _slashed(path: str) -> str:
        path = path.removeprefix("\\\\?\\") if path[5:6] == ":" else path
        return path[:1].upper() * (path[1:2] == ":") + path[path[1:2] == ":" :].replace("\\", "/")

    def join(first: str, /, *more: str) -> str:
        """Merely looking at a network share sends it the user's credentials, so a project's text may name no other."""
        path = _slashed(os.path.join(first, *more))
        return "/nonexistent" if path.startswith("//") and root_of(path).lower() != root_of(first).lower() else path

    def normpath(path: str) -> str:
        return _slashed(os.path.normpath(path))

    def abspath(path: str | os.PathLike[str]) -> str:
        """In the letter case that the disk has."""
        typed = _slashed(os.path.abspath(path))
        for folder in lineage(typed):
            if (real := realpath(folder)).lower() == folder.lower():
                return real + typed[len(folder) :]
        return typed

    def realpath(path: str) -> str:
        return _slashed(os.path.realpath(path))

    def relpath(path: str, start: str) -> str:
        """One on another drive stays as it is."""
        return _slashed(os.path.relpath(path, start)) if root_of(path) == root_of(start) else path

    def expanduser(path: str) -> str:
        return _slashed(os.path.expanduser(path))

    def readlink(path: str) -> str:
        return _slashed(os.readlink(path))

    def root_of(path: str) -> str:
        return _slashed(os.path.splitdrive(path)[0]) + "/"

    def folded(path: str) -> str:
        """Equal for the spellings that name one file."""
        return path.lower()

    parent_of = os.path.dirname

else:
    join, abspath, realpath, relpath = os.path.join, os.path.abspath, os.path.realpath, os.path.relpath
    expanduser, readlink = os.path.expanduser, os.readlink

    def normpath(path: str) -> str:
        """`os.path` would keep two leading slashes."""
        path = os.path.normpath(path)
        return path[1:] if path.startswith("//") else path

    def root_of(path: str) -> str:
        return "/"

    def folded(path: str) -> str:
        return path

    def parent_of(path: str) -> str:
        return path.rpartition("/")[0] or "/"


def child(folder: str, name: str) -> str:
    """A quick `join`, for one name from a listing."""
    return folder + name if folder[-1] == "/" else f"{folder}/{name}"


def lineage(path: str) -> Iterator[str]:
    """An absolute path, and then each folder above it."""
    yield path
    while (parent := parent_of(path)) != path:
        yield (path := parent)


def is_below(path: str, folder: str) -> bool:
    """A folder counts as below itself."""
    return folded(path + "/").startswith(folded(folder.rstrip("/") + "/"))
