"""`list`, `show`, `explain` and `hosts`: the commands that ask one question and print the answer."""

from typing import get_args

import click
import msgspec

from subagentd.catalog import CATALOG
from subagentd.cli.commands.fallback import DaemonOrScan
from subagentd.cli.commands.options import json_option, view_options
from subagentd.cli.commands.selection import Selection
from subagentd.cli.terminal.output import say, say_json
from subagentd.client.calls import View, decode, view_params
from subagentd.model import Access
from subagentd.protocol.messages import Listing, Match


@click.command("list")
@click.argument("pattern", required=False)
@click.option(
    "--can", type=click.Choice(get_args(Access)), multiple=True, help="Only agents that can do this. Repeatable."
)
@view_options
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
            from subagentd.cli.render import table

            table.show(decode(result, Listing), source.sources(**(view | View(sync=False))), selection)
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
@json_option
@click.option("-v", "--verbose", is_flag=True, help="List every folder that was searched.")
def explain(subject: str, view: View, socket: str | None, as_json: bool, verbose: bool) -> None:
    """Say why an agent loads, or does not, in each tool.

    The argument is a path if it names a file, or contains a slash and is no agent's name.
    Exits with 1 when no tool has a valid definition of that name, or accepts that file.
    """
    from subagentd.cli.commands.inquiry import Inquiry

    with DaemonOrScan(socket, view) as source:
        inquiry = Inquiry(source, view, subject)
        if as_json:
            say_json(msgspec.json.encode(inquiry.explanation))
        else:
            from subagentd.cli.render import verdicts

            verdicts.show(inquiry, verbose=verbose)
    if not inquiry.is_found:
        raise SystemExit(1)


@click.command()
@view_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def hosts(view: View, socket: str | None, as_json: bool) -> None:
    """List the supported tools, and which are in use here."""
    with DaemonOrScan(socket, view) as source:
        sources = source.sources(**(view | View(host="all", cli_agents=None, plugin_files=())))
    in_use = [name for name, host in sources.hosts.items() if host.in_use]
    if as_json:
        listed = [
            {
                "name": name,
                "title": one.title,
                "version": one.version,
                "evidence": one.evidence,
                "in_use": name in in_use,
            }
            for name, one in CATALOG.items()
        ]
        say_json(msgspec.json.encode({"hosts": listed}))
        return
    from subagentd.cli.render import pages

    pages.show_hosts(in_use)


COMMANDS = (list_agents, show, explain, hosts)
