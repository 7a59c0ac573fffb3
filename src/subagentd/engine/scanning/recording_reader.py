"""The reader through which a host plans. It keeps each answer, and so knows when the plan is old."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from subagentd import limits
from subagentd.formats.document import Fault
from subagentd.ospath import parent_of
from subagentd.vfs.parse_cache import CachedParse, Load, Loaded
from subagentd.vfs.tracker import Tracker

T = TypeVar("T")

_TAIL_BYTES = 256 * 1024


class RecordingReader:
    def __init__(self, tracker: Tracker, overlay: dict[str, Load] | None = None) -> None:
        """`overlay` stands in for the content of some files."""
        self.tracker = tracker
        self._overlay = overlay or {}
        self._answers: dict[str, dict[Hashable, Any]] = {}
        self.once_parsed: set[str] = set()
        """Files that had content when the plan was made, and so may be caught in mid-save."""

    def exists(self, path: str) -> bool:
        return bool(self._ask(path, "exists"))

    def is_folder(self, path: str) -> bool:
        return bool(self._ask(path, "is_folder"))

    def real(self, path: str) -> str:
        return str(self._ask(path, "real"))

    def names(self, path: str) -> list[str]:
        return list(self._ask(path, "names"))

    def load(self, path: str, parser: Callable[[bytes], T]) -> T | Fault | None:
        loaded: Loaded = self._ask(path, parser)
        if not isinstance(loaded, CachedParse):
            return loaded
        self.once_parsed.add(path)
        self.real(path)  # a link to another file with the same settings changes which file is secret
        value: T = loaded.value
        return value

    def tail(self, path: str) -> bytes:
        self._ask(path, "stamp")  # the bytes are too many to keep
        return self.tracker.tail(path, _TAIL_BYTES)

    def loaded_paths(self) -> list[str]:
        return [path for path, answers in self._answers.items() if any(map(callable, answers))]

    def parsed_real_paths(self) -> set[str]:
        return {self.tracker.stat(path).real for path in self.once_parsed}

    def close(self) -> None:
        self.tracker.close()

    def outdated(self) -> set[str]:
        """The paths for which some answer would now differ."""
        changed = self.tracker.take_changes()
        return {path for path in changed | set(map(parent_of, changed)) if self._differs(path)}

    def _differs(self, path: str) -> bool:
        answers = self._answers.get(path, {})
        differs = False
        for question, old in answers.items():
            new = self._answer(path, question)
            if isinstance(old, CachedParse) and isinstance(new, CachedParse):
                differs |= old.value != new.value
                answers[question] = new  # keeps the parse cached
            else:
                differs |= old != new
        return differs

    def _ask(self, path: str, question: Hashable) -> Any:
        answers = self._answers.setdefault(path, {})
        if question not in answers:
            answers[question] = self._answer(path, question)
        return answers[question]

    def _answer(self, path: str, question: Hashable) -> Any:
        if callable(question):
            load = self._overlay.get(path)
            return load(question) if load else self.tracker.load(path, question, limits.SETTINGS_FILE_BYTES)
        if question == "names":
            names = self.tracker.names(path)
            return [] if isinstance(names, Fault) else sorted(names)
        info = self.tracker.stat(path)
        exists = info.kind in ("file", "folder", "other")
        if question == "stamp":
            return info.stamp
        if question == "real":
            return info.real if exists else path
        return exists or path in self._overlay if question == "exists" else info.kind == "folder"
