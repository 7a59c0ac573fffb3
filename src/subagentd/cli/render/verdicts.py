"""What `explain` prints: each host's verdict first, then the losers, the diagnostics and where it looked, each once."""

import os
import re
from collections.abc import Iterator, Mapping

from subagentd.cli.commands.inquiry import Inquiry
from subagentd.cli.render import findings, host_words
from subagentd.cli.terminal import layout, output
from subagentd.cli.terminal.output import joined, say, text, word
from subagentd.model import Definition, describe_access, encodable
from subagentd.protocol.messages import Candidate, HostExplanation

Hosts = Mapping[str, HostExplanation]

_SELF_EVIDENT = re.compile(r"No other definition has this name|It ranks highest of \d+ definitions")
_NAMES_THE_WINNER = re.compile(r"(?:Shadowed by|Merged into) .*?: ")
_MOST_NAMESAKES = 10
_MOST_SUGGESTIONS = 3


def show(inquiry: Inquiry, *, verbose: bool) -> None:
    hosts = inquiry.explanation.hosts
    if nested := inquiry.from_own_package():
        package, there = nested
        hosts = {name: host for name, host in there.hosts.items() if host.candidates or host.diagnostics}
        layout.paragraph(f"{text(inquiry.subject)} is read only when the tool starts in {output.path(package)}. There:")
    _show_verdicts(inquiry, hosts)
    say()
    if not nested and (manifest := inquiry.own_manifest()):
        layout.paragraph(
            f"It is in the plugin or extension of {output.path(manifest)}, which a tool reads only once it is "
            f"installed and enabled. `subagentd check {text(inquiry.subject)}` checks it as if it were."
        )
        say()
    _show_losers(hosts)
    diagnostics = [one for host in hosts.values() for one in (*host.diagnostics, *host.obstacles)]
    collisions = [one for one in diagnostics if one.code == "name-collision" and hosts[one.host].candidates[1:]]
    if collisions:  # its files and its rule have just been given
        say(f"{word('warning')} name-collision: keep one file of each rank, and rename the others.\n")
    findings.show(one for one in diagnostics if one not in collisions)
    _show_namesakes([] if nested else inquiry.namesakes())
    if verbose or not any(host.candidates or host.diagnostics for host in hosts.values()):
        _show_folders(hosts, absent_too=verbose)
    if suggestions := inquiry.explanation.suggestions[:_MOST_SUGGESTIONS]:
        layout.paragraph(text(f"Did you mean {joined(suggestions, 'or')}?"))


def _show_verdicts(inquiry: Inquiry, hosts: Hosts) -> None:
    """Hosts that agree share a line, and those that load something come first."""
    agreeing: dict[str, dict[str, Candidate | None]] = {}
    for name in sorted(hosts, key=lambda name: not (hosts[name].candidates or hosts[name].diagnostics)):
        for verdict, winner in _verdicts(inquiry, name, hosts[name]):
            agreeing.setdefault(verdict, {})[name] = winner
    accesses = {describe_access(one.definition.access) for group in agreeing.values() for one in group.values() if one}
    is_shared = len(accesses) == 1 and sum(any(group.values()) for group in agreeing.values()) > 1
    for verdict, winners in sorted(agreeing.items(), key=lambda item: not any(item[1].values())):
        layout.paragraph(f"{', '.join(map(_label, winners))}: {verdict}", rest="    ")
        loaded = {name: winner for name, winner in winners.items() if winner}
        if not is_shared:
            _show_facts("access", {name: describe_access(one.definition.access) for name, one in loaded.items()})
        reasons = {name: text(one.reason) for name, one in loaded.items() if not _SELF_EVIDENT.fullmatch(one.reason)}
        _show_facts("why", reasons, of=len(loaded))
    if is_shared:
        layout.paragraph(f"Access, wherever it loads: {accesses.pop()}", rest="    ")


def _label(host: str) -> str:
    evidence = ", from documentation only" if host_words.is_from_docs(host) else ""
    return f"{text(host_words.title(host), bold=True)} ({text(host)}{evidence})"


def _verdicts(inquiry: Inquiry, name: str, host: HostExplanation) -> Iterator[tuple[str, Candidate | None]]:
    subject = text(inquiry.subject)
    winners = [one for one in host.candidates if one.definition.state == "effective"]
    if any(one.code == "host-fails" for one in (*host.diagnostics, *host.obstacles)):
        blocked = f"{word('blocked', 'loads no agents at all')}, because of the errors below"
        yield from ((f"{blocked}. Otherwise it would load {_choice(inquiry, one)}", one) for one in winners)
        if not winners:
            yield blocked, None
    elif winners:
        yield from ((f"{word('loads')} {_choice(inquiry, one)}", one) for one in winners)
    elif host.diagnostics:
        refusal = "may not load" if host_words.is_from_docs(name) else "does not load"
        yield f"{word('rejected', refusal)} {subject}", None
    elif not inquiry.is_path:
        yield f"finds nothing called {subject}", None
    else:
        yield f"does not read {subject}" if os.path.lexists(inquiry.subject) else f"finds no file {subject}", None


def _choice(inquiry: Inquiry, winner: Candidate) -> str:
    definition = winner.definition
    if inquiry.is_path and definition.real_path != encodable(os.path.realpath(inquiry.subject)):
        return f"{_place(definition)} instead"
    return _place(definition) + f" as {text(definition.name)}" * (definition.name != inquiry.subject)


def _place(definition: Definition) -> str:
    scope = text({"builtin": "built-in", "cli": "command-line"}.get(definition.scope, definition.scope))
    return f"{output.path(definition.path)} ({scope})" if definition.path else f"the {scope} definition"


def _show_facts(label: str, by_host: Mapping[str, str], of: int = 0) -> None:
    """A fact names its hosts only if it is not true of all."""
    for fact in dict.fromkeys(by_host.values()):
        hosts = [name for name in by_host if by_host[name] == fact]
        where = f" in {host_words.titles(hosts)}" if len(hosts) < (of or len(by_host)) else ""
        layout.paragraph(f"{label}{where}: {fact}", first="  ", rest="    ")


def _show_losers(hosts: Hosts) -> None:
    """Files that lose for the same reason share it, and so do hosts."""
    reasons: dict[tuple[str, str], dict[str, list[str]]] = {}
    for name, host in hosts.items():
        for one in host.candidates:
            if one.definition.state == "shadowed":
                reason = _NAMES_THE_WINNER.sub("", one.reason, count=1).replace(host_words.title(name), "the tool")
                fate = "Merged into the winner" if one.definition.merged_in else "Shadowed"
                reasons.setdefault((fate, reason), {}).setdefault(_place(one.definition), []).append(name)
    for (fate, reason), places in reasons.items():
        everyone = host_words.in_order(name for names in places.values() for name in names)
        layout.paragraph(f"{word('shadowed', fate)} in {host_words.titles(everyone)}: {text(reason)}.", rest="    ")
        for place, names in places.items():
            only = "" if len(names) == len(everyone) else f", in {host_words.titles(names)}"
            layout.paragraph(place + only, first="  ", rest="    ")
        say()


def _show_namesakes(namesakes: list[Definition]) -> None:
    if namesakes:
        say("The same name, under another prefix or tool:")
        for one in namesakes[:_MOST_NAMESAKES]:
            hosts = host_words.titles(list(one.hosts) or [one.origin])
            layout.paragraph(f"{text(one.name, bold=True)} for {hosts}: {_place(one)}", first="  ", rest="    ")
        if more := namesakes[_MOST_NAMESAKES:]:
            say(f"  and {len(more):,} more")
        say()


def _show_folders(hosts: Hosts, *, absent_too: bool) -> None:
    folders = {one.path: one.exists for host in hosts.values() for one in host.searched}
    absent_too |= not any(folders.values())
    say("Searched:")
    for folder, exists in folders.items():
        if exists or absent_too:
            say(f"  {output.path(folder)}" + ("" if exists else text("  (absent)", dim=True)))
    if not absent_too and (absent := sum(not exists for exists in folders.values())):
        say(text(f"  and {output.count(absent, 'absent folder')}, which --verbose lists", dim=True))
