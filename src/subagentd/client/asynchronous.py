"""The async client, and its mirror. They run on asyncio and trio, and start no task of their own."""

from collections.abc import AsyncIterator, Callable, Generator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Self, Unpack

import anyio
from anyio import to_thread
from anyio.abc import UNIXSocketStream

from subagentd import sockets
from subagentd.client.calls import PathLike, View, deadline_in, decode, mirror_params, time_left, view_params
from subagentd.client.replica import FIRST_RETRY, LONGEST_RETRY, PASSING_TROUBLES, Replica
from subagentd.client.session import RELEASE_CHECK_SECONDS, Notification, Session, check_release, dial, late, lost
from subagentd.errors import ProtocolError, RequestError, SubagentdError
from subagentd.protocol.events import Event
from subagentd.protocol.messages import Explanation, FileKeys, Listing, Match, Sources, Status, Subscribed, Validation

_SHORTEST_WAIT = 0.005  # a scope that has expired already would never let a read begin
_GONE = (anyio.EndOfStream, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class AsyncClient:
    """As `Client`, and several tasks may call it at once."""

    def __init__(self, socket: PathLike | None = None, *, timeout: float | None = 30, start: bool = False) -> None:
        self.socket_path = sockets.socket_path(socket)
        self.timeout = timeout
        self.start = start
        self._link: _Link | None = None
        self._dialling = anyio.Lock(fast_acquire=True)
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
            await link.check_release()  # another release is a likely cause
            raise
        if method != "shutdown":
            await link.check_release(result if method == "status" else None)
        return result

    async def list(self, *, prompts: bool = False, **view: Unpack[View]) -> Listing:
        return decode(await self.request("list", view_params(view, prompts=prompts)), Listing)

    async def get(self, name: str | None = None, *, id: str | None = None, **view: Unpack[View]) -> Match:  # noqa: A002 (the protocol's name)
        return decode(await self.request("get", view_params(view, name=name, id=id)), Match)

    async def explain(
        self, name: str | None = None, *, path: PathLike | None = None, **view: Unpack[View]
    ) -> Explanation:
        return decode(await self.request("explain", view_params(view, name=name, path=path)), Explanation)

    async def validate(self, path: PathLike, text: str, **view: Unpack[View]) -> Validation:
        return decode(await self.request("validate", view_params(view, path=path, text=text)), Validation)

    async def sources(self, **view: Unpack[View]) -> Sources:
        return decode(await self.request("sources", view_params(view)), Sources)

    async def fields(self, path: PathLike, **view: Unpack[View]) -> FileKeys:
        return decode(await self.request("fields", view_params(view, path=path)), FileKeys)

    async def subscribe(self, **view: Unpack[View]) -> Subscribed:
        return decode(await self.request("subscribe", view_params(view)), Subscribed)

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
        mirror = AsyncMirror(AsyncClient(self.socket_path, timeout=self.timeout, start=self.start), view)
        self._mirrors = {mirror, *(other for other in self._mirrors if not other.closed)}
        return mirror

    async def _connected(self) -> "_Link":
        async with self._dialling:
            if self._link is None or self._link.is_lost:
                connection = await to_thread.run_sync(partial(dial, self.socket_path, start=self.start))
                self._link = _Link(await UNIXSocketStream.from_socket(connection))
            return self._link


class _Link:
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
            raise late(method, timeout)
        finally:
            self.session.forget(number)

    async def check_release(self, status: bytes | None = None) -> None:
        if self.session.take_release_check():
            with suppress(SubagentdError):
                check_release(status or await self.call("status", None, RELEASE_CHECK_SECONDS))

    async def read_until(self, is_done: Callable[[], bool]) -> None:
        """Whichever task gets here first reads for all of them."""
        while not is_done():
            if self._reading:
                await self._reading.wait()
                continue
            reading = self._reading = anyio.Event()
            try:
                self.session.view(await self._stream.receive(1 << 20))
            except (*_GONE, ProtocolError) as error:
                await self.close()
                raise (error if isinstance(error, ProtocolError) else lost()) from None
            finally:
                self._reading = None
                reading.set()

    async def _send(self, line: bytes) -> None:
        async with self._sending:
            try:
                with suppress(*_GONE):  # the daemon may have said why it hung up
                    await self._stream.send(line)
            except anyio.get_cancelled_exc_class():
                await self.close()  # half of a line may have gone out
                raise


class AsyncMirror(Replica):
    """As `Mirror`."""

    def __init__(self, client: AsyncClient, view: View) -> None:
        super().__init__(may_start=client.start)
        self._client = client
        self._params = mirror_params(view)

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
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
        await self._client.aclose()

    async def wait(self, timeout: float | None = None) -> list[Event]:
        deadline, pause = deadline_in(timeout), FIRST_RETRY
        while not self.closed:
            try:
                if events := await (self._follow(deadline) if self.connected else self._subscribe()):
                    return events
            except PASSING_TROUBLES:
                self.connected = False
                await anyio.sleep(min(pause, time_left(deadline, default=pause)))
                pause = min(2 * pause, LONGEST_RETRY)
            if time_left(deadline, default=1) == 0:
                break
        return []

    async def _subscribe(self) -> list[Event]:
        await self._client.aclose()  # an attempt that was cancelled may have left a subscription
        self._client.start = self._may_start
        return self._take_snapshot(decode(await self._client.request("subscribe", self._params), Subscribed))

    async def _follow(self, deadline: float | None) -> list[Event]:
        return self._apply(await self._client.notification(time_left(deadline, default=None)))
