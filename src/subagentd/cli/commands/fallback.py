"""Where a command gets its answers: from the daemon if it can give them, and otherwise from a scan of its own."""

import threading
import warnings
from collections.abc import Mapping
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any, Self

from subagentd import errors, ospath, system
from subagentd.cli.terminal.output import text
from subagentd.client.blocking import Client
from subagentd.client.calls import View, decode
from subagentd.client.queries import Queries
from subagentd.client.session import AnyStatus
from subagentd.model import encodable
from subagentd.version import __version__

_STALL_SECONDS = 3
_PROBE_SECONDS = 1
_LONGEST_SCAN_SECONDS = 120


class _UnusableError(errors.SubagentdError):
    """The daemon runs, but is not the one to answer."""


_DAEMON_FAILURES = (
    _UnusableError,
    errors.LimitError,
    errors.ProtocolError,
    errors.ReplyTimeoutError,
    errors.SocketError,
    errors.UnavailableError,
)


class DaemonOrScan(Queries):
    """Once the daemon has failed it, it says why on standard error and answers everything itself."""

    def __init__(self, socket: str | None, view: View) -> None:
        self._socket = socket
        self._workspace = ospath.abspath(view.get("workspace") or "/")
        self._local: Queries | None = None

    @cached_property
    def _client(self) -> Client:
        return Client(self._socket, timeout=_STALL_SECONDS)

    def __enter__(self) -> Self:
        if system.IS_WINDOWS or self._workspace != encodable(self._workspace):  # JSON could not name it
            self._fall_back(None)
            return self
        try:
            if (version := _health(self._client).version) != __version__:
                advice = "`subagentd stop` lets this one take over."
                raise _UnusableError(f"The daemon is version {version}, and this command is {__version__}. {advice}")
        except _DAEMON_FAILURES as error:
            self._fall_back(None if isinstance(error, errors.UnavailableError) else error)
        self._client.timeout = _LONGEST_SCAN_SECONDS
        return self

    def __exit__(self, *_: object) -> None:
        if not system.IS_WINDOWS:
            self._client.close()

    def request(self, method: str, params: Mapping[str, Any] | None = None) -> bytes:
        if self._local is not None:
            return self._local.request(method, params)
        try:
            return self._ask_daemon(method, params)
        except _DAEMON_FAILURES as error:
            return self._fall_back(error).request(method, params)

    def _ask_daemon(self, method: str, params: Mapping[str, Any] | None) -> bytes:
        """Waits for as long as the daemon is working: a long first scan is no stall."""
        outcomes: SimpleQueue[bytes | Exception] = SimpleQueue()

        def ask() -> None:
            try:
                outcomes.put(self._client.request(method, params))
            except Exception as error:
                outcomes.put(error)

        threading.Thread(target=ask, daemon=True).start()
        patience = _STALL_SECONDS
        while True:
            try:
                outcome = outcomes.get(timeout=patience)
            except Empty:
                self._require_progress()
                patience = _PROBE_SECONDS
                continue
            if isinstance(outcome, Exception):
                raise outcome
            return outcome

    def _require_progress(self) -> None:
        with Client(self._client.socket_path, timeout=_PROBE_SECONDS) as second:
            if _health(second).watcher.get("stalled"):
                raise _UnusableError("The daemon has stalled. `subagentd status` says on which path.")

    def _fall_back(self, cause: Exception | None) -> Queries:
        from subagentd.local import Local

        if cause is not None:
            reason = f"The daemon is full. {cause}" if isinstance(cause, errors.LimitError) else str(cause)
            from subagentd.cli.terminal import layout  # it is slow to import, and seldom needed

            layout.paragraph(text(f"Note: scanning without the daemon. {reason.rstrip('.')}."), rest="  ", err=True)
        self._local = Local()
        return self._local


def _health(client: Client) -> AnyStatus:
    try:
        with warnings.catch_warnings(action="ignore", category=errors.VersionWarning):
            return decode(client.request("status"), AnyStatus)
    except errors.ReplyTimeoutError:
        raise _UnusableError("The daemon has stalled, and does not answer `status`.") from None
