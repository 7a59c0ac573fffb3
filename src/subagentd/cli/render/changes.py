"""What `watch` prints: the changes that some host in use would notice, summed up when there are many."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from msgspec import Struct

from subagentd.cli.render import host_words, roster
from subagentd.cli.terminal import layout, output
from subagentd.cli.terminal.output import count, say, text, word
from subagentd.client.replica import Replica
from subagentd.model import Access, Agent, Definition, Diagnostic, joined
from subagentd.protocol.events import DefinitionEvent, Event
from subagentd.wording import qualified_title

_MOST_LINES = 10
_MOST_ERRORS_IN_A_SUMMARY = 3
_PIPED_WIDTH = 120
_CONTENT = {*Agent.__struct_fields__, "prompt", "real_path"} - {"access", "programs", "unknown_tools"}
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
        self._definitions = self._by_id()
        self._diagnostics = dict(mirror.diagnostics_by_path)

    def show_start(self) -> None:
        agents = roster.summary(roster.by_name(self._definitions.values()))
        note = host_words.evidence_note(host for one in self._definitions.values() for host in one.verdicts)
        layout.paragraph(f"Watching {agents}; {self._problems()}. {note}".rstrip(), err=True)

    def show(self, events: Sequence[Event]) -> None:
        fields: dict[str, dict[str, None]] = {}
        for event in (event for event in events if isinstance(event, DefinitionEvent)):
            fields.setdefault(event.definition.id, {}).update(dict.fromkeys(event.fields))
        old, self._definitions = self._definitions, (new := self._by_id())
        changed = (key for key in old | new if old.get(key) is not new.get(key))
        changes = [one for key in changed for one in _changes(old.get(key), new.get(key), fields.get(key, ()))]
        changes.sort(key=lambda one: (one.definition.name, one.kind != "removed", one.definition.state))
        raised, cleared = self._take_diagnostics()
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

    def _by_id(self) -> dict[str, Definition]:
        return {one.id: one for one in (*self._mirror.definitions.values(), *self._mirror.unloaded)}

    def _take_diagnostics(self) -> tuple[list[Diagnostic], list[str | None]]:
        """Those that are new, and the paths that have none left. One that only moved to another line is not new."""
        raised, cleared = [], []
        before, self._diagnostics = self._diagnostics, dict(self._mirror.diagnostics_by_path)
        changed = (path for path in before | self._diagnostics if before.get(path) is not self._diagnostics.get(path))
        for path in sorted(changed, key=lambda path: path or ""):
            old, new = (self._shown(by_path.get(path, ())) for by_path in (before, self._diagnostics))
            raised += [one for message, one in new.items() if message not in old]
            if old and not new:
                cleared.append(path)
        return raised, cleared

    def _shown(self, diagnostics: Sequence[Diagnostic]) -> dict[str, Diagnostic]:
        return {one.message: one for one in diagnostics if (not one.ignored if self._verbose else one.is_problem)}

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


def _changes(old: Definition | None, new: Definition | None, fields: Iterable[str]) -> Iterator[_Change]:
    if old and new:
        # When another host's reading takes over, fields differ that nobody touched.
        content = [name for name in fields if name in _CONTENT and old.reader == new.reader]
        details = [text(", ".join(content)), *_access_changes(old, new)]
        if any(details) or (old.digest != new.digest and "unloaded" not in (old.state, new.state)):
            yield _Change("updated", new, "; ".join(filter(None, details)))
        yield from _outcome_changes(old, new)
    elif new:
        yield _Change("added", new, _outcomes(new))
    elif old:
        yield _Change("removed", old, "")


def _outcome_changes(old: Definition, new: Definition) -> Iterator[_Change]:
    kinds: dict[str, list[str]] = {}
    were, are = ({host: verdict.outcome for host, verdict in one.verdicts.items()} for one in (old, new))
    for host in were | are:
        before, after = were.get(host), are.get(host)
        if after == "loads" != before:
            kinds.setdefault("promoted" if before in ("shadowed", "merged") else "loaded", []).append(host)
        elif after != before and (after or before == "loads"):
            kinds.setdefault(after or "unloaded", []).append(host)
    for kind, hosts in kinds.items():
        yield _Change(kind, new, f"{'into another definition ' * (kind == 'merged')}in {_titles(hosts)}")


def _access_changes(old: Definition, new: Definition) -> Iterator[str]:
    """In the hosts that pick it both before and after."""
    hosts = [
        host for host, one in new.verdicts.items() if one.wins and host in old.verdicts and old.verdicts[host].wins
    ]
    changes: dict[str, list[str]] = {}
    for host in hosts:
        before, after = old.verdicts[host], new.verdicts[host]
        for direction, has, lacks in (("gained", after, before), ("lost", before, after)):
            kinds = [kind for kind in get_args(Access) if has.can(kind) > lacks.can(kind) and lacks.access is not None]
            if kinds := kinds + ["unknown access"] * (lacks.is_access_known > has.is_access_known and has is after):
                changes.setdefault(f"{word(direction)} {joined(kinds)}", []).append(host)
    return (change + f" in {_titles(some)}" * (len(some) < len(hosts)) for change, some in changes.items())


def _outcomes(definition: Definition) -> str:
    hosts: dict[str, list[str]] = {}
    for host, verdict in definition.verdicts.items():
        hosts.setdefault(verdict.outcome, []).append(host)
    return "; ".join(f"{word(outcome)} in {_titles(names)}" for outcome, names in hosts.items())


def _titles(hosts: list[str]) -> str:
    return text(joined(map(qualified_title, hosts)))


def _line(change: _Change) -> str:
    agent = change.definition
    place = output.path(agent.path) if agent.path else text(agent.scope)
    detail = f"  ({change.detail})" if change.detail else ""
    return f"{word(change.kind, change.kind.ljust(8))} {text(agent.name, bold=True)}  {place}{detail}"


def _diagnostic_line(diagnostic: Diagnostic) -> str:
    return f"{output.headline(diagnostic)} {host_words.evidence_note([diagnostic.host])}".rstrip()
