"""A scan of each of some sources. Every method gives what has changed in them; ranking is left to the index."""

from collections.abc import Collection, Iterable, Iterator

from subagentd.engine.scanning.source_scan import SourceScan, Swap
from subagentd.hostkit.sources import Source
from subagentd.vfs.cache import FileCache
from subagentd.vfs.nodes import Node


class Scans:
    def __init__(self, cache: FileCache) -> None:
        self.by_source: dict[Source, SourceScan] = {}
        self.dirty: dict[SourceScan, None] = {}
        """Other threads add to it."""
        self._cache = cache

    def __iter__(self) -> Iterator[SourceScan]:
        return iter(self.by_source.values())

    def covering(self, path: str) -> list[SourceScan]:
        return [scan for scan in self if scan.covers(path)]

    def nodes(self) -> Iterator[Node]:
        return (node for scan in self for node in scan.tracker.nodes())

    def open(self, sources: Iterable[Source]) -> list[Swap]:
        new = [source for source in dict.fromkeys(sources) if source.path and source not in self.by_source]
        self.by_source |= {source: SourceScan(source, self._cache, self.dirty.setdefault) for source in new}
        return _rescan([self.by_source[source] for source in new])

    def keep_only(self, sources: Collection[Source]) -> list[Swap]:
        """They take this order. Call it after `open`, so that the parses which both need stay cached."""
        old = self.by_source
        self.by_source = {source: old.pop(source) for source in sources if source in old}
        for scan in old.values():
            scan.tracker.close()
            self.dirty.pop(scan, None)
        return [(found, None) for scan in old.values() for items in scan.found.values() for found in items]

    def update(self) -> list[Swap]:
        return _rescan([self.dirty.popitem()[0] for _ in range(len(self.dirty))])


def _rescan(scans: list[SourceScan]) -> list[Swap]:
    """Each file goes through all of its hosts in turn, so that they share one read and one YAML parse."""
    scans_at: dict[str, tuple[SourceScan, ...]] = {}
    for scan in scans:
        for path in scan.update_structure():
            scans_at[path] = (*scans_at.get(path, ()), scan)
    return [swap for path, sharing in scans_at.items() for scan in sharing for swap in scan.settle(path)]
