"""Structured logs: one JSON object per line, or coloured text on a terminal."""

import logging
import os
from typing import Any

import msgspec
import structlog
from structlog.typing import EventDict, FilteringBoundLogger, Processor, WrappedLogger

from subagentd.config import LogFormat, LogLevel
from subagentd.logs.sink import Sink
from subagentd.model import encodable, printable

Log = FilteringBoundLogger
_LEVELS = logging.getLevelNamesMapping()


class Logs:
    """`log` stays valid while level, format and file change under it."""

    def __init__(self) -> None:
        self.sink = Sink()
        self._least = logging.INFO
        self._render: Processor = _as_json
        self.log: Log = structlog.wrap_logger(
            self.sink,
            processors=[self._filter, structlog.processors.TimeStamper("iso"), self._format],
            wrapper_class=structlog.make_filtering_bound_logger(logging.DEBUG),
        ).bind()

    def configure(self, level: LogLevel, style: LogFormat | None, path: str | None, most_bytes: int) -> None:
        """Changes nothing if the file cannot be opened."""
        self.sink.open(path, most_bytes)
        on_terminal = path is None and os.isatty(2)
        self._least = _LEVELS[level.upper()]
        if style == "console" or (style is None and on_terminal):
            colours = on_terminal and not os.environ.get("NO_COLOR")
            self._render = structlog.dev.ConsoleRenderer(colors=colours, sort_keys=False, pad_event_to=20)
        else:
            self._render = _as_json

    def is_enabled(self, level: LogLevel) -> bool:
        return _LEVELS[level.upper()] >= self._least

    def _filter(self, _logger: WrappedLogger, level: str, event: EventDict) -> EventDict:
        if _LEVELS[level.upper()] < self._least:
            raise structlog.DropEvent
        return event

    def _format(self, logger: WrappedLogger, level: str, event: EventDict) -> Any:
        clean = encodable if self._render is _as_json else printable
        ordered = {"timestamp": "", "level": level, "event": "", **event}
        safe = {key: clean(value) if isinstance(value, str) else value for key, value in ordered.items()}
        return self._render(logger, level, safe)


def _as_json(_logger: WrappedLogger, _level: str, event: EventDict) -> str:
    return msgspec.json.encode(event).decode()
