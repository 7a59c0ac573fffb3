"""Where log lines go. A thread writes them, so a stalled pipe or a full disk costs lines and nothing else."""

import os
import select
import stat
import threading
from contextlib import suppress

from subagentd import limits
from subagentd.errors import ConfigError

_MOST_WAITING = 8 * limits.MIB
_STDERR = 2


class _Target:
    """Standard error, or a file that is rotated to `NAME.1` whenever it would exceed `most_bytes`."""

    def __init__(self, path: str | None, most_bytes: int) -> None:
        self.path = path
        self._most_bytes = most_bytes
        self._descriptor = _open(path) if path else _STDERR
        self._torn = False

    def write(self, line: bytes) -> None:
        self._rotate_if_full(len(line))
        rest = b"\n" + line if self._torn else line
        while rest:
            try:
                written = os.write(self._descriptor, rest)
            except BlockingIOError:
                select.select([], [self._descriptor], [])
            else:
                self._torn, rest = written < len(rest), rest[written:]

    def close(self) -> None:
        if self.path:
            os.close(self._descriptor)

    def _rotate_if_full(self, needed: int) -> None:
        if not (self.path and self._most_bytes):
            return
        status = os.fstat(self._descriptor)
        if stat.S_ISREG(status.st_mode) and status.st_size + needed > self._most_bytes:
            with suppress(FileNotFoundError):
                if os.path.samestat(status, os.stat(self.path)):  # else another daemon has rotated it
                    os.replace(self.path, f"{self.path}.1")
            full, self._descriptor = self._descriptor, _open(self.path)
            os.close(full)


def _open(path: str) -> int:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)


class Sink:
    def __init__(self) -> None:
        self.path: str | None = None
        self.dropped = 0
        self._changed = threading.Condition()
        self._queue: list[bytes | _Target] = []
        self._waiting_bytes = 0
        threading.Thread(target=self._drain, name="log", daemon=True).start()

    def open(self, path: str | None, most_bytes: int) -> None:
        try:
            target = _Target(path, most_bytes)
        except OSError as error:
            raise ConfigError(f"log_file: {path} cannot be opened: {error.strerror}") from None
        self.path = path
        with self._changed:
            self._queue.append(target)
            self._changed.notify_all()

    def msg(self, text: str) -> None:
        line = text.encode(errors="backslashreplace") + b"\n"
        with self._changed:
            if self._waiting_bytes + len(line) > _MOST_WAITING:
                self.dropped += 1
                return
            self._queue.append(line)
            self._waiting_bytes += len(line)
            self._changed.notify_all()

    debug = info = warning = error = critical = msg  # structlog calls the method that is named after the level

    def flush(self, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting_bytes, timeout)

    def _drain(self) -> None:
        target = _Target(None, 0)
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue)
                items, self._queue = self._queue, []
            done = lost = 0
            for item in items:
                if isinstance(item, _Target):
                    with suppress(OSError):
                        target.close()
                    target = item
                    continue
                done += len(item)
                try:
                    target.write(item)
                except OSError:
                    lost += 1
            with self._changed:
                self._waiting_bytes -= done
                self.dropped += lost
                self._changed.notify_all()
