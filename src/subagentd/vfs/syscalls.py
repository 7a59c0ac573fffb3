"""The only calls that the engine makes to the file system: stat an entry, list a folder, read a file."""

import errno
import os
import stat
import sys
import time
from itertools import islice
from typing import Literal

from msgspec import Struct

from subagentd import limits, ospath, system
from subagentd.formats.document import Fault
from subagentd.ospath import child, parent_of
from subagentd.vfs.stalls import guarded

Kind = Literal["absent", "file", "folder", "other", "broken", "unreadable"]

_MOST_LINKS = 40  # as the kernel
_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG)
_SECOND = 1_000_000_000
# A second write within one tick of the file system's clock leaves the same stamp.
_FINE_TICK, _COARSE_TICK = _SECOND // 20, 2 * _SECOND


class FileInfo(Struct, frozen=True, gc=False):
    kind: Kind
    real: str = ""
    via: tuple[str, ...] = ()
    """The real entries that lead here from the parent folder: one, or each step of a chain of links."""
    identity: int = 0
    """Of a folder. It changes when that is replaced, or its permissions change."""
    stamp: int = 0
    fresh: bool = False
    """Changed so lately that an equal stamp will prove nothing."""
    error: int = 0

    @property
    def fault(self) -> Fault | None:
        if self.kind == "broken":
            cause = "This link is part of a loop" if self.error == errno.ELOOP else "This link's target does not exist"
            return Fault("broken-link", cause, "Repoint it, or remove it")
        if self.kind == "unreadable":
            return _unreadable(self.error)
        return None if self.kind in ("file", "absent") else _not_a_file(self.kind == "folder")


ABSENT = FileInfo("absent")


def stat_path(entry: str) -> FileInfo:
    """`entry` is in a folder whose path contains no link."""
    try:
        status = guarded(os.lstat, entry)
    except OSError as error:
        return FileInfo(
            "absent" if error.errno in _NOT_THERE else "unreadable", entry, (entry,), error=error.errno or 0
        )
    except ValueError:  # a name that no file can have
        return ABSENT
    return _follow(entry) if stat.S_ISLNK(status.st_mode) else _file_info(entry, (entry,), status)


def _file_info(real: str, via: tuple[str, ...], status: os.stat_result) -> FileInfo:
    mode, changed = status.st_mode, status.st_ctime_ns
    stamp = hash((status.st_dev, status.st_ino, mode, status.st_size, status.st_mtime_ns, changed))
    age = time.time_ns() - changed
    fresh = age < _COARSE_TICK and (age < _FINE_TICK or not changed % _SECOND)
    if stat.S_ISREG(mode):
        return FileInfo("file", real, via, 0, stamp, fresh)
    identity = hash((status.st_dev, status.st_ino, mode, status.st_uid, status.st_gid))
    return FileInfo("folder" if stat.S_ISDIR(mode) else "other", real, via, identity, stamp, fresh)


def _follow(link: str) -> FileInfo:
    """Resolve one component at a time, since a change to any of them changes the target."""
    real, steps = parent_of(link), [os.path.basename(link)]
    via: dict[str, None] = {}
    links = 0
    try:
        while steps:
            step = steps.pop()
            if step in ("", ".", ".."):
                real = parent_of(real) if step == ".." else real
                continue
            entry = child(real, step)
            via[entry] = None
            mode = guarded(os.lstat, entry).st_mode
            if not stat.S_ISLNK(mode):
                if steps and not stat.S_ISDIR(mode):
                    raise OSError(errno.ENOTDIR, "")
                real = entry
                continue
            if (links := links + 1) > _MOST_LINKS:
                raise OSError(errno.ELOOP, "")
            target = guarded(ospath.readlink, entry)
            if os.path.isabs(target):
                real = ospath.root_of(target := ospath.join(real, target))
                target = target[len(real) :]
            steps += reversed(target.split("/"))
        return _file_info(real, tuple(via), guarded(os.lstat, real))
    except OSError as error:
        kind: Kind = "broken" if error.errno in (*_NOT_THERE, errno.ELOOP) else "unreadable"
        return FileInfo(kind, link, tuple(via), error=error.errno or 0)


def has_entry(entry: str) -> bool:
    try:
        guarded(os.lstat, entry)
    except FileNotFoundError:
        return False
    return True


def list_names(folder: str) -> set[str] | Fault:
    """Stops one name past the limit."""
    try:
        with os.scandir(folder) as entries:
            return {entry.name for entry in islice(entries, limits.FOLDER_ENTRIES + 1)}
    except OSError as error:
        return set() if error.errno in _NOT_THERE else _unreadable(error.errno or 0)


def read(path: str, most: int) -> bytes | Fault | None:
    try:
        descriptor = os.open(path, system.READ_FLAGS)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return _not_a_file(stat.S_ISDIR(status.st_mode))
            if status.st_size > most:
                return too_large(most)
            data = os.read(descriptor, status.st_size + 1)
            # It is growing, or the file system gave less than was asked.
            while status.st_size != len(data) <= most and (more := os.read(descriptor, most + 1 - len(data))):
                data += more
            return data if len(data) <= most else too_large(most)
        finally:
            os.close(descriptor)
    except OSError as error:
        return None if error.errno in _NOT_THERE else _unreadable(error.errno or 0)


def read_tail(path: str, most: int) -> bytes:
    """Empty for whatever cannot be read."""
    try:
        descriptor = os.open(path, system.READ_FLAGS)
        try:
            return os.pread(descriptor, most, max(os.fstat(descriptor).st_size - most, 0))
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def too_large(most: int) -> Fault:
    return Fault("too-large", f"The file is larger than the limit of {most // limits.MIB} MiB", "Make it smaller")


def _not_a_file(is_folder: bool) -> Fault:
    what = "a folder" if is_folder else "a pipe, a socket or a device"
    return Fault("unreadable", f"This is {what}, not a regular file", "Replace it with a file, or remove it")


def _unreadable(number: int) -> Fault:
    denied = number in (errno.EACCES, errno.EPERM)
    remedy = "Give your user read access to it and to the folders above" if denied else "Check the file system"
    if number == errno.EPERM and sys.platform == "darwin":
        remedy = "Allow access to the folder in System Settings, under Privacy & Security"
    return Fault("unreadable", f"It cannot be read ({os.strerror(number).lower()})", remedy)
