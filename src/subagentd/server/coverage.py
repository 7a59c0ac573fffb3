"""What events cover, so that only the rest needs to be swept often."""

import math
import time
from collections.abc import Collection

from subagentd.vfs.cache import FileCache
from subagentd.vfs.mounts import MOUNTS
from subagentd.vfs.nodes import Node
from subagentd.watch.tripwires import Tripwires

_RETRY_SECONDS = 600


class Coverage:
    """A path is covered if every folder on the way to it is watched and on a local disk, and its file has a tripwire.

    A wire is laid before its file is compared, so no change falls between the two. For one thread at a time.
    """

    def __init__(self, cache: FileCache, socket: str | None) -> None:
        """The socket gets a wire too, so that its removal wakes the daemon."""
        self.is_known = False
        """While it is not, every path must be swept often."""
        self.wires: Tripwires | None = None
        self._cache = cache
        self._socket = {socket} if socket else set()
        self._blind_folders: set[str] = set()
        self._refused_at = -math.inf

    def sweep_all(self, watched: Collection[str] | None) -> set[str]:
        """`watched` is None where events are not to be relied on. Returns the paths that had changed."""
        if watched is None or time.monotonic() < self._refused_at + _RETRY_SECONDS:
            self._give_up()
            return self._cache.sweep()
        changed_files = _local_files(self._cache.take_unsettled())
        with self._cache.lock:
            MOUNTS.refresh()
            nodes, folders = list(self._cache.tree.nodes.values()), list(self._cache.folders)
        self._blind_folders = {folder for folder in folders if folder not in watched or not MOUNTS.is_local(folder)}
        files = _local_files(nodes) | self._socket
        try:
            wires = self.wires = self.wires or Tripwires()
            wires.take_tripped()
            wires.keep_only(files)
            wires.lay(file for file in files if file in changed_files or file not in wires)
            self.is_known = True
        except OSError:
            self._back_off()
        changed = self._cache.sweep()
        self._put_back_uncovered(nodes)
        return changed

    def sweep_uncovered(self) -> set[str]:
        """Those that are new or have changed are covered from now on, if they can be."""
        assert self.wires
        tripped = self.wires.take_tripped()
        nodes = self._cache.take_unsettled(also_at=tripped)
        try:
            self.wires.lay(_local_files(nodes) | (self._socket & tripped))
        except OSError:
            self._back_off()
        changed = self._cache.sweep(nodes)
        self._put_back_uncovered(nodes)
        return changed

    def _put_back_uncovered(self, nodes: Collection[Node]) -> None:
        self._cache.unsettle([node for node in nodes if not self._covers(node)])

    def _covers(self, node: Node) -> bool:
        info = node.info
        if node.has_failed or (info.kind == "file" and not (self.wires and info.real in self.wires)):
            return False
        return not self._blind_folders or self._blind_folders.isdisjoint(node.folders_to_watch())

    def _back_off(self) -> None:
        self._refused_at = time.monotonic()
        self._give_up()

    def _give_up(self) -> None:
        self.is_known = False
        if self.wires:
            self.wires.take_tripped()
            self.wires.keep_only(())


def _local_files(nodes: Collection[Node]) -> set[str]:
    infos = (node.info for node in nodes)
    return {info.real for info in infos if info.kind == "file" and not MOUNTS.network_mount_of(info.real)}
