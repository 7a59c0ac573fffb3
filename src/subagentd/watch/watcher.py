"""One non-recursive watcher for all views: plan, arm, have the disk swept, pass on hints, and start over."""

import math
import os
import sys
import time
from typing import Literal, Protocol

import anyio
from anyio import from_thread, to_thread
from watchfiles._rust_notify import RustNotify

from subagentd.config import WatcherChoice
from subagentd.model import encodable
from subagentd.vfs.stalls import MountStalledError, guarded
from subagentd.watch.pace import Pace

Mode = Literal["events", "hybrid", "poll"]

_MODIFIED = 2
_FLOOD_HINTS = 1000
"""So many in one second, and the kernel's queue may have overflowed. While polling there is no other sign."""
_LEAST_REST = 0.01
_LONGEST_BACKOFF = 3.0
_QUIET_RETRIES = 5
_LIBRARY_POLL_MS = 1000
"""Used only on a kernel without inotify, where watchfiles falls back to polling."""


def mode_for(choice: WatcherChoice) -> Mode:
    """Elsewhere than on Linux a watch is recursive, so one on a parent folder would report the whole disk."""
    if choice == "auto":
        return "events" if sys.platform == "linux" else "hybrid"
    return choice


class Subject(Protocol):
    """What is being watched for."""

    async def folders(self) -> list[str]: ...

    def armed(self, *, after_loss: bool) -> None:
        """Start a sweep, since anything may have happened before the watches were in place."""

    def relevant(self, paths: set[str]) -> list[str]:
        """Called on the watcher's thread."""

    def hint(self, paths: list[str]) -> bool:
        """Called on the watcher's thread. Says whether `hinted` must follow, on the event loop."""

    def hinted(self) -> None: ...

    def watcher_changed(self) -> None:
        """The watcher's `trouble` may be different."""


class Watcher:
    def __init__(self, subject: Subject, mode: Mode) -> None:
        self.mode = mode
        self.folders: frozenset[str] = frozenset()
        self.trouble: str | None = None
        """Why events may be missing, if they may."""
        self.pace = Pace(subject.relevant, self._suspect_loss)
        self._subject = subject
        self._limiter = anyio.CapacityLimiter(1)  # its own, so that other threads' work cannot starve it
        self._next_arming = anyio.Event()
        self._rested_at = 0.0
        self._maybe_lost = False
        self._hints = 0
        self._counted_since = 0.0

    @property
    def is_reliable(self) -> bool:
        """Whether it hears of every change in `folders`, or else of the loss."""
        pace = self.pace
        return self.mode == "events" and not self.trouble and not pace.is_polling and pace.upheavals.are_noticed

    def rearm(self) -> None:
        """Soon, but never so often that arming takes more than half of the time."""
        self.pace.stop(self._rested_at)

    async def rearmed(self) -> None:
        """Returns once a new attempt is over, whether or not it worked."""
        self.rearm()
        await self._next_arming.wait()

    async def run(self) -> None:
        failures = 0
        while True:
            began = time.monotonic()
            notify = await self._arm(failures)
            if (notify or self.mode == "poll") and await self._relay(notify):
                failures = 0
                continue
            failures = failures + 1 if time.monotonic() - began < _LONGEST_BACKOFF or not notify else 1
            await anyio.sleep(min(_LEAST_REST * 2 ** min(failures - 1, 10), _LONGEST_BACKOFF))

    async def _arm(self, failures: int) -> RustNotify | None:
        arming, self._next_arming = self._next_arming, anyio.Event()
        self.pace.stop_at = math.inf
        folders = await self._subject.folders()
        self._rested_at = time.monotonic() + _LEAST_REST
        notify = None
        try:
            notify, self.folders, undecodable = await to_thread.run_sync(self._open, folders, limiter=self._limiter)
        except (OSError, RuntimeError) as error:
            self.folders = frozenset()
            # A folder that went since the plan was made is no fault: the sweep below corrects the plan.
            if not isinstance(error, FileNotFoundError | PermissionError) or failures >= _QUIET_RETRIES:
                self._report(_why_not_armed(error))
        else:
            self._report(
                undecodable and f"The folder {encodable(undecodable)} cannot be watched: its name is not UTF-8"
            )
        after_loss, self._maybe_lost = self._maybe_lost, False
        self._subject.armed(after_loss=after_loss or self.trouble is not None)
        self.pace.stop_at = max(self.pace.stop_at, self._rested_at)  # another may have been asked for meanwhile
        arming.set()
        return notify

    def _open(self, folders: list[str]) -> tuple[RustNotify | None, frozenset[str], str | None]:
        if self.mode == "poll":
            self.pace.release_watches()
            return None, frozenset(), None
        began = time.thread_time()
        try:
            notify, watched, undecodable = _build(folders)
        except (OSError, RuntimeError) as error:
            if self.pace.is_polling or isinstance(error, FileNotFoundError | PermissionError):
                raise
            self.pace.release_watches()  # they count towards the same limits, and events matter more than speed
            notify, watched, undecodable = _build(folders)
        self.pace.watch(watched)
        # By the work done, not the time passed: a busy machine is no reason to rest longer.
        self._rested_at = time.monotonic() + max(_LEAST_REST, 2 * (time.thread_time() - began))
        return notify, watched, undecodable

    async def _relay(self, notify: RustNotify | None) -> bool:
        """Until it is time to arm again, or the watcher fails. Says whether it was the first."""
        try:
            await to_thread.run_sync(self._pass_on_hints, notify, abandon_on_cancel=True, limiter=self._limiter)
        except anyio.get_cancelled_exc_class():
            self.pace.stop(0)  # the abandoned thread closes it
            raise
        except _LibraryError as error:
            self._report(f"The watcher failed: {error}")
            return False
        return True

    def _pass_on_hints(self, notify: RustNotify | None) -> None:
        """Noise in a folder above ours never reaches the event loop."""
        if notify is None:
            self.pace.sleep_until_stopped()
            return
        with notify:
            while (changes := self._next_changes(notify)) is not None:
                if self.pace.is_polling:
                    self._notice_flood(len(changes))
                # The watch of a folder that was added or deleted is dead, even if the folder is back already.
                if any(kind != _MODIFIED and path in self.folders for kind, path in changes):
                    self.rearm()
                if relevant := self._subject.relevant({path for _, path in changes}):
                    self.pace.received(relevant)
                    if self._subject.hint(relevant):
                        from_thread.run_sync(self._subject.hinted)

    def _next_changes(self, notify: RustNotify) -> set[tuple[int, str]] | None:
        """None when it is time to arm again."""
        try:
            changes = notify.watch(0, 0, 0, self.pace)
        except (OSError, RuntimeError) as error:
            if "Unable to decode path" not in str(error):
                raise _LibraryError(error) from None
            # Any event for a name that is not UTF-8 ends a watcher. A new one is needed only once something matters.
            if not self.pace.was_woken:
                self.pace.sleep()
            time.sleep(max(0, self._rested_at - time.monotonic()))
            return None
        return changes if isinstance(changes, set) else None

    def _suspect_loss(self, rearm_at: float = 0) -> None:
        self._maybe_lost = True
        self.pace.stop(max(self._rested_at, rearm_at))

    def _notice_flood(self, hints: int) -> None:
        now = time.monotonic()
        if now > self._counted_since + 1:
            self._counted_since, self._hints = now, 0
        self._hints += hints
        if self._hints >= _FLOOD_HINTS:
            self._suspect_loss(self._counted_since + 1)

    def _report(self, trouble: str | None) -> None:
        self.trouble = trouble
        self._subject.watcher_changed()


class _LibraryError(Exception):
    """Keeps a failure of watchfiles apart from one of the subject, which must not be swallowed."""


def _build(folders: list[str]) -> tuple[RustNotify, frozenset[str], str | None]:
    """Also gives the folders that are watched, and one that cannot be for its name."""
    undecodable = [folder for folder in folders if encodable(folder) != folder]
    wanted = list(filter(_can_be_watched, set(folders).difference(undecodable)))
    notify = RustNotify(wanted, False, False, _LIBRARY_POLL_MS, False, False)
    return notify, frozenset(wanted), min(undecodable, default=None)


def _can_be_watched(folder: str) -> bool:
    """A folder that we may not read cannot be: its parent's watch says when that changes.

    Nor can one on a stalled mount. watchfiles would wait for it with the interpreter locked.
    """
    try:
        return not guarded(os.path.exists, folder) or guarded(os.access, folder, os.R_OK)
    except MountStalledError:
        return False


def _why_not_armed(error: Exception) -> str:
    if "watch limit" in str(error):
        return "The system's watches have run out; raise fs.inotify.max_user_watches"
    if "Too many open files" in str(error):
        return "No watcher can be opened; raise fs.inotify.max_user_instances or the limit on open files"
    return f"The watcher cannot start: {error}"
