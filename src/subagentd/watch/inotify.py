"""A second inotify descriptor over the watched folders, on Linux. It says when to ask watchfiles, which cannot block.

It also gets the kernel's overflow notice, which watchfiles hides.
"""

import ctypes
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress

from subagentd.ospath import child

_CHANGES = 0x2 | 0x4 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
"""IN_MODIFY, ATTRIB, MOVED_FROM, MOVED_TO, CREATE, DELETE, DELETE_SELF and MOVE_SELF. Our own reads raise none."""
OVERFLOW = 0x4000
_LONG_BACKLOG = 2000
"""watchfiles' queue also takes every open and close, so it can overflow while this one is only long."""
_HEADER = struct.Struct("iIII")


class Descriptor:
    """One inotify instance."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        if not hasattr(self._libc, "inotify_init1"):
            raise OSError("This system has no inotify")
        self.number = checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))

    def add_watch(self, path: str, mask: int) -> int:
        return checked(self._libc.inotify_add_watch(self.number, os.fsencode(path), ctypes.c_uint32(mask)))

    def remove_watch(self, number: int) -> None:
        self._libc.inotify_rm_watch(self.number, number)

    def read(self) -> bytes:
        try:
            return os.read(self.number, 1 << 18)
        except BlockingIOError:
            return b""


def events_in(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The watch's number, the mask and the padded name of each."""
    offset = 0
    while offset < len(data):
        number, mask, _, length = _HEADER.unpack_from(data, offset)
        offset += _HEADER.size + length
        yield number, mask, data[offset - length : offset]


class Inotify:
    def __init__(self) -> None:
        self._inotify = Descriptor()
        self.descriptor = self._inotify.number
        self._folders: dict[int, str] = {}

    def watch(self, folders: Iterable[str]) -> None:
        """Watch exactly these."""
        before, self._folders = self._folders, {}
        for folder in folders:
            with suppress(FileNotFoundError, PermissionError):  # its parent's watch reports that
                self._folders[self._inotify.add_watch(folder, _CHANGES)] = folder
        for number in before.keys() - self._folders.keys():
            self._inotify.remove_watch(number)

    def read(self) -> set[str] | None:
        """The paths that have changed since the last call, or None if events may have been lost."""
        entries: set[tuple[int, bytes]] = set()  # most come several times, and are decoded once
        count = masks = 0
        for number, mask, name in events_in(self._inotify.read()):
            if number in self._folders:
                entries.add((number, name))
                count += 1
            masks |= mask
        if masks & OVERFLOW or count >= _LONG_BACKLOG:
            return None
        places = ((self._folders[number], os.fsdecode(name.rstrip(b"\0"))) for number, name in entries)
        return {child(folder, name) if name else folder for folder, name in places}

    def close(self) -> None:
        os.close(self.descriptor)


def checked(result: int) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result
