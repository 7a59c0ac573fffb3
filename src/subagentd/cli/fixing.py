"""What `check --diff` and `check --fix` print."""

import difflib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from subagentd.cli import output
from subagentd.cli.output import count, say, text
from subagentd.client.calls import View
from subagentd.fixer.planning import FileFix, FixPlanner, Skipped
from subagentd.fixer.writing import write_fix
from subagentd.local import Local
from subagentd.model import printable

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_KEPT_IN_A_PATCH = re.compile(r"(\t|\ufeff|\r$)")


def _planned(view: View, *, user_files: bool) -> list[FileFix]:
    local = Local()
    widest = view | View(host="all", include_user=True, include_defaults=True, cli_agents=None, plugin_files=())
    planned = list(FixPlanner(local.scan(**view), local.scan(**widest), user_files=user_files).fixes())
    for one in planned:
        if isinstance(one, Skipped):
            say(f"Skipped {output.path(one.path)}: {text(one.reason)}", err=True)
    return [one for one in planned if isinstance(one, FileFix)]


def fix(view: View, *, user_files: bool) -> None:
    for file_fix in _planned(view, user_files=user_files):
        if reason := write_fix(file_fix):
            say(f"Skipped {output.path(file_fix.path)}: {text(reason)}", err=True)
        else:
            say(f"Fixed {output.path(file_fix.path)}: {text('; '.join(file_fix.titles))}", err=True)


def show_diff(view: View, *, user_files: bool) -> None:
    possible = _planned(view, user_files=user_files)
    for file_fix in possible:
        for line in _patch(file_fix):
            shown = "".join(
                part if _KEPT_IN_A_PATCH.fullmatch(part) else printable(part) for part in _KEPT_IN_A_PATCH.split(line)
            )
            colour = {"+": "green", "-": "red", "@": "cyan"}.get(line[:1]) if sys.stdout.isatty() else None
            say(click.style(shown, fg=colour) if colour else shown)
    say(f"{count(len(possible), 'file')} would change.", err=True)


def _patch(file_fix: FileFix) -> Iterator[str]:
    """In git's form, which can say that a file moves. git wants real paths, from the top of the repository."""
    here = Path.cwd()
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    old, new = (
        os.path.relpath(os.path.realpath(path), top) for path in (file_fix.path, file_fix.move_to or file_fix.path)
    )
    if file_fix.move_to and os.path.islink(file_fix.path):
        yield f"# The link {os.path.relpath(file_fix.path, top)} moves to {new}, which only --fix can do."
        new = old
        if file_fix.before == file_fix.after:
            return
    yield f"diff --git a/{old} b/{new}"
    if new != old:
        yield from (f"rename from {old}", f"rename to {new}")
    before, after = _LINE.findall(file_fix.before.decode()), _LINE.findall(file_fix.after.decode())
    for line in difflib.unified_diff(before, after, f"a/{old}", f"b/{new}"):
        yield line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"
