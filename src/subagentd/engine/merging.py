"""From each host's reading of one file to the rows that a view lists for it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import get_args

from msgspec import Struct

from subagentd.catalog import HOST_NAMES
from subagentd.engine.ranking import Standing, sort_key
from subagentd.hostkit.sources import Found
from subagentd.hosts import HOSTS
from subagentd.model import SCOPES, HostState, State, Verdict

_STATES: dict[HostState, State] = {"effective": "effective", "shadowed": "shadowed"}
_BEST_FIRST = get_args(HostState)

Reading = tuple[Standing, Verdict]


class Row(Struct, frozen=True, eq=False, gc=False):
    """One agent in one file. `found` is as the host that makes the most of it reads it, and may be served."""

    found: Found
    state: State
    hosts: dict[str, HostState]
    verdicts: dict[str, Verdict]
    winner: Found | None = None
    """What shadows it, in that host."""

    @property
    def name(self) -> str:
        return self.found.name or ""


def rows_of(readings: Sequence[Reading]) -> list[Row]:
    """Hosts may name a file's one agent differently. Where a file has several, they are told apart by name."""
    if len(readings) == 1 or len({one.found.source.host for one, _ in readings}) == len(readings):
        return [row_of(readings)]
    by_name: dict[tuple[str | None, str], dict[str, Reading]] = {}
    for reading in readings:
        found = reading[0].found
        place = found.path or found.source.scope  # a built-in and a command-line agent may share a name
        by_name.setdefault((found.name, place), {}).setdefault(found.source.host, reading)
    return [row_of(list(by_host.values())) for by_host in by_name.values()]


def row_of(readings: Sequence[Reading]) -> Row:
    """`readings` are of different hosts."""
    shown = (min(readings, key=_preference) if len(readings) > 1 else readings[0])[0]
    hosts, verdicts = _shared(*((one.found.source.host, one.state, verdict) for one, verdict in readings))
    return Row(shown.found, _STATES.get(shown.state, "unloaded"), hosts, verdicts, shown.winner)


def _preference(reading: Reading) -> tuple[int, bool]:
    source = reading[0].found.source
    return _BEST_FIRST.index(reading[0].state), source.host != source.origin


@lru_cache(maxsize=256)
def _shared(*readings: tuple[str, HostState, Verdict]) -> tuple[dict[str, HostState], dict[str, Verdict]]:
    """Most rows of a view have the same ones."""
    return {host: state for host, state, _ in readings}, {host: verdict for host, _, verdict in readings}


def row_order(row: Row) -> tuple[object, ...]:
    """For the rows of one name in the merged view. Copies for different tools go by scope, and then by tool."""
    source = row.found.source
    tools = HOST_NAMES.index(source.origin), source.host != source.origin, HOST_NAMES.index(source.host)
    return row.state != "effective", SCOPES.index(source.tier), tools, host_order(row)


def host_order(row: Row) -> tuple[object, ...]:
    return row.state != "effective", sort_key(HOSTS[row.found.source.host], row.found)
