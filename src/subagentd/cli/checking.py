"""`check`."""

import click
import msgspec

from subagentd.cli.options import answers, json_option, view_options
from subagentd.cli.output import say_json
from subagentd.client.calls import View


@click.command()
@view_options
@json_option
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and change nothing.")
@click.option("--fix", is_flag=True, help="Mend the project's files wherever the intent is plain.")
@click.option("--fix-user", is_flag=True, help="As --fix, and mend user-level files too. Plugins are never touched.")
def check(view: View, socket: str | None, as_json: bool, strict: bool, diff: bool, fix: bool, fix_user: bool) -> None:
    """Report every file that a tool drops, cuts short or misreads. Exits with 1 on errors."""
    if diff and as_json:
        raise click.UsageError("--diff prints a patch, so it cannot go with --json.")
    if diff or fix or fix_user:
        from subagentd.cli import fixing

        (fixing.show_diff if diff else fixing.fix)(view, user_files=fix_user)
    with answers(socket, view) as source:
        diagnostics = source.list(**view).diagnostics
    if as_json:
        say_json(msgspec.json.encode({"diagnostics": diagnostics}))
    elif not diff:
        from subagentd.cli import findings

        findings.show(diagnostics, just_fixed=fix or fix_user)
    failing = ("error", "warning") if strict else ("error",)
    if any(one.severity in failing and one.code != "inactive" for one in diagnostics):
        raise SystemExit(1)
