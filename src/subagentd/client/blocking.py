"""The blocking client, and its mirror. Neither is for use from several threads at once."""

import socket
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Self, Unpack

from subagentd import sockets
from subagentd.client.calls import PathLike, View, deadline_in, decode, time_left, view_params
from subagentd.client.queries import Queries
from subagentd.client.replica import FIRST_RETRY, LONGEST_RETRY, TRANSIENT_ERRORS, Replica
from subagentd.client.session import STATUS_SECONDS, Notification, Session, dial, lost, timed_out
from subagentd.errors import ProtocolError, RequestError, SubagentdError
from subagentd.protocol.events import Event
from subagentd.protocol.messages import Status, Subscribed


class Client(Queries):
    """A blocking client of the daemon, with one typed method for each of the protocol's.

    It connects on entry or at its first call. After a lost connection, the next call connects again.
    `timeout` is the seconds that one reply may take. With `start`, a daemon is started when none runs.
    """

    def __init__(self, socket: PathLike | None = None, *, timeout: float | None = 30, start: bool = False) -> None:
        self.socket_path = sockets.socket_path(socket)
        self.timeout = timeout
        self.start = start
        self._link: _Link | None = None
        self._mirrors: set[Mirror] = set()

    def __enter__(self) -> Self:
        self._connected()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes its mirrors too."""
        while self._mirrors:
            self._mirrors.pop().close()
        if self._link:
            self._link.close()
            self._link = None

    def request(self, method: str, params: Mapping[str, Any] | None = None) -> bytes:
        link = self._connected()
        try:
            result = link.call(method, params, self.timeout)
        except RequestError:
            link.read_status()  # another version is a likely cause
            raise
        if method != "shutdown":
            link.read_status(result if method == "status" else None)
        return result

    def subscribe(self, **view: Unpack[View]) -> Subscribed:
        """A snapshot. `notification` then gives what follows it; `mirror` does the bookkeeping for you."""
        return decode(self.request("subscribe", self._params(view)), Subscribed)

    def unsubscribe(self, subscription: int) -> None:
        self.request("unsubscribe", {"subscription": subscription})

    def status(self) -> Status:
        return decode(self.request("status"), Status)

    def shutdown(self) -> None:
        self.request("shutdown")

    def notification(self, timeout: float | None = None) -> Notification | None:
        """The next notification, or None if none comes in time."""
        link = self._link or self._connected()
        waiting = link.session.notifications
        return waiting.popleft() if link.read_until(lambda: bool(waiting), deadline_in(timeout)) else None

    def mirror(self, **view: Unpack[View]) -> "Mirror":
        """Follow a view, on a connection of its own."""
        mirror = Mirror(Client(self.socket_path, timeout=self.timeout, start=self.start), self._params(view))
        self._mirrors = {mirror, *(other for other in self._mirrors if not other.closed)}
        return mirror

    def _params(self, view: View, **own: object) -> dict[str, Any]:
        return view_params(view, self._link.session.variables if self._link else (), **own)

    def _connected(self) -> "_Link":
        if self._link is None or self._link.is_lost:
            self._link = _Link(dial(self.socket_path, start=self.start))
        return self._link


class _Link:
    """One connection: a socket and its session."""

    def __init__(self, connection: socket.socket) -> None:
        self.session = Session()
        self.is_lost = False
        self._socket = connection

    def close(self) -> None:
        self.is_lost = True
        self._socket.close()

    def call(self, method: str, params: Mapping[str, Any] | None, timeout: float | None) -> bytes:
        deadline = deadline_in(timeout)
        number, line = self.session.request(method, params)
        try:
            try:
                self._socket.settimeout(timeout)
                self._socket.sendall(line)
            except TimeoutError:
                self.close()  # half of a line has gone out
                raise timed_out(method, timeout) from None
            except OSError:
                pass  # the daemon may have said why it closed the connection
            if not self.read_until(lambda: self.session.is_answered(number), deadline):
                raise timed_out(method, timeout)
            return self.session.result(number)
        finally:
            self.session.forget(number)

    def read_status(self, status: bytes | None = None) -> None:
        if self.session.needs_status():
            with suppress(SubagentdError):
                self.session.read_status(status or self.call("status", None, STATUS_SECONDS))

    def read_until(self, is_done: Callable[[], bool], deadline: float | None) -> bool:
        while not is_done():
            try:
                self._socket.settimeout(time_left(deadline, default=None))
                if not (chunk := self._socket.recv(1 << 20)):
                    raise ConnectionResetError
                self.session.feed(chunk)
            except (TimeoutError, BlockingIOError):
                return False
            except (OSError, ProtocolError) as error:
                self.close()
                raise (error if isinstance(error, ProtocolError) else lost()) from None
        return True


class Mirror(Replica):
    """A live copy of one view. It is updated while it is waited on or iterated, and reconnects by itself."""

    def __init__(self, client: Client, params: Mapping[str, Any]) -> None:
        super().__init__(params, may_start=client.start)
        self._client = client
        try:
            self._subscribe()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[list[Event]]:
        while not self.closed:
            if events := self.wait():
                yield events

    def close(self) -> None:
        self.closed, self.connected = True, False
        self._client.close()

    def wait(self, timeout: float | None = None) -> list[Event]:
        """The next change, or after a lost connection all that changed meanwhile. Empty if none comes in time."""
        deadline, pause = deadline_in(timeout), FIRST_RETRY
        while not self.closed:
            try:
                if events := self._follow(deadline) if self.connected else self._subscribe():
                    return events
            except SubagentdError as error:
                self.connected = False
                self._client.close()
                if not isinstance(error, TRANSIENT_ERRORS):
                    raise
                time.sleep(min(pause, time_left(deadline, default=pause)))
                pause = min(2 * pause, LONGEST_RETRY)
            if time_left(deadline, default=1) == 0:
                break
        return []

    def _subscribe(self) -> list[Event]:
        self._client.start = self._may_start
        return self._take_snapshot(decode(self._client.request("subscribe", self._params), Subscribed))

    def _follow(self, deadline: float | None) -> list[Event]:
        return self._apply(self._client.notification(time_left(deadline, default=None)))
