"""Starts a detached daemon on demand."""

import os
import subprocess
import sys
import tempfile
import threading
import time

from subagentd import config, limits, sockets
from subagentd.environment import home, xdg_folder
from subagentd.errors import UnavailableError

_START_SECONDS = 30
_LOG_BYTES = 4 * limits.MIB
_SERVICE_VARIABLES = ("NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID", "LISTEN_PID", "LISTEN_FDS")


def start_daemon(path: str) -> None:
    """Returns once something listens. Of many callers at once, one starts it and the rest wait."""
    sockets.prepare_folder(path)
    deadline = time.monotonic() + _START_SECONDS
    start_lock = sockets.open_lock(f"{path}.start")
    try:
        while not sockets.is_listening(path):
            # A daemon that has the lock and does not listen is starting or stopping.
            if sockets.try_lock(start_lock) and sockets.lock_holder(path) is None:
                _spawn(path, deadline)
                return
            _pause(deadline)
    finally:
        os.close(start_lock)


def _spawn(path: str, deadline: float) -> None:
    log_file = config.load().log_file or os.path.join(
        xdg_folder("XDG_STATE_HOME", ".local/state"), "subagentd", "daemon.log"
    )
    # -P keeps the current folder off the import path.
    command = [sys.executable, "-P", "-m", "subagentd", "serve", "--socket", path]
    with tempfile.TemporaryFile(dir=os.path.dirname(path)) as error_output:
        daemon = subprocess.Popen(
            [*command, "--log-file", log_file, "--log-max-bytes", str(_LOG_BYTES)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=error_output,
            cwd=home() if os.path.isdir(home()) else "/",
            env={name: value for name, value in os.environ.items() if name not in _SERVICE_VARIABLES},
            start_new_session=True,
        )
        threading.Thread(target=daemon.wait, daemon=True).start()  # or it would stay as a zombie when it ends
        while not sockets.is_listening(path):
            if daemon.returncode is not None and sockets.lock_holder(path) is None:
                error_output.seek(0)
                reason = error_output.read(2000).decode(errors="replace").strip().removeprefix("Error: ")
                raise UnavailableError(f"The daemon did not start: {reason or f'see {log_file}'}")
            _pause(deadline)


def _pause(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise UnavailableError(f"No daemon came up within {_START_SECONDS} seconds.")
    time.sleep(0.02)
