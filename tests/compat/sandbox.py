"""Where a tool runs: namespaces with only loopback, a scratch tree, and no variable that it was not given."""

import fcntl
import os
import pty
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import termios
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.compat import install

PATIENCE = 300
# With a namespace of processes too, whatever a tool leaves running ends with the rig.
UNSHARE = ("unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")

_SIOCGIFFLAGS, _SIOCSIFFLAGS, _IFF_UP, _IFREQ = 0x8913, 0x8914, 1, "16sH22x"
_READ_FROM_ABOVE = (
    *(".git", ".env", ".claude", ".codex", ".deepagents", ".gemini", ".qwen", ".github", ".copilot", ".opencode"),
    *("opencode.json", "opencode.jsonc"),
)


class RigError(Exception):
    """The tool could not be asked, so there is no verdict."""


def check_can_isolate():
    if not shutil.which("unshare"):
        raise RigError("The tools run only in a network namespace, which needs Linux and its unshare command.")
    trial = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)
    if trial.returncode:
        raise RigError(f"The tools run only in a network namespace, and none can be made here: {trial.stderr.strip()}")


def _interfaces_up():
    with socket.socket() as probe:
        asked = (struct.pack(_IFREQ, name.encode(), 0) for _, name in socket.if_nameindex())
        answers = [struct.unpack(_IFREQ, fcntl.ioctl(probe, _SIOCGIFFLAGS, one)) for one in asked]
    return {name.rstrip(b"\0").decode() for name, flags in answers if flags & _IFF_UP}


def bring_up_loopback():
    """Only in a new namespace, where nothing is up yet."""
    if _interfaces_up():
        raise RigError("This is no new network namespace, so no tool is run.")
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack(_IFREQ, b"lo", _IFF_UP))


def reap():
    """The rig is the namespace's first process, so orphans fall to it. Their CPU time counts once they are reaped."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


class Sandbox:
    """`root` holds one tree at a time. `own` is for the rig's files, and lasts from tree to tree."""

    def __init__(self):
        if _interfaces_up() != {"lo"}:
            raise RigError("More than loopback can be reached from here, so no tool is run.")
        parent = Path(tempfile.gettempdir()).resolve()
        for path in (folder / name for folder in (parent, *parent.parents) for name in _READ_FROM_ABOVE):
            if path.exists():
                raise RigError(f"The tools would read {path}. Set TMPDIR to a folder that is not below it.")
        self._top = Path(tempfile.mkdtemp(prefix="compat", dir=parent))
        self.root, self.own = self._top / "tree", self._top / "own"
        self.home = self.root / "home"
        self._log = self.own / "output"
        (self.own / "tmp").mkdir(parents=True)
        self._path = ":".join(map(str, filter(None, (install.node_folder(), "/usr/bin", "/bin"))))

    def close(self):
        shutil.rmtree(self._top, ignore_errors=True)

    def last_output(self):
        return self._log.read_text(errors="replace")[-1500:] if self._log.exists() else ""

    @contextmanager
    def run(self, command, cwd, env, *, talk=False, terminal=False):
        """With `talk`, its input and output are pipes. It is killed on leaving, and when it outlasts our patience."""
        base = {"PATH": self._path, "HOME": str(self.home), "TMPDIR": str(self.own / "tmp"), "LANG": "C.UTF-8"}
        base["NODE_COMPILE_CACHE"] = str(self.own / "node-cache")
        command = list(map(str, command))
        with ExitStack() as stack:
            log = stack.enter_context(self._log.open("wb", buffering=0))
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            if talk:
                streams |= {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            if terminal:
                streams = dict.fromkeys(streams, stack.enter_context(_terminal(log)))
                base["TERM"] = "xterm-256color"
            process = subprocess.Popen(command, cwd=cwd, env=base | env, start_new_session=True, **streams)
            stack.enter_context(suppress(BrokenPipeError))
            stack.enter_context(process)
            stack.callback(_kill, process)
            if talk:  # its reader blocks; the other callers wait under deadlines of their own
                watchdog = threading.Timer(PATIENCE, _kill, (process,))
                watchdog.start()
                stack.callback(watchdog.cancel)
            yield process


def _kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def _terminal(log):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (30, 100))

    def drain():
        with suppress(OSError, ValueError), open(ours, "rb", buffering=0) as screen:
            shutil.copyfileobj(screen, log)

    threading.Thread(target=drain, daemon=True).start()
    try:
        yield theirs
    finally:
        os.close(theirs)
