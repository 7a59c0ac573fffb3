"""The patterns of one .gitignore file. pathspec translates each; this applies them to one entry at a time, as git does.

pathspec's own matching lets a pattern for a folder decide for all below it, and tries every pattern on every path.
"""

import re
from contextlib import suppress

from pathspec import GitIgnoreSpec

_MOST_WILDCARDS = 4
"""A pattern with more is dropped, since a hostile one could take years to match."""


class Patterns:
    def __init__(self, text: str) -> None:
        self._last_first: list[tuple[re.Pattern[str], bool, bool]] = []
        names = []
        for line in reversed(re.split(r"\r?\n", text.removeprefix("\ufeff"))):
            if not line.strip() or line.startswith("#") or len(re.findall(r"\*+", line)) > _MOST_WILDCARDS:
                continue
            glob = re.sub(r"/\*\*(/?)$", r"/**/*\1", re.sub(r"\*{3,}", "**", line.removeprefix("!")))
            folder, slash, _ = glob.rstrip("/ ").rpartition("/")
            with suppress(ValueError, re.error):  # git skips a malformed pattern too
                name = _translated("/" + glob[len(folder + slash) :].replace("**", "*"))
                self._last_first.append((_translated(glob) if slash else name, bool(slash), not line.startswith("!")))
                names.append(re.sub(r"\(\?P<\w+>", "(?:", name.pattern))
        self._any_name = re.compile("|".join(names))

    def verdict(self, relative: str, name: str) -> bool | None:
        """Whether the entry is excluded, or None if no pattern says. For a folder, both arguments end in `/`."""
        if self._any_name.match(name):
            for regex, is_anchored, excludes in self._last_first:
                if regex.fullmatch(relative if is_anchored else name):
                    return excludes
        return None


def _translated(glob: str) -> re.Pattern[str]:
    for pattern in GitIgnoreSpec.from_lines([glob], backend="simple").patterns:
        if isinstance(regex := getattr(pattern, "regex", None), re.Pattern):
            return regex
    raise ValueError(glob)
