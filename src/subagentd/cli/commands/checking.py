"""`check`: its flags, and the order of its steps. The fixes are in `fixing`, and each format has a module."""

import os
from typing import Any, get_args

import click
import msgspec
from msgspec.structs import replace

from subagentd.cli.commands import projects
from subagentd.cli.commands.options import chosen_format, view_options
from subagentd.cli.terminal.output import say, say_json, text
from subagentd.client.calls import View
from subagentd.model import Code, Diagnostic
from subagentd.protocol.messages import Checked


def _existing(_context: click.Context, _argument: click.Parameter, paths: tuple[str, ...]) -> tuple[str, ...]:
    """A broken link is there, and may be a finding."""
    for path in paths:
        if not os.path.lexists(path):
            raise click.BadParameter(f"{path!r} does not exist", param_hint="PATH")
    return paths


def _codes(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> set[str]:
    codes = {code.strip() for value in values for code in value.split(",")}
    if unknown := sorted(codes - set(get_args(Code))):
        raise click.BadParameter(f"{unknown[0]!r} is not a code. The codes are {', '.join(get_args(Code))}")
    return codes


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(), callback=_existing)
@view_options
@click.option("--format", "form", type=click.Choice(["text", "json", "github", "sarif"]), help="[default: text]")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("-v", "--verbose", is_flag=True, help="Show notes in text output too.")
@click.option("--select", metavar="CODE", multiple=True, callback=_codes, help="Report only this code. Repeatable.")
@click.option("--ignore", metavar="CODE", multiple=True, callback=_codes, help="Leave out this code. Repeatable.")
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
@click.option("--since", metavar="REF", help="Report only the findings that are new since this commit.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and change nothing.")
@click.option("--fix", is_flag=True, help="Fix the project's files wherever the intent is clear.")
@click.option("--fix-user", is_flag=True, help="As --fix, and fix user-level files too.")
def check(
    paths: tuple[str, ...], view: View, socket: str | None, select: set[str], ignore: set[str], **flags: Any
) -> None:
    """Report every file that a tool drops, cuts short or misreads. Exits with 1 on errors.

    With no PATH, it checks the whole repository as the tools on this machine see it, user-level files included.

    With PATHs, it checks those files and folders of a repository, with the same result on every machine: nested
    packages, plugins and extensions count, and nothing of the user's does. With --host, a folder that contains none
    of those is taken as an agents folder.
    """
    form = chosen_format(flags["form"], as_json=flags["as_json"])
    if flags["diff"] and form != "text":
        raise click.UsageError("--diff prints a patch, so it cannot go with --json or another --format.")
    _require_directories(view)

    def wanted(diagnostic: Diagnostic) -> bool:
        return not diagnostic.ignored and diagnostic.code not in ignore and (not select or diagnostic.code in select)

    fixes = flags["fix"] or flags["fix_user"]
    if fixes or flags["diff"]:
        if flags["since"] is not None:
            raise click.UsageError("--since cannot go with --fix or --diff.")
        from subagentd.cli.commands import fixing

        planned = fixing.plan(paths, view, wanted, user_files=flags["fix_user"])
        (fixing.show_diff if flags["diff"] else fixing.fix)(planned)
        paths = tuple(fixing.after_moves(path, planned) for path in paths)
    if flags["since"] is None:
        whole, notes = projects.check(paths, view, socket), list[str]()
    else:
        whole, notes = projects.check_since(flags["since"], paths, view)
    checked = replace(whole, diagnostics=list(filter(wanted, whole.diagnostics)))
    if not flags["diff"]:
        _print(checked, form, verbose=flags["verbose"])
    if not flags["diff"] and form != "json":
        from subagentd.cli.render.findings import show_summary

        ignored, verbose = len(whole.diagnostics) - len(checked.diagnostics), flags["verbose"] or form != "text"
        show_summary(checked, view["host"], ignored, verbose=verbose, just_fixed=fixes, err=form != "text")
    for note in notes:
        say(text(note), err=form != "text")
    failing = ("error", "warning") if flags["strict"] else ("error",)
    if any(one.severity in failing and one.code != "inactive" for one in checked.diagnostics):
        raise SystemExit(1)


def _require_directories(view: View) -> None:
    """Other commands accept a folder that may appear later. Here a typo would pass as a clean result."""
    for directory in view.get("directories", ()):
        if not os.path.isdir(directory["path"]):
            raise click.BadParameter(f"{directory['path']!r} is not a folder", param_hint="--directory")


def _print(checked: Checked, form: str, *, verbose: bool) -> None:
    if form == "json":
        assumed = {"assumed": checked.assumed} if checked.assumed else {}
        say_json(msgspec.json.encode({"diagnostics": checked.diagnostics, "files": checked.files, **assumed}))
    elif form == "text":
        from subagentd.cli.render import findings

        findings.show(one for one in checked.diagnostics if verbose or one.severity != "info")
    else:
        from subagentd.cli.render import ci_formats

        if form == "sarif":
            say_json(msgspec.json.format(msgspec.json.encode(ci_formats.sarif(checked))))
        else:
            for line in ci_formats.workflow_commands(checked):
                say(line)
