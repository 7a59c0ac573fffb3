"""The filters of `list`: a pattern for names, and the kinds of access that an agent must have."""

from collections.abc import Collection
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from subagentd.cli.terminal.output import count
from subagentd.model import Definition, access_by_host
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

    def has_access(self, access: Collection[str] | None) -> bool:
        return all(kind in (access or ()) for kind in self.can)

    def _can_in_some_host(self, definition: Definition) -> bool:
        return any(map(self.has_access, (definition.access, *definition.other_access.values())))

    def apply(self, listing: Listing) -> Listing:
        """A diagnostic stays unless it concerns only an agent of another name."""
        effective, shadowed = (
            [one for one in definitions if self.has_name(one.name) and self._can_in_some_host(one)]
            for definitions in (listing.effective, listing.shadowed)
        )
        diagnostics = [
            one for one in listing.diagnostics if not one.name or one.code == "host-fails" or self.has_name(one.name)
        ]
        return replace(listing, effective=effective, shadowed=shadowed, diagnostics=diagnostics)

    def unknown_access_note(self, listing: Listing) -> str:
        """Empty unless `--can` leaves out agents that might match."""
        definitions = (*listing.effective, *listing.shadowed) if self.can else ()
        loaded = (one for one in definitions if "effective" in one.hosts.values())
        names = {one.name for one in loaded if None in access_by_host(one).values() and self.has_name(one.name)}
        names -= {one.name for one in definitions if self._can_in_some_host(one)}
        return f"--can cannot judge {count(len(names), 'agent')} whose access is unknown." if names else ""
