"""One client. Its requests are taken one at a time, so one that floods or never reads delays only itself."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import chain

import anyio
from anyio.abc import SocketAttribute, SocketStream
from anyio.lowlevel import checkpoint
from msgspec import Raw

from subagentd.defects import describe
from subagentd.errors import INTERNAL_ERROR, LimitError, RequestError
from subagentd.logs import Log
from subagentd.protocol import rpc
from subagentd.protocol.events import Closing
from subagentd.server.input_budget import InputBudget, RequestReader
from subagentd.server.methods import Caller, Methods, Pieces
from subagentd.server.output_buffer import OutputBuffer

GONE = (anyio.EndOfStream, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)
_CLOSING_SECONDS = 0.15
_DEPARTURE_CHECK_SECONDS = 0.05
_FAILED = RequestError(INTERNAL_ERROR, "subagentd failed on this request. Its log says where; please report that")


class Connection:
    def __init__(self, stream: SocketStream, methods: Methods, budget: InputBudget, log: Log) -> None:
        self._stream = stream
        self._methods = methods
        self._log = log
        self._input = RequestReader(budget)
        self._output = OutputBuffer(stream)
        self._write_lock = anyio.Lock(fast_acquire=True)
        """Locked for a whole line, and from a `subscribe` until its reply is sent."""
        self._has_events = anyio.Event()
        self._answering = anyio.Event()
        self._caller = Caller(lambda: self._has_events.set())
        self._scope = anyio.CancelScope()
        self._last_line: bytes | None = None

    async def serve(self) -> None:
        self._methods.callers.add(self._caller)
        try:
            with self._scope:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(self._until_gone, self._send_events)
                    tasks.start_soon(self._until_gone, self._notice_departure)
                    await self._until_gone(self._answer_requests)
            if self._last_line and not self._output.mid_line:
                self._output.discard()
                with anyio.move_on_after(_CLOSING_SECONDS), suppress(*GONE):
                    await self._stream.send(self._last_line)
        finally:
            self._input.close()
            self._methods.callers.discard(self._caller)
            while self._caller.subscriptions:
                self._caller.subscriptions.popitem()[1].end()

    async def close(self, reason: str) -> None:
        """A line that is under way gets a moment to end."""
        self._last_line = rpc.notification("closing", Closing(reason))
        with anyio.move_on_after(_CLOSING_SECONDS):
            await self._write_lock.acquire()
        self._scope.cancel()

    async def _until_gone(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except GONE:
            pass
        except Exception as error:
            # A subscriber has missed a change, or a reply is cut short. A client that reconnects starts afresh.
            self._log.error("connection_failed", **describe(error))
            self._last_line = rpc.error_reply(rpc.NULL, _FAILED) + b"\n"
        self._scope.cancel()

    async def _notice_departure(self) -> None:
        """Nothing is read while a request is answered, so only this drops the work of a client that has left."""
        while True:
            await self._answering.wait()
            await anyio.sleep(_DEPARTURE_CHECK_SECONDS)
            if not self._input.is_answering:
                self._answering = anyio.Event()
            else:
                # This fails once the client has closed, but not if it has only shut its writing side.
                with suppress(BlockingIOError):
                    self._stream.extra(SocketAttribute.raw_socket).send(b"")

    async def _send_events(self) -> None:
        while True:
            await self._has_events.wait()
            self._has_events = anyio.Event()
            async with self._write_lock:
                for number, subscription in self._caller.subscriptions.items():
                    if events := subscription.take_events():
                        await self._output.write(
                            (rpc.changed_head(number, subscription.last_sent.revision), events, b"}}")
                        )
                        await self._output.end_line()

    async def _answer_requests(self) -> None:
        with suppress(anyio.EndOfStream):
            while True:
                for line in self._input.feed(await self._stream.receive()):
                    await self._answer_line(line)
        for line in self._input.feed(b"\n"):  # the last one may lack its ending
            await self._answer_line(line)
        async with self._write_lock:  # so that no notification is cut short
            self._scope.cancel()

    async def _answer_line(self, line: bytes | LimitError) -> None:
        if isinstance(line, bytes) and line.isspace():
            return
        self._answering.set()
        async with self._write_lock:
            try:
                if isinstance(line, LimitError):
                    raise line
                message = rpc.read_line(line)
            except RequestError as error:
                reply: Pieces | None = [rpc.error_reply(rpc.NULL, error)]
            else:
                if isinstance(message, list):
                    await self._answer_batch(message)
                    return
                reply = await self._reply_to(message)
            if reply is not None:
                await self._output.write(reply)
                await self._output.end_line()

    async def _answer_batch(self, batch: list[Raw]) -> None:
        separator = b"["
        for member in batch:
            await checkpoint()
            if (reply := await self._reply_to(rpc.read_member(member))) is not None:
                await self._output.write(chain([separator], reply))
                separator = b","
        if separator == b",":
            await self._output.write([b"]"])
            await self._output.end_line()

    async def _reply_to(self, request: rpc.Request) -> Pieces | None:
        """None for a notification."""
        request_id = rpc.reply_id(request)
        try:
            method = rpc.method_of(request)
        except RequestError as error:
            return [rpc.error_reply(request_id, error)]
        reply: Pieces
        try:
            params = rpc.read_params(method, request.params)
            reply = chain(
                [rpc.result_head(request_id)], await self._methods.table[method](self._caller, params), [b"}"]
            )
        except RequestError as error:
            reply = [rpc.error_reply(request_id, error)]
        except Exception as error:  # no state is changed here, so a defect costs one request
            self._log.error("request_failed", method=method, **describe(error))
            reply = [rpc.error_reply(request_id, _FAILED)]
        if len(request.id):
            return reply
        await checkpoint()
        return None
