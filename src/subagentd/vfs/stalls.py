"""Calls to the file system that do not return: notice them, and keep a dead mount from blocking its callers.

A blocked system call cannot be interrupted. So calls to a network mount are made by a thread of that mount's own, and
the caller gives up after a moment. What to do without the answer is left to the caller.
"""

import math
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from subagentd.vfs.mounts import MOUNTS

T = TypeVar("T")

STALL_SECONDS = 2
RETRY_SECONDS = 0.2
_FIRST_TIMEOUT = 0.25
_SLOW_SPELL_SECONDS = 60

_running: dict[int, tuple[str, float]] = {}
"""For each thread that is in a call: the path, and when the call began."""
_refused: dict[str, tuple[str, float, float]] = {}
"""For each mount that does not answer: the same, and when a caller was last turned away."""


class MountStalledError(Exception):
    """A network mount has not answered. It is no OSError, so that nothing takes the path for unreadable."""


def guarded(call: Callable[..., T], path: str, *more: Any) -> T:
    """Make a call on a real path."""
    if MOUNTS.network_points and (mount := MOUNTS.network_mount_of(path)):
        return _mount_thread(mount).run(call, path, *more)
    thread = threading.get_ident()
    _running[thread] = path, time.monotonic()
    try:
        return call(path, *more)
    finally:
        del _running[thread]


def until_answered(attempt: Callable[..., T], *arguments: Any) -> T:
    """Start over each time, since the path may no longer lead to the mount."""
    while True:
        try:
            return attempt(*arguments)
        except MountStalledError:
            time.sleep(RETRY_SECONDS)


def is_in_a_call() -> bool:
    return bool(_running)


def stalled_path() -> str | None:
    """The path of the oldest stalled call whose answer is still needed."""
    now = time.monotonic()
    needed = [(path, began) for path, began, asked in list(_refused.values()) if now - asked < STALL_SECONDS]
    path, began = min([*needed, *list(_running.values())], key=lambda call: call[1], default=(None, now))
    return path if now - began >= STALL_SECONDS else None


class _MountThread:
    def __init__(self, mount: str) -> None:
        from concurrent.futures import Future, ThreadPoolExecutor, wait  # slow, and most runs meet no network mount

        self._mount = mount
        self._wait = wait
        self._executor = ThreadPoolExecutor(1, "mount")
        self._lock = threading.Lock()
        self._overdue: tuple[Future[Any], str, float] | None = None
        self._timeout = _FIRST_TIMEOUT
        self._timed_out_at = -math.inf

    def run(self, call: Callable[..., T], path: str, *more: Any) -> T:
        with self._lock:
            began = time.monotonic()
            if self._overdue is None or self._overdue[0].done():
                self._overdue = None
                _refused.pop(self._mount, None)
                if began - self._timed_out_at > _SLOW_SPELL_SECONDS:
                    self._timeout = _FIRST_TIMEOUT
                answer = self._executor.submit(call, path, *more)
                if self._wait([answer], self._timeout).done:
                    return answer.result()
                # A mount that is only slow gets longer each time, until its calls fit.
                self._overdue, self._timeout, self._timed_out_at = (answer, path, began), 2 * self._timeout, began
            _refused[self._mount] = *self._overdue[1:], time.monotonic()
            raise MountStalledError


_mount_thread = cache(_MountThread)
