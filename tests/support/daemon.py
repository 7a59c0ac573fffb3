"""A real daemon in a scratch folder."""

import ctypes
import json
import os
import sys
import time
from pathlib import Path

from tests.support.forking import Process
from tests.support.scratch import COMMAND, PATIENCE, eventually
from tests.support.wire import Follower, Wire


def patched(code):
    """A command that runs some code first, to put a fault or a race in the daemon's way."""
    return [sys.executable, "-c", f"{code}\nfrom subagentd.cli import main; main()"]


# A daemon that ends gives its log only a moment, which a busy machine can use up.
PATIENT_LOG = f"import subagentd.daemon; subagentd.daemon._FLUSH_SECONDS = {PATIENCE}\n"
STUCK = patched("import time, subagentd.vfs.syscalls as syscalls; syscalls.read = lambda *_: time.sleep(1000)")
NO_WAKE_UPS = patched(
    "import subagentd.watch.pace as pace\ndef refuse(): raise OSError('no inotify')\npace.Inotify = refuse"
)


class Daemon:
    """The sweep is off unless asked for, so that it cannot hide a dead watcher."""

    def __init__(self, scratch, *flags, sweep=0, command=(COMMAND,), env=None, wait=True, **options):
        self.scratch = scratch
        self.log_file = scratch / "daemon.log"
        self._wires = []
        timer = [] if sweep is None else ["--sweep-interval", sweep]
        with self.log_file.open("wb") as log:
            options = {"stderr": log, "cwd": scratch.workspace, **options}
            self.process = Process([*command, "serve", *timer, *flags], env=scratch.env | (env or {}), **options)
        try:
            self.wire = eventually(self._try_to_connect)
            if wait:
                eventually(lambda: self.logged("ready"))
        except BaseException:
            self.__exit__()
            raise

    def _try_to_connect(self):
        assert self.process.poll() is None, self.log_file.read_text()
        try:
            return self.connect()
        except OSError:
            return None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for wire in self._wires:
            wire.close()
        self.process.kill()
        self.process.wait()

    def connect(self):
        self._wires.append(Wire(self.scratch.socket))
        return self._wires[-1]

    def follow(self, **view):
        return Follower(self.connect(), **{"workspace": self.scratch.workspace, **view})

    def call(self, method, **view):
        return self.wire.call(method, **{"workspace": self.scratch.workspace, **view})

    def status(self):
        return self.wire.call("status")

    def stat(self, name):
        return self.status()["stats"][name]

    def logged(self, event=None):
        lines = map(json.loads, self.log_file.read_text().split("\n")[:-1])
        return [line for line in lines if event in (None, line["event"])]

    def come_to_rest(self, seconds=0.25):
        """Until the event loop has slept for so long. An arming and its sweep can still be under way at `ready`.

        The watcher's own thread wakes for whatever else happens in the temporary folder, so its wake-ups do not count.
        """

        def wake_ups():
            return self._proc("status").read_text().partition("voluntary_ctxt_switches")[2]

        def is_asleep():
            before = wake_ups()
            time.sleep(seconds)
            return self._has_no_work() and wake_ups() == before

        eventually(is_asleep)

    def _has_no_work(self):
        """A thread that only waits for a processor has no wake-ups either."""
        try:
            return all("State:\tS" in (task / "status").read_text() for task in self._proc("task").iterdir())
        except (FileNotFoundError, ProcessLookupError):  # one ended meanwhile
            return False

    def resident_mb(self):
        return int(self._proc("statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6

    def cpu_seconds(self):
        """Of all its threads, those that have ended too, to the nanosecond."""
        clock = ctypes.c_int()
        assert ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock)) == 0
        return time.clock_gettime(clock.value)

    def descriptors(self):
        """Not counted in the middle of arming, when one watcher's are closing and the next one's opening."""

        def steady():
            first = self._open_files()
            self.status()
            return first.count("anon_inode:inotify") == 2 and first == self._open_files() and len(first)

        return eventually(steady)

    def _open_files(self):
        try:
            return [os.readlink(link) for link in self._proc("fd").iterdir()]
        except FileNotFoundError:  # one was closed meanwhile
            return []

    def watches(self):
        """As the kernel counts them: two for each folder, one for events and one for waking up."""
        total = 0
        for file in self._proc("fdinfo").iterdir():
            try:
                total += file.read_text().count("inotify wd:")
            except FileNotFoundError:
                continue
        return total

    def _proc(self, name):
        return Path("/proc", str(self.process.pid), name)
