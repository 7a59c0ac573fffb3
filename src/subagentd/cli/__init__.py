"""The `subagentd` command. Each subcommand imports its slow modules itself, so that all of them start fast."""

import gc
import io
import sys
import warnings
from typing import Any

import click

from subagentd import errors, system
from subagentd.catalog import TITLES
from subagentd.cli.commands import checking, hook, live, managing, queries, reviewing
from subagentd.cli.terminal.output import joined
from subagentd.model import printable
from subagentd.version import __version__

_NEED_A_DAEMON = ("serve", "service", "status", "stop", "socket-path", "watch", "connect", "lsp")
_EXIT_STATUSES = (
    ((errors.ConfigError, errors.GitError, errors.InvalidParamsError), 2),
    ((errors.UnavailableError, errors.ReplyTimeoutError), 3),
)


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except errors.SubagentdError as error:
            from subagentd.cli.terminal import layout

            near = error.suggestions if isinstance(error, errors.NotFoundError) else []
            hint = f". Did you mean {' or '.join(near)}?" if near else ""
            layout.paragraph(printable(f"Error: {error}{hint}"), rest="  ", err=True)
            ctx.exit(next((status for kinds, status in _EXIT_STATUSES if isinstance(error, kinds)), 1))


@click.group(
    "subagentd",
    cls=_Group,
    commands=[*queries.COMMANDS, checking.check, reviewing.diff, hook.pre_commit, *live.COMMANDS, *managing.COMMANDS],
    help=f"Say which subagents each coding tool would really load, and why. The tools are {joined(TITLES.values())}."
    "\n\nlist, show, explain, check and hosts ask the daemon if one runs, and otherwise scan once.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 fine, 1 findings or not found, 2 wrong usage, 3 no daemon.",
)
@click.version_option(__version__, message="%(prog)s %(version)s")
@click.pass_context
def subagentd(context: click.Context) -> None:
    if system.IS_WINDOWS and context.invoked_subcommand in _NEED_A_DAEMON:
        raise errors.UnavailableError(system.NO_DAEMON)


def main() -> None:
    system.prepare()
    gc.freeze()  # or the collector goes through every import again at exit
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: printable(f"Warning: {message}") + "\n"
    subagentd(prog_name="subagentd")
