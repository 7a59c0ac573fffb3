"""The start and end of a session as LSP 3.17 defines them, where pygls does not follow it."""

import os
import select
import sys
import threading
import time
from collections.abc import Generator
from enum import Enum
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol, default_converter, lsp_method
from pygls.protocol.json_rpc import RPCMessage

from subagentd.lsp import capabilities

_EXIT_GRACE_SECONDS = 3
_ANSWERED = object()
_INPUT_CLOSED = select.POLLHUP | getattr(select, "POLLRDHUP", 0)  # the second is for a socket, on Linux


def converter() -> Any:
    """LSP says to keep an unknown value of an enumeration, since a newer editor may send one."""

    def member_or_value(value: object, kind: type[Enum]) -> object:
        return next((member for member in kind if member.value == value), value)

    lenient = default_converter()  # type: ignore[no-untyped-call]
    for kind in vars(types).values():
        if isinstance(kind, type) and issubclass(kind, Enum):
            lenient.register_structure_hook(kind, member_or_value)
    return lenient


class Protocol(LanguageServerProtocol):
    """Answers every request, refuses those that come too early or too late, and decides the exit status."""

    exit_status = 0

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        # The daemon's ranges are in UTF-16, which every editor must support. pygls would take the editor's favourite.
        if params.capabilities.general:
            params.capabilities.general.position_encodings = None
        result: types.InitializeResult = yield from super().lsp_initialize(params)
        if capabilities.takes_code_actions(params.capabilities):
            # It needs no command, and VS Code refuses a second server that registers the same one.
            result.capabilities.execute_command_provider = None
        else:
            result.capabilities.code_action_provider = True
        return result

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" not in data or "method" not in data:
                raise
            self._send_response(data["id"], error=error.to_response_error())
            return _ANSWERED

    def refuse_unreadable(self, code: types.ErrorCodes, message: str) -> None:
        """pygls would leave out the id, which must be null."""
        self._send_data({"jsonrpc": "2.0", "id": None, "error": {"code": code.value, "message": message}})

    def handle_message(self, message: RPCMessage) -> None:
        if message is _ANSWERED:
            return
        if not hasattr(message, "jsonrpc"):
            self.refuse_unreadable(types.ErrorCodes.InvalidRequest, "The message is not one of JSON-RPC 2.0.")
            return
        method = getattr(message, "method", None)
        if method == types.EXIT:
            self.exit_status = 0 if self._shutdown else 1
            threading.Thread(target=self._force_exit, daemon=True).start()
        elif method and (refusal := self._refusal(method)):
            if (request_id := getattr(message, "id", None)) is not None:
                self._send_response(request_id, error=refusal)
            return
        super().handle_message(message)

    def exit_when_input_closes(self) -> None:
        """pygls notices that only between messages, so not while a write or a file system blocks its loop."""

        def watch() -> None:
            poll = select.poll()
            poll.register(sys.stdin, _INPUT_CLOSED)
            if poll.poll()[0][1] & _INPUT_CLOSED:
                self._force_exit()

        threading.Thread(target=watch, daemon=True).start()

    def _force_exit(self) -> None:
        """The orderly exit normally comes first."""
        time.sleep(_EXIT_GRACE_SECONDS)
        os._exit(self.exit_status)

    def _refusal(self, method: str) -> types.ResponseError | None:
        is_initialized = self._workspace is not None
        if self._shutdown:
            return types.ResponseError(types.ErrorCodes.InvalidRequest, "The server has been shut down.")
        if method == types.INITIALIZE and is_initialized:
            return types.ResponseError(types.ErrorCodes.InvalidRequest, "The server is already initialized.")
        if method != types.INITIALIZE and not is_initialized:
            return types.ResponseError(types.ErrorCodes.ServerNotInitialized, "Send `initialize` first.")
        return None
