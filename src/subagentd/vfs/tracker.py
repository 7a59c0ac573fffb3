"""The paths that one reader depends on. They stay cached and watched, and the reader is told when they change."""

from collections.abc import Callable, Iterable

from subagentd.formats.document import Fault
from subagentd.vfs.cache import FileCache, Node
from subagentd.vfs.parse_cache import Loaded, Parser
from subagentd.vfs.syscalls import ABSENT, FileInfo


class Tracker:
    def __init__(self, cache: FileCache, mark_dirty: Callable[[], None]) -> None:
        self._cache = cache
        self._mark_dirty = mark_dirty
        self._tracked: dict[str, Node] = {}
        self._changed: set[str] = set()
        self._listener = self._on_change

    def _on_change(self, path: str) -> None:
        self._changed.add(path)
        self._mark_dirty()

    def take_changes(self) -> set[str]:
        changed, self._changed = self._changed, set()
        return changed

    def nodes(self) -> Iterable[Node]:
        return self._tracked.values()

    def stat(self, path: str) -> FileInfo:
        node = self._track(path)
        return node.info if node.path == path or node.info.kind == "unreadable" else ABSENT

    def names(self, path: str) -> set[str] | Fault:
        """From now on, entries that come and go in this folder are reported too. Do not modify the set."""
        if self.stat(path).kind != "folder":
            return set()
        return self._cache.list_for(self._tracked[path], self._listener)

    def stop_listing(self, path: str) -> None:
        if (node := self._tracked.get(path)) and node.listers and node.path == path:
            self._cache.unlist_for(node, self._listener)

    def load(self, path: str, parser: Parser, most: int) -> Loaded:
        info = self.stat(path)
        return self._cache.load(self._tracked[path], parser, most) if info.kind == "file" else info.fault

    def release(self, path: str) -> None:
        self.stop_listing(path)
        if node := self._tracked.pop(path, None):
            self._untrack(node, path)

    def close(self) -> None:
        for path in list(self._tracked):
            self.release(path)
        # These two would keep the owner in a cycle, and its parses in memory, until the next collection.
        del self._mark_dirty, self._listener

    def _track(self, path: str) -> Node:
        tracked = self._tracked.get(path)
        if tracked and tracked.path == path:
            return tracked
        node = self._cache.reach(path)
        if node is not tracked:
            self._tracked[path] = node
            node.trackers.add((self._listener, path))
            if tracked:
                self._untrack(tracked, path)
        return node

    def _untrack(self, node: Node, path: str) -> None:
        node.trackers.remove((self._listener, path))
        self._cache.prune(node)
