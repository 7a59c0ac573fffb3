"""Diagnostics as a compiler shows them: the place, the message, and the source line with a mark."""

from collections.abc import Sequence
from itertools import groupby

import click
from rich.cells import cell_len

from subagentd import limits
from subagentd.cli import output
from subagentd.cli.output import count, headline, say, text
from subagentd.formats.text import Lines, decode
from subagentd.model import Diagnostic, Position, Range, printable
from subagentd.vfs import syscalls

_BEFORE, _WIDTH = 50, 100


def show(diagnostics: Sequence[Diagnostic], *, just_fixed: bool) -> None:
    for path, group in groupby(diagnostics, key=lambda diagnostic: diagnostic.path):
        data = syscalls.read(path, limits.SETTINGS_FILE_BYTES) if path else None
        lines = Lines(decode(data).text if isinstance(data, bytes) else "")
        for diagnostic in group:
            _show_one(diagnostic, lines)
    notes = sum(diagnostic.severity == "info" for diagnostic in diagnostics)
    summary = (output.tally(diagnostics) or "No problems") + (f", {count(notes, 'note')}" if notes else "")
    fixable = len({diagnostic.path for diagnostic in diagnostics if diagnostic.fix})
    if fixable and not just_fixed:
        summary += f". A fix is offered for {count(fixable, 'file')}: see --diff and --fix"
    say(f"{summary}.")


def _show_one(diagnostic: Diagnostic, lines: Lines) -> None:
    place = diagnostic.range
    say(headline(diagnostic, lines.column(place.start) if place and lines.text else None))
    if place and lines.line(place.start.line).strip():
        source, marks = _marked(lines, place)
        number = str(place.start.line + 1)
        say(f"  {text(number + ' |', dim=True)} {source}")
        say(f"  {text(' ' * len(number) + ' |', dim=True)} {click.style(marks, bold=True)}")
    for related in diagnostic.related:
        say(f"  see {output.path(related.path)}: {text(related.message)}")
    if diagnostic.fix:
        say(f"  fix: {text(diagnostic.fix.title)}")
    say()


def _marked(lines: Lines, place: Range) -> tuple[str, str]:
    """A window on the first line of a range, and carets to go under it."""
    line = lines.line(place.start.line)
    start = lines.column(place.start)
    end = lines.column(min(place.end, Position(place.start.line, 2 * len(line))))
    left = max(start - _BEFORE, 0) if len(line) > _WIDTH else 0
    right = left + _WIDTH

    def shown(part: str) -> str:
        return printable(part.replace("\t", "→"))

    before = ("…" if left else "") + shown(line[left:start])
    source = before + shown(line[start:right]) + ("…" if line[right:] else "")
    return source, " " * cell_len(before) + "^" * max(cell_len(shown(line[start : min(end, right)])), 1)
