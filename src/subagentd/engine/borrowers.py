"""Tools that only borrow another's agents folder. That one is installed does not show that anyone runs those agents."""

from collections import Counter
from collections.abc import Collection

from msgspec.structs import replace

from subagentd.hostkit.diagnostics import as_note
from subagentd.hostkit.sources import Found, Source
from subagentd.hosts import HOSTS
from subagentd.model import Diagnostic


class Borrowers:
    """A borrower's findings count if `hosts` names it, or it has agents itself: in the project, for files there."""

    def __init__(self) -> None:
        self.named: Collection[str] = ()
        self._own_files: Counter[tuple[str, bool]] = Counter()
        self._counting: set[tuple[str, bool]] = set()
        """Each host, with whether that is for the project's files or for the rest."""

    def put(self, found: Found, *, present: bool) -> None:
        source = found.source
        if found.is_agent_file and found.path and is_at_home(source) and HOSTS[source.host].borrows:
            self._own_files[source.host, source.scope == "project"] += 1 if present else -1

    def take_change(self, in_use: Collection[str]) -> bool:
        """Whether `only_borrows` now gives other answers."""
        counting = {(host, in_project) for host in in_use if host in self.named for in_project in (False, True)}
        for host, in_project in +self._own_files:
            counting |= {(host, False), (host, in_project)}
        changed, self._counting = counting != self._counting, counting
        return changed

    def counts(self, host: str, *, in_project: bool) -> bool:
        return (host, in_project) in self._counting

    def only_borrows(self, found: Found) -> bool:
        source = found.source
        return not is_at_home(source) and not self.counts(source.host, in_project=source.scope == "project")


def is_at_home(source: Source) -> bool:
    return source.origin == source.host or source.origin in HOSTS[source.host].shares


def lowered(diagnostic: Diagnostic) -> Diagnostic:
    return (
        diagnostic if diagnostic.severity == "info" else replace(as_note(diagnostic), lowered_from=diagnostic.severity)
    )
