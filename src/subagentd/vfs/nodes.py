"""The file cache's nodes, and the index from real paths to them. The cache decides when they change."""

from collections import Counter
from collections.abc import Callable

from subagentd.formats.document import Fault
from subagentd.ospath import child, parent_of
from subagentd.vfs.mounts import MOUNTS
from subagentd.vfs.syscalls import ABSENT, FileInfo

Listener = Callable[[str], None]
"""Called with each path that may have changed, on any thread, while the cache is locked."""


class Node:
    """One path, as a host spells it."""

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
        "version",
    )

    def __init__(self, parent: "Node | None", name: str) -> None:
        """A root's name is its path."""
        self.parent = parent
        self.name = name
        self.path: str = child(parent.path, name) if parent else name
        self.info = ABSENT
        self.generation = 0
        """The cache's generation when this was last compared with the disk."""
        self.version = 0
        """Goes up whenever the content may have changed."""
        self.children: dict[str, Node] = {}
        self.trackers: set[tuple[Listener, str]] = set()
        """Each with the path that it asked for, which is below this one if this is no folder."""
        self.listers: tuple[Listener, ...] = ()
        self.names: set[str] | Fault | None = None
        """Replaced, never modified, so that it can be read without the lock."""
        self.digest = ""
        self.retry = False

    @property
    def has_failed(self) -> bool:
        """A call on it has, and no event need come when the cause goes."""
        return self.retry or self.info.kind == "unreadable" or type(self.names) is Fault

    def folders_to_watch(self) -> list[str]:
        return [*map(parent_of, self.info.via), *([] if self.names is None else [self.info.real])]


class RealPaths:
    """Events speak of real paths, so each node is indexed under every real entry that leads to it.

    The folders that contain those entries, and those that are listed, are the watch plan.
    """

    def __init__(self) -> None:
        self.folders: Counter[str] = Counter()
        self.plan_changed = False
        self.through: dict[str, set[Node]] = {}
        self.listed: dict[str, set[Node]] = {}
        self.on_network: set[Node] = set()

    def concerns(self, real: str) -> bool:
        return real in self.through or real in self.listed or parent_of(real) in self.listed

    def move(self, node: Node, old: FileInfo, new: FileInfo) -> None:
        if MOUNTS.network_points and any(map(MOUNTS.network_mount_of, new.via)):
            self.on_network.add(node)
        else:
            self.on_network.discard(node)
        if old.via != new.via:
            for entry in new.via:
                if entry not in old.via:
                    self._add(self.through, entry, node, parent_of(entry))
            for entry in old.via:
                if entry not in new.via:
                    self._remove(self.through, entry, node, parent_of(entry))

    def add_listing(self, node: Node) -> None:
        self._add(self.listed, node.info.real, node, node.info.real)

    def remove_listing(self, node: Node) -> None:
        self._remove(self.listed, node.info.real, node, node.info.real)

    def _add(self, index: dict[str, set[Node]], key: str, node: Node, watched: str) -> None:
        index.setdefault(key, set()).add(node)
        if watched not in self.folders:
            self.plan_changed = True
        self.folders[watched] += 1

    def _remove(self, index: dict[str, set[Node]], key: str, node: Node, watched: str) -> None:
        index[key].remove(node)
        if not index[key]:
            del index[key]
        self.folders[watched] -= 1
        if not self.folders[watched]:
            del self.folders[watched]
            self.plan_changed = True
