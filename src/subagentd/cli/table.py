"""The table that `list` prints."""

import shutil
import sys

from rich.cells import cell_len, set_cell_size

from subagentd.cli import output
from subagentd.cli.output import count, say, word
from subagentd.model import Definition, printable
from subagentd.protocol.messages import Listing, Sources

_WIDEST_NAME = 48
_NARROWEST_DESCRIPTION = 24
_PIPED_WIDTH = 120


def show(listing: Listing, sources: Sources) -> None:
    if listing.effective:
        _table(listing, [name for name, host in sources.hosts.items() if host.in_use])
        say()
    if all(definition.scope == "builtin" for definition in listing.effective):
        _where_it_looked(sources)
    problems = output.tally(listing.diagnostics)
    totals = f"{count(len(listing.effective), 'agent')}, {len(listing.shadowed):,} shadowed"
    say(f"{totals}; {problems}: run `subagentd check`" if problems else f"{totals}; no problems")
    for host in dict.fromkeys(one.host for one in listing.diagnostics if one.code == "host-fails"):
        say(f"{word('error')}: {printable(host)} loads none of these until its `host-fails` errors are mended")


def _table(listing: Listing, hosts: list[str]) -> None:
    losers: dict[str | None, list[Definition]] = {}
    for definition in listing.shadowed:
        losers.setdefault(definition.shadowed_by, []).append(definition)
    rows = [["NAME", "SCOPE", *(host.upper() for host in hosts), "DESCRIPTION"]]
    for winner in listing.effective:
        for one in (winner, *losers.get(winner.id, ())):
            name = printable(one.name if one is winner else f"└ {one.name}")
            last = printable(" ".join(one.description[:1000].split())) if one is winner else _place(one)
            rows.append([name, printable(one.scope), *(one.hosts.get(host, "-") for host in hosts), last])
    widths = [min(max(cell_len(row[at]) for row in rows), _WIDEST_NAME) for at in range(len(hosts) + 2)]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH
    room = max(room - sum(widths) - 2 * len(widths), _NARROWEST_DESCRIPTION)
    for *cells, last in rows:
        name, scope, *states = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True)
        )
        is_loser = name.startswith("└")
        last = last if is_loser or cell_len(last) <= room else set_cell_size(last, room - 1) + "…"
        styled = output.text(name, bold=not is_loser, dim=is_loser), scope, *map(word, states)
        say("  ".join([*styled, output.text(last, dim=is_loser)]))


def _place(definition: Definition) -> str:
    return "built in" if definition.scope == "builtin" else output.path(definition.path)


def _where_it_looked(sources: Sources) -> None:
    folders = {one.path: one.exists for host in sources.hosts.values() for one in host.searched}
    say("No agent files were loaded. Looked in:" if folders else "No agent files were loaded, and no folder was given.")
    for folder, exists in folders.items():
        say(f"  {output.path(folder)}" + ("" if exists else output.text("  (absent)", dim=True)))
    say()
