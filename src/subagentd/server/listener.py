"""Accept connections from our own user, up to the limit, and close them at shutdown."""

import socket
from contextlib import suppress

import anyio
from anyio.abc import SocketAttribute, SocketListener, SocketStream

from subagentd import limits, sockets
from subagentd.errors import LimitError
from subagentd.logs import Log
from subagentd.protocol import rpc
from subagentd.server.connection import GONE, Connection
from subagentd.server.input_budget import InputBudget
from subagentd.server.methods import Methods

_ACCEPT_RETRY_SECONDS = 0.1


class Listener:
    def __init__(self, listening: socket.socket, path: str, methods: Methods, log: Log) -> None:
        self._socket = listening
        self._path = path
        self._methods = methods
        self._log = log
        self._connections: set[Connection] = set()
        self._accepting = anyio.CancelScope()
        self._reason = ""
        self._budget = InputBudget()

    async def run(self) -> None:
        """Returns after `close`, once every client has been told."""
        listener = await SocketListener.from_socket(self._socket)
        async with anyio.create_task_group() as tasks:
            with self._accepting:
                while True:
                    tasks.start_soon(self._admit, await self._accept(listener))
            for connection in self._connections:
                tasks.start_soon(connection.close, self._reason)

    def close(self, reason: str) -> None:
        self._reason = reason
        self._accepting.cancel()

    async def _accept(self, listener: SocketListener) -> SocketStream:
        reported = False
        while True:
            try:
                return await listener.accept()
            except (anyio.BrokenResourceError, OSError) as error:  # out of descriptors, for now
                if not reported:
                    self._log.warning("accept_failed", reason=str(error.__cause__ or error))
                reported = True
                await anyio.sleep(_ACCEPT_RETRY_SECONDS)

    async def _admit(self, stream: SocketStream) -> None:
        async with stream:
            if not sockets.peer_is_us(stream.extra(SocketAttribute.raw_socket), self._path):
                self._log.warning("connection_refused", reason="The peer is another user")
            elif len(self._connections) >= limits.CONNECTIONS:
                error = LimitError(f"The limit of {limits.CONNECTIONS} connections is reached")
                with suppress(*GONE):
                    await stream.send(rpc.error_reply(rpc.NULL, error) + b"\n")
            elif not self._reason:
                connection = Connection(stream, self._methods, self._budget, self._log)
                self._connections.add(connection)
                try:
                    await connection.serve()
                finally:
                    self._connections.remove(connection)
