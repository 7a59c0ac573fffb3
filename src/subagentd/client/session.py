"""The client's half of the protocol, and how it connects."""

import socket
import warnings
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from msgspec import Raw, Struct

from subagentd import errors, sockets
from subagentd.client.calls import decode, encode
from subagentd.protocol.events import (
    Changed,
    Closing,
    DefinitionEvent,
    DefinitionEventType,
    DiagnosticsEvent,
    Event,
    UnloadedEvent,
)
from subagentd.protocol.lines import LineSplitter
from subagentd.version import __version__

Notification = Changed | Closing
STATUS_SECONDS = 1

_EVENT_SHAPES: dict[str, type[Event]] = {
    **dict.fromkeys(get_args(DefinitionEventType), DefinitionEvent),
    "unloaded": UnloadedEvent,
    "diagnostics": DiagnosticsEvent,
}


class _Error(Struct):
    code: int
    message: str
    data: Any = None


class _Message(Struct):
    id: Any = None
    result: Raw = Raw()
    error: _Error | None = None
    method: str | None = None
    params: Raw = Raw()


class _RawChanged(Struct):
    subscription: int
    revision: int
    events: list[Raw]


class _Typed(Struct):
    type: str = ""


class AnyStatus(Struct):
    """The part of `status` that a client needs, from a daemon of any version."""

    version: str = "unknown"
    variables: Sequence[str] = ()
    watcher: dict[str, Any] = {}


class Session:
    """The state of one connection: it numbers requests, matches replies and queues notifications. It does no I/O."""

    def __init__(self) -> None:
        self.notifications: deque[Notification] = deque()
        self.variables: Sequence[str] = ()
        """The environment variables that the daemon asks for, once its status has been read."""
        self._status_was_asked = False
        self._lines = LineSplitter()
        self._last_id = 0
        self._replies: dict[int, _Message | None] = {}

    def request(self, method: str, params: Mapping[str, Any] | None) -> tuple[int, bytes]:
        self._last_id += 1
        line = encode({"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params or {}}) + b"\n"
        self._replies[self._last_id] = None
        return self._last_id, line

    def is_answered(self, request_id: int) -> bool:
        return self._replies[request_id] is not None

    def result(self, request_id: int) -> bytes:
        reply = self._replies[request_id]
        assert reply
        if reply.error:
            raise _exception(reply.error)
        return bytes(reply.result)

    def forget(self, request_id: int) -> None:
        """A reply that comes after this is dropped."""
        del self._replies[request_id]

    def feed(self, chunk: bytes) -> None:
        for line in filter(None, self._lines.feed(chunk)):
            message = decode(line, _Message)
            if message.method == "changed":
                self.notifications.append(_changed(decode(message.params, _RawChanged)))
            elif message.method == "closing":
                self.notifications.append(decode(message.params, Closing))
            elif message.method is None:
                # The daemon answers in order, so an error that names no request is about the oldest.
                oldest = next((number for number, reply in self._replies.items() if reply is None), None)
                number = oldest if message.id is None and message.error else message.id
                if isinstance(number, int) and number in self._replies:
                    self._replies[number] = message

    def needs_status(self) -> bool:
        """True once per connection."""
        is_due, self._status_was_asked = not self._status_was_asked, True
        return is_due

    def read_status(self, raw: bytes) -> None:
        """Note the daemon's variables, and warn if it is of another version."""
        status = decode(raw, AnyStatus)
        self.variables = status.variables
        if status.version != __version__:
            advice = "Run `subagentd stop`, and start it again."
            message = f"The daemon is version {status.version}, and this client is version {__version__}. {advice}"
            warnings.warn(message, errors.VersionWarning, stacklevel=2)


def _changed(raw: _RawChanged) -> Changed:
    """Events of a type that a later release adds are left out."""
    shapes = (_EVENT_SHAPES.get(decode(event, _Typed).type) for event in raw.events)
    events = [decode(event, shape) for event, shape in zip(raw.events, shapes, strict=True) if shape]
    return Changed(raw.subscription, raw.revision, events)


def _exception(error: _Error) -> errors.RequestError:
    if error.code == errors.NOT_FOUND:
        return errors.NotFoundError(
            error.message, error.data.get("suggestions", []) if isinstance(error.data, dict) else []
        )
    if error.code == errors.INVALID_PARAMS:
        return errors.InvalidParamsError(error.message)
    if error.code == errors.OVER_LIMIT:
        return errors.LimitError(error.message)
    return errors.RequestError(error.code, error.message, error.data)


def dial(path: str, *, start: bool) -> socket.socket:
    """Connect, to a daemon of our own user only. With `start`, one is started if none listens."""
    sockets.check_length(path)
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(5)
        connection.connect(path)
        if sockets.peer_is_us(connection, path):
            return connection
        connection.close()
        raise errors.SocketError(f"The socket {path} is served by another user, so nothing is sent to it.")
    except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
        connection.close()
    except OSError as error:
        connection.close()
        raise errors.UnavailableError(f"The daemon at {path} cannot be reached: {error.strerror or error}.") from None
    if not start:
        raise errors.UnavailableError(f"No daemon is running at {path}. `subagentd serve` starts one.")
    from subagentd.client import launch  # it needs `subprocess`, which is slow to import

    launch.start_daemon(path)
    return dial(path, start=False)


def lost() -> errors.UnavailableError:
    return errors.UnavailableError("The connection to the daemon was lost.")


def timed_out(method: str, timeout: float | None) -> errors.ReplyTimeoutError:
    return errors.ReplyTimeoutError(f"The daemon did not answer `{method}` within {timeout} seconds.")
