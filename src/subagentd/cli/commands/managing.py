"""`serve`, `status`, `stop`, `service`, and the commands that print a fact."""

import math
import os
import sys
import time
from contextlib import suppress
from typing import Any, get_args

import click
import msgspec
from msgspec.structs import replace

from subagentd import config, limits, ospath, sockets
from subagentd.cli.commands.options import FOLDER, current_folder, json_option, socket_option
from subagentd.cli.terminal.output import say, say_json, text
from subagentd.client.blocking import Client
from subagentd.client.calls import decode
from subagentd.errors import ConfigError, ReplyTimeoutError, UnavailableError
from subagentd.model import printable
from subagentd.protocol.messages import Status

_STOP_TIMEOUT = 10


@click.command()
@click.option(
    "-w",
    "--workspace",
    "workspaces",
    type=FOLDER,
    multiple=True,
    help="Watch and log this workspace. Repeatable.  [default: the config's, else the current folder]",
)
@socket_option
@click.option(
    "--sweep-interval",
    type=click.FloatRange(0, config.LONGEST_SWEEP_INTERVAL),
    metavar="SECONDS",
    help="How often to check every path for changes that the watcher missed; 0 is never.  "
    "[default: 10 for what events cannot cover, and rarely for the rest]",
)
@click.option(
    "--watcher",
    type=click.Choice(get_args(config.WatcherChoice)),
    help="How to notice changes: by events, by a sweep every second (poll), or by both (hybrid).  "
    "[default: auto, which is events on Linux and hybrid elsewhere]",
)
@click.option("--log-format", type=click.Choice(get_args(config.LogFormat)), help="[default: console on a terminal]")
@click.option("--log-level", type=click.Choice(get_args(config.LogLevel), case_sensitive=False), help="[default: info]")
@click.option("--log-file", type=click.Path(dir_okay=False), help="Log here, and not to standard error.")
@click.option(
    "--log-max-bytes",
    type=click.IntRange(0),
    default=0,
    metavar="BYTES",
    help="Rotate the log file to FILE.1 at this size.  [default: never]",
)
@click.option("--config", "config_file", type=click.Path(), help="[default: ~/.config/subagentd/config.toml]")
@click.option("--launchd", is_flag=True, hidden=True)
def serve(
    config_file: str | None, log_max_bytes: int, workspaces: tuple[str, ...], launchd: bool, **flags: Any
) -> None:
    """Run the daemon in the foreground.

    Flags override the config file. SIGHUP reads that file again, and reopens the log file.
    """
    from subagentd import daemon

    if math.isnan(flags["sweep_interval"] or 0):
        raise click.BadParameter("it is not a number", param_hint="--sweep-interval")
    flags["workspaces"] = tuple(map(ospath.abspath, workspaces)) or None
    flags["socket"] = flags["socket"] or os.environ.get("SUBAGENTD_SOCKET") or None
    flags["log_file"] = flags["log_file"] and ospath.abspath(flags["log_file"])
    given = {name: value for name, value in flags.items() if value is not None}
    config_file = config_file and ospath.abspath(config_file)
    here = () if workspaces else (current_folder(),)

    def read_settings() -> config.Config:
        settings = replace(config.load(config_file), **given)
        if len(settings.workspaces or ()) > limits.VIEWS:
            raise ConfigError(f"workspaces: there are more than the limit of {limits.VIEWS} views")
        return replace(settings, workspaces=here) if settings.workspaces is None else settings

    try:
        daemon.serve(read_settings, log_max_bytes)
    except ConfigError as error:
        if not launchd:
            raise
        # Trying again cannot help, and launchd does so after every exit status but 0.
        click.echo(printable(f"Error: {error}"), err=True)


@click.command()
@socket_option
@json_option
def status(socket: str | None, as_json: bool) -> None:
    """Show the daemon's health. Exits with 3 when none runs."""
    with Client(socket, timeout=10) as client:
        result = client.request("status")
    if as_json:
        say_json(result)
        return
    from subagentd.cli.render import pages

    pages.show_status(decode(result, Status))


@click.command()
@socket_option
def stop(socket: str | None) -> None:
    """Stop the daemon, and wait until it is gone."""
    say(f"Stopped the daemon (pid {_stop(socket)}).")


def _stop(socket: str | None) -> int:
    with Client(socket, timeout=_STOP_TIMEOUT) as client:
        pid = client.status().pid
        client.shutdown()
    deadline = time.monotonic() + _STOP_TIMEOUT
    while sockets.lock_holder(client.socket_path) in (str(pid), ""):
        if time.monotonic() > deadline:
            raise ReplyTimeoutError(f"The daemon (pid {pid}) is still running after {_STOP_TIMEOUT} seconds.")
        time.sleep(0.01)
    return pid


@click.group()
def service() -> None:
    """Install or remove the user service: systemd units, or a launchd agent on macOS."""


@service.command()
def install() -> None:
    """Write the service's files, enable it and start it. A file that you edited is left alone."""
    from subagentd.service import launchd, systemd

    settings = config.load()
    install_with = launchd.install if sys.platform == "darwin" else systemd.install

    def stop_daemon() -> None:
        with suppress(UnavailableError):
            _stop(settings.socket or sockets.default_path())

    try:
        complete = install_with(settings, stop_daemon, lambda line: say(text(line)))
    except OSError as error:
        raise click.ClickException(f"The service's files cannot be written: {error}") from None
    if os.environ.get("SUBAGENTD_SOCKET"):
        say("The service does not see SUBAGENTD_SOCKET. To move its socket, set `socket` in the config file.")
    raise SystemExit(not complete)


@service.command()
def uninstall() -> None:
    """Stop and disable the service, and remove those of its files that you did not edit."""
    from subagentd.service import launchd, systemd

    uninstall_with = launchd.uninstall if sys.platform == "darwin" else systemd.uninstall
    try:
        raise SystemExit(not uninstall_with(lambda line: say(text(line))))
    except OSError as error:
        raise click.ClickException(f"The service's files cannot be removed: {error}") from None


@click.command("socket-path")
@socket_option
def socket_path(socket: str | None) -> None:
    """Print the path of the daemon's socket."""
    click.echo(os.fsencode(sockets.socket_path(socket)))


@click.command()
def schema() -> None:
    """Print the protocol's JSON Schema."""
    from subagentd.protocol.schema import schema

    say_json(msgspec.json.format(msgspec.json.encode(schema())))


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the completion script for a shell.

    For example, in ~/.bashrc: eval "$(subagentd completion bash)"
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "subagentd", "_SUBAGENTD_COMPLETE", f"{shell}_source")
