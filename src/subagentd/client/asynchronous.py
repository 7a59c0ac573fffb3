"""The async client, and its mirror. They run on asyncio and trio, and start no task of their own."""

from collections.abc import AsyncIterator, Callable, Generator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Self, Unpack

import anyio
from anyio import to_thread
from anyio.abc import UNIXSocketStream
from anyio.lowlevel import checkpoint

from subagentd import sockets
from subagentd.client.calls import PathLike, View, deadline_in, decode, time_left, view_params
from subagentd.client.replica import FIRST_RETRY, LONGEST_RETRY, TRANSIENT_ERRORS, Replica
from subagentd.client.session import STATUS_SECONDS, Notification, Session, dial, lost, timed_out
from subagentd.errors import ProtocolError, RequestError, SubagentdError
from subagentd.protocol.events import Event
from subagentd.protocol.messages import (
    Checked,
    Explanation,
    FileKeys,
    Hosts,
    Listing,
    Match,
    Sources,
    Status,
    Subscribed,
    Validation,
)

_SHORTEST_WAIT = 0.005  # a scope that has expired already would never let a read begin
_GONE = (anyio.EndOfStream, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class AsyncClient:
    """An async client of the daemon, with the arguments and methods of `Client`. Several tasks may share one."""

    def __init__(self, socket: PathLike | None = None, *, timeout: float | None = 30, start: bool = False) -> None:
        self.socket_path = sockets.socket_path(socket)
        self.timeout = timeout
        self.start = start
        self._link: _Link | None = None
        self._connecting = anyio.Lock(fast_acquire=True)
        self._mirrors: set[AsyncMirror] = set()

    async def __aenter__(self) -> Self:
        await self._connected()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Closes its mirrors too."""
        while self._mirrors:
            await self._mirrors.pop().aclose()
        if link := self._link:
            self._link = None
            await link.close()

    async def request(self, method: str, params: Mapping[str, Any] | None = None) -> bytes:
        """Call any method, and return its result as JSON."""
        link = await self._connected()
        try:
            result = await link.call(method, params, self.timeout)
        except RequestError:
            await link.read_status()  # another version is a likely cause
            raise
        if method != "shutdown":
            await link.read_status(result if method == "status" else None)
        return result

    async def list(self, *, prompts: bool = False, **view: Unpack[View]) -> Listing:
        return decode(await self.request("list", self._params(view, prompts=prompts)), Listing)

    async def get(self, name: str | None = None, *, id: str | None = None, **view: Unpack[View]) -> Match:  # noqa: A002 (the protocol's name)
        return decode(await self.request("get", self._params(view, name=name, id=id)), Match)

    async def explain(
        self, name: str | None = None, *, path: PathLike | None = None, **view: Unpack[View]
    ) -> Explanation:
        return decode(await self.request("explain", self._params(view, name=name, path=path)), Explanation)

    async def validate(self, path: PathLike, text: str, **view: Unpack[View]) -> Validation:
        return decode(await self.request("validate", self._params(view, path=path, text=text)), Validation)

    async def check(self, paths: Sequence[PathLike] = (), **view: Unpack[View]) -> Checked:
        return decode(await self.request("check", self._params(view, paths=paths)), Checked)

    async def sources(self, **view: Unpack[View]) -> Sources:
        return decode(await self.request("sources", self._params(view)), Sources)

    async def hosts(self, *, only_in_use: bool = False, **view: Unpack[View]) -> Hosts:
        return decode(await self.request("hosts", self._params(view, only_in_use=only_in_use)), Hosts)

    async def fields(self, path: PathLike, **view: Unpack[View]) -> FileKeys:
        return decode(await self.request("fields", self._params(view, path=path)), FileKeys)

    async def subscribe(self, **view: Unpack[View]) -> Subscribed:
        return decode(await self.request("subscribe", self._params(view)), Subscribed)

    async def unsubscribe(self, subscription: int) -> None:
        await self.request("unsubscribe", {"subscription": subscription})

    async def status(self) -> Status:
        return decode(await self.request("status"), Status)

    async def shutdown(self) -> None:
        await self.request("shutdown")

    async def notification(self, timeout: float | None = None) -> Notification | None:
        link = self._link or await self._connected()
        waiting = link.session.notifications
        with anyio.move_on_after(None if timeout is None else max(timeout, _SHORTEST_WAIT)):
            await link.read_until(lambda: bool(waiting))
        return waiting.popleft() if waiting else None

    def mirror(self, **view: Unpack[View]) -> "AsyncMirror":
        """Follow a view, on a connection of its own. Enter the result with `async with`, or await it."""
        client = AsyncClient(self.socket_path, timeout=self.timeout, start=self.start)
        return AsyncMirror(client, self._params(view), self._mirrors)

    def _params(self, view: View, **own: object) -> dict[str, Any]:
        return view_params(view, self._link.session.variables if self._link else (), **own)

    async def _connected(self) -> "_Link":
        async with self._connecting:
            if self._link is None or self._link.is_lost:
                connection = await to_thread.run_sync(partial(dial, self.socket_path, start=self.start))
                self._link = _Link(await UNIXSocketStream.from_socket(connection))
            return self._link


class _Link:
    """One connection: a stream and its session."""

    def __init__(self, stream: UNIXSocketStream) -> None:
        self.session = Session()
        self.is_lost = False
        self._stream = stream
        self._sending = anyio.Lock(fast_acquire=True)
        self._reading: anyio.Event | None = None

    async def close(self) -> None:
        self.is_lost = True
        with anyio.CancelScope(shield=True):
            await self._stream.aclose()

    async def call(self, method: str, params: Mapping[str, Any] | None, timeout: float | None) -> bytes:
        number, line = self.session.request(method, params)
        try:
            with anyio.move_on_after(timeout):
                await self._send(line)
                await self.read_until(lambda: self.session.is_answered(number))
                return self.session.result(number)
            raise timed_out(method, timeout)
        finally:
            self.session.forget(number)

    async def read_status(self, status: bytes | None = None) -> None:
        if self.session.needs_status():
            with suppress(SubagentdError):
                self.session.read_status(status or await self.call("status", None, STATUS_SECONDS))

    async def read_until(self, is_done: Callable[[], bool]) -> None:
        """Whichever task gets here first reads for all of them."""
        while not is_done():
            if self._reading:
                await self._reading.wait()
                continue
            reading = self._reading = anyio.Event()
            try:
                self.session.feed(await self._stream.receive(1 << 20))
            except (*_GONE, ProtocolError) as error:
                await self.close()
                raise (error if isinstance(error, ProtocolError) else lost()) from None
            finally:
                self._reading = None
                reading.set()

    async def _send(self, line: bytes) -> None:
        async with self._sending:
            try:
                with suppress(*_GONE):  # the daemon may have said why it closed the connection
                    await self._stream.send(line)
            except anyio.get_cancelled_exc_class():
                await self.close()  # half of a line may have gone out
                raise


class AsyncMirror(Replica):
    """A live copy of one view, like `Mirror`. Entering or awaiting it opens it, also after a failure or a close."""

    def __init__(self, client: AsyncClient, params: Mapping[str, Any], open_mirrors: set["AsyncMirror"]) -> None:
        super().__init__(params, may_start=client.start)
        self._client = client
        self._open_mirrors = open_mirrors
        open_mirrors.add(self)

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        self.closed = False
        self._open_mirrors.add(self)
        try:
            if not self.connected:
                await self._subscribe()
        except BaseException:
            await self.aclose()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def __aiter__(self) -> AsyncIterator[list[Event]]:
        while not self.closed:
            if events := await self.wait():
                yield events

    async def aclose(self) -> None:
        self.closed, self.connected = True, False
        self._open_mirrors.discard(self)
        await self._client.aclose()

    async def wait(self, timeout: float | None = None) -> list[Event]:
        """The next change, or after a lost connection all that changed meanwhile. Empty if none comes in time."""
        await checkpoint()  # a caller that loops on a closed mirror must not starve the other tasks
        deadline, pause = deadline_in(timeout), FIRST_RETRY
        while not self.closed:
            try:
                if events := await (self._follow(deadline) if self.connected else self._subscribe()):
                    return events
            except SubagentdError as error:
                self.connected = False
                if not isinstance(error, TRANSIENT_ERRORS):
                    raise
                await anyio.sleep(min(pause, time_left(deadline, default=pause)))
                pause = min(2 * pause, LONGEST_RETRY)
            if time_left(deadline, default=1) == 0:
                break
        return []

    async def _subscribe(self) -> list[Event]:
        await self._client.aclose()  # an attempt that was cancelled may have left a subscription
        self._client.start = self._may_start
        snapshot = decode(await self._client.request("subscribe", self._params), Subscribed)
        if self.closed:  # by another task, while this one connected
            await self._client.aclose()
            return []
        return self._take_snapshot(snapshot)

    async def _follow(self, deadline: float | None) -> list[Event]:
        return self._apply(await self._client.notification(time_left(deadline, default=None)))
