"""Which of one name's candidates wins in one host. A name is always resolved from all of them."""

from collections.abc import Iterable, Mapping
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import Fault, excerpt
from subagentd.hostkit.host import Host
from subagentd.hostkit.report import diagnose
from subagentd.hostkit.sources import Found, Reason
from subagentd.model import Diagnostic, HostState, Related, encodable

_MOST_RELATED = 5


class Verdict(Struct, frozen=True, gc=False):
    found: Found
    state: HostState
    diagnostics: tuple[Diagnostic, ...] = ()
    """Those that only the company of other files, or a setting, gives rise to."""

    @property
    def active(self) -> bool:
        return self.state in ("effective", "shadowed")


def sort_key(host: Host, found: Found) -> tuple[tuple[int, int], int, bytes]:
    return found.source.rank, found.source.order, host.path_order(found.path or "")


def tie_rule(host: Host, winner: Found, loser: Found) -> str:
    return (winner.source != loser.source and winner.source.tie_rule) or host.tie_rule


def resolve(host: Host, candidates: Iterable[Found], denied: Mapping[str, str]) -> dict[Found, Verdict]:
    """Best first. A file that two sources reach counts once, at its better rank."""
    ranked = list(candidates)
    if len(ranked) > 1:
        once: dict[str, Found] = {}
        for found in sorted(ranked, key=lambda found: sort_key(host, found)):
            once.setdefault(found.path or found.source.scope, found)
        ranked = list(once.values())
    verdicts: dict[Found, Verdict] = {}
    state: HostState = "effective"
    for original, found in zip(ranked, host.inherit(ranked), strict=True):
        if found.parsed.agent is None:
            verdicts[original] = Verdict(found, "rejected")
        elif reason := found.source.inactive or _denial(found, denied):
            verdicts[original] = Verdict(found, "inactive", _inactive(host, found, reason))
        else:
            verdicts[original] = Verdict(found, state)
            state = "shadowed"
    if len(verdicts) > 1:
        _add_collisions(host, verdicts)
    return verdicts


def _denial(found: Found, denied: Mapping[str, str]) -> Reason | None:
    settings = denied.get(found.name or "")
    return Reason("A rule in `permissions.deny` names this agent", "Remove that rule", settings) if settings else None


def _inactive(host: Host, found: Found, reason: Reason) -> tuple[Diagnostic, ...]:
    diagnostic = diagnose(host.name, "warning", Fault("inactive", reason.cause, reason.remedy), "does not offer it")
    related = (Related(encodable(reason.path), "decided here"),) if reason.path else ()
    return (replace(diagnostic, range=found.parsed.name_range, related=related),)


def _add_collisions(host: Host, verdicts: dict[Found, Verdict]) -> None:
    accepted = (original for original, verdict in verdicts.items() if verdict.state != "rejected")
    for _, group in groupby(list(accepted), key=lambda found: found.source.rank):
        tied = list(group)
        if len({found.real_path or found.path for found in tied}) < 2:
            continue
        for found in tied:
            verdict = verdicts[found]
            verdicts[found] = replace(verdict, diagnostics=(*verdict.diagnostics, _collision(host, found, tied)))


def _collision(host: Host, found: Found, tied: list[Found]) -> Diagnostic:
    first = tied[0]
    others = [other for other in tied[: _MOST_RELATED + 1] if other is not found][:_MOST_RELATED]
    rivals = "Another definition has" if len(tied) == 2 else f"{len(tied) - 1} other definitions have"
    cause = f"{rivals} the name {excerpt(found.name or '')} at the same rank"
    verb, loser = ("takes", others[0]) if found is first else ("passes over", found)
    effect = f"{verb} this one ({tie_rule(host, first, loser)})"
    diagnostic = diagnose(host.name, "warning", Fault("name-collision", cause, "Rename or remove one"), effect)
    related = [other.related("wins the tie" if other is first else "has the same name") for other in others]
    return replace(diagnostic, range=found.parsed.name_range, related=related)
