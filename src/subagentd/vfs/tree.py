"""The tree of nodes, and how each is compared with the disk. Locking is left to the file cache."""

import os
from collections.abc import Iterable

from subagentd import limits, ospath
from subagentd.formats.document import Fault
from subagentd.ospath import child, parent_of
from subagentd.vfs import syscalls
from subagentd.vfs.nodes import Listener, Node, RealPaths
from subagentd.vfs.stalls import MountStalledError, guarded
from subagentd.vfs.syscalls import ABSENT, FileInfo


class NodeTree:
    """One node per path that some view depends on, and one for each folder above it. Parents come first in `nodes`."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.reals = RealPaths()
        self.deferred: set[Node] = set()
        """Those that could not be checked, since their mount is stalled. They keep their last known state."""
        self.unsettled: set[Node] = set()
        """Those that events may not cover: new or changed since they were last taken, or put back."""
        self.generation = 0
        self.files = 0
        self.disk_calls = 0
        self.notifications = 0
        self._changed: set[str] = set()
        self.from_root("/")

    def from_root(self, path: str) -> tuple[Node, list[str]]:
        """The root that a path starts at, and the steps from there. On Windows, each drive is a root."""
        if (root := ospath.root_of(path)) not in self.nodes:
            self.nodes[root] = Node(None, root)
            self.nodes[root].info = FileInfo("folder", root)
        return self.nodes[root], path[len(root) :].split("/") if len(path) > len(root) else []

    # The disk. A subclass can stand something else in its place.

    def stat_path(self, entry: str) -> FileInfo:
        return syscalls.stat_path(entry)

    def list_names(self, folder: str) -> set[str] | Fault:
        return syscalls.list_names(folder)

    # Growing and shrinking. A stalled mount raises an error, and leaves the tree as it was.

    def reach(self, path: str) -> Node:
        """The node of a path, or of the first step towards it that is no folder."""
        if node := self.nodes.get(path):
            return node
        folder, _, name = path.rpartition("/")
        node, steps = (self.nodes[folder], [name]) if folder in self.nodes else self.from_root(path)
        try:
            for step in steps:
                if node.info.kind != "folder":
                    break
                node = node.children.get(step) or self._add(node, step)
        except MountStalledError:
            self.prune(node)
            raise
        return node

    def prune(self, node: Node) -> None:
        while node.parent and not (node.trackers or node.children):
            self._set_info(node, ABSENT)
            self.deferred.discard(node)
            self.unsettled.discard(node)
            del self.nodes[node.path], node.parent.children[node.name]
            node = node.parent

    def list_for(self, node: Node, listener: Listener) -> set[str] | Fault:
        if node.names is None:
            node.names = guarded(self.list_names, node.info.real)
            self.reals.add_listing(node)
            self.unsettled.add(node)
        if listener not in node.listers:
            node.listers += (listener,)
        return node.names

    def unlist_for(self, node: Node, listener: Listener) -> None:
        node.listers = tuple(other for other in node.listers if other != listener)
        if not node.listers:
            self._drop_listing(node)

    # Comparing with the disk. A stalled mount defers its nodes.

    def hint(self, reals: Iterable[str]) -> None:
        self.generation += 1
        nodes: set[Node] = set()
        hinted_names: dict[Node, set[str]] = {}
        for real in reals:
            nodes.update(self.reals.through.get(real, ()))
            for folder in self.reals.listed.get(parent_of(real), ()):
                hinted_names.setdefault(folder, set()).add(os.path.basename(real))
        nodes.update(folder for folder, names in hinted_names.items() if not self._update_names(folder, names))
        self.refresh(sorted(nodes, key=lambda node: len(node.path)), self.generation, distrust=True)

    def refresh(self, nodes: Iterable[Node], since: int, *, distrust: bool = False) -> set[str]:
        """Check those that were last checked before a generation, parents first. Returns the paths that differed."""
        for top in nodes:
            if top.generation < since and self.nodes.get(top.path) is top and self._restat(top, distrust):
                pending = list(top.children.values())
                while pending:
                    if self._restat(node := pending.pop(), distrust):
                        pending += node.children.values()
        changed, self._changed = self._changed, set()
        return changed

    def _restat(self, node: Node, distrust: bool) -> bool:
        """Says whether what is below the node must be checked too."""
        try:
            old, new = node.info, self._stat(node)
        except MountStalledError:
            self._defer(node)
            return False
        if node in self.deferred:
            self.deferred.remove(node)
            distrust = self.reals.plan_changed = True  # a stalled mount's folders were left unwatched
        doubtful = distrust or old.fresh or node.retry or old.stamp != new.stamp
        if not doubtful and new == old and type(node.names) is not Fault:
            return False
        moved = (old.kind, old.real, old.error) != (new.kind, new.real, new.error)
        replaced = new.kind == "folder" and new.identity != old.identity
        if moved:
            self._drop_listing(node)
        self._set_info(node, new)
        if replaced and new.real in self.reals.folders:
            self.reals.plan_changed = True  # the watch is on the folder that was here before
        if moved or (doubtful and new.kind == "file"):
            if node.trackers and (moved or old.stamp != new.stamp):
                self._changed.add(node.path)
            self._notify_trackers(node)
        elif node.names is not None:
            self._list_again(node)
        return moved or replaced

    def _stat(self, node: Node) -> FileInfo:
        if node.parent is None:
            info = FileInfo("folder", node.path, fresh=True)
        elif (above := node.parent.info).kind != "folder":
            info = FileInfo("unreadable", error=above.error) if above.kind == "unreadable" else ABSENT
        else:
            info = self.stat_path(node.path if above.real == node.parent.path else child(above.real, node.name))
        node.generation = self.generation
        self.disk_calls += 1
        return info

    def _defer(self, node: Node) -> None:
        node.generation = 0
        self.deferred.add(node)

    def _list_again(self, node: Node) -> None:
        try:
            old, new = node.names, guarded(self.list_names, node.info.real)
        except MountStalledError:
            self._defer(node)
            return
        if isinstance(old, set) and isinstance(new, set):
            both_cut_short = min(len(old), len(new)) > limits.FOLDER_ENTRIES
            self._set_names(node, new, set() if both_cut_short else old ^ new)
        elif old != new:
            node.names = new
            self.unsettled.add(node)
            self._changed.add(node.path)
            self._notify_trackers(node)

    def _update_names(self, folder: Node, hinted: set[str]) -> bool:
        """Correct a listing without reading it again. Says whether that was possible."""
        if not isinstance(names := folder.names, set):
            return False
        try:
            present = {name for name in hinted if syscalls.has_entry(child(folder.info.real, name))}
        except (OSError, MountStalledError):  # such as a folder that can be listed but not searched
            return False
        gone = (hinted - present) & names
        if len(names) > limits.FOLDER_ENTRIES:  # it exceeds the limit for as long as those that we know of remain
            return not gone
        if toggled := gone | (present - names):
            self._set_names(folder, names ^ toggled, toggled)
        return True

    def _set_names(self, folder: Node, names: set[str], toggled: set[str]) -> None:
        folder.names = names
        for name in toggled:
            self._changed.add(path := child(folder.path, name))
            for listener in folder.listers:
                listener(path)
            self.notifications += 1

    def _notify_trackers(self, node: Node) -> None:
        node.digest, node.retry = "", False
        node.version += 1
        for listener, asked in node.trackers:
            listener(asked)
        self.notifications += 1

    def _add(self, parent: Node, name: str) -> Node:
        node = Node(parent, name)
        self._set_info(node, self._stat(node))
        parent.children[name] = self.nodes[node.path] = node
        return node

    def _set_info(self, node: Node, new: FileInfo) -> None:
        old, node.info = node.info, new
        self.files += (new.kind == "file") - (old.kind == "file")
        self.reals.move(node, old, new)
        if old.kind != new.kind or old.via != new.via or (new.kind == "file" and old.stamp != new.stamp):
            self.unsettled.add(node)

    def _drop_listing(self, node: Node) -> None:
        if node.names is not None:
            node.names = None
            self.reals.remove_listing(node)
