"""The flags that several commands share."""

import functools
import os
from collections.abc import Callable
from typing import Any, get_args

import click
import msgspec

from subagentd import ospath
from subagentd.catalog import HOST_NAMES
from subagentd.client.calls import View
from subagentd.model import DirectoryScope

_CHOICES: dict[str, tuple[str, ...]] = {"host": HOST_NAMES, "scope": get_args(DirectoryScope)}

Command = Callable[..., None]
FOLDER = click.Path(exists=True, file_okay=False, readable=False)

socket_option = click.option("--socket", metavar="PATH", help="The daemon's socket.  [default: see socket-path]")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, as the protocol gives it.")

_VIEW_OPTIONS = (
    click.option("-w", "--workspace", type=FOLDER, help="Where the tool would start.  [default: the current folder]"),
    click.option("--host", type=click.Choice(["all", *HOST_NAMES]), help="One tool's answer.  [default: all]"),
    click.option("--no-user", is_flag=True, help="Leave out user-level folders."),
    click.option("--profile", metavar="NAME", help="The deepagents profile.  [default: the one it would use]"),
    click.option("--directory", metavar="HOST:SCOPE:PATH", multiple=True, help="One more agents folder. Repeatable."),
    click.option("--no-defaults", is_flag=True, help="Read only what --directory, --agents and --plugin-file give."),
    click.option("--agents", metavar="JSON", help="As the tool's own --agents. Makes vtcode the default host."),
    click.option("--plugin-file", metavar="PLUGIN=PATH", multiple=True, help="A VT Code plugin's agent. Repeatable."),
    socket_option,
)


def view_options(command: Command) -> Command:
    """Gives the command `view` and `socket`."""

    @functools.wraps(command)
    def with_view(**flags: Any) -> None:
        agents, plugin_files = flags.pop("agents"), flags.pop("plugin_file")
        view = View(
            workspace=flags.pop("workspace") or current_folder(),
            host=flags.pop("host") or ("vtcode" if agents or plugin_files else "all"),
            include_user=not flags.pop("no_user"),
            include_defaults=not flags.pop("no_defaults"),
            directories=[_parts("--directory", one, ":", "host", "scope", "path") for one in flags.pop("directory")],
            plugin_files=[_parts("--plugin-file", one, "=", "plugin", "path") for one in plugin_files],
            cli_agents=None if agents is None else _json_object(agents),
            sync=True,
        )
        if (profile := flags.pop("profile")) is not None:
            view["profile"] = profile
        command(view=view, **flags)

    return functools.reduce(lambda inner, option: option(inner), reversed(_VIEW_OPTIONS), with_view)


def trust_option(command: Command) -> Command:
    """Goes below `view_options`, and adds to `view`."""

    @functools.wraps(command)
    def with_trust(view: View, assume_trust: bool, **flags: Any) -> None:
        command(view=view | View(assume_trust=True) if assume_trust else view, **flags)

    words = "As if you had trusted this folder in each tool, and approved its agents."
    return click.option("--assume-trust", is_flag=True, help=words)(with_trust)


def chosen_format(form: str | None, *, as_json: bool) -> str:
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"--json cannot go with --format {form}.")
    return "json" if as_json else form or "text"


def current_folder() -> str:
    try:
        return ospath.abspath(".")
    except OSError:
        raise click.UsageError("The current folder no longer exists. Name a workspace with -w.") from None


def _parts(flag: str, value: str, separator: str, *names: str) -> dict[str, str]:
    parts = value.split(separator, len(names) - 1)
    if len(parts) < len(names) or not all(parts):
        raise click.BadParameter(f"write it as {separator.join(names).upper()}", param_hint=flag)
    for name, part in zip(names, parts, strict=True):
        if part not in (allowed := _CHOICES.get(name, (part,))):
            raise click.BadParameter(f"the {name} must be one of {', '.join(allowed)}", param_hint=flag)
    return dict(zip(names, [*parts[:-1], ospath.expanduser(parts[-1])], strict=True))


def _json_object(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(os.fsencode(text), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise click.BadParameter(f"it is not a JSON object: {error}", param_hint="--agents") from None
