"""The agents folders that a project's packages share: their parents', and the user's.

Each is scanned once. A package then takes only the files that bear on its own, so that a project costs the sum of its
packages and root agents, and not their product.
"""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from subagentd.catalog import CATALOG
from subagentd.engine.across.references import referred_keys
from subagentd.engine.candidates import Candidates, Key, keys_of
from subagentd.engine.multimap import MultiMap
from subagentd.engine.scanning.scans import Scans
from subagentd.engine.scanning.source_scan import Swap
from subagentd.hostkit.sources import Found, Source
from subagentd.hosts import HOSTS
from subagentd.ospath import is_below
from subagentd.vfs.cache import FileCache


class SharedFolders:
    def __init__(self, cache: FileCache) -> None:
        self.scans = Scans(cache)
        self.candidates = Candidates()
        self.revision = 0
        self._stopping: MultiMap[Source, Found] = MultiMap()
        self._newer: MultiMap[Source, Found] = MultiMap()

    def open(self, sources: Iterable[Source]) -> None:
        self._apply(self.scans.open(sources))

    def keep_only(self, sources: Collection[Source]) -> None:
        self._apply(self.scans.keep_only(sources))

    def update(self) -> None:
        self._apply(swaps := self.scans.update())
        self.revision += bool(swaps)

    def telling(self, source: Source) -> list[Found]:
        """The files that matter whatever their name: they stop the host, or show its version or that it has any."""
        at_paths = self.scans.by_source[source].found.values()
        files = (found for items in at_paths for found in items if found.is_agent_file)
        stopping = min(self._stopping[source], key=lambda found: found.path or "", default=None)
        newer = min(self._newer[source], key=lambda found: found.path or "", default=None)
        own = next(files, None) if HOSTS[source.host].borrows or CATALOG[source.host].family else None
        return list(filter(None, (stopping, newer, own)))

    def _apply(self, swaps: Iterable[Swap]) -> None:
        for old, new in swaps:
            for found in filter(None, (old, new)):
                self.candidates.put(found, present=found is new)
                if found.parsed.stops_host:
                    self._stopping.put(found.source, found, present=found is new)
                if found.parsed.newer_key:
                    self._newer.put(found.source, found, present=found is new)


def _keys_bearing_on(found: Found) -> list[Key]:
    return [*keys_of(found), *(key for one in found.parsed.references for key in referred_keys(found, one))]


class Heir:
    """One package's share."""

    def __init__(self, shared: SharedFolders, folder: str) -> None:
        self.sources: dict[Source, Source] = {}
        """From each source that the package inherits to the shared one, which has no rank and is never inactive."""
        self._shared = shared
        self._folder = folder
        self._taken: dict[tuple[Source, Found], Found] = {}
        self._revision = shared.revision

    @property
    def is_behind(self) -> bool:
        return self._revision != self._shared.revision

    def inherit(self, sources: Iterable[Source]) -> None:
        outer = (one for one in sources if one.layout and one.path and not is_below(one.path, self._folder))
        self.sources = {one: replace(one, rank=(0, 0), order=0, inactive=None) for one in outer}
        self._shared.open(self.sources.values())

    def catch_up(self, candidates: Candidates) -> list[Swap]:
        """`candidates` are the package's, with its own files up to date."""
        self._revision = self._shared.revision
        taken = set(self._taken.values())
        own = (found for path in candidates.at_path for found in candidates.at_path[path] if found not in taken)
        old, self._taken = self._taken, self._rivals(own)
        gone: list[Swap] = [(found, None) for key, found in old.items() if key not in self._taken]
        return gone + [(None, found) for key, found in self._taken.items() if key not in old]

    def further(self, drafts: Iterable[Found]) -> list[Swap]:
        """What unsaved files would compete with, besides what has been taken."""
        return [(None, found) for key, found in self._rivals(drafts).items() if key not in self._taken]

    def _rivals(self, own: Iterable[Found]) -> dict[tuple[Source, Found], Found]:
        by_source = {shared: self._shared.telling(shared) for shared in self.sources.values()}
        for group in self._shared.candidates.groups(key for found in own for key in _keys_bearing_on(found)):
            for rival in group:
                by_source.get(rival.source, []).append(rival)
        return {
            (source, rival): self._taken.get((source, rival)) or replace(rival, source=source)
            for source, shared in self.sources.items()
            for rival in by_source[shared]
        }
