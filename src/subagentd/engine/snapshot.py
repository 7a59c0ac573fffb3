"""One view at one revision, and the events that lead from one such snapshot to another."""

from collections.abc import Iterator, Mapping

from msgspec import Struct, field

from subagentd.engine.definitions import RankedDefinition
from subagentd.engine.sharded_map import ShardedMap
from subagentd.model import Diagnostic
from subagentd.protocol.events import DefinitionEvent, DiagnosticsEvent, Event, definition_event


class Counts(Struct, frozen=True):
    effective: int = 0
    shadowed: int = 0
    diagnostics: int = 0


class Snapshot(Struct, frozen=True, eq=False):
    revision: int = 0
    names: ShardedMap[str, tuple[RankedDefinition, ...]] = field(default_factory=ShardedMap)
    ids: ShardedMap[str, RankedDefinition] = field(default_factory=ShardedMap)
    diagnostics: ShardedMap[str | None, tuple[Diagnostic, ...]] = field(default_factory=ShardedMap)
    counts: Counts = Counts()

    def updated(
        self,
        revision: int,
        names: Mapping[str, tuple[RankedDefinition, ...]],
        diagnostics: Mapping[str | None, tuple[Diagnostic, ...]],
    ) -> "Snapshot":
        """This very snapshot, if nothing differs."""
        names = {name: new for name, new in names.items() if new != (self.names.get(name) or ())}
        diagnostics = {path: new for path, new in diagnostics.items() if new != (self.diagnostics.get(path) or ())}
        if not names and not diagnostics:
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
            self.diagnostics.updated({path: new or None for path, new in diagnostics.items()}),
            Counts(effective, shadowed, self.counts.diagnostics + raised),
        )

    def entries(self) -> Iterator[RankedDefinition]:
        """By name, then by rank."""
        by_name = dict(self.names.items())
        return (entry for name in sorted(by_name) for entry in by_name[name])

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
        differing = (item for item in self.diagnostics.differences(older.diagnostics) if item[1] != item[2])
        by_path = sorted(differing, key=lambda item: item[0] or "")
        return [
            *changes,
            *(DiagnosticsEvent(type="diagnostics", path=path, diagnostics=new or ()) for path, _, new in by_path),
        ]


def _count_effective(entries: tuple[RankedDefinition, ...]) -> int:
    """It is one for most names, and none where a definition of another name shadows them all."""
    return int(bool(entries) and entries[0].definition.state == "effective")
