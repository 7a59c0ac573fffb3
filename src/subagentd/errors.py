"""One exception family, for the daemon, the clients and the commands."""

from typing import Any

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
NOT_FOUND = -32001
OVER_LIMIT = -32002


class SubagentdError(Exception):
    """The base of everything that this package raises."""


class ConfigError(SubagentdError):
    """The config file or a flag is wrong. Trying again cannot help."""


class GitError(SubagentdError):
    """A commit is unknown or cannot be read. The message says what to fetch."""


class SocketError(SubagentdError):
    """The socket's path is taken, unsafe or unusable."""


class UnavailableError(SubagentdError):
    """No daemon listens, or the connection to it was lost."""


class ReplyTimeoutError(SubagentdError):
    """The daemon did not answer in time."""


class ProtocolError(SubagentdError):
    """The peer sent something that is not this protocol."""


class CorruptStateError(SubagentdError):
    """The engine may no longer match the disk. The daemon exits, since a restart is better than a wrong answer."""


class RequestError(SubagentdError):
    """A JSON-RPC error."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data

    def __reduce__(self) -> tuple[Any, ...]:
        """Its kinds have constructors of their own, which pickling would call with the wrong arguments."""
        return Exception.__new__, (type(self), *self.args), vars(self)


class InvalidParamsError(RequestError):
    """A parameter is unknown or has a bad value; the message names it."""

    def __init__(self, message: str) -> None:
        super().__init__(INVALID_PARAMS, message)


class NotFoundError(RequestError):
    """Nothing has that name or id."""

    def __init__(self, message: str, suggestions: list[str]) -> None:
        super().__init__(NOT_FOUND, message, {"suggestions": suggestions})
        self.suggestions = suggestions


class LimitError(RequestError):
    """The request would exceed a limit; the message names it."""

    def __init__(self, message: str) -> None:
        super().__init__(OVER_LIMIT, message)


class VersionWarning(UserWarning):
    """The daemon is of another release than this client."""
