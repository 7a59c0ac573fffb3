"""One non-recursive watcher for all views: plan, arm, have the disk swept, pass on hints, and start over."""

import math
import os
import time
from collections.abc import Callable
from typing import Protocol

import anyio
from anyio import to_thread
from anyio.abc import TaskStatus
from watchfiles._rust_notify import RustNotify

from subagentd.logs import Log
from subagentd.model import encodable
from subagentd.protocol.messages import WatcherStatus
from subagentd.watch.pace import Pace

_FLOOD_HINTS = 1000
"""So many in one second, and the kernel's queue may have overflowed, of which there is no other sign."""
_LEAST_REST = 0.01
_LONGEST_BACKOFF = 3.0
_QUIET_RETRIES = 5


class Subject(Protocol):
    """What is being watched for."""

    async def folders(self) -> list[str]: ...

    async def armed(self, *, after_loss: bool) -> None:
        """Sweep, since anything may have happened before the watches stood."""

    async def hinted(self, paths: list[str]) -> bool:
        """Says whether any of them mattered."""

    def concerns(self, path: str) -> bool:
        """Whether a path may matter. Called on the watcher's thread."""


class Watcher:
    def __init__(self, subject: Subject, log: Log, on_state: Callable[[], None]) -> None:
        self.status = WatcherStatus("watching")
        self.pace = Pace()
        self._subject = subject
        self._log = log
        self._on_state = on_state
        self._armed: frozenset[str] = frozenset()
        self._rested_at = 0.0
        self._maybe_lost = False
        self._hints = 0
        self._counted_since = 0.0

    def rearm(self) -> None:
        """Soon, but never so often that arming takes more than half of the time."""
        self.pace.stop(self._rested_at)

    async def run(self, *, task_status: TaskStatus[None] = anyio.TASK_STATUS_IGNORED) -> None:
        """Has started once the first attempt is over, whether or not it worked."""
        failures = 0
        started = False
        while True:
            began = time.monotonic()
            notify = await self._arm(failures)
            if not started:
                task_status.started()
                started = True
            if notify and await self._relay(notify):
                failures = 0
                continue
            failures = failures + 1 if time.monotonic() - began < _LONGEST_BACKOFF or not notify else 1
            await anyio.sleep(min(_LEAST_REST * 2 ** min(failures - 1, 10), _LONGEST_BACKOFF))

    async def _arm(self, failures: int) -> RustNotify | None:
        folders = await self._subject.folders()
        self.pace.stop_at = math.inf
        began = time.monotonic()
        notify = None
        try:
            notify, self._armed, undecodable = await to_thread.run_sync(_build, folders)
        except (OSError, RuntimeError) as error:
            self._armed = frozenset()
            # A folder that went since the plan was made is no fault: the sweep below corrects the plan.
            if not isinstance(error, FileNotFoundError | PermissionError) or failures >= _QUIET_RETRIES:
                self._report(_why_not_armed(error))
        else:
            self._report(
                undecodable and f"The folder {encodable(undecodable)} cannot be watched: its name is not UTF-8"
            )
        after_loss, self._maybe_lost = self._maybe_lost, False
        await self._subject.armed(after_loss=after_loss or self.status.state == "degraded")
        now = time.monotonic()
        self._rested_at = now + max(_LEAST_REST, now - began)
        self.pace.stop_at = max(self.pace.stop_at, self._rested_at)  # the sweep itself may have asked for another
        return notify

    async def _relay(self, notify: RustNotify) -> bool:
        """Until it is time to arm again, or the watcher fails. Says whether it was the first."""
        try:
            while isinstance(batch := await to_thread.run_sync(self._gather, notify, abandon_on_cancel=True), list):
                if await self._subject.hinted(batch):
                    self.pace.hurry()
        except anyio.get_cancelled_exc_class():
            self.pace.stop(0)  # the abandoned thread closes it
            raise
        if batch is not None:
            self._report(f"The watcher failed: {batch}")
        return batch is None

    def _gather(self, notify: RustNotify) -> list[str] | Exception | None:
        """Wait for hints that matter. Noise in a folder above ours never reaches the event loop."""
        try:
            while isinstance(changes := notify.watch(0, 0, 0, self.pace), set):
                paths = {path for _, path in changes}
                self._notice_flood(len(paths))
                if not self._armed.isdisjoint(paths):  # its watch is dead, even if the folder is back already
                    self.rearm()
                if relevant := list(filter(self._subject.concerns, paths)):
                    return relevant
        except (OSError, RuntimeError) as error:
            notify.close()
            return error
        notify.close()
        return None

    def _notice_flood(self, hints: int) -> None:
        now = time.monotonic()
        if now > self._counted_since + 1:
            self._counted_since, self._hints = now, 0
        self._hints += hints
        if self._hints >= _FLOOD_HINTS:
            self._maybe_lost = True
            self.pace.stop(max(self._rested_at, self._counted_since + 1))

    def _report(self, reason: str | None) -> None:
        before = self.status
        self.status = WatcherStatus("degraded" if reason else "watching", reason or None, len(self._armed))
        if reason and reason != before.reason:
            self._log.warning("watcher_degraded", state="degraded", reason=reason)
        elif before.reason and not reason:
            self._log.info("watcher_recovered", state="watching")
        if self.status.state != before.state:
            self._on_state()


def _build(folders: list[str]) -> tuple[RustNotify, frozenset[str], str | None]:
    """Also gives the folders that are watched, and one that cannot be for its name."""
    undecodable = [folder for folder in folders if encodable(folder) != folder]
    # One that we may not read cannot be watched. Its parent's watch says when that changes.
    wanted = frozenset(folders).difference(undecodable)
    readable = [folder for folder in wanted if os.access(folder, os.R_OK) or not os.path.exists(folder)]
    return RustNotify(readable, False, False, 0, False, False), wanted, min(undecodable, default=None)


def _why_not_armed(error: Exception) -> str:
    if "watch limit" in str(error):
        return "The system's watches have run out; raise fs.inotify.max_user_watches"
    if "Too many open files" in str(error):
        return "No watcher can be opened; raise fs.inotify.max_user_instances or the limit on open files"
    return f"The watcher cannot start: {error}"
