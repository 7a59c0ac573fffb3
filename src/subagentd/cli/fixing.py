"""What `check --diff` and `check --fix` print."""

import difflib
import os
import re
import sys
from collections.abc import Iterator

import click

from subagentd.cli import output
from subagentd.cli.output import count, say, text
from subagentd.client.calls import View
from subagentd.fixer.planning import Repair, repairs
from subagentd.fixer.writing import carry_out
from subagentd.local import Local
from subagentd.model import printable

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_KEPT_IN_A_PATCH = re.compile(r"(\t|\ufeff|\r$)")


def fix(view: View, *, user_files: bool) -> None:
    for repair in list(repairs(Local().scan(**view), user_files=user_files)):
        if reason := carry_out(repair):
            say(f"Skipped {output.path(repair.path)}: {text(reason)}", err=True)
        else:
            say(f"Fixed {output.path(repair.path)}: {text('; '.join(repair.titles))}", err=True)


def show_diff(view: View, *, user_files: bool) -> None:
    planned = repairs(Local().scan(**view), user_files=user_files)
    possible = [repair for repair in planned if not (repair.move_to and os.path.lexists(repair.move_to))]
    for repair in possible:
        for line in _patch(repair):
            shown = "".join(
                part if _KEPT_IN_A_PATCH.fullmatch(part) else printable(part) for part in _KEPT_IN_A_PATCH.split(line)
            )
            colour = {"+": "green", "-": "red", "@": "cyan"}.get(line[:1]) if sys.stdout.isatty() else None
            say(click.style(shown, fg=colour) if colour else shown)
    say(f"{count(len(possible), 'file')} would change.", err=True)


def _patch(repair: Repair) -> Iterator[str]:
    """In git's form, which can say that a file moves."""
    old, new = os.path.relpath(repair.path), os.path.relpath(repair.move_to or repair.path)
    yield f"diff --git a/{old} b/{new}"
    if repair.move_to:
        yield from (f"rename from {old}", f"rename to {new}")
    before, after = _LINE.findall(repair.before.decode()), _LINE.findall(repair.after.decode())
    for line in difflib.unified_diff(before, after, f"a/{old}", f"b/{new}"):
        yield line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"
