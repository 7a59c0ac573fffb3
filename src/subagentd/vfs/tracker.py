"""The paths that one reader depends on. They stay cached and watched, and the reader is told when they change."""

from collections.abc import Callable, Iterable

from subagentd.formats.document import Fault
from subagentd.vfs.cache import FileCache
from subagentd.vfs.nodes import Node
from subagentd.vfs.parse_cache import Loaded, Parser
from subagentd.vfs.stalls import guarded, until_answered
from subagentd.vfs.syscalls import ABSENT, FileInfo, read_tail


class Tracker:
    """For one thread at a time, though any may call `mark_dirty`. A question about a stalled mount waits for it.

    Two answers may contradict each other if the disk changes between them. The reader is then dirty, and asks again.
    """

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
        with self._cache.lock:
            changed, self._changed = self._changed, set()
        return changed

    def nodes(self) -> Iterable[Node]:
        return self._tracked.values()

    def stat(self, path: str) -> FileInfo:
        node = self._tracked.get(path)
        if node is None or node.path != path:
            node = until_answered(self._track, path)
        info = node.info
        return info if node.path == path or info.kind == "unreadable" else ABSENT

    def names(self, path: str) -> set[str] | Fault:
        """From now on, entries that come and go in this folder are reported too. Do not modify the set."""
        return until_answered(self._list, self._tracked[path]) if self.stat(path).kind == "folder" else set()

    def stop_listing(self, path: str) -> None:
        if (node := self._tracked.get(path)) and node.listers and node.path == path:
            with self._cache.lock:
                self._cache.tree.unlist_for(node, self._listener)

    def load(self, path: str, parser: Parser, most: int) -> Loaded:
        info = self.stat(path)
        return self._cache.load(self._tracked[path], parser, most) if info.kind == "file" else info.fault

    def tail(self, path: str, most: int) -> bytes:
        info = self.stat(path)
        return until_answered(guarded, read_tail, info.real, most) if info.kind == "file" else b""

    def release(self, path: str) -> None:
        self.stop_listing(path)
        if node := self._tracked.pop(path, None):
            with self._cache.lock:
                self._untrack(node, path)

    def close(self) -> None:
        for path in list(self._tracked):
            self.release(path)
        # These two would keep the owner in a cycle, and its parses in memory, until the next collection.
        del self._mark_dirty, self._listener

    def _track(self, path: str) -> Node:
        with self._cache.lock:
            node = self._cache.tree.reach(path)
            if node is not (tracked := self._tracked.get(path)):
                path = node.path if node.path == path else path  # one copy of the text for all trackers
                self._tracked[path] = node
                node.trackers.add((self._listener, path))
                if tracked:
                    self._untrack(tracked, path)
        return node

    def _list(self, node: Node) -> set[str] | Fault:
        with self._cache.lock:
            return self._cache.tree.list_for(node, self._listener) if node.info.kind == "folder" else set()

    def _untrack(self, node: Node, path: str) -> None:
        node.trackers.remove((self._listener, path))
        self._cache.tree.prune(node)
