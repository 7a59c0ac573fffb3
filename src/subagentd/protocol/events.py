"""Notifications, and the events that they carry."""

from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from subagentd.model import Definition, Diagnostic, Summary

DefinitionEventType = Literal["added", "removed", "updated", "shadowed", "promoted"]


class DefinitionEvent(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A definition appeared, went or changed. `fields` names what changed, in the last case only."""

    type: DefinitionEventType
    definition: Definition
    fields: Sequence[str] = ()


class DiagnosticsEvent(Struct, frozen=True, kw_only=True):
    """The whole new list of one file's diagnostics."""

    type: Literal["diagnostics"]
    path: str | None
    diagnostics: Sequence[Diagnostic]


class UnloadedEvent(Struct, frozen=True, kw_only=True):
    """The whole new list of what one file was meant to define, and no host in use loads."""

    type: Literal["unloaded"]
    path: str | None
    definitions: Sequence[Definition]


Event = DefinitionEvent | UnloadedEvent | DiagnosticsEvent


class Changed(Struct, frozen=True):
    """The whole difference between what a subscriber last heard and the present."""

    subscription: int
    revision: int
    events: Sequence[Event]


class Closing(Struct, frozen=True):
    """The daemon is about to exit."""

    reason: str


def _differs(old: object, new: object) -> bool:
    """As JSON, in which `1` is not `true`."""
    if old != new or not old or isinstance(old, str):
        return old != new
    return msgspec.json.encode(old, order="sorted") != msgspec.json.encode(new, order="sorted")


def definition_event(old: Definition | None, new: Definition | None, new_prompt: bool) -> DefinitionEvent | None:
    """For two states of one id."""
    if old is None or new is None:
        either = new or old
        return DefinitionEvent(type="added" if new else "removed", definition=either) if either else None
    fields = [name for name in Summary.__struct_fields__ if _differs(getattr(old, name), getattr(new, name))]
    fields += ["prompt"] if new_prompt else []
    kind: DefinitionEventType = "updated"
    if old.state != new.state:
        kind = "promoted" if new.state == "effective" else "shadowed"
    return DefinitionEvent(type=kind, definition=new, fields=fields) if fields else None
