"""Group diagnostics by cause, so that one that many files or hosts share is said once. `findings` prints the groups."""

from collections.abc import Iterable

from subagentd.model import Diagnostic

_WORST_FIRST = ("error", "warning", "info")

Places = dict[tuple[str | None, str | None], list[Diagnostic]]
"""The diagnostics of each path and agent's name. A config file can declare several agents."""
Cause = dict[tuple[str, str, str, str], Places]
"""Its places, by severity, code, effect and remedy."""


def by_cause(diagnostics: Iterable[Diagnostic]) -> list[Cause]:
    """Errors come last, so that they stay on the screen. A fault that is an error for any host goes with those."""
    causes: dict[tuple[object, ...], Cause] = {}
    worst: dict[tuple[object, ...], Diagnostic] = {}
    for one in sorted(diagnostics, key=_order):
        cause = "" if one.code == "name-collision" else one.cause  # whatever the name
        lead = worst.setdefault((one.path, one.range, one.ignored, cause), one)
        outcomes = causes.setdefault((lead.severity, lead.code, lead.ignored, cause), {})
        places = outcomes.setdefault((one.severity, one.code, one.effect, one.remedy), {})
        places.setdefault((one.path, one.name), []).append(one)
    return [cause for severity in reversed(_WORST_FIRST) for key, cause in causes.items() if key[0] == severity]


def _order(diagnostic: Diagnostic) -> tuple[object, ...]:
    """`host-fails` follows the errors that lead to it, and rivals for one name are neighbours."""
    name = diagnostic.name if diagnostic.code == "name-collision" else None
    return _WORST_FIRST.index(diagnostic.severity), diagnostic.code == "host-fails", name or "", diagnostic.path or ""
