"""What is known of the disk: one node per path that some view depends on, and one for each folder above it.

Nodes are keyed by the path as a host spells it. Hints and watches speak of real paths, so each node is also indexed
under every real entry that leads to it. The watch plan is the folders that hold those entries.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable

from subagentd import limits
from subagentd.formats.document import Fault
from subagentd.vfs import syscalls
from subagentd.vfs.parse_cache import Loaded, Parse, Parser, Parses
from subagentd.vfs.syscalls import ABSENT, Look, join, parent_of

Listener = Callable[[str], None]
"""Told each path that deserves another look."""


class Node:
    __slots__ = ("children", "digest", "holders", "listers", "look", "name", "names", "parent", "path", "retry", "turn")

    def __init__(self, parent: "Node | None", name: str) -> None:
        self.parent = parent
        self.name = name
        self.path: str = join(parent.path, name) if parent else "/"
        self.look = ABSENT
        self.turn = 0
        self.children: dict[str, Node] = {}
        self.holders: set[tuple[Listener, str]] = set()
        """Each with the path that it asked for, which lies below this one if this is no folder."""
        self.listers: tuple[Listener, ...] = ()
        self.names: set[str] | Fault | None = None
        self.digest = ""
        self.retry = False


class Disk:
    def __init__(self) -> None:
        self.parses = Parses()
        self.folders: Counter[str] = Counter()
        """The watch plan."""
        self.plan_changed = False
        self.files = 0
        self.progress = 0
        self._turn = 0
        self._root = Node(None, "")
        self._root.look = Look("folder", "/")
        self._nodes = {"/": self._root}
        self._through: dict[str, set[Node]] = {}
        self._listed: dict[str, set[Node]] = {}

    def __len__(self) -> int:
        return len(self._nodes) - 1

    # What leases ask

    def reach(self, path: str) -> Node:
        """The node of a path, or of the first step towards it that is no folder."""
        if node := self._nodes.get(path):
            return node
        folder, _, name = path.rpartition("/")
        node, steps = (self._nodes[folder], [name]) if folder in self._nodes else (self._root, path[1:].split("/"))
        for step in steps:
            if node.look.kind != "folder":
                break
            node = node.children.get(step) or self._add(node, step)
        return node

    def prune(self, node: Node) -> None:
        while node.parent and not (node.holders or node.children):
            self._set_look(node, ABSENT)
            del self._nodes[node.path], node.parent.children[node.name]
            node = node.parent

    def list_for(self, node: Node, listener: Listener) -> set[str] | Fault:
        if listener not in node.listers:
            node.listers += (listener,)
        if node.names is None:
            self._index_listing(node, add=True)
            node.names = syscalls.list_names(node.look.real)
        return node.names

    def unlist_for(self, node: Node, listener: Listener) -> None:
        node.listers = tuple(other for other in node.listers if other != listener)
        if not node.listers:
            self._drop_listing(node)

    def load(self, node: Node, parser: Parser, most: int) -> Loaded:
        if node.digest and (known := self.parses.find(parser, node.digest)):
            return known
        self.progress += 1
        data = syscalls.read(node.look.real, most)
        if not isinstance(data, bytes):
            node.retry = data is None or data.code == "unreadable"
            return data
        parse = self.parses.parse(parser, data)
        # A settings file may be larger than an agent file, so its digest must not let it pass as one.
        node.digest = parse.digest if isinstance(parse, Parse) and len(data) <= limits.AGENT_FILE_BYTES else ""
        return parse

    # Bringing it up to date

    def new_turn(self) -> None:
        """Within a turn, a sweep passes over the nodes that were already looked at."""
        self._turn += 1

    def concerns(self, real: str) -> bool:
        return real in self._through or real in self._listed or parent_of(real) in self._listed

    def hint(self, reals: Iterable[str]) -> None:
        """Look again at whatever lies at, in or behind these real paths. Nothing cached there is trusted."""
        self.new_turn()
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
            entry = join(node.look.real, step)
            if step not in node.children or node.children[step].look.kind != "folder":
                break
            node = node.children[step]
        return entry

    def sweep(self, held: Iterable[Node] | None = None) -> bool:
        """Compare stamps, everywhere or on the way to some nodes. Says whether any was still to be looked at."""
        wanted = set(self._nodes.values()) if held is None else set()
        node: Node | None
        for node in held or ():
            while node and node not in wanted:
                wanted.add(node)
                node = node.parent
        due = [node for node in wanted if node.turn != self._turn]
        doubtful = []
        for node in due:
            self.progress += 1
            if node.retry or isinstance(node.names, Fault) or not syscalls.still_holds(node.look):
                doubtful.append(node)
            else:  # if a folder above it turns out to have moved, it is looked at again all the same
                node.turn = self._turn
        self._refresh(doubtful, distrust=False)
        return bool(due)

    def _refresh(self, nodes: Iterable[Node], *, distrust: bool) -> None:
        for top in sorted(nodes, key=lambda node: len(node.path)):
            pending = [top] if top.turn != self._turn else []
            while pending:
                node = pending.pop()
                if self._look_again(node, distrust) or distrust:
                    pending += node.children.values()

    def _look_again(self, node: Node, distrust: bool) -> bool:
        """Says whether the path now leads somewhere else."""
        old, new = node.look, self._look(node)
        doubtful = distrust or old.fresh or node.retry or old.stamp != new.stamp
        if new == old and not doubtful and not isinstance(node.names, Fault):
            return False
        moved = (old.kind, old.real, old.error) != (new.kind, new.real, new.error)
        if moved:
            self._drop_listing(node)
        self._set_look(node, new)
        if new.kind == "folder" and new.identity != old.identity and new.real in self.folders:
            self.plan_changed = True  # the watch is on the folder that was here before
        if moved or (doubtful and new.kind == "file"):
            node.digest, node.retry = "", False
            self._tell_holders(node)
        elif node.names is not None:
            self._list_again(node)
        return moved

    def _look(self, node: Node) -> Look:
        node.turn = self._turn
        self.progress += 1
        if node.parent is None:
            return Look("folder", "/", fresh=True)
        above = node.parent.look
        if above.kind != "folder":
            return Look("unreadable", error=above.error) if above.kind == "unreadable" else ABSENT
        return syscalls.look(node.path if above.real == node.parent.path else join(above.real, node.name))

    def _list_again(self, node: Node) -> None:
        old, new = node.names, syscalls.list_names(node.look.real)
        node.names = new
        if isinstance(old, set) and isinstance(new, set):
            for name in old ^ new:
                self._tell_listers(node, name)
        elif old != new:
            self._tell_holders(node)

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
            self._tell_listers(folder, name)

    @staticmethod
    def _tell_holders(node: Node) -> None:
        for listener, asked in node.holders:
            listener(asked)

    @staticmethod
    def _tell_listers(folder: Node, name: str) -> None:
        for listener in folder.listers:
            listener(join(folder.path, name))

    # Indexes

    def _add(self, parent: Node, name: str) -> Node:
        node = parent.children[name] = Node(parent, name)
        self._nodes[node.path] = node
        self._set_look(node, self._look(node))
        return node

    def _set_look(self, node: Node, new: Look) -> None:
        old, node.look = node.look, new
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
        self._index(self._listed, node.look.real, node, node.look.real, add=add)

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
