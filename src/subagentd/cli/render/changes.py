"""What `watch` prints: the changes that some host in use would notice, summed up when there are many."""

import time
from collections.abc import Iterator, Sequence

from msgspec import Struct

from subagentd.cli.render import host_words, roster, table
from subagentd.cli.terminal import layout, output
from subagentd.cli.terminal.output import count, say, text, word
from subagentd.client.replica import Replica
from subagentd.model import Definition, Diagnostic
from subagentd.protocol.events import DefinitionEvent, Event
from subagentd.protocol.messages import Listing, Sources

_MOST_LINES = 10
_MOST_ERRORS_IN_A_SUMMARY = 3
_PIPED_WIDTH = 120
_BOOKKEEPING = ("digest", "state", "shadowed_by", "hosts", "merged_in")
_INDENT = " " * len("00:00:00 ")


class _Change(Struct, frozen=True):
    kind: str
    definition: Definition
    detail: str


class ChangePrinter:
    """Compares a mirror with its state at the last call."""

    def __init__(self, mirror: Replica, *, verbose: bool) -> None:
        self._mirror = mirror
        self._verbose = verbose
        self._definitions = dict(mirror.definitions)
        self._diagnostics = dict(mirror.diagnostics_by_path)

    def show_start(self) -> None:
        mirror = self._mirror
        listing = Listing(mirror.revision, mirror.effective, mirror.shadowed, mirror.diagnostics)
        agents = table.summary(roster.entries(listing, Sources({})))
        note = host_words.evidence_note(host for one in mirror.definitions.values() for host in one.hosts)
        layout.paragraph(f"Watching {agents}; {self._problems()}. {note}".rstrip(), err=True)

    def show(self, events: Sequence[Event]) -> None:
        fields: dict[str, dict[str, None]] = {}
        paths: dict[str | None, None] = {}
        for event in events:
            if isinstance(event, DefinitionEvent):
                fields.setdefault(event.definition.id, {}).update(dict.fromkeys(event.fields))
            else:
                paths[event.path] = None
        changes = [change for key, names in fields.items() for change in self._take_changes(key, list(names))]
        raised, cleared = self._take_diagnostics(list(paths))
        removed = {one.definition.path for one in changes if one.kind == "removed"}
        cleared = [path for path in cleared if path not in removed]
        now = text(time.strftime("%H:%M:%S "), dim=True)
        if len(changes) + len({one.path for one in raised}) + len(cleared) > _MOST_LINES and not self._verbose:
            self._sum_up(now, changes, raised, cleared)
            return
        lines = [
            *map(_line, changes),
            *map(_diagnostic_line, raised),
            *(f"cleared  {output.path(path)}" for path in cleared),
        ]
        for line in lines:
            layout.paragraph(line, first=now)

    def _problems(self) -> str:
        return output.tally(self._mirror.diagnostics) or "no problems"

    def _take_changes(self, key: str, fields: list[str]) -> Iterator[_Change]:
        old, new = self._definitions.pop(key, None), self._mirror.definitions.get(key)
        if new:
            self._definitions[key] = new
        if old and new:
            content = [name for name in fields if name not in _BOOKKEEPING]
            if old.digest != new.digest or (content and old.hosts == new.hosts):
                yield _Change("updated", new, text(", ".join(content)))
            yield from _state_changes(old, new)
        elif new:
            yield _Change("added", new, _states(new))
        elif old:
            yield _Change("removed", old, "")

    def _take_diagnostics(self, paths: list[str | None]) -> tuple[list[Diagnostic], list[str | None]]:
        """Those that are new, and the paths that have none left. One that only moved to another line is not new."""
        raised, cleared = [], []
        for path in paths:
            old = self._shown(self._diagnostics.pop(path, ()))
            if current := self._mirror.diagnostics_by_path.get(path, ()):
                self._diagnostics[path] = current
            new = self._shown(current)
            raised += [one for message, one in new.items() if message not in old]
            if old and not new:
                cleared.append(path)
        return raised, cleared

    def _shown(self, diagnostics: Sequence[Diagnostic]) -> dict[str, Diagnostic]:
        return {
            one.message: one for one in diagnostics if not one.ignored and (self._verbose or one.severity != "info")
        }

    def _sum_up(self, now: str, changes: list[_Change], raised: list[Diagnostic], cleared: list[str | None]) -> None:
        files = {*(one.definition.path for one in changes), *(one.path for one in raised), *cleared}
        layout.paragraph(f"Changes to {count(len(files), 'file')}; now {self._problems()}.", first=now)
        names: dict[str, list[str]] = {}
        for change in changes:
            names.setdefault(change.kind, []).append(text(change.definition.name))
        for kind, changed in names.items():
            line = f"{_INDENT}{len(changed):,} {word(kind)}: {', '.join(sorted(set(changed))[:50])}"
            say(layout.clip_end(line, layout.columns() or _PIPED_WIDTH))
        errors = [one for one in raised if one.severity == "error"][:_MOST_ERRORS_IN_A_SUMMARY]
        for one in errors:
            layout.paragraph(_diagnostic_line(one), first=_INDENT, rest=_INDENT + "  ")
        if more := output.tally(one for one in raised if one not in errors):
            layout.paragraph(f"{'Also new' if errors else 'New'}: {more}. Run `subagentd check`.", first=_INDENT)


def _state_changes(old: Definition, new: Definition) -> Iterator[_Change]:
    kinds: dict[str, list[str]] = {}
    were, are = _state_words(old), _state_words(new)
    for host in were | are:
        before, after = were.get(host), are.get(host)
        if after == "effective" != before:
            kinds.setdefault("promoted" if before in ("shadowed", "merged") else "loaded", []).append(host)
        elif after != before and (after or before == "effective"):
            kinds.setdefault(after or "unloaded", []).append(host)
    for kind, hosts in kinds.items():
        yield _Change(kind, new, f"{'into another definition ' * (kind == 'merged')}in {_titles(hosts)}")


def _states(definition: Definition) -> str:
    hosts: dict[str, list[str]] = {}
    for host, state in _state_words(definition).items():
        hosts.setdefault("loads" if state == "effective" else state, []).append(host)
    return "; ".join(f"{word(state)} in {_titles(names)}" for state, names in hosts.items())


def _state_words(definition: Definition) -> dict[str, str]:
    return {host: "merged" if host in definition.merged_in else state for host, state in definition.hosts.items()}


def _titles(hosts: list[str]) -> str:
    return output.joined(map(host_words.qualified_title, hosts))


def _line(change: _Change) -> str:
    agent = change.definition
    place = output.path(agent.path) if agent.path else text(agent.scope)
    detail = f"  ({change.detail})" if change.detail else ""
    return f"{word(change.kind, change.kind.ljust(8))} {text(agent.name, bold=True)}  {place}{detail}"


def _diagnostic_line(diagnostic: Diagnostic) -> str:
    return f"{output.headline(diagnostic)} {host_words.evidence_note([diagnostic.host])}".rstrip()
