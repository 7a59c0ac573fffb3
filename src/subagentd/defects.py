"""Describe an unexpected exception for the log. Its message is left out, since that may quote a file."""

import os
import traceback
from collections import deque

_MOST_KEPT = 100


def describe(error: BaseException) -> dict[str, object]:
    """The log keys `error` and `stack`."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    frames = traceback.extract_tb(error.__traceback__)
    return {
        "error": type(error).__name__,
        "stack": [f"{os.path.basename(one.filename)}:{one.lineno}" for one in frames],
    }


class Defects:
    """Exceptions that were contained, waiting to be logged. The engine has no log of its own."""

    def __init__(self) -> None:
        self._waiting: deque[dict[str, object]] = deque(maxlen=_MOST_KEPT)

    def record(self, error: Exception, **context: object) -> None:
        self._waiting.append(context | describe(error))

    def take(self) -> list[dict[str, object]]:
        return [self._waiting.popleft() for _ in range(len(self._waiting))]
