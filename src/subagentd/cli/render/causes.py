"""Group diagnostics by cause, so that one that many files or hosts share is said once. `findings` prints the groups."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from subagentd.catalog import TITLES
from subagentd.model import Diagnostic

_WORST_FIRST = ("error", "warning", "info")
_SUBJECT = re.compile(r"^`[^`]+`(?= )")

Places = dict[tuple[str | None, str | None], list[Diagnostic]]
"""The diagnostics of each path and agent's name. A config file can declare several agents."""


@dataclass
class Cause:
    outcomes: dict[tuple[str, str, str], Places] = field(default_factory=dict)
    """By severity, code and the rest of the message: what a host does about the cause, and the remedy."""

    @property
    def paths(self) -> set[str | None]:
        return {path for places in self.outcomes.values() for path, _ in places}

    def add(self, outcome: tuple[str, str, str], diagnostic: Diagnostic) -> None:
        self.outcomes.setdefault(outcome, {}).setdefault((diagnostic.path, diagnostic.name), []).append(diagnostic)


def split_message(diagnostic: Diagnostic) -> tuple[str, str]:
    """The cause, and the rest from the host's title on. The rest is empty if the message has another shape."""
    title = TITLES.get(diagnostic.host, diagnostic.host)
    cause, *rest = re.split(rf"(?:, so|\. As a result,) (?={re.escape(title)} )", diagnostic.message, maxsplit=1)
    return cause, "".join(rest)


def subject(diagnostic: Diagnostic) -> str:
    """The quoted key or value that starts the message, if one does."""
    quoted = _SUBJECT.match(diagnostic.message)
    return quoted[0] if quoted else ""


def quotes_name(diagnostic: Diagnostic) -> bool:
    return bool(diagnostic.name) and f"name `{diagnostic.name}`" in diagnostic.message


def by_cause(diagnostics: Iterable[Diagnostic]) -> list[Cause]:
    """Errors come last, so that they stay on the screen.

    Causes that differ only in their subject are one, provided that their outcomes and remedies are the same too.
    """
    causes: dict[tuple[object, ...], Cause] = {}
    for (severity, *key, text), members in _with_equal_causes(diagnostics).items():
        outcomes = [(one.severity, one.code, _general(one, split_message(one)[1])) for one in members]
        cause = causes.setdefault((severity, *key, _SUBJECT.sub("", text), frozenset(outcomes)), Cause())
        for outcome, one in zip(outcomes, members, strict=True):
            cause.add(outcome, one)
    return [cause for severity in reversed(_WORST_FIRST) for key, cause in causes.items() if key[0] == severity]


def _with_equal_causes(diagnostics: Iterable[Diagnostic]) -> dict[tuple[str, str, bool, str], list[Diagnostic]]:
    """A fault that is an error for any host goes with the errors."""
    groups: dict[tuple[str, str, bool, str], list[Diagnostic]] = {}
    worst: dict[tuple[object, ...], Diagnostic] = {}
    for one in sorted(diagnostics, key=_order):
        text = "" if one.code == "name-collision" else _general(one, split_message(one)[0])  # whatever its count
        lead = worst.setdefault((one.path, one.range, one.ignored, text), one)
        groups.setdefault((lead.severity, lead.code, lead.ignored, text), []).append(one)
    return groups


def _order(diagnostic: Diagnostic) -> tuple[object, ...]:
    """`host-fails` follows the errors that lead to it, and rivals for one name are neighbours."""
    name = diagnostic.name if diagnostic.code == "name-collision" else None
    return _WORST_FIRST.index(diagnostic.severity), diagnostic.code == "host-fails", name or "", diagnostic.path or ""


def _general(diagnostic: Diagnostic, part: str) -> str:
    """Without the names of the host and the agent."""
    return part.replace(TITLES.get(diagnostic.host, "\0"), "\0").replace(f"name `{diagnostic.name}`", "\0")
