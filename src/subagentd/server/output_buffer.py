"""The writing side of a connection."""

from collections.abc import Iterable

from anyio.abc import ByteSendStream

_CHUNK = 1 << 16


class OutputBuffer:
    """Gathers small pieces into one write, and sends large ones without a copy."""

    def __init__(self, stream: ByteSendStream) -> None:
        self.mid_line = False
        """Whether part of a line may have gone out, so that nothing else can follow."""
        self._stream = stream
        self._gathered = bytearray()

    async def write(self, pieces: Iterable[bytes]) -> None:
        for piece in pieces:
            if len(piece) >= _CHUNK:
                await self._flush()
                await self._stream.send(piece)
                continue
            self._gathered += piece
            if len(self._gathered) >= _CHUNK:
                await self._flush()

    async def end_line(self) -> None:
        self._gathered += b"\n"
        await self._flush()
        self.mid_line = False

    def discard(self) -> None:
        self._gathered.clear()

    async def _flush(self) -> None:
        self.mid_line = True
        if self._gathered:
            data = bytes(self._gathered)
            self._gathered.clear()
            await self._stream.send(data)
