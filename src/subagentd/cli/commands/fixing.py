"""`check --diff` and `check --fix`: run the fixer, and print what it does. The fixer decides what is safe."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence

import click

from subagentd import ospath
from subagentd.cli.commands.projects import parts, require_valid
from subagentd.cli.terminal import layout, output
from subagentd.cli.terminal.output import count, say, text
from subagentd.client.calls import View
from subagentd.config import Config
from subagentd.engine.safety.hunks import hunks
from subagentd.fixer.planning import FileFix, Skipped, plan_fixes
from subagentd.fixer.writing import write_fix
from subagentd.local import Local
from subagentd.model import Diagnostic, printable
from subagentd.project.ownership import git_root

Planned = list[FileFix | Skipped]

_KEPT_IN_A_PATCH = re.compile(r"(\t|\ufeff|\r$)")


def plan(paths: Sequence[str], view: View, wanted: Callable[[Diagnostic], bool], *, user_files: bool) -> Planned:
    planned: Planned = []
    for named, part in parts(paths, view):
        local = Local(Config() if paths else None)
        widest = part | View(host="all", include_user=True, include_defaults=True, cli_agents=None, plugin_files=())
        chosen = local.project(named, **part)
        require_valid(chosen.snapshot.all_diagnostics())
        planned += plan_fixes(chosen, local.project(named, **widest), wanted, user_files=user_files)
    return planned


def _possible(planned: Planned) -> list[FileFix]:
    for one in planned:
        if isinstance(one, Skipped):
            layout.paragraph(f"Skipped {output.path(one.path)}: {text(one.reason)}", rest="  ", err=True)
        elif one.withheld:
            layout.paragraph(f"Withheld a fix to {output.path(one.path)}: {text(one.withheld)}", rest="  ", err=True)
    return [one for one in planned if isinstance(one, FileFix)]


def fix(planned: Planned) -> None:
    for file_fix in _possible(planned):
        if reason := write_fix(file_fix):
            layout.paragraph(f"Skipped {output.path(file_fix.path)}: {text(reason)}", rest="  ", err=True)
        else:
            layout.paragraph(
                f"Fixed {output.path(file_fix.path)}: {text('; '.join(file_fix.titles))}", rest="  ", err=True
            )


def after_moves(path: str, planned: Planned) -> str:
    """Where a file is now that the fixes have been made."""
    moves = {one.real_path: one.move_to for one in planned if isinstance(one, FileFix)}
    return path if os.path.lexists(path) else moves.get(ospath.realpath(path)) or path


def show_diff(planned: Planned) -> None:
    possible = _possible(planned)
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
    top = git_root(ospath.abspath(".")) or ospath.abspath(".")
    old, new = (
        ospath.relpath(ospath.realpath(path), top) for path in (file_fix.path, file_fix.move_to or file_fix.path)
    )
    if file_fix.move_to and os.path.islink(file_fix.path):
        yield f"# The link {ospath.relpath(file_fix.path, top)} moves to {new}, which only --fix can do."
        new = old
        if file_fix.before == file_fix.after:
            return
    yield f"diff --git a/{old} b/{new}"
    if new != old:
        yield from (f"rename from {old}", f"rename to {new}")
    for line in _hunks(file_fix, f"a/{old}", f"b/{new}"):
        yield line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"


def _hunks(file_fix: FileFix, old: str, new: str) -> list[str]:
    patch = hunks(file_fix.before.decode(), file_fix.after.decode())
    if patch.is_masked or patch.lacks_context:
        means = "only --fix can apply it" if patch.is_masked else "`git apply` needs --unidiff-zero"
        note = f"The patch for {output.path(file_fix.path)} leaves out values that may be secret, so {means}."
        layout.paragraph(note, rest="  ", err=True)
    return [f"--- {old}\n", f"+++ {new}\n", *patch.lines] if patch.lines else []
