"""Cut a byte stream into lines, in linear time and bounded memory."""

from collections.abc import Iterator


class LineSplitter:
    def __init__(self, longest: int | None = None) -> None:
        self._longest = longest
        self._pieces: list[bytes] = []
        self._length = 0

    def feed(self, chunk: bytes) -> Iterator[bytes | None]:
        """None stands for a line that is too long. It comes as soon as that is known, and the rest is dropped."""
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            yield from self._take(piece)
            pieces, self._pieces, self._length = self._pieces, [], 0
            if pieces:
                yield b"".join(pieces)
        yield from self._take(rest)

    view = feed

    def _take(self, piece: bytes) -> Iterator[None]:
        before, self._length = self._length, self._length + len(piece)
        if self._longest is None or self._length <= self._longest:
            self._pieces += [piece] if piece else []
        elif before <= self._longest:
            self._pieces = []
            yield None
