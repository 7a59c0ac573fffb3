"""What is known of the disk: one node per path that some view depends on, and one for each folder above it.

Nodes are keyed by the path as a host spells it. Hints and watches speak of real paths, so each node is also indexed
under every real entry that leads to it. The watch plan is the folders that contain those entries.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable

from subagentd import limits
from subagentd.formats.document import Fault
from subagentd.vfs import syscalls
from subagentd.vfs.parse_cache import CachedParse, Loaded, ParseCache, Parser
from subagentd.vfs.syscalls import ABSENT, FileInfo, join, parent_of

Listener = Callable[[str], None]
"""Called with each path that may have changed."""


class Node:
    __slots__ = (
        "children",
        "digest",
        "generation",
        "info",
        "listers",
        "name",
        "names",
        "parent",
        "path",
        "retry",
        "trackers",
    )

    def __init__(self, parent: "Node | None", name: str) -> None:
        self.parent = parent
        self.name = name
        self.path: str = join(parent.path, name) if parent else "/"
        self.info = ABSENT
        self.generation = 0
        self.children: dict[str, Node] = {}
        self.trackers: set[tuple[Listener, str]] = set()
        """Each with the path that it asked for, which lies below this one if this is no folder."""
        self.listers: tuple[Listener, ...] = ()
        self.names: set[str] | Fault | None = None
        self.digest = ""
        self.retry = False


class FileCache:
    def __init__(self) -> None:
        self.parses = ParseCache()
        self.folders: Counter[str] = Counter()
        """The watch plan."""
        self.plan_changed = False
        self.files = 0
        self.progress = 0
        self._generation = 0
        self._root = Node(None, "")
        self._root.info = FileInfo("folder", "/")
        self._nodes = {"/": self._root}
        self._through: dict[str, set[Node]] = {}
        self._listed: dict[str, set[Node]] = {}

    def __len__(self) -> int:
        return len(self._nodes) - 1

    # What trackers call

    def reach(self, path: str) -> Node:
        """The node of a path, or of the first step towards it that is no folder."""
        if node := self._nodes.get(path):
            return node
        folder, _, name = path.rpartition("/")
        node, steps = (self._nodes[folder], [name]) if folder in self._nodes else (self._root, path[1:].split("/"))
        for step in steps:
            if node.info.kind != "folder":
                break
            node = node.children.get(step) or self._add(node, step)
        return node

    def prune(self, node: Node) -> None:
        while node.parent and not (node.trackers or node.children):
            self._set_info(node, ABSENT)
            del self._nodes[node.path], node.parent.children[node.name]
            node = node.parent

    def list_for(self, node: Node, listener: Listener) -> set[str] | Fault:
        if listener not in node.listers:
            node.listers += (listener,)
        if node.names is None:
            self._index_listing(node, add=True)
            node.names = syscalls.list_names(node.info.real)
        return node.names

    def unlist_for(self, node: Node, listener: Listener) -> None:
        node.listers = tuple(other for other in node.listers if other != listener)
        if not node.listers:
            self._drop_listing(node)

    def load(self, node: Node, parser: Parser, most: int) -> Loaded:
        if node.digest and (known := self.parses.find(parser, node.digest)):
            return known
        self.progress += 1
        data = syscalls.read(node.info.real, most)
        if not isinstance(data, bytes):
            node.retry = data is None or data.code == "unreadable"
            return data
        parse = self.parses.parse(parser, data)
        # A settings file may be larger than an agent file, so its digest must not let it pass as one.
        node.digest = parse.digest if isinstance(parse, CachedParse) and len(data) <= limits.AGENT_FILE_BYTES else ""
        return parse

    # Bringing it up to date

    def new_generation(self) -> None:
        """Within a generation, a sweep skips the nodes that were already checked."""
        self._generation += 1

    def concerns(self, real: str) -> bool:
        return real in self._through or real in self._listed or parent_of(real) in self._listed

    def hint(self, reals: Iterable[str]) -> None:
        """Check again whatever is at, in or behind these real paths. Nothing cached there is trusted."""
        self.new_generation()
        nodes: set[Node] = set()
        for real in reals:
            nodes.update(self._through.get(real, ()))
            for folder in self._listed.get(parent_of(real), ()):
                if isinstance(folder.names, set) and len(folder.names) <= limits.FOLDER_ENTRIES:
                    self._check_name(folder, folder.names, real)
                else:
                    nodes.add(folder)
        self._refresh(nodes, distrust=True)

    def real_entry(self, path: str) -> str:
        """The hint that would be given for a path."""
        node = self._root
        for step in path[1:].split("/"):
            entry = join(node.info.real, step)
            if step not in node.children or node.children[step].info.kind != "folder":
                break
            node = node.children[step]
        return entry

    def sweep(self, tracked: Iterable[Node] | None = None) -> bool:
        """Compare stamps, everywhere or on the way to some nodes. Says whether any was still to be checked."""
        wanted = set(self._nodes.values()) if tracked is None else set()
        node: Node | None
        for node in tracked or ():
            while node and node not in wanted:
                wanted.add(node)
                node = node.parent
        due = [node for node in wanted if node.generation != self._generation]
        self._refresh(due, distrust=False)
        return bool(due)

    def _refresh(self, nodes: Iterable[Node], *, distrust: bool) -> None:
        for top in sorted(nodes, key=lambda node: len(node.path)):
            pending = [top] if top.generation != self._generation else []
            while pending:
                node = pending.pop()
                if self._restat(node, distrust) or distrust:
                    pending += node.children.values()

    def _restat(self, node: Node, distrust: bool) -> bool:
        """Says whether the path now leads somewhere else."""
        old, new = node.info, self._stat(node)
        doubtful = distrust or old.fresh or node.retry or old.stamp != new.stamp
        if new == old and not doubtful and not isinstance(node.names, Fault):
            return False
        moved = (old.kind, old.real, old.error) != (new.kind, new.real, new.error)
        if moved:
            self._drop_listing(node)
        self._set_info(node, new)
        if new.kind == "folder" and new.identity != old.identity and new.real in self.folders:
            self.plan_changed = True  # the watch is on the folder that was here before
        if moved or (doubtful and new.kind == "file"):
            node.digest, node.retry = "", False
            self._notify_trackers(node)
        elif node.names is not None:
            self._list_again(node)
        return moved

    def _stat(self, node: Node) -> FileInfo:
        node.generation = self._generation
        self.progress += 1
        if node.parent is None:
            return FileInfo("folder", "/", fresh=True)
        above = node.parent.info
        if above.kind != "folder":
            return FileInfo("unreadable", error=above.error) if above.kind == "unreadable" else ABSENT
        return syscalls.stat_path(node.path if above.real == node.parent.path else join(above.real, node.name))

    def _list_again(self, node: Node) -> None:
        old, new = node.names, syscalls.list_names(node.info.real)
        node.names = new
        if isinstance(old, set) and isinstance(new, set):
            for name in old ^ new:
                self._notify_listers(node, name)
        elif old != new:
            self._notify_trackers(node)

    def _check_name(self, folder: Node, names: set[str], real: str) -> None:
        name = os.path.basename(real)
        try:
            os.lstat(real)
        except FileNotFoundError:
            present = False
        except OSError:  # the folder can be listed but not searched, or is no longer one
            self._list_again(folder)
            return
        else:
            present = True
        if present != (name in names):
            names.symmetric_difference_update((name,))
            self._notify_listers(folder, name)

    @staticmethod
    def _notify_trackers(node: Node) -> None:
        for listener, asked in node.trackers:
            listener(asked)

    @staticmethod
    def _notify_listers(folder: Node, name: str) -> None:
        for listener in folder.listers:
            listener(join(folder.path, name))

    # Indexes

    def _add(self, parent: Node, name: str) -> Node:
        node = parent.children[name] = Node(parent, name)
        self._nodes[node.path] = node
        self._set_info(node, self._stat(node))
        return node

    def _set_info(self, node: Node, new: FileInfo) -> None:
        old, node.info = node.info, new
        self.files += (new.kind == "file") - (old.kind == "file")
        if old.via != new.via:
            for entry in new.via:
                if entry not in old.via:
                    self._index(self._through, entry, node, parent_of(entry), add=True)
            for entry in old.via:
                if entry not in new.via:
                    self._index(self._through, entry, node, parent_of(entry), add=False)

    def _drop_listing(self, node: Node) -> None:
        if node.names is not None:
            node.names = None
            self._index_listing(node, add=False)

    def _index_listing(self, node: Node, *, add: bool) -> None:
        self._index(self._listed, node.info.real, node, node.info.real, add=add)

    def _index(self, index: dict[str, set[Node]], key: str, node: Node, watched: str, *, add: bool) -> None:
        if add:
            index.setdefault(key, set()).add(node)
            self.plan_changed |= watched not in self.folders
            self.folders[watched] += 1
            return
        index[key].remove(node)
        if not index[key]:
            del index[key]
        self.folders[watched] -= 1
        if not self.folders[watched]:
            del self.folders[watched]
            self.plan_changed = True
