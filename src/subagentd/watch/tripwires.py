"""Watches on files themselves, on Linux. Each fires once, and says only that its file should be looked at.

A folder's watch hears of what is done through that folder. It hears nothing of a new hard link or a write through one,
of a file that is mounted by itself, or of a write through a memory map.
"""

import errno
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from subagentd.vfs.stalls import MountStalledError, guarded
from subagentd.watch.inotify import OVERFLOW, Descriptor, events_in

_ANY_CHANGE_ONCE = 0x2 | 0x4 | 0x8 | 0x400 | 0x800 | 0x0200_0000 | 0x8000_0000
"""IN_MODIFY, ATTRIB, CLOSE_WRITE, DELETE_SELF and MOVE_SELF, with DONT_FOLLOW and ONESHOT."""
_LIMITS = ("/proc/sys/fs/inotify/max_user_watches", "/proc/sys/user/max_inotify_watches")
_SHARE_OF_LIMIT = 4
"""Folders need watches more, and so do the user's other programs."""


class Tripwires:
    """For one thread at a time, though another may `collect`."""

    def __init__(self) -> None:
        self.inotify = Descriptor()
        self._numbers: dict[str, int] = {}
        self._paths: dict[int, tuple[str, ...]] = {}
        """Hard links to one file share its watch."""
        self._collected: list[bytes] = []

    def __contains__(self, path: str) -> bool:
        return path in self._numbers

    def keep_only(self, paths: Collection[str]) -> None:
        for path in [path for path in self._numbers if path not in paths]:
            self._remove(path)

    def lay(self, paths: Iterable[str]) -> None:
        """On the files that are at these paths now, where we may read them. Raises OSError if watches run short."""
        most = _watch_limit() // _SHARE_OF_LIMIT
        for path in paths:
            if len(self._paths) >= most:
                raise OSError(errno.ENOSPC, "Too many files to watch each")
            try:
                number = guarded(self.inotify.add_watch, path, _ANY_CHANGE_ONCE)
            except (FileNotFoundError, NotADirectoryError, PermissionError, MountStalledError):
                self._remove(path)
                continue
            if number != self._numbers.get(path):  # removing a watch is an event, which would bring us back here
                self._remove(path)
                self._numbers[path], self._paths[number] = number, (*self._paths.get(number, ()), path)

    def collect(self) -> None:
        """Empty the kernel's queue, so that the descriptor can be waited for again."""
        self._collected.append(self.inotify.read())

    def take_tripped(self) -> set[str]:
        """These have no watch any more."""
        tripped: set[str] = set()
        while self._collected:
            for number, mask, _ in events_in(self._collected.pop()):
                tripped.update(self._numbers if mask & OVERFLOW else self._paths.get(number, ()))
        for path in tripped:
            self._remove(path)
        return tripped

    def _remove(self, path: str) -> None:
        if (number := self._numbers.pop(path, None)) is None:
            return
        if others := tuple(other for other in self._paths.pop(number) if other != path):
            self._paths[number] = others
        else:
            self.inotify.remove_watch(number)


def _watch_limit() -> int:
    return min((int(Path(file).read_bytes()) for file in _LIMITS if os.path.exists(file)), default=0)
