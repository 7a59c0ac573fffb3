"""One view at one revision, and the events that lead from one such snapshot to another."""

from collections.abc import Mapping
from typing import TypeVar

from msgspec import Struct, field

from subagentd.engine.definitions import RankedDefinition
from subagentd.engine.sharded_map import ShardedMap
from subagentd.model import Diagnostic
from subagentd.protocol.events import DefinitionEvent, DiagnosticsEvent, Event, UnloadedEvent, definition_event

K = TypeVar("K")
V = TypeVar("V")
_ByPath = ShardedMap[str | None, tuple[V, ...]]


class Counts(Struct, frozen=True):
    effective: int = 0
    shadowed: int = 0
    diagnostics: int = 0


class Snapshot(Struct, frozen=True, eq=False):
    revision: int = 0
    names: ShardedMap[str, tuple[RankedDefinition, ...]] = field(default_factory=ShardedMap)
    ids: ShardedMap[str, RankedDefinition] = field(default_factory=ShardedMap)
    unloaded: ShardedMap[str | None, tuple[RankedDefinition, ...]] = field(default_factory=ShardedMap)
    """By path, since these compete with nothing."""
    diagnostics: ShardedMap[str | None, tuple[Diagnostic, ...]] = field(default_factory=ShardedMap)
    counts: Counts = Counts()

    def updated(
        self,
        revision: int,
        names: Mapping[str, tuple[RankedDefinition, ...]],
        unloaded: Mapping[str | None, tuple[RankedDefinition, ...]],
        diagnostics: Mapping[str | None, tuple[Diagnostic, ...]],
    ) -> "Snapshot":
        """This very snapshot, if nothing differs."""
        names = _differing(names, self.names)
        unloaded = _differing(unloaded, self.unloaded)
        diagnostics = _differing(diagnostics, self.diagnostics)
        if not (names or unloaded or diagnostics):
            return self
        ids: dict[str, RankedDefinition | None] = {}
        effective, shadowed = self.counts.effective, self.counts.shadowed
        for name, new in names.items():
            old = self.names.get(name) or ()
            ids.update((entry.definition.id, None) for entry in old)
            ids.update((entry.definition.id, entry) for entry in new)
            won = _count_effective(new) - _count_effective(old)
            effective, shadowed = effective + won, shadowed + len(new) - len(old) - won
        raised = sum(len(new) - len(self.diagnostics.get(path) or ()) for path, new in diagnostics.items())
        return Snapshot(
            revision,
            self.names.updated({name: new or None for name, new in names.items()}),
            self.ids.updated(ids),
            self.unloaded.updated({path: new or None for path, new in unloaded.items()}),
            self.diagnostics.updated({path: new or None for path, new in diagnostics.items()}),
            Counts(effective, shadowed, self.counts.diagnostics + raised),
        )

    def entries(self) -> list[RankedDefinition]:
        """By name, then by rank. Those that no host loads come last."""
        by_name = dict(self.names.items())
        unloaded = [entry for _, entries in self.unloaded.items() for entry in entries]
        unloaded.sort(key=lambda entry: (entry.definition.name, entry.definition.path or ""))
        return [entry for name in sorted(by_name) for entry in by_name[name]] + unloaded

    def all_diagnostics(self) -> list[Diagnostic]:
        by_path = sorted(self.diagnostics.items(), key=lambda item: item[0] or "")
        return [diagnostic for _, diagnostics in by_path for diagnostic in diagnostics]

    def events_since(self, older: "Snapshot") -> list[Event]:
        changes: list[DefinitionEvent] = []
        for _, old, new in self.ids.differences(older.ids):
            # Equal prompts are one object.
            new_prompt = bool(old and new and old.prompt is not new.prompt)
            if event := definition_event(old.definition if old else None, new.definition if new else None, new_prompt):
                changes.append(event)
        changes.sort(key=lambda event: (event.definition.name, event.type != "removed", event.definition.state))
        return [
            *changes,
            *(
                UnloadedEvent(type="unloaded", path=path, definitions=[entry.definition for entry in new])
                for path, new in _changed(older.unloaded, self.unloaded)
            ),
            *(
                DiagnosticsEvent(type="diagnostics", path=path, diagnostics=new)
                for path, new in _changed(older.diagnostics, self.diagnostics)
            ),
        ]


def _differing(changes: Mapping[K, tuple[V, ...]], known: ShardedMap[K, tuple[V, ...]]) -> dict[K, tuple[V, ...]]:
    return {key: new for key, new in changes.items() if new != (known.get(key) or ())}


def _changed(older: _ByPath[V], newer: _ByPath[V]) -> list[tuple[str | None, tuple[V, ...]]]:
    changed = ((path, new or ()) for path, old, new in newer.differences(older) if old != new)
    return sorted(changed, key=lambda item: item[0] or "")


def _count_effective(entries: tuple[RankedDefinition, ...]) -> int:
    return sum(entry.definition.state == "effective" for entry in entries)
