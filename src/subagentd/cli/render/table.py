"""What `list` prints: a table that fits the terminal, its legend, and totals. `roster` decides what the rows say."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from subagentd.cli.commands.selection import Selection
from subagentd.cli.render import host_words, roster
from subagentd.cli.render.roster import Entry
from subagentd.cli.terminal import layout, output
from subagentd.cli.terminal.output import count, say, text, word
from subagentd.model import Definition
from subagentd.protocol.messages import Listing, Sources

_PIPED_WIDTH = 160
_NAME_WIDTHS = 12, 28
"""Names are clipped to the second to make room for descriptions, and to the first only to fit at all."""
_NARROWEST_DESCRIPTION = 18
_ACCESS_LETTERS = {"read": "r", "write": "w", "run": "x"}
_MARKS = {"loads": "✓", "shadowed": "s", "inactive": "○", "rejected": "✗", "blocked": "!", "-": "-"}
_SHORT_HOST = 3


class _Style(Struct, frozen=True):
    marks: bool
    scope: bool


_ROOMIEST_FIRST = (_Style(marks=False, scope=True), _Style(marks=True, scope=True), _Style(marks=True, scope=False))


def show(listing: Listing, sources: Sources, selection: Selection) -> None:
    everything = roster.entries(listing, sources)
    entries = [one for one in everything if selection.has_name(one.name) and selection.has_access(one.access)]
    hosts, failing = roster.hosts_in_use(sources), roster.failing_hosts(listing.diagnostics)
    if entries:
        _Table(entries, hosts, failing, sources).show()
        say()
    if all(one.scope == "builtin" for entry in everything for one in entry.loaded):
        _show_folders(sources)
    totals = f"{len(entries):,} of {count(len(everything), 'name')} shown: " if selection else ""
    problems = output.tally(listing.diagnostics)
    verdict = f"; {problems}: run `subagentd check`." if problems else "; no problems." if everything else "."
    notes = [
        f"{totals}{summary(entries)}{verdict}",
        selection.unknown_access_note(listing),
        _description_sizes(everything, [host for host in hosts if host not in failing]),
        host_words.evidence_note(hosts),
        *(f"{word('error')}: {host_words.title(host)} loads none until `host-fails` is fixed." for host in failing),
    ]
    for note in filter(None, notes):
        layout.paragraph(note, rest="  ")


def summary(entries: Sequence[Entry]) -> str:
    losers = Counter(_loss(one) for entry in entries for one in entry.shadowed)
    files = {
        "shadowed": losers["shadowed"],
        "merged into another": losers["merged"],
        "not loaded": sum(len(entry.unloaded) for entry in entries),
    }
    loaded = count(sum(bool(entry.loaded) for entry in entries), "agent")
    return ", ".join([loaded, *(f"{number:,} {fate}" for fate, number in files.items() if number)])


def _loss(definition: Definition) -> str:
    hosts = (host for host, state in definition.hosts.items() if state == "shadowed")
    return "merged" if all(host in definition.merged_in for host in hosts) else "shadowed"


class _Table:
    def __init__(self, entries: list[Entry], hosts: list[str], failing: list[str], sources: Sources) -> None:
        self._entries, self._hosts, self._failing = entries, hosts, failing
        self._scopes = {one.path: one.scope for host in sources.hosts.values() for one in host.searched}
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
            name = text(layout.clip_middle(text(entry.name), names), bold=bool(entry.loaded))
            self._say(layout.row([name, *middle, _description(entry, rest) if rest else ""], widths))
            self._show_other_files(entry)
        self._show_legend(style)

    def _say(self, line: str) -> None:
        say(layout.clip_end(line, self._room))

    def _header(self, style: _Style) -> list[str]:
        hosts = [host.upper()[: _SHORT_HOST if style.marks else None] for host in self._hosts]
        return [*["SCOPE"] * style.scope, "ACCESS", *([" ".join(hosts)] if style.marks else hosts)]

    def _cells(self, entry: Entry, style: _Style) -> list[str]:
        states = [self._state(entry, host) for host in self._hosts]
        if style.marks:
            hosts = [" ".join(word(state, _MARKS[state].center(_SHORT_HOST)) for state in states)]
        else:
            hosts = list(map(word, states))
        return [*[text(self._scope(entry))] * style.scope, _access(entry), *hosts]

    def _state(self, entry: Entry, host: str) -> str:
        state = entry.states.get(host, "-")
        return state if state != "effective" else "blocked" if host in self._failing else "loads"

    def _scope(self, entry: Entry) -> str:
        if entry.loaded:
            return entry.loaded[0].scope
        path = next(iter(entry.unloaded), None) or ""
        return next((scope for folder, scope in self._scopes.items() if f"{path}/".startswith(f"{folder}/")), "-")

    def _show_other_files(self, entry: Entry) -> None:
        """One line for each fate, so that a name with many copies stays short."""
        fates: dict[str, list[str]] = {}
        for fate, label in (("shadowed", "shadowed"), ("merged", "merged into it")):
            if losers := [one for one in entry.shadowed if _loss(one) == fate]:
                hosts = {host for one in losers for host, state in one.hosts.items() if state == "shadowed"}
                is_partial = any("effective" in one.hosts.values() for one in losers)
                where = f" in {host_words.titles(host_words.in_order(hosts))}" * is_partial
                fates[label + where] = [output.path(one.path) if one.path else text(one.scope) for one in losers]
        if unloaded := list(entry.unloaded)[0 if entry.loaded else 1 :]:
            fates["not loaded"] = list(map(output.path, unloaded))
        for fate, places in fates.items():
            start, end = f"└ {fate}: ", f" and {len(places) - 1} more" if places[1:] else ""
            room = max(self._room - len(start + end), _NAME_WIDTHS[0])
            self._say(text(start + layout.clip_start(places[0], room) + end, dim=True))

    def _show_legend(self, style: _Style) -> None:
        lines = ["Access: r reads, w writes, x runs commands (so reads and writes too), ? unknown"]
        if style.marks:
            used = {self._state(entry, host) for entry in self._entries for host in self._hosts} - {"-"}
            lines.append(", ".join(f"{host.upper()[:_SHORT_HOST]} {host_words.title(host)}" for host in self._hosts))
            lines[-1] += "".join(f"; {mark} {state}" for state, mark in _MARKS.items() if state in used)
        say()
        for line in lines:
            layout.paragraph(text(line, dim=True), rest="  ")


def _access(entry: Entry) -> str:
    if (access := entry.access) is None:
        return "?" if entry.loaded else ""
    letters = "".join(letter if kind in access else "-" for kind, letter in _ACCESS_LETTERS.items())
    return letters + "?" * (None in entry.accesses)


def _description(entry: Entry, room: int) -> str:
    if entry.loaded:
        return layout.clip_end(text(" ".join(entry.loaded[0].description[: 4 * room].split())), room)
    path, why = next(iter(entry.unloaded.items()), (None, ""))
    why = text(why or "not loaded")
    left = room - layout.width(why) - 2
    shown = f"{why}: {layout.clip_start(output.path(path), left)}" if left >= _NAME_WIDTHS[0] else why
    return text(layout.clip_end(shown, room), dim=True)


def _description_sizes(entries: list[Entry], hosts: list[str]) -> str:
    """Built-in agents are left out, since their descriptions here are our own summaries."""
    loaded = [one for entry in entries for one in entry.loaded if one.scope != "builtin"]
    sizes = {host: sum(len(one.description) for one in loaded if one.hosts.get(host) == "effective") for host in hosts}
    parts = [f"{host_words.title(host)} {size:,}" for host, size in sizes.items() if size]
    return f"Characters of descriptions, sent with every request: {', '.join(parts)}." if parts else ""


def _show_folders(sources: Sources) -> None:
    hosts = roster.hosts_in_use(sources) or sources.hosts
    folders = {one.path: one.exists for host in hosts for one in sources.hosts[host].searched}
    say("No agent files were loaded. Looked in:" if folders else "No agent files were loaded, and no folder was given.")
    for folder, exists in folders.items():
        say(f"  {output.path(folder)}" + ("" if exists else text("  (absent)", dim=True)))
    say()
