"""What happens to a file in a host, and why. This is the only place that says so; everything else shows it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from msgspec.structs import replace

from subagentd.engine.ranking import Standing, tie_rule
from subagentd.hostkit.sources import Found, stem
from subagentd.hosts import HOSTS
from subagentd.model import Access, Agent, Diagnostic, Outcome, Program, Verdict, encodable

Blockers = Mapping[str, str]
"""For each host that loads no agents at all, the first path that stops it."""

_SCOPE_WORDS = {"cli": "command-line", "builtin": "built-in"}
_UNKNOWN_AGENT = Agent(name="", description="")


def verdict_on(standing: Standing, diagnostics: Sequence[Diagnostic]) -> Verdict:
    """`diagnostics` are the host's on this definition, as clients get them, so a reason reveals no more."""
    found, winner = standing.found, standing.winner
    agent = found.parsed.agent or found.parsed.meant or _UNKNOWN_AGENT
    access = None if agent.access is None else tuple(agent.access)
    loads = _loading(access, tuple(agent.programs), tuple(agent.unknown_tools))
    if winner:
        return replace(
            loads,
            outcome="merged" if found.is_merged else "shadowed",
            reason=found.explanation or _why_it_loses(found, winner),
            decided_by=winner.path and encodable(winner.path),
            winner=winner.identifier(),
        )
    if standing.state == "effective":
        if failure := next((one for one in diagnostics if one.code == "cannot-start"), None):
            return _because(loads, "cannot-start", failure)
        return replace(loads, reason=found.explanation) if found.explanation else loads
    if standing.state == "inactive":
        switch = next(one for one in reversed(diagnostics) if one.code == "inactive")
        return replace(_because(loads, "inactive", switch), decided_by=next((one.path for one in switch.related), None))
    cause = min(diagnostics, key=_worst_first, default=None)
    if cause is None:
        return replace(loads, outcome="rejected", reason="It is not a valid agent")
    return _because(loads, "unknown" if cause.code == "internal-error" else "rejected", cause)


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
def _loading(access: tuple[Access, ...] | None, programs: tuple[Program, ...], unknown: tuple[str, ...]) -> Verdict:
    """Most agents of a view share a few of these."""
    return Verdict(outcome="loads", access=access, programs=programs, unknown_tools=unknown)


def _because(verdict: Verdict, outcome: Outcome, diagnostic: Diagnostic) -> Verdict:
    return replace(verdict, outcome=outcome, reason=diagnostic.cause, code=diagnostic.code)


def _worst_first(diagnostic: Diagnostic) -> tuple[bool, bool, bool]:
    return diagnostic.severity != "error", diagnostic.severity == "info", diagnostic.code == "host-fails"


def _why_it_loses(found: Found, winner: Found) -> str:
    """It names no host, so that hosts which agree can be shown together."""
    if found.source.rank == winner.source.rank:
        return f"Both have the same rank, and {tie_rule(HOSTS[found.source.host], winner, found)}"
    if found.source.scope == winner.source.scope:
        return f"That {scope_word(winner)} folder ranks above this one"
    return f"{scope_word(winner).capitalize()} agents rank above {scope_word(found)} ones"


def scope_word(found: Found) -> str:
    return _SCOPE_WORDS.get(found.source.scope, found.source.scope)
