"""From each host's verdicts on one file to what a view shows of it: one host's answer, or the merged `all`."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from subagentd.catalog import HOST_NAMES
from subagentd.engine.ranking import Verdict, sort_key
from subagentd.hostkit.diagnostics import as_note
from subagentd.hostkit.host import Host
from subagentd.hostkit.planner import Plan
from subagentd.hostkit.sources import Found, Source
from subagentd.hosts import HOSTS
from subagentd.model import SCOPES, Access, Diagnostic, HostState

AccessByHost = dict[str, Sequence[Access] | None]
Verdicts = Mapping[str, list[Verdict]]


class Row(Struct, frozen=True, eq=False, gc=False):
    """A definition that a view lists, before it is ranked against others of its name."""

    found: Found
    place: Found
    """Decides the rank. It differs from `found` when another host reads a file that the folder's owner refuses."""
    hosts: dict[str, HostState]
    winner: Found | None = None
    """What shadows it, in the host that reads it."""
    other_access: AccessByHost | None = None
    merged_in: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.found.name or ""


def owned_folders(plan: Plan) -> list[str | None]:
    """The folders of its own that a host in use reads in full."""
    own = (one for one in plan.sources if plan.in_use and one.layout and one.origin == one.host)
    return [source.path for source in own if not (source.excluded or source.not_searched or source.plugin)]


def needed_sources(host: Host, plan: Plan, owned: Collection[str | None]) -> list[Source]:
    """What a host reads for the merged view. If it is not in use, it reads little or nothing of others' folders."""
    if plan.in_use:
        return plan.sources
    if not host.is_fallback:
        return [source for source in plan.sources if source.origin == source.host]
    return [
        replace(source, only_if_owner="refuses") if source.origin != source.host and source.path in owned else source
        for source in plan.sources
    ]


def host_rows(host: str, verdicts: list[Verdict]) -> list[Row]:
    return [
        Row(one.found, one.found, _shared_states((host, one.state)), one.winner, None, _merged_in([one], [host]))
        for one in verdicts
        if one.active
    ]


def merged_rows(verdicts: Verdicts, in_use: Collection[str]) -> list[Row]:
    """One row for each agent in a file: as its folder's owner reads it, else as the first host that accepts it does."""
    accepted = [one for host in verdicts.values() for one in host if one.state != "rejected" and one.found.path]
    if not accepted:
        return []
    reader = next((one for one in accepted if _is_owner(one)), accepted[0]).found.source.host
    owner = next((one.found for host in verdicts.values() for one in host if _is_owner(one)), None)
    states = {host: theirs[0].state for host, theirs in verdicts.items() if theirs and host in in_use}
    others = [theirs[0] for host, theirs in verdicts.items() if theirs and host != reader]
    return [
        Row(
            one.found,
            one.found if _is_owner(one) or owner is None else owner,
            _shared_states(*(states | {reader: one.state} if reader in states else states).items()),
            one.winner,
            _other_access(one, accepted, in_use) if accepted[1:] else None,
            _merged_in([one, *others], in_use),
        )
        for one in accepted
        if one.found.source.host == reader
    ]


def _merged_in(verdicts: list[Verdict], in_use: Collection[str]) -> tuple[str, ...]:
    merged = [one.found.source.host for one in verdicts if one.found.is_merged and one.winner]
    return tuple(host for host in merged if host in in_use) if merged else ()


def _other_access(shown: Verdict, accepted: list[Verdict], in_use: Collection[str]) -> AccessByHost:
    def access(verdict: Verdict) -> tuple[Access, ...] | None:
        agent = verdict.found.parsed.agent
        return None if agent is None or agent.access is None else tuple(agent.access)

    host = shown.found.source.host
    others = (one for one in accepted if one.active and host != one.found.source.host in in_use)
    return _shared_access(*((one.found.source.host, access(one)) for one in others if access(one) != access(shown)))


@lru_cache(maxsize=256)
def _shared_access(*access: tuple[str, tuple[Access, ...] | None]) -> AccessByHost:
    return dict(access)


@lru_cache(maxsize=256)
def _shared_states(*states: tuple[str, HostState]) -> dict[str, HostState]:
    """Most rows of a view have the same ones."""
    return dict(states)


def _is_owner(verdict: Verdict) -> bool:
    return verdict.found.source.host == verdict.found.source.origin


def merged_order(row: Row) -> tuple[object, ...]:
    source = row.place.source
    unused = not any(state in ("effective", "shadowed") for state in row.hosts.values())
    origin, reader = HOST_NAMES.index(source.origin), HOST_NAMES.index(source.host)
    return unused, SCOPES.index(source.tier), origin, reader != origin, reader, sort_key(HOSTS[source.host], row.place)


def host_order(row: Row) -> tuple[object, ...]:
    return row.winner is not None, sort_key(HOSTS[row.found.source.host], row.found)


def soften(diagnostics: list[Diagnostic], rows: list[Row]) -> list[Diagnostic]:
    """A file that one host in use reads is where it belongs, even if another does not look there."""
    if not any(state != "rejected" for row in rows for state in row.hosts.values()):
        return diagnostics
    return [as_note(one) if one.code == "misplaced" else one for one in diagnostics]
