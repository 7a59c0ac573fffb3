"""Where the socket is, whether that place is safe, and who is at the other end."""

import os
import socket
import stat
import struct
import sys

from subagentd import config, system
from subagentd.environment import home
from subagentd.errors import SocketError, UnavailableError

_LONGEST_PATH = 107 if sys.platform == "linux" else 103
_SOL_LOCAL, _LOCAL_PEERCRED = 0, 1  # macOS and the BSDs


def socket_path(given: str | os.PathLike[str] | None = None) -> str:
    """`TMPDIR` plays no part: an editor and a shell often disagree on it."""
    if system.IS_WINDOWS:
        raise UnavailableError(system.NO_DAEMON)
    chosen = given or os.environ.get("SUBAGENTD_SOCKET") or config.configured_socket()
    return os.path.abspath(chosen) if chosen else default_path()


def default_path() -> str:
    uid = os.geteuid()
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    if not os.path.isabs(runtime):
        if sys.platform == "darwin":  # which deletes old files in /tmp
            return os.path.join(home(), "Library/Application Support/subagentd/daemon.sock")
        runtime = f"/run/user/{uid}"
        if not os.path.isdir(runtime):
            return f"/tmp/subagentd-{uid}/daemon.sock"
    return os.path.join(runtime, "subagentd", "daemon.sock")


def check_length(path: str) -> None:
    if (length := len(os.fsencode(path))) > _LONGEST_PATH:
        raise SocketError(
            f"The socket path {path} is too long: it has {length} bytes, and the limit is {_LONGEST_PATH}. "
            "Choose a shorter one with --socket or SUBAGENTD_SOCKET."
        )


def prepare_folder(path: str) -> None:
    """Make the socket's folder, or check that nobody else could swap the socket in it."""
    check_length(path)
    folder = os.path.dirname(path)
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        entries = os.lstat(folder), os.stat(folder)
    except OSError as error:
        raise SocketError(f"The socket's folder {folder} cannot be made: {error.strerror}.") from None
    for entry in entries:
        # In a folder like /tmp, or through a link of root's, only root could touch our entries.
        shared_safely = entry.st_uid == 0 and (entry.st_mode & stat.S_ISVTX or stat.S_ISLNK(entry.st_mode))
        if entry.st_uid != os.geteuid() and not shared_safely:
            raise SocketError(
                f"The socket's folder {folder} is owned by another user (uid {entry.st_uid}). "
                "Choose one of your own with --socket or SUBAGENTD_SOCKET."
            )


def peer_is_us(connection: socket.socket, path: str) -> bool:
    """Where the system cannot name the peer, the owner of the socket, whose mode is 0600, stands for it."""
    if hasattr(socket, "SO_PEERCRED"):
        _, uid, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    else:
        try:
            _, uid = struct.unpack_from("II", connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERCRED, 128))
        except (OSError, struct.error):
            uid = os.stat(path).st_uid
    return bool(uid == os.geteuid())


def is_listening(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(path)
        except (BlockingIOError, TimeoutError):  # its queue is full
            return True
        except OSError:
            return False
    return True


def open_lock(path: str) -> int:
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
    except OSError as error:
        raise SocketError(f"The lock file {path} cannot be opened: {error.strerror}.") from None


def try_lock(descriptor: int) -> bool:
    """The lock goes when the descriptor is closed, so a crash leaves none behind."""
    import fcntl  # Windows has none, and imports this module with the client

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def lock_holder(path: str) -> str | None:
    """The process id of the daemon that holds a socket, if one does."""
    try:
        with open(f"{path}.lock", "rb") as lock:
            return None if try_lock(lock.fileno()) else lock.read(20).decode(errors="replace").strip()
    except OSError:
        return None
