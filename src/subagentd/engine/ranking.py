"""Which of the definitions that compete in one host wins. They are always resolved all together, never patched."""

from collections.abc import Collection, Iterator
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import Fault, cite
from subagentd.hostkit.host import Host
from subagentd.hostkit.planning.planner import Plan
from subagentd.hostkit.powers.programs import with_programs
from subagentd.hostkit.sources import Found, Reason
from subagentd.model import Diagnostic, HostState, Related, encodable

_MOST_RELATED = 5


class Standing(Struct, frozen=True, gc=False):
    """Where one definition stands among its rivals in one host. `found` is as the host's `combine` left it."""

    found: Found
    state: HostState
    diagnostics: tuple[Diagnostic, ...] = ()
    """Those that arise only from other files, or from a setting."""
    winner: Found | None = None
    """The definition that shadows it."""

    @property
    def all_diagnostics(self) -> tuple[Diagnostic, ...]:
        return self.found.parsed.diagnostics + self.diagnostics


def sort_key(host: Host, found: Found) -> tuple[tuple[int, int], int, bytes, int]:
    return found.source.rank, found.source.order, host.path_order(found.path or ""), found.part


def tie_rule(host: Host, winner: Found, loser: Found) -> str:
    return (winner.source != loser.source and winner.source.tie_rule) or host.tie_rule


def resolve(host: Host, candidates: Collection[Found], plan: Plan) -> dict[Found, Standing]:
    """Best first."""
    ranked = list(candidates)
    if len(ranked) > 1:
        ranked = _once_each(sorted(ranked, key=lambda found: sort_key(host, found)))
    standings: dict[Found, Standing] = {}
    active: dict[Found, Found] = {}
    listed = set()
    for original, found in zip(ranked, host.combine(ranked, plan.details), strict=True):
        if _identity(found) in listed:  # a file gives one name twice, and the two would share an id
            continue
        listed.add(_identity(found))
        if (agent := found.parsed.agent) and (agent.hooks or agent.mcp_servers):
            found = replace(found, parsed=replace(found.parsed, agent=with_programs(agent, host.server_tools)))
        if found.parsed.agent is None:
            standings[original] = Standing(found, "rejected")
        elif reason := next(reasons_against(found, plan), None):
            standings[original] = Standing(found, "inactive", _inactive(found, reason))
        else:
            standings[original] = Standing(found, "effective")
            active[original] = found
    if len(standings) > 1:
        for (original, found), winner in zip(active.items(), host.winners(list(active.values())), strict=True):
            if winner is not found:
                standings[original] = Standing(found, "shadowed", _lost_to_builtin(found, winner), winner)
        _add_collisions(host, standings)
    return standings


def _once_each(ranked: list[Found]) -> list[Found]:
    """A file that two sources reach counts at its best active rank, and has no standing at the other."""
    chosen: dict[object, Found] = {}
    for found in sorted(ranked, key=lambda found: found.source.inactive is not None):
        chosen.setdefault((_identity(found), found.part), found)
    return [found for found in ranked if chosen[_identity(found), found.part] is found]


def _identity(found: Found) -> tuple[str, str | None]:
    return found.path or found.source.scope, found.name


def reasons_against(found: Found, plan: Plan) -> Iterator[Reason]:
    """Why a valid definition is inactive. The first is the one to give."""
    return filter(None, chain((found.source.inactive, found.inactive), (gate(found) for gate in plan.gates)))


def _inactive(found: Found, reason: Reason) -> tuple[Diagnostic, ...]:
    related = (Related(encodable(reason.path), "decided here", reason.range),) if reason.path else ()
    diagnostic = found.diagnose(
        "warning", Fault("inactive", reason.cause, reason.remedy), "does not offer it", *related
    )
    return (replace(diagnostic, needs_consent=reason.needs_consent),)


def _lost_to_builtin(found: Found, winner: Found) -> tuple[Diagnostic, ...]:
    if winner.source.scope != "builtin":
        return ()
    fault = Fault("name-collision", f"A built-in agent has the name {cite(winner.name or '')}", "Rename this one")
    return (found.diagnose("warning", fault, "uses that and skips this one"),)


def _add_collisions(host: Host, standings: dict[Found, Standing]) -> None:
    ties: dict[object, list[Found]] = {}
    for original, standing in standings.items():
        if standing.state != "rejected":
            answering = None if standing.state == "inactive" else standing.winner or standing.found
            ties.setdefault((original.source.rank, host.name_key(original.name or ""), answering), []).append(original)
    for tied in ties.values():
        if len({found.real_path or found.path for found in tied}) < 2:
            continue
        for found in tied:
            standing = standings[found]
            standings[found] = replace(standing, diagnostics=(*standing.diagnostics, _collision(host, found, tied)))


def _collision(host: Host, found: Found, tied: list[Found]) -> Diagnostic:
    first = tied[0]
    others = [other for other in tied[: _MOST_RELATED + 1] if other is not found][:_MOST_RELATED]
    subject = "Another definition has" if len(tied) == 2 else f"{len(tied) - 1} other definitions have"
    cause = f"{subject} the name {cite(found.name or '')} at the same rank"
    verb, loser = ("takes", others[0]) if found is first else ("skips", found)
    effect = f"{verb} this one ({tie_rule(host, first, loser)})"
    related = [other.related("wins the tie" if other is first else "has the same name") for other in others]
    return found.diagnose("warning", Fault("name-collision", cause, "Rename or remove one"), effect, *related)
