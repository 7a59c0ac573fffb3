"""`list` and `get`, which need only a snapshot."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import chain, islice
from typing import get_args

import msgspec

from subagentd.answers.params import exactly_one
from subagentd.engine.definitions import RankedDefinition
from subagentd.engine.snapshot import Snapshot
from subagentd.errors import NotFoundError
from subagentd.formats.document import cite
from subagentd.hosts import HOSTS
from subagentd.model import State
from subagentd.protocol.messages import GetParams, Match

_PER_PIECE = 64
_LONGEST_COMPARED = 64


def listing_members(snapshot: Snapshot, *, prompts: bool) -> Iterator[bytes]:
    """The members of the result's object, in pieces, so that a large one is never kept whole for one client."""
    entries = snapshot.entries()
    yield b'"revision":%d' % snapshot.revision
    for state in get_args(State):
        chosen = (entry for entry in entries if entry.definition.state == state)
        yield from _array(state, (entry.with_prompt() if prompts else entry.definition for entry in chosen))
    yield from _array("diagnostics", iter(snapshot.all_diagnostics()))


def _array(key: str, items: Iterator[object]) -> Iterator[bytes]:
    yield b',"%b":[' % key.encode()
    comma = b""
    while piece := list(islice(items, _PER_PIECE)):
        yield comma + msgspec.json.encode(piece)[1:-1]
        comma = b","
    yield b"]"


def exact_match(snapshot: Snapshot, params: GetParams) -> Match | None:
    exactly_one(name=params.name, id=params.id)
    if params.name is None:
        entry = snapshot.ids.get(params.id or "")
        return Match(entry.with_prompt()) if entry else None
    winners = [entry for entry in snapshot.names.get(params.name) or () if entry.definition.state == "effective"]
    return Match(winners[0].with_prompt(), [entry.definition for entry in winners[1:]]) if winners else None


def loose_match(snapshot: Snapshot, params: GetParams) -> Match:
    """Goes through every name, so it is for when `exact_match` has failed."""
    entries = [entry for entry in snapshot.entries() if params.any_state or entry.definition.state == "effective"]
    loose = [entry for entry in entries if entry.definition.state == "effective" and _is_matched_loosely(entry)]
    wanted = (params.name or "").lower()
    by_name = (entry for entry in loose if entry.definition.name.lower() == wanted)
    by_alias = (entry for entry in loose if wanted in map(str.lower, entry.definition.aliases))
    exact = (entry for entry in entries if params.name == entry.definition.name or params.id == entry.definition.id)
    if entry := next(exact if params.name is None else chain(by_name, by_alias, exact), None):
        return Match(entry.with_prompt())
    if params.name is None:
        raise NotFoundError(f"No definition has the id {cite(params.id or '')}", [])
    suggestions = near_names(params.name, (entry.definition.name for entry in entries))
    raise NotFoundError(f"No agent is called {cite(params.name)}", suggestions)


def _is_matched_loosely(entry: RankedDefinition) -> bool:
    return any(HOSTS[host].loose_names and state != "rejected" for host, state in entry.definition.hosts.items())


def near_names(wanted: str, names: Iterable[str]) -> list[str]:
    wanted = wanted[:_LONGEST_COMPARED].lower()
    by_lower = {name[:_LONGEST_COMPARED].lower(): name for name in sorted(names)}
    close = get_close_matches(wanted, by_lower, 3, 0.7)
    containing = [lower for lower in by_lower if len(wanted) > 2 and wanted in lower][:3]
    return [by_lower[lower] for lower in dict.fromkeys(close + containing)]
