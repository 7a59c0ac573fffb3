"""The `subagentd` command. A subcommand is imported when it is asked for, and imports its slow modules itself."""

import atexit
import gc
import io
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from subagentd import errors, system
from subagentd.catalog import TITLES
from subagentd.model import joined, printable
from subagentd.version import __version__

_MODULES = {
    "queries": ("list", "show", "explain", "hosts"),
    "checking": ("check",),
    "reviewing": ("diff",),
    "hook": ("pre-commit",),
    "live": ("watch", "connect", "lsp"),
    "managing": ("serve", "status", "stop", "service", "socket-path", "schema", "completion"),
}
"""Each module of `commands`, with the names of the commands that it defines."""
_NEED_A_DAEMON = ("serve", "service", "status", "stop", "socket-path", "watch", "connect", "lsp")
_EXIT_STATUSES = (
    ((errors.ConfigError, errors.GitError, errors.InvalidParamsError), 2),
    ((errors.UnavailableError, errors.ReplyTimeoutError), 3),
)


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _MODULES.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """An unknown name loads them all, so that click can suggest one."""
        for module in [module for module, names in _MODULES.items() if cmd_name in names] or _MODULES:
            for value in vars(import_module(f"{__name__}.commands.{module}")).values():
                if isinstance(value, click.Command) and value.name in _MODULES[module]:
                    self.add_command(value)
        return self.commands.get(cmd_name)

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
    gc.set_threshold(100_000)  # imports and scans make many objects and almost no cycles
    atexit.register(gc.freeze)  # or the collector goes through them all at exit
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: printable(f"Warning: {message}") + "\n"
    subagentd(prog_name="subagentd")
