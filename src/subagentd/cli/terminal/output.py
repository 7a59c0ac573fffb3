"""Escaping, colours and small phrases for terminal output. All text from a file goes through here.

Fitting text to the terminal's width is left to `layout`.
"""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterable

import click

from subagentd import ospath
from subagentd.environment import home
from subagentd.model import Diagnostic, printable

_COLOURS = {
    "loads": "green",
    "loaded": "green",
    "added": "green",
    "promoted": "green",
    "watching": "green",
    "updated": "cyan",
    "info": "cyan",
    "shadowed": "yellow",
    "merged": "yellow",
    "inactive": "yellow",
    "warning": "yellow",
    "degraded": "yellow",
    "rejected": "red",
    "blocked": "red",
    "cannot-start": "red",
    "gained": "red",
    "unloaded": "red",
    "removed": "red",
    "error": "red",
}
# DEL, the C1 controls, and text direction marks. JSON needs no escape for them, but a terminal does.
_ACTIVE_IN_JSON = rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xaa-\xae]|\xe2\x81[\xa6-\xa9]"


def say(line: str = "", *, err: bool = False) -> None:
    """For a line whose parts have been through `text`, `word` or `path`."""
    click.echo(line, err=err, color=False if os.environ.get("NO_COLOR") else None)


def say_json(data: bytes) -> None:
    if not data.isascii() or b"\x7f" in data:
        data = re.sub(_ACTIVE_IN_JSON, lambda odd: b"\\u%04x" % ord(odd[0].decode()), data)
    sys.stdout.buffer.write(data + b"\n")
    sys.stdout.buffer.flush()


def text(value: str, *, bold: bool = False, dim: bool = False) -> str:
    shown = printable(value)
    return click.style(shown, bold=bold or None, dim=dim or None) if bold or dim else shown


def word(value: str, shown: str | None = None) -> str:
    """A state, a severity or an event's type, in its colour. `shown` takes that colour in its place."""
    return click.style(printable(shown or value), fg=_COLOURS.get(value), bold=value == "error" or None)


def path(value: str | None) -> str:
    """Below the current folder or the home folder, it is shortened."""
    if value is None:
        return "(no file)"
    try:
        bases = [(ospath.abspath("."), ""), (home(), "~/")]
    except OSError:
        bases = []
    if bases and value == bases[0][0]:
        return "."
    short = (mark + value[len(base) + 1 :] for base, mark in bases if value.startswith(base + "/"))
    return printable(next(short, value))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tally(diagnostics: Iterable[Diagnostic]) -> str:
    """Empty without errors and warnings."""
    severities = Counter(diagnostic.severity for diagnostic in diagnostics if diagnostic.is_problem)
    return ", ".join(count(number, kind) for kind, number in sorted(severities.items()))


def location(diagnostic: Diagnostic, column: int | None = None) -> str:
    """`path:line:column`, as compilers write it, so that editors and terminals can follow it."""
    start = diagnostic.range.start if diagnostic.range else None
    line, column = (start.line, start.character if column is None else column) if start else (0, 0)
    shown = path(diagnostic.path)
    if shown.startswith("~/"):  # tools that follow such lines do not know `~`
        shown = printable(diagnostic.path or "")
    return f"{shown}:{line + 1}:{column + 1}"


def headline(diagnostic: Diagnostic, column: int | None = None) -> str:
    place = click.style(f"{location(diagnostic, column)}:", bold=True)
    code = text(diagnostic.code) + (" (ignored)" if diagnostic.ignored else "")
    return f"{place} {word(diagnostic.severity)} {code}: {text(diagnostic.message)}"
