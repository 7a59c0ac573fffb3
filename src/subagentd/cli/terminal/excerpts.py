"""The source line under a diagnostic, with carets. A file is read only if the diagnostic says that it may be quoted."""

from subagentd import limits
from subagentd.cli.terminal import layout
from subagentd.formats.text import Lines, decode
from subagentd.model import Diagnostic, Position, printable
from subagentd.vfs import syscalls


class Excerpt:
    def __init__(self, diagnostic: Diagnostic) -> None:
        self._range = diagnostic.range
        path = diagnostic.path if diagnostic.quotable and diagnostic.range else None
        data = syscalls.read(path, limits.AGENT_FILE_BYTES) if path else None
        self._lines = Lines(decode(data).text if isinstance(data, bytes) else "")

    @property
    def column(self) -> int | None:
        """In characters. None when the text is not at hand."""
        return self._lines.column(self._range.start) if self._range and self._lines.text else None

    def marked(self, room: int) -> tuple[str, str] | None:
        """A window on the range's first line, and the carets to go under it."""
        if self._range is None or not (line := self._lines.line(self._range.start.line)).strip():
            return None
        number = self._range.start.line
        start = self._lines.column(self._range.start)
        end = self._lines.column(min(self._range.end, Position(number, 2 * len(line))))
        before, marked, after = (
            printable(part.replace("\t", "→"))
            for part in (line[:start][-2 * room :], line[start:end][: 2 * room], line[end:][: 2 * room])
        )
        before = layout.clip_start(before, max(room * 2 // 3, room - max(layout.width(marked + after), 1)))
        indent = layout.width(before)
        carets = "^" * max(min(layout.width(marked), room - indent), 1)
        return layout.clip_end(before + marked + after, room), " " * indent + carets
