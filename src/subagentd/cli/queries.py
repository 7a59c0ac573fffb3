"""`list`, `show` and `explain`."""

import os

import click

from subagentd.cli.options import answers, json_option, view_options
from subagentd.cli.output import say_json
from subagentd.client.calls import View, decode, view_params
from subagentd.model import encodable
from subagentd.protocol.messages import Explanation, Listing, Match


@click.command("list")
@view_options
@json_option
@click.option("--prompts", is_flag=True, help="With --json, include each agent's prompt.")
def list_agents(view: View, socket: str | None, as_json: bool, prompts: bool) -> None:
    """Show what wins, what it shadows, and how many problems there are."""
    with answers(socket, view) as source:
        result = source.request("list", view_params(view, prompts=prompts))
        if as_json:
            say_json(result)
            return
        from subagentd.cli import table

        view["sync"] = False
        table.show(decode(result, Listing), source.sources(**view))


@click.command()
@click.argument("name")
@view_options
@json_option
def show(name: str, view: View, socket: str | None, as_json: bool) -> None:
    """Show the agent called NAME, with its prompt."""
    with answers(socket, view) as source:
        result = source.request("get", view_params(view, name=name))
    if as_json:
        say_json(result)
        return
    from subagentd.cli import pages

    pages.show_definition(decode(result, Match).definition)


@click.command()
@click.argument("subject", metavar="NAME|PATH")
@view_options
@json_option
def explain(subject: str, view: View, socket: str | None, as_json: bool) -> None:
    """Say why an agent loads, or does not, in each tool.

    The argument is taken for a path if it holds a slash, or names a file that exists.
    Exits with 1 when no tool has a valid definition of that name, or takes that file.
    """
    is_path = "/" in subject or ("." in subject and os.path.lexists(subject))
    with answers(socket, view) as source:
        result = source.request("explain", view_params(view, **{"path" if is_path else "name": subject}))
    explanation = decode(result, Explanation)
    if as_json:
        say_json(result)
    else:
        from subagentd.cli import pages

        pages.show_explanation(subject, explanation, is_path=is_path)
    found = {candidate.definition.real_path for host in explanation.hosts.values() for candidate in host.candidates}
    if is_path:
        found &= {encodable(os.path.realpath(subject))}
    if not found:
        raise SystemExit(1)


COMMANDS = (list_agents, show, explain)
