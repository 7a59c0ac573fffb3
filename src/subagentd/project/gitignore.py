"""Which paths git ignores, by the repository's own files. A user's global excludes play no part."""

import os
from functools import cached_property

from subagentd import limits, ospath
from subagentd.errors import LimitError
from subagentd.formats.document import Fault
from subagentd.formats.wildcards import Budget
from subagentd.project.git_files import GitFiles
from subagentd.project.patterns import IgnoreFile
from subagentd.vfs import syscalls

Rules = tuple[tuple[int, IgnoreFile], ...]
"""The ignore files that apply in a folder, nearest first, each with the length of the prefix that it is relative to."""


class GitIgnore:
    """For one work tree, which need not be a git repository. Ignore files past a limit raise `LimitError`."""

    def __init__(self, root: str) -> None:
        self._prefix = ospath.join(root, "")
        self._rules: dict[str, Rules] = {}
        self._covered_folders: dict[str, bool] = {}
        self._files: dict[bytes, IgnoreFile] = {}
        self._budget = Budget(f"the .gitignore files of {root}")

    def ignores(self, path: str) -> bool:
        """Whether it, or a folder above it, is ignored. It must be below the root."""
        return self.covers(path) and not self.is_tracked(path)

    def matches(self, path: str, *, is_folder: bool) -> bool:
        """Whether the patterns exclude this very entry."""
        if rules := self._rules_in(ospath.parent_of(path)):
            self._budget.earn()
            encoded = os.fsencode(path)
            for start, file in rules:
                if (verdict := file.verdict(encoded[start:], is_folder=is_folder)) is not None:
                    return verdict
        return False

    def is_tracked(self, path: str) -> bool:
        """Whether the index has it, or anything below it. Git ignores no such file, whatever the patterns say.

        Where the index cannot be read, everything counts as tracked, so that no file goes unchecked.
        """
        return self._git.may_track(os.fsencode(path[len(self._prefix) :]))

    @cached_property
    def _git(self) -> GitFiles:
        return GitFiles(self._prefix)

    def covers(self, path: str) -> bool:
        """Whether the patterns exclude it or a folder above it, be it tracked or not."""
        if not path.startswith(self._prefix) or path == self._prefix:
            return False
        if (folder := ospath.parent_of(path)) not in self._covered_folders:
            self._covered_folders[folder] = self._matches_above(path)
        return self._covered_folders[folder] or self.matches(
            path, is_folder=os.path.isdir(path) and not os.path.islink(path)
        )

    def _matches_above(self, path: str) -> bool:
        end = len(self._prefix)
        while (end := path.find("/", end + 1)) > 0:
            if self.matches(path[:end], is_folder=True):
                return True
        return False

    def _rules_in(self, folder: str) -> Rules:
        if (rules := self._rules.get(folder)) is None:
            prefix = folder.rstrip("/") + "/"
            if prefix == self._prefix:
                rules = self._read(ospath.join(self._git.common, "info/exclude"), prefix)
            else:
                rules = self._rules_in(ospath.parent_of(folder))
            path = prefix + ".gitignore"
            if os.access(path, os.F_OK) and not os.path.islink(path):  # git does not follow such a link either
                rules = self._read(path, prefix) + rules
            self._rules[folder] = rules
        return rules

    def _read(self, path: str, prefix: str) -> Rules:
        data = syscalls.read(path, limits.IGNORE_FILE_BYTES)
        if isinstance(data, Fault) and data.code == "too-large":
            raise LimitError(f"{path}: {data.cause}. {data.remedy}.")
        if not isinstance(data, bytes):
            return ()
        if data not in self._files:
            self._files[data] = IgnoreFile(data, self._budget, ignore_case=self._git.ignores_case)
        return ((len(os.fsencode(prefix)), self._files[data]),) if self._files[data] else ()
