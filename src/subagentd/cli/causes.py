"""Group diagnostics by cause, so that one that many files or hosts share is said once. `findings` prints the groups."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from subagentd.catalog import TITLES
from subagentd.model import Diagnostic

_WORST_FIRST = ("error", "warning", "info")

Place = tuple[str | None, int, str | None]
"""A path, a line, and the agent's name, since a config file can declare several."""
Places = dict[Place, list[Diagnostic]]
"""Each place's diagnostics, one for each host."""


@dataclass
class Cause:
    outcomes: dict[tuple[str, str, str], Places] = field(default_factory=dict)
    """By severity, code and the rest of the message: what a host does about the cause, and the remedy."""

    @property
    def paths(self) -> set[str | None]:
        return {path for places in self.outcomes.values() for path, _, _ in places}


def split_message(diagnostic: Diagnostic) -> tuple[str, str]:
    """The cause, and the rest from the host's title on. The rest is empty if the message has another shape."""
    title = TITLES.get(diagnostic.host, diagnostic.host)
    cause, *rest = re.split(rf"(?:, so|\. As a result,) (?={re.escape(title)} )", diagnostic.message, maxsplit=1)
    return cause, "".join(rest)


def quotes_name(diagnostic: Diagnostic) -> bool:
    return bool(diagnostic.name) and f"name `{diagnostic.name}`" in diagnostic.message


def by_cause(diagnostics: Iterable[Diagnostic]) -> list[Cause]:
    """Errors come last, so that they stay on the screen. A fault that is an error for any host goes with them."""
    causes: dict[tuple[str, str, bool, str], Cause] = {}
    worst: dict[tuple[object, ...], Diagnostic] = {}
    for one in sorted(diagnostics, key=_order):
        cause, outcome = (_general(one, part) for part in split_message(one))
        cause = "" if one.code == "name-collision" else cause  # however many rivals it counts
        lead = worst.setdefault((one.path, one.range, one.ignored, cause), one)
        outcomes = causes.setdefault((lead.severity, lead.code, lead.ignored, cause), Cause()).outcomes
        place = one.path, one.range.start.line if one.range else 0, one.name
        outcomes.setdefault((one.severity, one.code, outcome), {}).setdefault(place, []).append(one)
    return [causes[key] for key in sorted(causes, key=lambda key: -_WORST_FIRST.index(key[0]))]


def _order(diagnostic: Diagnostic) -> tuple[object, ...]:
    """`host-fails` follows the errors that lead to it, and rivals for one name are neighbours."""
    name = diagnostic.name if diagnostic.code == "name-collision" else None
    return _WORST_FIRST.index(diagnostic.severity), diagnostic.code == "host-fails", name or "", diagnostic.path or ""


def _general(diagnostic: Diagnostic, part: str) -> str:
    """Without the names of the host and the agent."""
    return part.replace(TITLES.get(diagnostic.host, "\0"), "\0").replace(f"name `{diagnostic.name}`", "\0")
