"""Whether answers can be relied on to be prompt, as `status`, the log and the service manager are told."""

from collections.abc import Callable

import anyio

from subagentd.logs import Log
from subagentd.model import encodable
from subagentd.protocol.messages import WatcherStatus
from subagentd.server.lanes import Lanes, Sleeper
from subagentd.vfs import stalls
from subagentd.vfs.cache import FileCache
from subagentd.vfs.mounts import MOUNTS
from subagentd.watch.watcher import Watcher

_CHECK_SECONDS = 2.5


class Health:
    """Runs on the event loop and takes no lock, so it works while everything else is stuck."""

    def __init__(self, watcher: Watcher, cache: FileCache, lanes: Lanes, log: Log) -> None:
        self.after_check: Callable[[], None] = lambda: None
        """For other chores that are due only after work."""
        self._watcher = watcher
        self._cache = cache
        self._lanes = lanes
        self._log = log
        self._logged_reason: str | None = None
        self._last_disk_calls = -1
        self._sleeper = Sleeper[None]()
        self._has_worked = False

    def note_work(self) -> None:
        """For any thread, before it does what might stall."""
        self._has_worked = True
        self._sleeper.wake()

    async def run(self, may_sleep: Callable[[], bool]) -> None:
        """Checks only while there is work, so an idle daemon has no timer."""
        while True:
            self._has_worked = False
            await anyio.sleep(_CHECK_SECONDS)
            is_well = self.check().reason is None
            self.after_check()
            with self._sleeper.asleep() as waking:
                if is_well and may_sleep() and not (self._has_worked or self._lanes.busy or stalls.is_in_a_call()):
                    await waking

    def check(self) -> WatcherStatus:
        """Also logs a change, so that the log is never behind `status`."""
        watcher, stalled = self._watcher, stalls.stalled_path()
        reason = watcher.trouble
        if stalled:
            reason = f"The file system does not answer for {encodable(stalled)}, so views that depend on it are stalled"
        if reason and reason != self._logged_reason:
            place = {"path": stalled} if stalled else {}
            self._log.warning("watcher_degraded", state="degraded", reason=reason, **place)
        elif self._logged_reason and not reason:
            self._log.info("watcher_recovered", state="watching")
        self._logged_reason = reason
        return WatcherStatus(
            "degraded" if reason else "watching", reason, len(watcher.folders), watcher.mode, bool(stalled)
        )

    def is_alive(self) -> bool:
        """Idle, further on than at the last call, or waiting for a network mount, which no restart would revive."""
        last, self._last_disk_calls = self._last_disk_calls, self._cache.tree.disk_calls
        if not self._lanes.busy or last != self._last_disk_calls:
            return True
        return bool((stalled := stalls.stalled_path()) and MOUNTS.network_mount_of(stalled))
