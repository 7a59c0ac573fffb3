"""Everything at and below one source, kept current entry by entry."""

from collections.abc import Callable, Collection, Iterator

from subagentd import limits
from subagentd.formats.document import Fault
from subagentd.hostkit import misplaced
from subagentd.hostkit.examine import examine, unreadable
from subagentd.hostkit.host import Host
from subagentd.hostkit.sources import Found, Source
from subagentd.vfs.parse_cache import Load, Loaded, Parser
from subagentd.vfs.syscalls import FileInfo, join, parent_of
from subagentd.vfs.tracker import Tracker

Swap = tuple[Found | None, Found | None]
"""What a path held, and what it holds now."""

_TOO_MANY = Fault(
    "too-large",
    f"This folder passes the limit of {limits.FOLDER_ENTRIES:,} entries, and is not read",
    "Move whatever is not an agent out of it",
)
_TOO_DEEP = Fault("too-large", f"This folder lies past the depth limit of {limits.FOLDER_DEPTH}", "Move it up")
_NOT_A_FOLDER = Fault("unreadable", "This is not a folder", "Replace it with a folder of agent files")


class SourceScan:
    def __init__(self, host: Host, source: Source, root: str, open_tracker: Callable[["SourceScan"], Tracker]) -> None:
        self.host = host
        self.source = source
        self.root = root
        self.found: dict[str, Found] = {}
        self.tracker = open_tracker(self)
        self._folders: dict[str, set[str]] = {}
        self._entries = 0
        self._started = False

    def update(self) -> list[Swap]:
        """Structure comes first and content second, so that a folder past the limit is never read."""
        changed = self.tracker.take_changes()
        if self._overfull or not self._started:
            changed, self._started = {self.root}, True
        stale: set[str] = set()
        walked: set[str] = set()
        for path in sorted(changed, key=len):
            if path not in walked:
                self._forget_below(path, stale)
                self._check_membership(path, stale)
                walked.update(self._walk(path))
        stale |= walked | changed
        if self._overfull:
            stale |= {self.root, *self.found}
        return [swap for path in stale if (swap := self._settle(path))]

    def covers(self, path: str) -> bool:
        return path.startswith(self.root.rstrip("/") + "/") if self.source.layout else path == self.root

    def overlay(self, path: str, real: str, load: Load) -> Swap:
        """What would change if a file held other bytes."""
        folder, name = parent_of(path), path.rpartition("/")[2]
        siblings = {name, *self._folders.get(folder, ())} if self._folder_each else ()
        return self.found.get(path), examine(self.host, self.source, path, real, siblings, load)

    # Structure

    @property
    def _overfull(self) -> bool:
        return self._entries > limits.FOLDER_ENTRIES

    @property
    def _folder_each(self) -> bool:
        return self.source.layout is not None and self.source.layout.shape == "folder-each"

    def _depth(self, path: str) -> int:
        return path.count("/", len(self.root.rstrip("/"))) if path != self.root else 0

    def _is_member(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return path == self.root or name in self._folders.get(folder or "/", ())

    def _check_membership(self, path: str, stale: set[str]) -> None:
        folder, name = parent_of(path), path.rpartition("/")[2]
        known = self._folders.get(folder)
        if path == self.root or known is None:
            return
        listed = self.tracker.names(folder)
        present = isinstance(listed, set) and name in listed
        if present != (name in known):
            known.symmetric_difference_update((name,))
            self._entries += 1 if present else -1
            if self._folder_each and folder != self.root:  # whether a file is a stray depends on its neighbours
                stale.update(join(folder, sibling) for sibling in known)

    def _forget_below(self, top: str, stale: set[str]) -> None:
        pending = [top]
        while pending:
            path = pending.pop()
            stale.add(path)
            names = self._folders.pop(path, ())
            self._entries -= len(names)
            pending += (join(path, name) for name in names)

    def _walk(self, top: str) -> Iterator[str]:
        pending = [top] if self._is_member(top) else []
        while pending and not self._overfull:
            yield (path := pending.pop())
            if self._is_entered(path, self.tracker.stat(path)) and isinstance(names := self.tracker.names(path), set):
                self._folders[path] = set(names)
                self._entries += len(names)
                pending += (join(path, name) for name in names)

    def _is_entered(self, path: str, info: FileInfo) -> bool:
        layout = self.source.layout
        if info.kind != "folder" or layout is None or self._depth(path) > layout.depth:
            return False
        return layout.shape != "nested" or not self._leads_back(path, info)

    def _leads_back(self, path: str, info: FileInfo) -> bool:
        """Whether this is a link to a folder that holds it."""
        target = info.real.rstrip("/") + "/"
        while path != self.root and info.via != (info.real,):
            path = parent_of(path)
            if f"{self.tracker.stat(path).real}/".startswith(target):
                return True
        return False

    # Content

    def _settle(self, path: str) -> Swap | None:
        if not self._is_member(path):
            self.tracker.release(path)
            new = None
        elif self._overfull:
            new = unreadable(self.host, self.source, path, _TOO_MANY, "entry") if path == self.root else None
        else:
            new = self._examine(path)
        old = self.found.get(path)
        if old is new or (
            old and new and (old.digest, old.real_path, old.parsed) == (new.digest, new.real_path, new.parsed)
        ):
            return None
        if new:
            self.found[path] = new
        else:
            del self.found[path]
        return old, new

    def _examine(self, path: str) -> Found | None:
        info = self.tracker.stat(path)
        if self._is_entered(path, info):
            names = self.tracker.names(path)
            if isinstance(names, Fault) and self._host_would_enter(path):
                return unreadable(self.host, self.source, path, names, "folder")
            return None
        self.tracker.stop_listing(path)
        siblings: Collection[str] = self._folders.get(parent_of(path), ())
        if info.kind != "file" or path == self.root:
            is_agent_file = path != self.root and misplaced.classify(self.source, path, siblings) is True
            if self.source.layout and not (is_agent_file and (info.kind != "folder" or self._folder_each)):
                return self._examine_as_folder(path, info)

        def load(parser: Parser) -> Loaded:
            return self.tracker.load(path, parser, limits.AGENT_FILE_BYTES)

        return examine(self.host, self.source, path, info.real, siblings, load)

    def _examine_as_folder(self, path: str, info: FileInfo) -> Found | None:
        """For what is no agent file, and stands where the host might have found a folder."""
        if info.kind == "absent" or not self._host_would_enter(path):
            return None
        if info.kind == "folder":
            too_deep = self._depth(path) > limits.FOLDER_DEPTH
            return unreadable(self.host, self.source, path, _TOO_DEEP, "entry") if too_deep else None
        if info.kind in ("file", "other"):
            return unreadable(self.host, self.source, path, _NOT_A_FOLDER, "entry") if path == self.root else None
        if info.fault is None or (path != self.root and "." in path.rpartition("/")[2]):
            return None
        return unreadable(self.host, self.source, path, info.fault, "folder")

    def _host_would_enter(self, path: str) -> bool:
        layout = self.source.layout
        if layout is None or self.source.not_searched:
            return False
        return layout.shape == "nested" or self._depth(path) <= (1 if self._folder_each else 0)
