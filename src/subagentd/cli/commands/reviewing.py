"""`diff`: what a change lets agents do."""

import click
import msgspec

from subagentd.cli.commands.options import FOLDER, chosen_format, current_folder
from subagentd.cli.terminal.output import say, say_json


@click.command()
@click.argument("first", metavar="REF")
@click.argument("second", metavar="[REF]", required=False)
@click.option("-w", "--workspace", type=FOLDER, help="A folder of the repository.  [default: the current folder]")
@click.option("--format", "form", type=click.Choice(["text", "json", "github", "markdown"]), help="[default: text]")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--fail-on", type=click.Choice(["widen"]), help="Exit with 1 if any agent can do more than before.")
def diff(
    first: str, second: str | None, workspace: str | None, form: str | None, as_json: bool, fail_on: str | None
) -> None:
    """Say what a change lets agents do that they could not do before.

    It compares the repository at a commit with the working tree, or with a second commit, as `check PATH` sees them.
    A...B compares B with its merge base, as a pull request does.
    """
    form = chosen_format(form, as_json=as_json)
    from subagentd.review.diff import diff as compare

    report = compare(workspace or current_folder(), first, second)
    if form == "json":
        say_json(msgspec.json.encode(report))
    else:
        from subagentd.cli.render import review

        if form in ("github", "markdown"):
            for line in (review.workflow_commands if form == "github" else review.markdown)(report):
                say(line)
        else:
            review.show(report)
    if fail_on and report.widens:
        raise SystemExit(1)
