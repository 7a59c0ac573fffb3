"""The text of hovers, hints and symbols. Everything that it says of a host comes from the catalogue or the daemon."""

import re
from collections.abc import Iterable

from subagentd.catalog import CATALOG, TITLES
from subagentd.lsp.live_view import Winners
from subagentd.model import Definition, Diagnostic, describe_access

_VERDICTS = {"inactive": "inactive", "misplaced": "not read", "cannot-start": "cannot start"}
"""The warnings that explain a verdict. Any error does too."""


def shadow_hint(loser: Definition, winners: Winners) -> str:
    sentences = [] if all(host in loser.merged_in for host in winners) else ["This definition is shadowed."]
    for host, winner in winners.items():
        title, other = TITLES.get(host, host) + _caveat(host), _place(winner)
        sentences.append(
            f"In {title}, this definition is merged into {other}."
            if host in loser.merged_in
            else f"{title} loads {other} instead."
        )
    return " ".join(sentences)


def hover(definition: Definition | None, diagnostics: Iterable[Diagnostic], winners: Winners, *, markdown: bool) -> str:
    """The agent, a line for each host's verdict, and what the agent can do."""
    bold, code, plain = ("**", "`", _escaped) if markdown else ("", "", _one_line)
    reasons: dict[str, Diagnostic] = {}
    for one in diagnostics:
        if one.severity == "error" or one.code in _VERDICTS:
            reasons.setdefault(one.host, one)
    states = {host: _VERDICTS.get(one.code, "rejected") for host, one in reasons.items()}
    states.update(definition.hosts if definition else {})
    lines = [f"{bold}{plain(definition.name)}{bold} ({definition.scope})", ""] if definition else []
    for host, state in states.items():
        verdict, detail = state, f". {reasons[host].message}" if host in reasons else ""
        if host in reasons and reasons[host].code == "internal-error":
            verdict = "unknown"
        elif state == "shadowed":
            verdict, link = ("merged", "into") if definition and host in definition.merged_in else (state, "by")
            detail = f" {link} {_place(winners.get(host))}"
        title = f"{TITLES.get(host, host)} ({code}{host}{code}){_caveat(host)}"
        lines.append(f"- {title}: {bold}{verdict}{bold}{plain(detail)}")
    if definition and (reader := _reader(definition)):
        lines += ["", f"Access in {TITLES.get(reader, reader)}: {describe_access(definition)}."]
        for host in definition.other_access:
            lines += ["", f"Access in {TITLES.get(host, host)}: {describe_access(definition.verdicts[host])}."]
    return "\n".join(lines)


def summary(definition: Definition) -> str:
    """By the hosts' own states: the merged view also calls one tool's copy of another's agent shadowed."""
    states = definition.hosts.values()
    state = next((one for one in ("effective", "shadowed", "inactive", "rejected") if one in states), definition.state)
    return f"{definition.origin} {definition.scope}, {state}"


def _reader(definition: Definition) -> str | None:
    """The host whose reading the merged view gives. Another host may give the same file other tools."""
    hosts = (definition.origin, *definition.hosts)
    return next((host for host in hosts if definition.hosts.get(host) != "rejected"), None)


def _place(winner: Definition | None) -> str:
    if winner is None:
        return "another definition"
    return winner.path or ("the built-in agent" if winner.scope == "builtin" else "a command-line agent")


def _caveat(host: str) -> str:
    return " (going by its documentation)" if host in CATALOG and CATALOG[host].evidence == "docs" else ""


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _escaped(text: str) -> str:
    """No link, image or tag from a file may take effect."""
    return re.sub(r"[\\\[\]<>*]", r"\\\g<0>", _one_line(text))
