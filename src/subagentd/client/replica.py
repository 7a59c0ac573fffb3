"""The state that the blocking and the async mirror share."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from subagentd.errors import InvalidParamsError, LimitError, ReplyTimeoutError, UnavailableError
from subagentd.model import Agent, Definition, Diagnostic
from subagentd.protocol.events import (
    Changed,
    Closing,
    DefinitionEvent,
    DiagnosticsEvent,
    Event,
    UnloadedEvent,
    definition_event,
)
from subagentd.protocol.messages import Listing

T = TypeVar("T", Definition, Diagnostic)

FIRST_RETRY, LONGEST_RETRY = 0.05, 1.0
_RESTART_GRACE = 2.0
"""Whoever stopped the daemon may be about to start it again, with flags of their own."""
TRANSIENT_ERRORS = (UnavailableError, ReplyTimeoutError, InvalidParamsError, LimitError)
"""A mirror retries after these. Its workspace may be missing for a moment, or the new daemon may be full."""


class Replica:
    """A copy of one view, built from its snapshots and events. Subclasses do the I/O."""

    def __init__(self, params: Mapping[str, Any], *, may_start: bool) -> None:
        if "prompts" in params:
            raise InvalidParamsError("prompts: events carry none, so a mirror cannot keep them. Use `get`")
        self._params = params
        self._start_from = 0 if may_start else math.inf
        self.revision = 0
        self.closed = False
        self.connected = False
        """While this is false, the copy may be stale."""
        self.definitions: dict[str, Definition] = {}
        """The effective and the shadowed, by id."""
        self.unloaded_by_path: dict[str | None, Sequence[Definition]] = {}
        self.diagnostics_by_path: dict[str | None, Sequence[Diagnostic]] = {}

    @property
    def effective(self) -> list[Definition]:
        return self._in_state("effective")

    @property
    def shadowed(self) -> list[Definition]:
        return self._in_state("shadowed")

    @property
    def unloaded(self) -> list[Definition]:
        return sorted((one for group in self.unloaded_by_path.values() for one in group), key=_by_name)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        by_path = sorted(self.diagnostics_by_path.items(), key=lambda item: item[0] or "")
        return [diagnostic for _, diagnostics in by_path for diagnostic in diagnostics]

    def _in_state(self, state: str) -> list[Definition]:
        chosen = (definition for definition in self.definitions.values() if definition.state == state)
        return sorted(chosen, key=_by_name)

    @property
    def _may_start(self) -> bool:
        return time.monotonic() >= self._start_from

    def _apply(self, changed: Changed | Closing | None) -> list[Event]:
        if isinstance(changed, Closing):
            self._start_from = max(self._start_from, time.monotonic() + _RESTART_GRACE)
        if not isinstance(changed, Changed):
            return []
        self.revision = changed.revision
        for event in changed.events:
            if isinstance(event, DefinitionEvent):
                self.definitions[event.definition.id] = event.definition
                if event.type == "removed":
                    del self.definitions[event.definition.id]
            elif isinstance(event, UnloadedEvent):
                _store(self.unloaded_by_path, event.path, event.definitions)
            else:
                _store(self.diagnostics_by_path, event.path, event.diagnostics)
        return list(changed.events)

    def _take_snapshot(self, snapshot: Listing) -> list[Event]:
        """Returns what changed since the copy was last current."""
        definitions = {definition.id: definition for definition in (*snapshot.effective, *snapshot.shadowed)}
        pairs = ((self.definitions.get(key), definitions.get(key)) for key in self.definitions | definitions)
        events: list[Event] = [
            event for old, new in pairs if (event := definition_event(old, new, _only_prompt(old, new)))
        ]
        for path, unloaded in _differing(self.unloaded_by_path, snapshot.unloaded):
            events.append(UnloadedEvent(type="unloaded", path=path, definitions=unloaded))
        for path, diagnostics in _differing(self.diagnostics_by_path, snapshot.diagnostics):
            events.append(DiagnosticsEvent(type="diagnostics", path=path, diagnostics=diagnostics))
        self.connected = True
        return self._apply(Changed(0, snapshot.revision, events))


def _by_name(definition: Definition) -> tuple[str, str]:
    return definition.name, definition.path or ""


def _store(by_path: dict[str | None, Sequence[T]], path: str | None, items: Sequence[T]) -> None:
    by_path[path] = items
    if not items:
        del by_path[path]


def _differing(known: dict[str | None, Sequence[T]], items: Sequence[T]) -> list[tuple[str | None, list[T]]]:
    by_path: dict[str | None, list[T]] = {path: [] for path in known}
    for item in items:
        by_path.setdefault(item.path, []).append(item)
    return [(path, now) for path, now in by_path.items() if now != list(known.get(path, ()))]


def _only_prompt(old: Definition | None, new: Definition | None) -> bool:
    """Snapshots contain no prompts, so a new digest that no other field explains means a new prompt."""
    if old is None or new is None or old.digest == new.digest:
        return False
    return all(getattr(old, name) == getattr(new, name) for name in Agent.__struct_fields__)
