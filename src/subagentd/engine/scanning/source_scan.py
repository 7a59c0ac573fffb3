"""Everything at and below one source, kept current entry by entry. What a file means is left to its host."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import zip_longest

from subagentd import limits, ospath
from subagentd.engine.multimap import MultiMap
from subagentd.formats.document import Fault
from subagentd.hostkit import misplaced
from subagentd.hostkit.examine import examine, unreadable
from subagentd.hostkit.sources import Found, Location, Source, stem
from subagentd.hosts import HOSTS
from subagentd.model import encodable
from subagentd.ospath import child, parent_of
from subagentd.vfs.cache import FileCache
from subagentd.vfs.parse_cache import PARSER_FAILED, CachedParse, Load, Loaded, Parser
from subagentd.vfs.syscalls import FileInfo
from subagentd.vfs.tracker import Tracker

Swap = tuple[Found | None, Found | None]
"""What was found at a path, and what is there now."""

_TOO_MANY = Fault(
    "too-large",
    f"This folder exceeds the limit of {limits.FOLDER_ENTRIES:,} entries, and is not read",
    "Move whatever is not an agent out of it",
)
_TOO_DEEP = Fault("too-large", f"This folder exceeds the depth limit of {limits.FOLDER_DEPTH}", "Move it up")
_NOT_A_FOLDER = Fault("unreadable", "This is not a folder", "Replace it with a folder of agent files")


class SourceScan:
    def __init__(self, source: Source, cache: FileCache, mark_dirty: Callable[["SourceScan"], None]) -> None:
        self.host = HOSTS[source.host]
        self.source = source
        self.root = source.path or "/"
        self.found: dict[str, list[Found]] = {}
        self.folder: str | None = None
        """The real path of the root, while that is a folder of agents."""
        self._defects = cache.parses.defects
        self.tracker = Tracker(cache, partial(mark_dirty, self))
        self._folders: dict[str, set[str]] = {}
        self._twins: MultiMap[str, str] = MultiMap()
        """Files with another suffix, by the path of the agent file that would excuse them."""
        self._entries = 0
        self._started = False

    def update_structure(self) -> set[str]:
        """Returns the paths to `settle`. Content comes second, so that a folder over the limit is never read."""
        changed = self.tracker.take_changes()
        if self._overfull and not any(map(self._may_have_made_room, changed)):
            return set()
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
        if self.root in stale:
            self.folder = self.tracker.stat(self.root).real if self.root in self._folders else None
        if self._overfull:
            stale |= {self.root, *self.found}
        return stale

    def covers(self, path: str) -> bool:
        return path.startswith(self.root.rstrip("/") + "/") if self.source.layout else path == self.root

    def overlay(self, path: str, load: Load) -> list[Swap]:
        """What would change if a file contained other bytes."""
        folder, name = parent_of(path), path.rpartition("/")[2]
        siblings = {name, *self._folders.get(folder, ())} if self._folder_each else self._folders.get(folder, ())
        at = self._locate(path, ospath.realpath(path), ospath.realpath(self.root), is_link=os.path.islink(path))
        return list(zip_longest(self.found.get(path, ()), self._examine_file(at, siblings, load)))

    # Structure

    @property
    def _overfull(self) -> bool:
        return self._entries > limits.FOLDER_ENTRIES

    @property
    def _folder_each(self) -> bool:
        return self.source.layout is not None and self.source.layout.shape == "folder-each"

    def _may_have_made_room(self, path: str) -> bool:
        if path in self._folders:
            return True
        if (known := self._folders.get(folder := parent_of(path))) is None:
            return False
        listed = self.tracker.names(folder)
        return not isinstance(listed, set) or len(listed) < len(known)

    def _depth(self, path: str) -> int:
        return path.count("/", len(self.root.rstrip("/"))) if path != self.root else 0

    def _is_member(self, path: str) -> bool:
        return path == self.root or path.rpartition("/")[2] in self._folders.get(parent_of(path), ())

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
            stale.update(self._twins[path])
            if self._folder_each and folder != self.root:  # whether a file is a stray depends on its neighbours
                stale.update(child(folder, sibling) for sibling in known)

    def _forget_below(self, top: str, stale: set[str]) -> None:
        pending = [top]
        while pending:
            path = pending.pop()
            stale.add(path)
            names = self._folders.pop(path, ())
            self._entries -= len(names)
            pending += (child(path, name) for name in names)

    def _walk(self, top: str) -> Iterator[str]:
        pending = [top] if self._is_member(top) else []
        while pending and not self._overfull:
            yield (path := pending.pop())
            if self._is_entered(path, self.tracker.stat(path)) and isinstance(names := self.tracker.names(path), set):
                self._folders[path] = set(names)
                self._entries += len(names)
                pending += (child(path, name) for name in names)

    def _is_entered(self, path: str, info: FileInfo) -> bool:
        layout = self.source.layout
        if info.kind != "folder" or layout is None or self._depth(path) > layout.depth:
            return False
        if layout.skips and path != self.root and layout.skips(path.rpartition("/")[2]):
            return False
        return layout.shape != "nested" or not self._leads_back(path, info)

    def _leads_back(self, path: str, info: FileInfo) -> bool:
        """Whether this is a link to a folder that contains it."""
        target = info.real.rstrip("/") + "/"
        while path != self.root and info.via != (info.real,):
            path = parent_of(path)
            if f"{self.tracker.stat(path).real}/".startswith(target):
                return True
        return False

    # Content

    def settle(self, path: str) -> Iterable[Swap]:
        if not self._is_member(path):
            self.tracker.release(path)
            new = []
        elif self._overfull:
            new = [unreadable(self.host, self.source, path, _TOO_MANY, "entry")] if path == self.root else []
        else:
            new = self._examine(path)
        old = self.found.get(path, ())
        if len(old) == len(new) and all(map(_is_same, old, new)):
            return ()
        if (layout := self.source.layout) and not path.endswith(layout.suffix) and bool(old) != bool(new):
            self._twins.put(child(parent_of(path), stem(path) + layout.suffix), path, present=bool(new))
        if new:
            self.found[path] = new
        else:
            del self.found[path]
        return zip_longest(old, new)

    def _examine(self, path: str) -> list[Found]:
        info = self.tracker.stat(path)
        if self._is_entered(path, info):
            names = self.tracker.names(path)
            if isinstance(names, Fault) and self._host_would_enter(path):
                return [unreadable(self.host, self.source, path, names, "folder")]
            return []
        self.tracker.stop_listing(path)
        siblings: Collection[str] = self._folders.get(parent_of(path), ())
        if info.kind != "file" or path == self.root:
            is_agent_file = path != self.root and misplaced.classify(self.source, path, siblings) is True
            if self.source.layout and not (is_agent_file and (info.kind != "folder" or self._folder_each)):
                return list(filter(None, [self._examine_as_folder(path, info)]))

        def load(parser: Parser) -> Loaded:
            return self.tracker.load(path, parser, limits.AGENT_FILE_BYTES)

        at = self._locate(path, info.real, self.tracker.stat(self.root).real, is_link=len(info.via) > 1)
        return self._examine_file(at, siblings, load)

    def _locate(self, path: str, real: str, real_root: str, *, is_link: bool) -> Location:
        return Location(self.source, path, real, is_link, is_link or real != real_root + path[len(self.root) :])

    def _examine_file(self, at: Location, siblings: Collection[str], load: Load) -> list[Found]:
        source = self.source
        role = misplaced.classify(source, at.path, siblings)
        if role is False or at.real_path in source.excluded:
            return []
        loaded = load(source.parser if role is True else misplaced.sniff)
        if isinstance(loaded, CachedParse):
            try:
                return examine(self.host, at, role, loaded)
            except Exception as error:  # a defect in a host's code must cost one file
                self._defects.record(error, stage="place", host=self.host.name, path=encodable(at.path))
                loaded = PARSER_FAILED
        return [unreadable(self.host, source, at.path, loaded, "file")] if loaded and role is True else []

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
        if layout.skips and path != self.root and layout.skips(path.rpartition("/")[2]):
            return False
        return layout.shape == "nested" or self._depth(path) <= (1 if self._folder_each else 0)


def _is_same(old: Found, new: Found) -> bool:
    return (old.digest, old.real_path, old.parsed) == (new.digest, new.real_path, new.parsed)
