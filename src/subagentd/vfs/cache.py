"""What is known of the disk, shared by every view. It says which paths changed; what that means is left to the views.

Any thread may use it. The lock is never kept while a file is read or parsed, or for more than one slice of a sweep.
"""

import threading
import time
from collections import Counter
from collections.abc import Iterable, Sequence

from subagentd import limits
from subagentd.ospath import child
from subagentd.vfs import syscalls
from subagentd.vfs.fair_lock import FairLock
from subagentd.vfs.mounts import MOUNTS
from subagentd.vfs.nodes import Node
from subagentd.vfs.parse_cache import CachedParse, Loaded, ParseCache, Parser
from subagentd.vfs.stalls import RETRY_SECONDS, guarded, until_answered
from subagentd.vfs.tree import NodeTree

_NODES_PER_SLICE = 64


class FileCache:
    def __init__(self, tree: NodeTree | None = None, parses: ParseCache | None = None) -> None:
        self.parses = ParseCache() if parses is None else parses
        self.lock = FairLock()
        self.tree = tree or NodeTree()
        """Its counters can be read at any time. Everything else needs the lock."""
        self._loading: dict[Node, threading.Lock] = {}

    def __len__(self) -> int:
        return len(self.tree.nodes) - 1

    @property
    def files(self) -> int:
        return self.tree.files

    @property
    def folders(self) -> Counter[str]:
        return self.tree.reals.folders

    @property
    def uses_network(self) -> bool:
        return bool(self.tree.reals.on_network or self.tree.deferred)

    def load(self, node: Node, parser: Parser, most: int) -> Loaded:
        if node.digest and (known := self.parses.find(parser, node.digest)):
            return known
        with self._loading.setdefault(node, threading.Lock()):  # a second view waits for the first one's parse
            try:
                return until_answered(self._load, node, parser, most)
            finally:
                self._loading.pop(node, None)

    def _load(self, node: Node, parser: Parser, most: int) -> Loaded:
        version = node.version
        if digest := node.digest:
            if known := self.parses.find(parser, digest):
                return known
            if (latest := self.parses.latest_bytes(digest)) is not None:
                return self.parses.parse(parser, latest)
        self.tree.disk_calls += 1
        data = guarded(syscalls.read, node.info.real, most)
        if not isinstance(data, bytes):
            node.retry = data is None or data.code == "unreadable"
            self.unsettle([node])
            return data
        parse = self.parses.parse(parser, data)
        # A settings file may be larger than an agent file, so its digest must not let it pass as one.
        if isinstance(parse, CachedParse) and len(data) <= limits.AGENT_FILE_BYTES:
            with self.lock:
                if node.version == version:
                    node.digest = parse.digest
        return parse

    # For the watcher

    def take_plan(self) -> list[str]:
        """The folders to watch."""
        with self.lock:
            self.tree.reals.plan_changed = False
            return list(self.folders)

    def relevant(self, reals: Iterable[str]) -> list[str]:
        with self.lock:
            return list(filter(self.tree.reals.concerns, reals))

    def hint(self, reals: Iterable[str]) -> None:
        """Check again whatever is at these real paths, even if its stamp is the same. Views see it as one step."""
        with self.lock:
            MOUNTS.refresh()
            self.tree.hint(reals)

    def real_entry(self, path: str) -> str:
        """The hint that would be given for a path."""
        with self.lock:
            node, steps = self.tree.from_root(entry := path)
            for step in steps:
                entry = child(node.info.real, step)
                if step not in node.children or node.children[step].info.kind != "folder":
                    break
                node = node.children[step]
            return entry

    # Sweeps. Each returns the paths that had changed.

    def new_generation(self) -> int:
        """A mark in time: sweeps skip the nodes that have been checked since."""
        with self.lock:
            MOUNTS.refresh()
            self.tree.generation += 1
            return self.tree.generation

    def sweep(self, only: Iterable[Node] | None = None) -> set[str]:
        """Compare stamps. What is on a stalled mount is skipped."""
        since = self.new_generation()
        if only is not None:
            return self._refresh(self.unchecked(only, since), since)
        with self.lock:
            nodes = list(self.tree.nodes.values())
        return self._refresh(nodes, since)

    def sweep_network(self) -> set[str]:
        with self.lock:
            nodes = self.tree.reals.on_network | self.tree.deferred
        return self.sweep(nodes)

    def take_unsettled(self, also_at: Iterable[str] = ()) -> set[Node]:
        """With the nodes at some real paths."""
        with self.lock:
            nodes, self.tree.unsettled = self.tree.unsettled, set()
            return nodes.union(*(self.tree.reals.through.get(real, ()) for real in also_at))

    def unsettle(self, nodes: Iterable[Node]) -> None:
        with self.lock:
            self.tree.unsettled.update(node for node in nodes if self.tree.nodes.get(node.path) is node)

    def unchecked(self, tracked: Iterable[Node], since: int) -> list[Node]:
        """Those of some nodes, and of the folders above them, that have not been checked since. Parents come first."""
        wanted: set[Node] = set()
        node: Node | None
        for node in tracked:
            while node and node not in wanted:
                wanted.add(node)
                node = node.parent
        with self.lock:
            due = [node for node in wanted if node.generation < since]
        return sorted(due, key=lambda node: len(node.path))

    def check(self, nodes: Sequence[Node], since: int) -> set[str]:
        """Compare the stamps of some nodes. Those on a stalled mount stay unchecked, and cost the caller a pause."""
        changed = self._refresh(nodes, since)
        if self.tree.deferred and any(node in self.tree.deferred for node in nodes):
            time.sleep(RETRY_SECONDS)
        return changed

    def _refresh(self, nodes: Sequence[Node], since: int) -> set[str]:
        changed: set[str] = set()
        for start in range(0, len(nodes), _NODES_PER_SLICE):
            with self.lock:
                changed |= self.tree.refresh(nodes[start : start + _NODES_PER_SLICE], since)
        return changed
