"""Fit text to the terminal's width, measured in cells. The text is already escaped, and may contain colours.

wcwidth is slow to import, so it waits for text that has to be cut or wrapped, or is not ASCII.
"""

import os
import sys
from collections.abc import Sequence

import click

from subagentd.cli.terminal.output import say

GAP = 2
"""Cells between the columns of a table."""
_NARROWEST = 20


def width(value: str) -> int:
    if (plain := click.unstyle(value)).isascii() and plain.isprintable():
        return len(plain)
    import wcwidth

    return wcwidth.width(value)


def _clip(value: str, start: int, end: int = -1) -> str:
    import wcwidth

    return wcwidth.clip(value, start, end)


def columns() -> int | None:
    """None in a pipe, unless COLUMNS is set, so that `grep` and editors get each message on one line."""
    if os.environ.get("COLUMNS", "").isdecimal() or sys.stdout.isatty():
        import shutil

        return max(shutil.get_terminal_size().columns, _NARROWEST)
    return None


def paragraph(
    line: str, *, first: str = "", rest: str | None = None, err: bool = False, widest: int | None = None
) -> None:
    """Print a line, wrapped at spaces. `first` starts it and `rest` indents the remainder. A path stays whole.

    With `widest`, it is wrapped in a pipe too.
    """
    room = columns() or widest
    if room is None or width(first + line) <= room:
        say((first + line).rstrip(), err=err)
        return
    import wcwidth

    lines = wcwidth.wrap(
        line,
        room,
        initial_indent=first,
        subsequent_indent=" " * width(first) if rest is None else rest,
        line_break="ascii",
        break_long_words=not line.isascii(),  # several scripts have no spaces to break at
        break_on_hyphens=False,
    )
    say("\n".join(lines), err=err)


def clip_end(value: str, room: int) -> str:
    return value if width(value) <= room else _clip(value, 0, max(room - 1, 0)) + "…"


def clip_start(value: str, room: int) -> str:
    """For a path, whose end says the most."""
    excess = width(value) - room
    return value if excess <= 0 else "…" + _clip(value, excess + 1)


def clip_middle(value: str, room: int) -> str:
    """For a name, which may differ from its neighbours at either end."""
    return value if width(value) <= room else _clip(value, 0, room // 2) + clip_start(value, room - room // 2)


def column_widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(width, column)) for column in zip(*rows, strict=True)]


def row(cells: Sequence[str], widths: Sequence[int]) -> str:
    return (
        (" " * GAP).join(cell + " " * (room - width(cell)) for cell, room in zip(cells, widths, strict=True)).rstrip()
    )
