"""What `list` prints: a table that fits the terminal, its legend, and totals."""

import click
from msgspec import Struct

from subagentd.cli.commands.selection import Selection
from subagentd.cli.render import host_words, roster
from subagentd.cli.render.roster import Namesakes
from subagentd.cli.terminal import layout, output
from subagentd.cli.terminal.output import count, say, text, word
from subagentd.model import Verdict
from subagentd.protocol.messages import Listing, Sources

_PIPED_WIDTH = 160
_NAME_WIDTHS = 12, 28
"""Names are clipped to the second to make room for descriptions, and to the first only to fit at all."""
_NARROWEST_DESCRIPTION = 18
_ACCESS_LETTERS = {"read": "r", "write": "w", "run": "x"}
_MARKS = {
    "loads": "✓",
    "cannot-start": "×",
    "blocked": "!",
    "merged": "m",
    "shadowed": "s",
    "inactive": "○",
    "rejected": "✗",
    "unknown": "?",
    "-": "-",
}
_SHORT_HOST = 3


class _Style(Struct, frozen=True):
    marks: bool
    scope: bool


_ROOMIEST_FIRST = (_Style(marks=False, scope=True), _Style(marks=True, scope=True), _Style(marks=True, scope=False))


def show(listing: Listing, sources: Sources, selection: Selection, versions: list[str]) -> None:
    """`versions` are the lines to say about the tools' versions."""
    everything = roster.by_name(listing.definitions)
    entries = [group for group in everything if any(map(selection.keeps, group.in_state(group.copies[0].state)))]
    in_use = [name for name, host in sources.hosts.items() if host.in_use]
    hosts = [host for host in in_use if not sources.hosts[host].only_borrows]
    hosts = [host for host in in_use if host in hosts or _adds_anything(host, hosts, everything)] if hosts else in_use
    failing = {one.host: None for one in listing.diagnostics if one.code == "host-fails" and one.host in hosts}
    if entries:
        _Table(entries, hosts).show()
        say()
    if all(one.scope == "builtin" for one in listing.effective):
        _show_folders(sources, in_use)
    totals = f"{len(entries):,} of {count(len(everything), 'name')} shown: " if selection else ""
    problems = output.tally(listing.diagnostics)
    verdict = f"; {problems}: run `subagentd check`." if problems else "; no problems." if everything else "."
    borrowers = {host for one in listing.definitions for host in one.verdicts if host not in hosts}
    notes = [
        f"{totals}{roster.summary(entries)}{verdict}",
        selection.unknown_access_note(listing),
        _description_sizes(listing, hosts),
        host_words.evidence_note(hosts),
        *versions,
        host_words.borrowers_note(borrowers | {one.host for one in listing.diagnostics if one.lowered_from}),
        sources.chosen_in and f"The tools are chosen by `hosts` in {output.path(sources.chosen_in)}.",
        *(f"{word('error')}: {host_words.title(host)} loads none until `host-fails` is fixed." for host in failing),
    ]
    for note in filter(None, notes):
        layout.paragraph(note, rest="  ")


def _adds_anything(borrower: str, others: list[str], groups: list[Namesakes]) -> bool:
    """A tool that only borrows gets a column if it loads an agent that the others do not, or lets one do more."""
    for group in groups:
        theirs = [verdict for verdict in group.verdicts(others) if verdict.wins]
        for own in (verdict for verdict in group.verdicts([borrower]) if verdict.wins):
            if not theirs or any(own.can(kind) > any(one.can(kind) for one in theirs) for kind in _ACCESS_LETTERS):
                return True
    return False


class _Table:
    def __init__(self, entries: list[Namesakes], hosts: list[str]) -> None:
        self._entries, self._hosts = entries, hosts
        self._room = layout.columns() or _PIPED_WIDTH

    def show(self) -> None:
        longest = max(len("NAME"), *(layout.width(text(entry.name)) for entry in self._entries))
        for style in _ROOMIEST_FIRST:
            cells = [self._header(style), *(self._cells(entry, style) for entry in self._entries)]
            widths = layout.column_widths(cells)
            free = self._room - sum(widths) - layout.GAP * len(widths)
            if (for_names := free - layout.GAP - _NARROWEST_DESCRIPTION) >= min(longest, _NAME_WIDTHS[1]):
                names = min(longest, max(_NAME_WIDTHS[1], min(for_names, free // 2)))
                break
        else:
            names = min(longest, max(free, _NAME_WIDTHS[0]))
        rest = free - names - layout.GAP
        rest = rest if rest >= len("DESCRIPTION") else 0
        widths = [names, *widths, 0]
        self._say(text(layout.row(["NAME", *cells[0], "DESCRIPTION" if rest else ""], widths), dim=True))
        for entry, middle in zip(self._entries, cells[1:], strict=True):
            name = text(layout.clip_middle(text(entry.name), names), bold=bool(entry.in_state("effective")))
            self._say(layout.row([name, *middle, _description(entry, rest) if rest else ""], widths))
            self._show_other_files(entry)
        self._show_legend(style)

    def _say(self, line: str) -> None:
        say(layout.clip_end(line, self._room))

    def _header(self, style: _Style) -> list[str]:
        hosts = [host_words.short(host) if style.marks else host.upper() for host in self._hosts]
        return [*["SCOPE"] * style.scope, "ACCESS", *([" ".join(hosts)] if style.marks else hosts)]

    def _cells(self, entry: Namesakes, style: _Style) -> list[str]:
        outcomes = [entry.outcome(host) or "-" for host in self._hosts]
        if style.marks:
            hosts = [" ".join(word(outcome, _MARKS[outcome].center(_SHORT_HOST)) for outcome in outcomes)]
        else:
            hosts = list(map(word, outcomes))
        return [*[text(entry.copies[0].scope)] * style.scope, self._access(entry), *hosts]

    def _access(self, entry: Namesakes) -> str:
        """For a name that does not load, what it would have."""
        verdicts = entry.verdicts(self._hosts)
        winning = [verdict for verdict in verdicts if verdict.wins]
        return text(_letters(winning or verdicts), dim=not winning)

    def _show_other_files(self, entry: Namesakes) -> None:
        """One line for each fate, so that a name with many copies stays short."""
        fates: dict[str, list[str]] = {}
        for one, outcome, hosts in entry.losers():
            fate = "merged into it" if outcome == "merged" else outcome
            where = f" in {host_words.titles(hosts)}" * (one.state == "effective")
            fates.setdefault(fate + where, []).append(output.path(one.path) if one.path else text(one.scope))
        if unloaded := [one for one in entry.copies[1:] if one.state == "unloaded"]:
            fates["not loaded"] = [output.path(one.path) for one in unloaded]
        for fate, places in fates.items():
            start, end = f"└ {fate}: ", f" and {len(places) - 1} more" if places[1:] else ""
            room = max(self._room - len(start + end), _NAME_WIDTHS[0])
            self._say(text(start + layout.clip_start(places[0], room) + end, dim=True))

    def _show_legend(self, style: _Style) -> None:
        lines = ["Access: r reads, w writes, x runs commands (so reads and writes too), ? unknown"]
        if any("p" in click.unstyle(self._access(entry)) for entry in self._entries):
            lines[0] += ", p runs programs through a hook or an MCP server"
        if style.marks:
            used = {entry.outcome(host) for entry in self._entries for host in self._hosts}
            lines.append(", ".join(f"{host_words.short(host)} {host_words.title(host)}" for host in self._hosts))
            lines[-1] += "".join(f"; {mark} {state}" for state, mark in _MARKS.items() if state in used)
        say()
        for line in lines:
            layout.paragraph(text(line, dim=True), rest="  ")


def _letters(verdicts: list[Verdict]) -> str:
    """What it can do in any of them."""
    known = {kind for verdict in verdicts for kind in verdict.access or ()}
    letters = "".join(letter if kind in known else "-" for kind, letter in _ACCESS_LETTERS.items())
    if all(verdict.access is None for verdict in verdicts):
        letters = ""
    if "run" not in known and any(verdict.programs for verdict in verdicts):
        letters = letters[:2] + "p"
    return letters + "?" * any(not verdict.is_access_known for verdict in verdicts)


def _description(entry: Namesakes, room: int) -> str:
    best = entry.copies[0]
    if description := " ".join(best.description[: 4 * room].split()):
        return text(layout.clip_end(text(description), room), dim=best.state != "effective")
    if best.state != "unloaded":
        return ""
    why = text(best.verdicts[best.reader].code or "not loaded")
    left = room - layout.width(why) - 2
    shown = f"{why}: {layout.clip_start(output.path(best.path), left)}" if left >= _NAME_WIDTHS[0] else why
    return text(layout.clip_end(shown, room), dim=True)


def _description_sizes(listing: Listing, hosts: list[str]) -> str:
    """Built-in agents are left out, since their descriptions here are our own summaries."""
    sizes = dict.fromkeys(hosts, 0)
    for one in listing.effective:
        for host, verdict in one.verdicts.items():
            if host in sizes and one.scope != "builtin" and verdict.wins and verdict.outcome != "blocked":
                sizes[host] += len(one.description)
    parts = [f"{size:,} in {host_words.title(host)}" for host, size in sizes.items() if size]
    return f"Characters of descriptions, sent with every request: {', '.join(parts)}." if parts else ""


def _show_folders(sources: Sources, in_use: list[str]) -> None:
    hosts = in_use or sources.hosts
    folders = {one.path: one.exists for host in hosts for one in sources.hosts[host].searched}
    say("No agent files were loaded. Looked in:" if folders else "No agent files were loaded, and no folder was given.")
    for folder, exists in folders.items():
        say(f"  {output.path(folder)}" + ("" if exists else text("  (absent)", dim=True)))
    say()
