"""The filters of `list`: a pattern for names, and the kinds of access that an agent must have."""

from fnmatch import fnmatchcase

from msgspec import Struct

from subagentd.cli.terminal.output import count
from subagentd.model import Definition
from subagentd.protocol.messages import Listing


class Selection(Struct, frozen=True):
    pattern: str | None
    can: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.pattern or self.can)

    def has_name(self, name: str) -> bool:
        """In any case. A pattern without wildcards matches any part of the name."""
        pattern, name = (self.pattern or "").casefold(), name.casefold()
        return pattern in name or fnmatchcase(name, pattern)

    def keeps(self, definition: Definition) -> bool:
        """It must have the access in one host."""
        return self.has_name(definition.name) and any(
            all(map(one.can, self.can)) for one in definition.deciding.values()
        )

    def apply(self, listing: Listing) -> Listing:
        """A diagnostic stays unless it concerns only an agent of another name."""
        effective, shadowed, unloaded = (
            list(filter(self.keeps, definitions))
            for definitions in (listing.effective, listing.shadowed, listing.unloaded)
        )
        diagnostics = [
            one for one in listing.diagnostics if not one.name or one.code == "host-fails" or self.has_name(one.name)
        ]
        return Listing(listing.revision, effective, shadowed, diagnostics, unloaded)

    def unknown_access_note(self, listing: Listing) -> str:
        """Empty unless `--can` leaves out agents that might match."""
        loaded = [one for one in listing.effective if self.can and self.has_name(one.name)]
        names = {one.name for one in loaded if not all(its.is_access_known for its in one.deciding.values())}
        names -= {one.name for one in loaded if self.keeps(one)}
        return f"--can cannot judge {count(len(names), 'agent')} whose access is unknown." if names else ""
