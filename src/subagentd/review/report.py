"""The answer of `diff`, as `--json` prints it. Paths are relative to the repository's root."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

ChangeKind = Literal["appeared", "stopped", "removed", "replaced", "moved", "changed", "text", "settings", "scope"]


class Line(Struct, frozen=True):
    path: str
    number: int
    """From 1."""
    side: Literal["before", "after"]
    """A line that the change takes away is in the earlier file."""
    text: str | None = None
    """None where the line may contain a secret."""
    note: str = ""
    """What a setting on that line does: "denies `bash`"."""


class Difference(Struct, frozen=True):
    """One thing that is gained or lost."""

    kind: str
    phrase: str
    line: Line | None = None


class Change(Struct, frozen=True, kw_only=True):
    """What happens to one agent or settings file, in all the hosts for which that is the same."""

    kind: ChangeKind
    name: str | None = None
    """None for `settings`, which apply to every agent, and for `scope`, which is about what gets checked."""
    path: str | None = None
    """None for a built-in agent."""
    previous_path: str | None = None
    """Of the copy that was loaded before, if that was another."""
    unit: str = "."
    """The folder of the package, plugin or collection."""
    hosts: Sequence[str] = ()
    widens: bool = False
    reason: str = ""
    """A sentence without its full stop."""
    gained: Sequence[Difference] = ()
    lost: Sequence[Difference] = ()
    fields: Sequence[str] = ()
    """The other fields that differ, such as `prompt` or `model`."""


class Revision(Struct, frozen=True):
    ref: str
    commit: str


class Report(Struct, frozen=True):
    root: str
    before: Revision
    after: Revision | None
    """None for the working tree."""
    widens: bool
    changes: Sequence[Change]
    """Widenings first."""
