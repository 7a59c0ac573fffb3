"""`list`, `show`, `explain` and `hosts`: the commands that ask one question and print the answer."""

from typing import get_args

import click
import msgspec

from subagentd.cli.commands.fallback import DaemonOrScan
from subagentd.cli.commands.options import json_option, trust_option, view_options
from subagentd.cli.commands.selection import Selection
from subagentd.cli.terminal.output import say, say_json
from subagentd.client.calls import View, decode, view_params
from subagentd.model import Access
from subagentd.protocol.messages import Hosts, Listing, Match


@click.command("list")
@click.argument("pattern", required=False)
@click.option(
    "--can", type=click.Choice(get_args(Access)), multiple=True, help="Only agents that can do this. Repeatable."
)
@view_options
@trust_option
@json_option
@click.option("--prompts", is_flag=True, help="With --json, include each agent's prompt.")
def list_agents(
    pattern: str | None, can: tuple[str, ...], view: View, socket: str | None, as_json: bool, prompts: bool
) -> None:
    """List the agents, and which tools load each.

    PATTERN is any part of a name, or a whole name with wildcards such as 'test-*'. Case does not matter.
    """
    selection = Selection(pattern, can)
    with DaemonOrScan(socket, view) as source:
        result = source.request("list", view_params(view, prompts=prompts))
        if not as_json:
            from subagentd.cli.render import table, tools

            view = view | View(sync=False)
            versions = tools.notes(source.hosts(only_in_use=True, **view).hosts)
            table.show(decode(result, Listing), source.sources(**view), selection, versions)
            return
    if selection:
        listing = decode(result, Listing)
        result = msgspec.json.encode(selection.apply(listing))
        if note := selection.unknown_access_note(listing):
            say(note, err=True)
    say_json(result)


@click.command()
@click.argument("name")
@view_options
@trust_option
@json_option
def show(name: str, view: View, socket: str | None, as_json: bool) -> None:
    """Show the agent called NAME, with its prompt."""
    with DaemonOrScan(socket, view) as source:
        result = source.request("get", view_params(view, name=name, any_state=True))
    if as_json:
        say_json(result)
        return
    from subagentd.cli.render import pages

    pages.show_definition(decode(result, Match))


@click.command()
@click.argument("subject", metavar="NAME|PATH")
@view_options
@trust_option
@json_option
@click.option("-v", "--verbose", is_flag=True, help="List every folder that was searched.")
@click.option("--compare-versions", is_flag=True, help="Show it under each version of a tool, and what would change.")
def explain(subject: str, view: View, socket: str | None, as_json: bool, **flags: bool) -> None:
    """Say why an agent loads, or does not, in each tool.

    The argument is a path if it names a file, or contains a slash and is no agent's name.
    Exits with 1 when no tool has a valid definition of that name, or accepts that file.
    """
    from subagentd.cli.commands.inquiry import Inquiry

    with DaemonOrScan(socket, view) as source:
        inquiry = Inquiry(source, view, subject, every_version=flags["compare_versions"])
        if as_json:
            say_json(msgspec.json.encode(inquiry.explanation))
        else:
            from subagentd.cli.render import verdicts

            verdicts.show(inquiry, verbose=flags["verbose"])
    if not inquiry.is_found:
        raise SystemExit(1)


@click.command()
@view_options
@json_option
def hosts(view: View, socket: str | None, as_json: bool) -> None:
    """List the supported tools: which are in use here and why, and which version of each is installed."""
    with DaemonOrScan(socket, view) as source:
        result = source.request("hosts", view_params(view | View(host="all", cli_agents=None, plugin_files=())))
    if as_json:
        say_json(result)
        return
    from subagentd.cli.render import tools

    tools.show(decode(result, Hosts).hosts)
