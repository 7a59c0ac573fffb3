"""What one run of `check` found, whichever format prints it."""

from collections.abc import Callable, Sequence
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from subagentd.model import Diagnostic
from subagentd.protocol.messages import Assumption


class Outcome(Struct, frozen=True, kw_only=True):
    diagnostics: Sequence[Diagnostic]
    ignored: int = 0
    """How many more were left out, by `.subagentd.toml` or by flags."""
    files: int
    """How many agent files were read."""
    hosts: Sequence[str]
    root: str
    """The project root, to which the formats for CI make paths relative."""
    advice: str = ""
    """What to try if no file was read."""
    assumed: Sequence[Assumption] = ()

    def only(self, wanted: Callable[[Diagnostic], bool]) -> Self:
        kept = list(filter(wanted, self.diagnostics))
        return replace(self, diagnostics=kept, ignored=self.ignored + len(self.diagnostics) - len(kept))

    def fails(self, *, strict: bool) -> bool:
        severities = ("error", "warning") if strict else ("error",)
        return any(one.severity in severities and one.code != "inactive" for one in self.diagnostics)
