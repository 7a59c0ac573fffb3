"""What `explain` prints: each host's verdict first, then the losers, the diagnostics and where it looked, each once."""

import os
from collections.abc import Iterator, Mapping

from subagentd import ospath
from subagentd.cli.commands.inquiry import Inquiry
from subagentd.cli.render import comparison, findings, host_words, tools
from subagentd.cli.terminal import layout, output
from subagentd.cli.terminal.output import say, text, word
from subagentd.model import Definition, Verdict, encodable, joined
from subagentd.protocol.messages import HostExplanation
from subagentd.wording import describe_access, is_from_sdk, scope_word

Hosts = Mapping[str, HostExplanation]

_UNITS = {
    "package": "is read only when the tool starts in {}. There:",
    "plugin": "is in the plugin or extension {}, which a tool reads only once it is installed and enabled. Then:",
    "collection": "is in the collection {}, which a tool reads only once it is installed. Then:",
}
_MOST_NAMESAKES = 10
_MOST_SUGGESTIONS = 3


def show(inquiry: Inquiry, *, verbose: bool) -> None:
    hosts = inquiry.explanation.hosts
    if nested := inquiry.explanation.unit:
        hosts = {name: host for name, host in hosts.items() if host.has_a_say}
        layout.paragraph(f"{text(inquiry.subject)} {_UNITS[nested.kind].format(output.path(nested.path))}")
    _show_verdicts(inquiry, hosts)
    _show_influences(hosts)
    say()
    if inquiry.every_version and any(host.candidates for host in hosts.values()):
        comparison.show(inquiry.explanation.hosts)
    _show_losers(hosts)
    diagnostics = [one for host in hosts.values() for one in (*host.diagnostics, *host.obstacles)]
    collisions = [one for one in diagnostics if one.code == "name-collision" and hosts[one.host].candidates[1:]]
    if collisions:  # its files and its rule have just been given
        say(f"{word('warning')} name-collision: keep one file of each rank, and rename the others.\n")
    findings.show(one for one in (*diagnostics, inquiry.explanation.unchecked) if one and one not in collisions)
    _show_namesakes([] if nested else inquiry.namesakes())
    if verbose or not any(host.has_a_say for host in hosts.values()):
        _show_folders(hosts, absent_too=verbose)
    for note in tools.notes(inquiry.tools()):
        layout.paragraph(note, rest="  ")
    if suggestions := inquiry.explanation.suggestions[:_MOST_SUGGESTIONS]:
        layout.paragraph(text(f"Did you mean {joined(suggestions, 'or')}?"))


def _show_verdicts(inquiry: Inquiry, hosts: Hosts) -> None:
    """Hosts that agree share a line, and those that load something come first."""
    agreeing: dict[str, dict[str, Verdict | None]] = {}
    for name in sorted(hosts, key=lambda name: not (hosts[name].candidates or hosts[name].diagnostics)):
        for line, verdict in _verdicts(inquiry, name, hosts[name]):
            agreeing.setdefault(line, {})[name] = verdict
    winning = [[describe_access(one) for one in group.values() if one and one.wins] for group in agreeing.values()]
    accesses = {access for group in winning for access in group}
    is_shared = len(accesses) == 1 and sum(map(bool, winning)) > 1
    for (line, group), wins in sorted(zip(agreeing.items(), winning, strict=True), key=lambda item: not item[1]):
        layout.paragraph(f"{', '.join(map(_label, group))}: {line}", rest="    ")
        verdicts = {name: verdict for name, verdict in group.items() if verdict}
        known = {name: text(describe_access(one)) for name, one in verdicts.items() if wins or one.access is not None}
        if not (wins and is_shared):
            _show_facts("access" if wins else "access, if it loaded", known)
        reasons = {name: text(one.reason) for name, one in verdicts.items() if one.reason and not one.code}
        _show_facts("why", reasons, of=len(verdicts))
    if is_shared:
        layout.paragraph(f"Access, wherever it loads: {text(accesses.pop())}", rest="    ")


def _show_influences(hosts: Hosts) -> None:
    for name, host in hosts.items():
        winners = (one for one in host.candidates if one.definition.state == "effective")
        for setting in dict.fromkeys(setting for one in winners for setting in one.influences):
            line = f":{setting.range.start.line + 1}" if setting.range else ""
            place = output.path(setting.path) + line if setting.path else "the environment"
            layout.paragraph(f"In {host_words.title(name)}, {place} {text(setting.message)}.", rest="    ")


def _label(host: str) -> str:
    evidence = ", going by its SDK; the editor may differ" if is_from_sdk(host) else ""
    return f"{text(host_words.title(host), bold=True)} ({text(host)}{evidence})"


def _verdicts(inquiry: Inquiry, name: str, host: HostExplanation) -> Iterator[tuple[str, Verdict | None]]:
    subject = text(inquiry.subject)
    winners = [one.definition for one in host.candidates if one.definition.state == "effective"]
    for one in winners:
        verdict, choice = one.verdicts[name], _choice(inquiry, one)
        if verdict.outcome == "blocked":
            blocked = word("blocked", "loads no agents at all")
            yield f"{blocked}, because of the errors below. Otherwise it would load {choice}", verdict
        elif verdict.outcome == "cannot-start":
            yield f"lists {choice}, but {word('cannot-start', 'cannot start it')}", verdict
        else:
            yield f"{word('loads')} {choice}", verdict
    if winners:
        return
    if any(one.code == "host-fails" for one in (*host.diagnostics, *host.obstacles)):
        yield f"{word('blocked', 'loads no agents at all')}, because of the errors below", None
    elif host.unloaded or (host.diagnostics and not host.is_settings):
        refusal = next((one.verdicts[name] for one in host.unloaded), None)
        yield f"{word('rejected', 'does not load')} {subject}", refusal
    elif host.is_settings:
        yield f"reads {subject} as settings", None
    elif not inquiry.is_path:
        yield f"finds nothing called {subject}", None
    else:
        yield f"does not read {subject}" if os.path.lexists(inquiry.subject) else f"finds no file {subject}", None


def _choice(inquiry: Inquiry, definition: Definition) -> str:
    if inquiry.is_path and definition.real_path != encodable(ospath.realpath(inquiry.subject)):
        return f"{_place(definition)} instead"
    return _place(definition) + f" as {text(definition.name)}" * (definition.name != inquiry.subject)


def _place(definition: Definition) -> str:
    scope = text(scope_word(definition.scope))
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
            if (verdict := one.definition.verdicts[name]).winner:
                fate = "Merged into the winner" if verdict.outcome == "merged" else "Shadowed"
                reasons.setdefault((fate, verdict.reason), {}).setdefault(_place(one.definition), []).append(name)
    for (fate, reason), places in reasons.items():
        everyone = host_words.in_order(name for names in places.values() for name in names)
        layout.paragraph(f"{word('shadowed', fate)} in {host_words.titles(everyone)}. {text(reason)}.", rest="    ")
        for place, names in places.items():
            only = "" if len(names) == len(everyone) else f", in {host_words.titles(names)}"
            layout.paragraph(place + only, first="  ", rest="    ")
        say()


def _show_namesakes(namesakes: list[Definition]) -> None:
    if namesakes:
        say("The same name, under another prefix or tool:")
        for one in namesakes[:_MOST_NAMESAKES]:
            hosts = host_words.titles(one.verdicts)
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
