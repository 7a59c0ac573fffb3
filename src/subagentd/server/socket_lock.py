"""Become the one daemon on a socket."""

import os
import socket
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from subagentd import limits, sockets
from subagentd.errors import SocketError

_LOCK_TIMEOUT = 0.25  # `stop` and others take the lock for an instant, to see whether it is free


class SocketLock:
    def __init__(self, listening: socket.socket, path: str, *, inherited: bool) -> None:
        self.socket = listening
        self.path = path
        self.is_inherited = inherited
        self._entry = None if inherited else os.stat(path)

    def is_intact(self) -> bool:
        """False once our socket was removed or replaced: nobody can reach us, and another daemon may start."""
        try:
            return self._entry is None or os.path.samestat(self._entry, os.stat(self.path))
        except FileNotFoundError:
            return False
        except OSError:
            return True


@contextmanager
def locked(path: str, inherited: socket.socket | None) -> Iterator[SocketLock]:
    """The lock is never released or removed: it goes with the process, so whoever waits for it waits for our end."""
    if inherited:
        path = os.fsdecode(inherited.getsockname())
        if path.startswith("/"):
            _lock(path)
        yield SocketLock(inherited, path, inherited=True)
        return
    sockets.prepare_folder(path)
    _refuse_other_files(path)
    _lock(path)
    lock = SocketLock(_bind(path), path, inherited=False)
    try:
        yield lock
    finally:
        if lock.is_intact():
            with suppress(OSError):
                os.unlink(path)


def _refuse_other_files(path: str) -> None:
    with suppress(OSError):
        if not stat.S_ISSOCK(os.lstat(path).st_mode):
            raise SocketError(
                f"{path} exists and is not a socket, so it is left alone. Move it, or choose another path."
            )


def _lock(path: str) -> None:
    lock = sockets.open_lock(f"{path}.lock")
    deadline = time.monotonic() + _LOCK_TIMEOUT
    while not sockets.try_lock(lock):
        if time.monotonic() > deadline:
            holder = sockets.lock_holder(path) or "unknown"
            raise SocketError(f"A daemon is already running on {path} (pid {holder}). `subagentd stop` ends it.")
        time.sleep(0.01)
    with suppress(OSError):  # on a full disk the lock still works; only its holder's pid is lost
        os.ftruncate(lock, 0)
        os.write(lock, b"%d\n" % os.getpid())


def _bind(path: str) -> socket.socket:
    if sockets.is_listening(path):
        raise SocketError(f"Something else is listening on {path}, such as systemd's subagentd.socket.")
    listening = socket.socket(socket.AF_UNIX)
    umask = os.umask(0o177)
    try:
        with suppress(FileNotFoundError):
            os.unlink(path)
        listening.bind(path)
        listening.listen(limits.CONNECTIONS)
    except OSError as error:
        listening.close()
        raise SocketError(f"The socket {path} cannot be made: {error.strerror or error}.") from None
    finally:
        os.umask(umask)
    return listening
