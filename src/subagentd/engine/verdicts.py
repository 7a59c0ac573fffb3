"""What happens to a file in a host, and why. This is the only place that says so; everything else shows it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from msgspec.structs import replace

from subagentd.engine.ranking import Standing, tie_rule
from subagentd.hostkit.sources import Found, stem
from subagentd.hosts import HOSTS
from subagentd.model import Access, Agent, Diagnostic, Outcome, Program, Verdict, encodable
from subagentd.wording import scope_word

Blockers = Mapping[str, str]
"""For each host that loads no agents at all, the first path that stops it."""

_UNKNOWN_AGENT = Agent(name="", description="")


def outcome_of(standing: Standing) -> Outcome:
    """Unless another file blocks its host."""
    if standing.winner:
        return "merged" if standing.found.is_merged else "shadowed"
    if standing.state == "inactive":
        return "inactive"
    codes = [one.code for one in standing.all_diagnostics]
    if standing.state == "effective":
        return "cannot-start" if "cannot-start" in codes else "loads"
    return "unknown" if "internal-error" in codes else "rejected"


def loads_with_consent(standing: Standing) -> bool:
    """Whether it loads, or would once the user has trusted the project and approved the agent."""
    lacks_consent = any(one.needs_consent for one in standing.diagnostics)
    return outcome_of(replace(standing, state="effective") if lacks_consent else standing) == "loads"


def verdict_on(standing: Standing, diagnostics: Sequence[Diagnostic]) -> Verdict:
    """`diagnostics` are the host's on this definition, as clients get them, so a reason reveals no more."""
    found, winner, outcome = standing.found, standing.winner, outcome_of(standing)
    agent = found.parsed.agent or found.parsed.meant or _UNKNOWN_AGENT
    access = None if agent.access is None else tuple(agent.access)
    verdict = _shared(outcome, access, tuple(agent.programs), tuple(agent.unknown_tools))
    if winner:
        reason = found.explanation or _why_it_loses(found, winner)
        return replace(
            verdict, reason=reason, decided_by=winner.path and encodable(winner.path), winner=winner.identifier()
        )
    if outcome == "loads":
        return replace(verdict, reason=found.explanation) if found.explanation else verdict
    if outcome == "inactive":
        switch = next(one for one in reversed(diagnostics) if one.code == "inactive")
        decided_by = next((one.path for one in switch.related), None)
        return replace(verdict, reason=switch.cause, code=switch.code, decided_by=decided_by)
    cause = min(diagnostics, key=lambda one: _most_telling_first(one, outcome), default=None)
    if found.is_settings and found.parsed.meant and not (cause and cause.severity == "error"):
        return replace(verdict, reason="An error elsewhere in its file keeps it from loading", code="host-fails")
    return replace(verdict, reason=cause.cause if cause else "It is not a valid agent", code=cause and cause.code)


def is_meant_as_agent(found: Found, diagnostics: Sequence[Diagnostic]) -> bool:
    """For what has no name. A host passes over a file without frontmatter in silence, be it a README or a first try."""
    faults = [one for one in diagnostics if one.severity != "info"]
    if not found.is_agent_file:
        return any(one.code == "misplaced" for one in faults)
    label = stem(found.path or "")
    return bool(faults or (diagnostics and not label.isupper() and not label.lower().startswith(("readme", "index"))))


def with_blockers(verdicts: dict[str, Verdict], blockers: Blockers) -> dict[str, Verdict]:
    """One bad file can keep a host from loading the rest. That is laid on last, since it touches every agent."""
    if blockers.keys().isdisjoint(verdicts):
        return verdicts
    reason = "Another file stops it from loading any agents"
    return verdicts | {
        host: replace(verdict, outcome="blocked", reason=reason, code="host-fails", decided_by=blockers[host] or None)
        for host, verdict in verdicts.items()
        if verdict.wins and host in blockers
    }


@lru_cache(maxsize=1024)
def _shared(
    outcome: Outcome, access: tuple[Access, ...] | None, programs: tuple[Program, ...], unknown: tuple[str, ...]
) -> Verdict:
    """Most agents of a view share a few of these."""
    return Verdict(outcome=outcome, access=access, programs=programs, unknown_tools=unknown)


def _most_telling_first(one: Diagnostic, outcome: Outcome) -> tuple[bool, ...]:
    return one.code != outcome, one.severity != "error", one.severity == "info", one.code == "host-fails"


def _why_it_loses(found: Found, winner: Found) -> str:
    """It names no host, so that hosts which agree can be shown together."""
    if found.source.rank == winner.source.rank:
        return f"Both have the same rank, and {tie_rule(HOSTS[found.source.host], winner, found)}"
    better, own = scope_word(winner.source.scope), scope_word(found.source.scope)
    if better == own:
        return f"That {own} folder ranks above this one"
    return f"{better.capitalize()} agents rank above {own} ones"
