"""From each host's verdicts on one file to what a view shows of it: one host's answer, or the merged `all`."""

from collections.abc import Collection, Mapping

from msgspec import Struct
from msgspec.structs import replace

from subagentd.catalog import HOST_NAMES
from subagentd.engine.ranking import Verdict, sort_key
from subagentd.hostkit.planner import Plan
from subagentd.hostkit.result import AgentParser
from subagentd.hostkit.sources import Found, Source
from subagentd.hosts import HOSTS
from subagentd.model import Diagnostic, HostState

Verdicts = Mapping[str, list[Verdict]]


class Row(Struct, frozen=True, gc=False):
    """A definition that a view lists, before it is ranked against others of its name."""

    found: Found
    place: Found
    """Decides the rank. It differs from `found` when VT Code reads a file that the folder's owner refuses."""
    hosts: dict[str, HostState]

    @property
    def name(self) -> str:
        return self.found.name or ""


def owned_folders(plan: Plan) -> dict[str | None, AgentParser]:
    """The folders of its own that a host in use reads in full."""
    whole = (
        one for one in plan.sources if one.layout and one.origin == one.host and not (one.excluded or one.not_searched)
    )
    return {source.path: source.parser for source in whole if plan.in_use and source.plugin is None}


def needed_sources(plan: Plan, owned: Mapping[str | None, AgentParser]) -> list[Source]:
    """A host that is not in use adds nothing to `all` about a file that the folder's owner accepts."""
    if plan.in_use:
        return plan.sources
    return [one if one.origin == one.host else replace(one, owner_parser=owned.get(one.path)) for one in plan.sources]


def host_rows(host: str, verdicts: list[Verdict]) -> list[Row]:
    return [Row(verdict.found, verdict.found, {host: verdict.state}) for verdict in verdicts if verdict.active]


def merged_rows(verdicts: Verdicts, in_use: Collection[str]) -> list[Row]:
    """One row per file, or per role where a config file declares several."""
    accepted = [one for host in verdicts.values() for one in host if one.state != "rejected" and one.found.path]
    if not accepted:
        return []
    reader = next((one for one in accepted if _is_owner(one)), accepted[0]).found.source.host
    owner = next((one.found for host in verdicts.values() for one in host if _is_owner(one)), None)
    rows = []
    for verdict in accepted:
        found = verdict.found
        if found.source.host == reader:
            states = {host: theirs[0].state for host, theirs in verdicts.items() if theirs and host in in_use}
            if reader in states:
                states[reader] = verdict.state
            rows.append(Row(found, found if _is_owner(verdict) or owner is None else owner, states))
    return rows


def _is_owner(verdict: Verdict) -> bool:
    return verdict.found.source.host == verdict.found.source.origin


def merged_order(row: Row) -> tuple[object, ...]:
    source = row.place.source
    unused = not any(state in ("effective", "shadowed") for state in row.hosts.values())
    origin = HOST_NAMES.index(source.origin)
    return unused, source.rank[0], origin, source.host != source.origin, sort_key(HOSTS[source.host], row.place)


def host_order(row: Row) -> tuple[object, ...]:
    return sort_key(HOSTS[row.found.source.host], row.found)


def soften(diagnostics: list[Diagnostic], rows: list[Row]) -> list[Diagnostic]:
    """A file that one host in use reads is where it belongs, even if another does not look there."""
    if not any(state != "rejected" for row in rows for state in row.hosts.values()):
        return diagnostics
    return [replace(one, severity="info", fix=None) if one.code == "misplaced" else one for one in diagnostics]
