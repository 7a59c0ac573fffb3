"""Which paths git ignores, by the repository's own files. A user's global excludes play no part."""

import os
import shutil
import subprocess
from bisect import bisect_left
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from subagentd import limits
from subagentd.vfs import syscalls

if TYPE_CHECKING:
    from subagentd.project.patterns import Patterns

_GIT_TIMEOUT = 30

Rules = tuple[tuple[str, "Patterns"], ...]
"""The pattern files that apply in a folder, nearest first, each with the prefix that it is relative to."""


class GitIgnore:
    """For one work tree, which need not be a git repository."""

    def __init__(self, root: str) -> None:
        self._prefix = os.path.join(root, "")
        self._rules: dict[str, Rules] = {}

    def ignores(self, path: str) -> bool:
        """Whether it, or a folder above it, is ignored. It must be below the root."""
        return self._is_covered(path, is_folder=os.path.isdir(path)) and not self.is_tracked(path)

    def matches(self, path: str, *, is_folder: bool) -> bool:
        """Whether the patterns exclude this very entry."""
        folder, _, name = path.rpartition("/")
        slash = "/" * is_folder
        for prefix, patterns in self._rules_in(folder or "/"):
            verdict = patterns.verdict(path[len(prefix) :] + slash, name + slash)
            if verdict is not None:
                return verdict
        return False

    def is_tracked(self, path: str) -> bool:
        """Whether the index has it, or anything below it. Git ignores no such file, whatever the patterns say."""
        relative = os.fsencode(path[len(self._prefix) :])
        tracked = self._tracked
        exact, below = bisect_left(tracked, relative), bisect_left(tracked, relative + b"/")
        return tracked[exact : exact + 1] == [relative] or any(
            one.startswith(relative + b"/") for one in tracked[below : below + 1]
        )

    def _is_covered(self, path: str, *, is_folder: bool) -> bool:
        while path.startswith(self._prefix) and path != self._prefix:
            if self.matches(path, is_folder=is_folder):
                return True
            path, is_folder = os.path.dirname(path), True
        return False

    def _rules_in(self, folder: str) -> Rules:
        if (rules := self._rules.get(folder)) is None:
            prefix = os.path.join(folder, "")
            is_root = prefix == self._prefix
            outer = _read(prefix, ".git/info/exclude") if is_root else self._rules_in(os.path.dirname(folder))
            rules = self._rules[folder] = _read(prefix, ".gitignore") + outer
        return rules

    @cached_property
    def _tracked(self) -> list[bytes]:
        """Sorted. Empty where git is missing, or refuses the repository."""
        git = shutil.which("git")
        if git is None or not os.path.isabs(git) or not os.path.lexists(self._prefix + ".git"):
            return []
        # Listing the index runs nothing that a repository configures, except a file system monitor and, in a partial
        # clone, a transport. Both are turned off.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
        command = [git, "-C", self._prefix, "-c", "core.fsmonitor=", "--no-pager", "ls-files", "-z"]
        with suppress(OSError, subprocess.SubprocessError):
            done = subprocess.run(
                command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_TIMEOUT
            )
            return done.stdout.split(b"\0")[:-1]
        return []


def _read(prefix: str, name: str) -> Rules:
    path = prefix + name
    if not os.access(path, os.F_OK) or os.path.islink(path):  # git does not follow such a link either
        return ()
    from subagentd.project.patterns import Patterns  # pathspec is slow to import

    data = syscalls.read(path, limits.AGENT_FILE_BYTES)
    return ((prefix, Patterns(os.fsdecode(data))),) if isinstance(data, bytes) else ()
