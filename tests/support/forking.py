"""Starts the command without paying for Python's start and the imports, which take longer than most tests.

The process is still the test's own child, with its own environment, streams, signals and exit status. Any other
command is really executed, a `patched` one too.
"""

import atexit
import ctypes
import json
import os
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("subagentd"))
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")
_PR_SET_CHILD_SUBREAPER = 36


@cache
def _server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        command = [sys.executable, "-P", Path(__file__).with_name("fork_server.py"), str(theirs.fileno())]
        server = subprocess.Popen(command, env={}, cwd="/", stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()])
    atexit.register(lambda: (ours.close(), server.wait()))
    return ours


def _fork(request, streams):
    server, prctl = _server(), ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # only for now, since a detached daemon must not be adopted
    try:
        socket.send_fds(server, [json.dumps(request).encode()], streams)
        pid, _ = server.recv(32), server.recv(32)
    finally:
        prctl(_PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
    return int(pid)


class Process(subprocess.Popen):
    forks = False
    """The tests turn it on. The benchmark and the soak run measure real starts."""

    def __init__(self, arguments, *, env, **options):
        arguments = list(map(str, arguments))
        self._request = None
        if (
            self.forks
            and arguments[0] == COMMAND
            and options.keys() <= {"cwd", "stdin", "stdout", "stderr", "text"}
            and not any(name.startswith(_READ_AT_START) for name in env)
        ):
            cwd = os.path.abspath(options.get("cwd") or ".")
            self._request = {"arguments": arguments, "cwd": cwd, "env": {name: str(env[name]) for name in env}}
        super().__init__(arguments, env=env, **options)

    def _execute_child(self, *given):
        """Popen has no public way to take a process that was started elsewhere."""
        if not self._request:
            super()._execute_child(*given)
            return
        pipes = given[10:16]
        streams = [number if end == -1 else end for number, end in enumerate((pipes[0], pipes[3], pipes[5]))]
        self.pid, self._child_created = _fork(self._request, streams), True
        self._close_pipe_fds(*pipes)


def run(arguments, *, timeout, input=None, capture_output=False, check=False, **options):  # noqa: A002
    """As `subprocess.run`."""
    if input is not None:
        options["stdin"] = subprocess.PIPE
    if capture_output:
        options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with Process(arguments, **options) as process:
        try:
            output = process.communicate(input, timeout)
        finally:
            process.kill()
    done = subprocess.CompletedProcess(arguments, process.returncode, *output)
    if check:
        done.check_returncode()
    return done
