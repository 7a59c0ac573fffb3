"""Cut a byte stream into lines, in linear time and bounded memory."""

from collections.abc import Iterator


class LineSplitter:
    def __init__(self, longest: int | None = None) -> None:
        self.buffered = 0
        """The bytes of the unfinished line."""
        self._longest = longest
        self._pieces: list[bytes] = []
        self._skipping = False

    def feed(self, chunk: bytes) -> Iterator[bytes | None]:
        """None stands for a line that is too long. It comes as soon as that is known, and the rest is dropped."""
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            yield from self._take(piece)
            line = b"".join(self._pieces)
            self._pieces, self.buffered, self._skipping = [], 0, False
            if line:
                yield line
        yield from self._take(rest)

    def skip_line(self) -> None:
        """Drop the unfinished line, and what is still to come of it."""
        self._pieces, self.buffered, self._skipping = [], 0, True

    def _take(self, piece: bytes) -> Iterator[None]:
        if self._skipping or not piece:
            return
        self._pieces.append(piece)
        self.buffered += len(piece)
        if self._longest is not None and self.buffered > self._longest:
            self.skip_line()
            yield None
