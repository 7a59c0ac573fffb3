"""One reader's claim on the disk. What it has asked for stays watched, and it hears when that changes."""

from collections.abc import Callable, Iterable

from subagentd.formats.document import Fault
from subagentd.vfs.cache import Disk, Node
from subagentd.vfs.parse_cache import Loaded, Parser
from subagentd.vfs.syscalls import ABSENT, Look


class Lease:
    def __init__(self, disk: Disk, stir: Callable[[], None]) -> None:
        self._disk = disk
        self._stir = stir
        self._held: dict[str, Node] = {}
        self._changed: set[str] = set()
        self._listener = self._hear

    def _hear(self, path: str) -> None:
        self._changed.add(path)
        self._stir()

    def take_changes(self) -> set[str]:
        changed, self._changed = self._changed, set()
        return changed

    def nodes(self) -> Iterable[Node]:
        return self._held.values()

    def look(self, path: str) -> Look:
        node = self._hold(path)
        return node.look if node.path == path or node.look.kind == "unreadable" else ABSENT

    def names(self, path: str) -> set[str] | Fault:
        """From now on, entries that come and go in this folder are heard of too. The set is not the caller's."""
        if self.look(path).kind != "folder":
            return set()
        return self._disk.list_for(self._held[path], self._listener)

    def stop_listing(self, path: str) -> None:
        if (node := self._held.get(path)) and node.listers and node.path == path:
            self._disk.unlist_for(node, self._listener)

    def load(self, path: str, parser: Parser, most: int) -> Loaded:
        look = self.look(path)
        return self._disk.load(self._held[path], parser, most) if look.kind == "file" else look.fault

    def release(self, path: str) -> None:
        self.stop_listing(path)
        if node := self._held.pop(path, None):
            self._let_go(node, path)

    def close(self) -> None:
        for path in list(self._held):
            self.release(path)
        # These two would keep the owner in a cycle, and its parses in memory, until the next collection.
        del self._stir, self._listener

    def _hold(self, path: str) -> Node:
        held = self._held.get(path)
        if held and held.path == path:
            return held
        node = self._disk.reach(path)
        if node is not held:
            self._held[path] = node
            node.holders.add((self._listener, path))
            if held:
                self._let_go(held, path)
        return node

    def _let_go(self, node: Node, path: str) -> None:
        node.holders.remove((self._listener, path))
        self._disk.prune(node)
