"""Socket activation, readiness and the watchdog. Without a service manager, all of it does nothing."""

import os
import socket
from contextlib import suppress

from subagentd.errors import SocketError

_FIRST_DESCRIPTOR = 3


def inherited_listener() -> socket.socket | None:
    pid, count = os.environ.pop("LISTEN_PID", ""), os.environ.pop("LISTEN_FDS", "")
    if pid != str(os.getpid()) or count in ("", "0"):
        return None
    with suppress(OSError):
        listening = socket.socket(fileno=_FIRST_DESCRIPTOR)
        listening.set_inheritable(False)
        accepts = listening.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
        if count == "1" and accepts and (listening.family, listening.type) == (socket.AF_UNIX, socket.SOCK_STREAM):
            return listening
    raise SocketError("The service manager must pass exactly one listening Unix stream socket.")


def is_listening() -> bool:
    return bool(os.environ.get("NOTIFY_SOCKET"))


def notify(*assignments: str) -> None:
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.setblocking(False)
        channel.sendto("\n".join(assignments).encode(), "\0" + address[1:] if address[0] == "@" else address)


def watchdog_interval() -> float | None:
    """Seconds between pings: half of what the manager allows."""
    microseconds = os.environ.get("WATCHDOG_USEC", "")
    if not microseconds.isdecimal() or os.environ.get("WATCHDOG_PID", str(os.getpid())) != str(os.getpid()):
        return None
    return int(microseconds) / 2e6 or None
