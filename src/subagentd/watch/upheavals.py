"""What changes files with no file event, on Linux: a mount, an unmount, and what happens while the machine sleeps."""

import ctypes
import os
import select
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from subagentd.vfs import mounts
from subagentd.watch.inotify import checked

_ABSOLUTE_AND_CANCELLED_BY_A_JUMP = 0x1 | 0x2
_NEVER = 2**31 - 1
_LEAST_JUMP_SECONDS = 1
"""Some virtual machines have their clock corrected by less, many times a minute."""


class Upheavals:
    """Both wake a poller, so they cost nothing until they happen."""

    def __init__(self, poller: "select.poll", relevant: Callable[[set[str]], list[str]]) -> None:
        self._relevant = relevant
        self._table = self._alarm = -1
        self._mounts: set[mounts.Mount] = set()
        self._clock_lead = _clock_lead()
        with suppress(OSError):
            self._table = os.open(mounts.MOUNT_TABLE, os.O_RDONLY)
            self._mounts = set(mounts.read_table(self._table))
            poller.register(self._table, select.POLLPRI)
            self._alarm = _clock_alarm()
            poller.register(self._alarm, select.POLLIN)

    @property
    def are_noticed(self) -> bool:
        return self._alarm >= 0

    def happened(self, ready: Collection[int]) -> bool:
        """Whether the descriptors that the poller found ready tell of one that matters."""
        remounted = self._table in ready and self._is_remounted()
        return (self._alarm in ready and self._has_slept()) or remounted

    def _is_remounted(self) -> bool:
        before, self._mounts = self._mounts, set(mounts.read_table(self._table))
        return bool(self._relevant({mount.point for mount in before ^ self._mounts}))

    def _has_slept(self) -> bool:
        with suppress(OSError):  # a jump is reported as ECANCELED
            os.read(self._alarm, 8)
        before, self._clock_lead = self._clock_lead, _clock_lead()
        return abs(self._clock_lead - before) >= _LEAST_JUMP_SECONDS


def _clock_lead() -> float:
    """The monotonic clock stands still while the machine sleeps."""
    return time.time() - time.monotonic()


def _clock_alarm() -> int:
    """A timer that the kernel cancels when the time of day jumps, as it does on waking."""
    libc = ctypes.CDLL(None, use_errno=True)
    alarm = checked(libc.timerfd_create(time.CLOCK_REALTIME, os.O_NONBLOCK | os.O_CLOEXEC))
    checked(libc.timerfd_settime(alarm, _ABSOLUTE_AND_CANCELLED_BY_A_JUMP, (ctypes.c_long * 4)(0, 0, _NEVER, 0), None))
    return alarm
