"""Questions to the disk about scripts and skills. Each is asked once, and watched for as long as a file asks it."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from msgspec import Struct

from subagentd import limits, ospath
from subagentd.engine.multimap import MultiMap
from subagentd.hostkit.parsing.report import guess_name
from subagentd.hostkit.sources import Found
from subagentd.ospath import child, is_below
from subagentd.vfs.cache import FileCache
from subagentd.vfs.nodes import Node
from subagentd.vfs.parse_cache import CachedParse
from subagentd.vfs.syscalls import ABSENT, FileInfo
from subagentd.vfs.tracker import Tracker

_SKILL_FILE = "SKILL.md"


class Question(Struct, frozen=True):
    kind: Literal["script", "skills"]
    path: str
    root: str | None
    """Where a repository chose the path, the folder above it that no link may leave."""


Answer = frozenset[str] | None
"""The script's own path, or the names of a folder's skills. Empty if there is nothing, and None if we cannot say."""


class _Lookup(Struct):
    tracker: Tracker
    answer: Answer
    parses: list[CachedParse]
    """Keeps them cached."""


class Lookups:
    """An answer changes only in `refresh`, so that a query's overlay leaves every record as it found it."""

    def __init__(self, cache: FileCache) -> None:
        self._cache = cache
        self._lookups: dict[Question, _Lookup] = {}
        self._askers: MultiMap[Question, Found] = MultiMap()
        self._asked: MultiMap[Found, Question] = MultiMap()
        self._outdated: dict[Question, None] = {}
        self._maybe_unused: set[Question] = set()

    @property
    def dirty(self) -> bool:
        return bool(self._outdated)

    @property
    def askers(self) -> Iterator[Found]:
        return iter(self._asked)

    def ask(self, found: Found, question: Question) -> Answer:
        self._askers.put(question, found, present=True)
        self._asked.put(found, question, present=True)
        if question not in self._lookups:
            self._lookups[question] = self._look(question)
        return self._lookups[question].answer

    def forget(self, found: Found) -> None:
        for question in list(self._asked[found]):
            self._asked.put(found, question, present=False)
            self._askers.put(question, found, present=False)
            self._maybe_unused.add(question)

    def refresh(self) -> list[Found]:
        """Returns those for whom an answer has changed."""
        changed: list[Found] = []
        for question in list(self._outdated):  # other threads add to it
            del self._outdated[question]
            if old := self._lookups.get(question):
                new = self._lookups[question] = self._look(question)
                old.tracker.close()
                changed += self._askers[question] if new.answer != old.answer else ()
        return changed

    def drop_unused(self) -> None:
        while self._maybe_unused:
            if not self._askers[question := self._maybe_unused.pop()]:
                self._lookups.pop(question).tracker.close()

    def nodes(self) -> Iterator[Node]:
        return (node for lookup in self._lookups.values() for node in lookup.tracker.nodes())

    def close(self) -> None:
        while self._lookups:
            self._lookups.popitem()[1].tracker.close()

    def _look(self, question: Question) -> _Lookup:
        lookup = _Lookup(Tracker(self._cache, partial(self._outdated.__setitem__, question, None)), None, [])
        info = _stat(lookup.tracker, question.path, question.root)
        if info is ABSENT:
            lookup.answer = frozenset()
        elif info:
            lookup.answer = frozenset([question.path]) if question.kind == "script" else _skills(lookup, question)
        return lookup


def _stat(tracker: Tracker, path: str, root: str | None) -> FileInfo | None:
    """None past a link that leaves the root, wherever it leads: any other answer would tell what is out there."""
    current = root or "/"
    info = tracker.stat(current)
    real_root = info.real
    for step in filter(None, path[len(current) :].split("/")):
        info = tracker.stat(current := child(current, step))
        if info.kind == "unreadable" or (
            root and not all(is_below(one, real_root) for one in (*info.via, info.real) if one)
        ):
            return None
        if info.kind in ("absent", "broken"):
            return ABSENT
    return info


def _skills(lookup: _Lookup, question: Question) -> Answer:
    """A skill goes by its folder or its file, or by the name in its frontmatter."""
    tracker = lookup.tracker
    entries = tracker.names(question.path)
    if not isinstance(entries, set) or len(entries) > limits.SKILLS_PER_FOLDER:
        return None
    for path in (ospath.join(question.path, entry, _SKILL_FILE) for entry in entries if not entry.endswith(".md")):
        if (info := _stat(tracker, path, question.root)) and info.kind == "file":
            loaded = tracker.load(path, _skill_name, limits.AGENT_FILE_BYTES)
            lookup.parses += [loaded] if isinstance(loaded, CachedParse) else []
    return frozenset([*(entry.removesuffix(".md") for entry in entries), *(one.value for one in lookup.parses)])


def _skill_name(data: bytes) -> str:
    return guess_name(data[:4096].decode(errors="replace")) or ""
