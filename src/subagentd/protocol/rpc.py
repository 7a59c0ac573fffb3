"""The server's half of the JSON-RPC 2.0 envelope."""

import re
from functools import cache
from typing import Any

import msgspec
from msgspec import Raw, Struct

from subagentd import limits
from subagentd.errors import (
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    PARSE_ERROR,
    InvalidParamsError,
    LimitError,
    RequestError,
)
from subagentd.protocol.messages import METHODS, NoParams

NULL = b"null"
_ABSENT = Raw()
_NO_PARAMS = re.compile(rb"|null|\[\s*+\]")
_LONGEST_ECHO = 200


class Request(Struct, frozen=True):
    """Each part stays raw, so that a fault in one still leaves the id to answer to."""

    jsonrpc: Raw = _ABSENT
    method: Raw = _ABSENT
    id: Raw = _ABSENT
    params: Raw = _ABSENT


_decode_line = msgspec.json.Decoder(Request | list[Raw]).decode
_decode_text = msgspec.json.Decoder(str).decode


def read_line(line: bytes) -> Request | list[Raw]:
    """One request, or a batch."""
    try:
        if not line.isascii():
            line.decode()
        try:
            message: Request | list[Raw] = _decode_line(line)
        except msgspec.ValidationError:
            msgspec.json.decode(line, type=Raw)
            message = []
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise RequestError(PARSE_ERROR, "The line is not valid JSON in UTF-8") from None
    except RecursionError:
        raise RequestError(PARSE_ERROR, "The JSON is nested too deeply") from None
    if message == []:
        raise RequestError(INVALID_REQUEST, "A request is an object, and a batch is a list of one or more")
    if isinstance(message, list) and len(message) > limits.BATCH_REQUESTS:
        raise LimitError(f"A batch is limited to {limits.BATCH_REQUESTS:,} requests")
    return message


def read_member(member: Raw) -> Request:
    """What is not an object becomes an empty request, which is invalid."""
    try:
        return msgspec.json.decode(member, type=Request)
    except (msgspec.DecodeError, RecursionError):
        return Request()


def reply_id(request: Request) -> bytes:
    """The id as it was written; null where there is none that the standard allows."""
    written = bytes(request.id)
    return written if written and written[0] in b'"-0123456789' else NULL


def method_of(request: Request) -> str:
    """Checks the envelope. A fault here is answered even without an id."""
    method, params = _text(request.method), bytes(memoryview(request.params)[:1])
    if _text(request.jsonrpc) != "2.0":
        raise RequestError(INVALID_REQUEST, '`jsonrpc` must be "2.0"')
    if method is None:
        raise RequestError(INVALID_REQUEST, "`method` must be a string")
    if len(request.id) and reply_id(request) != bytes(request.id):
        raise RequestError(INVALID_REQUEST, "`id` must be a string, a number or null")
    if params not in (b"", b"{", b"[", b"n"):
        raise RequestError(INVALID_REQUEST, "`params` must be an object")
    return method


def read_params(method: str, raw: Raw | bytes) -> Any:
    if method not in METHODS:
        raise RequestError(METHOD_NOT_FOUND, f"There is no method `{method[:40]}`. Use one of: {', '.join(METHODS)}")
    written = bytes(raw)
    try:
        return _decoder(METHODS[method][0]).decode(b"{}" if _NO_PARAMS.fullmatch(written) else written)
    except msgspec.DecodeError as error:
        complaint, _, place = str(error).rpartition(" - at `$.") if " - at `$." in str(error) else (str(error), "", "")
        raise InvalidParamsError(f"{place[:-1] or 'params'}: {complaint[:_LONGEST_ECHO]}") from None
    except RecursionError:
        raise InvalidParamsError("params: they are nested too deeply") from None


@cache
def _decoder(shape: type[NoParams]) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape)


def _text(raw: Raw) -> str | None:
    try:
        return _decode_text(raw)
    except msgspec.DecodeError:
        return None


def result_head(request_id: bytes) -> bytes:
    """The result and a closing brace follow."""
    return b'{"jsonrpc":"2.0","id":%b,"result":' % request_id


def error_reply(request_id: bytes, error: RequestError) -> bytes:
    body = {"code": error.code, "message": error.message} | ({} if error.data is None else {"data": error.data})
    return b'{"jsonrpc":"2.0","id":%b,"error":%b}' % (request_id, msgspec.json.encode(body))


def notification(method: str, params: object) -> bytes:
    return msgspec.json.encode({"jsonrpc": "2.0", "method": method, "params": params}) + b"\n"


def changed_head(subscription: int, revision: int) -> bytes:
    """The events, which all subscribers share, and two closing braces follow."""
    head = b'{"jsonrpc":"2.0","method":"changed","params":{"subscription":%d,"revision":%d,"events":'
    return head % (subscription, revision)
