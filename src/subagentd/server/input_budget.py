"""Bounds the memory that all connections' requests take together."""

from collections.abc import Iterator

from subagentd import limits
from subagentd.errors import LimitError
from subagentd.protocol.lines import LineSplitter

_ALWAYS_ALLOWED = 1 << 16


class InputBudget:
    """When it is exceeded, the longest unfinished line is refused, so a client that hoards does not lock others out."""

    def __init__(self) -> None:
        self.large: dict[RequestReader, int] = {}
        """The bytes of each connection whose line is large, whether it is still arriving or being answered."""

    def charge(self, reader: "RequestReader", size: int) -> None:
        self.large.pop(reader, None)
        if size <= _ALWAYS_ALLOWED:
            return
        self.large[reader] = size
        while sum(self.large.values()) > limits.ALL_REQUESTS_BYTES:
            unfinished = [one for one in self.large if not one.is_answering]
            if not unfinished:
                return
            longest = max(unfinished, key=self.large.__getitem__)
            del self.large[longest]
            longest.refuse_line()


class RequestReader:
    """One connection's bytes, as lines. An error stands for a line that was refused."""

    def __init__(self, budget: InputBudget) -> None:
        self.is_answering = False
        self._budget = budget
        self._lines = LineSplitter(limits.REQUEST_BYTES)
        self._refused = False

    def feed(self, chunk: bytes) -> Iterator[bytes | LimitError]:
        yield from self._take_refusal()
        for line in self._lines.feed(chunk):
            self.is_answering = True
            self._budget.charge(self, len(line or b""))
            yield LimitError("A request line is limited to 8 MiB") if line is None else line
            self.is_answering = False
        self._budget.charge(self, self._lines.buffered)
        yield from self._take_refusal()

    def refuse_line(self) -> None:
        self._lines.skip_line()
        self._refused = True

    def close(self) -> None:
        self._budget.charge(self, 0)

    def _take_refusal(self) -> Iterator[LimitError]:
        if self._refused:
            self._refused = False
            yield LimitError(f"All clients' requests together are limited to {limits.ALL_REQUESTS_BYTES >> 20} MiB")
