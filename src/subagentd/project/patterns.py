"""The patterns of git's ignore files, and those of `.subagentd.toml`, which look the same."""

import re
from collections.abc import Sequence
from functools import cached_property

from subagentd.formats import regex
from subagentd.formats.wildcards import Budget, Glob, Matcher, OneOf, Run

_PART = regex.deferred(
    r"(?P<folders>(?<![^/])(?:\*{2,}+/)++)|(?P<anything>(?<![^/])\*{2,}+(?=\\/|\Z))|(?P<name>\*++)"
    r"|\[(?P<negated>[!^]?+)(?P<members>\]?+(?:\[:[^\]\[]*+(?<=:)\]|\\.|[^\]\\])*+)\]"
    r"|\\(?P<escaped>.)|(?P<malformed>[\[\\])|(?P<one>\?)|(?P<text>[^*?\[\\]++)",
    re.DOTALL,
)
_MEMBER = regex.deferred(r"\[:([^\]\[]*):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_ESCAPE_OR_BRACKETS = regex.deferred(r"\\.|\[([!^]?+\]?+[^\]/]*+)(\]?)")
_CLASSES = {
    "alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\0\x1f\x7f\x7f", "digit": "09", "graph": "!~",
    "lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
}  # fmt: skip
"""The first and last character of each range."""
_RUNS = {"folders": Run.FOLDERS, "anything": Run.ANYTHING, "name": Run.NAME}
_NOT_SLASH = OneOf((("/", "/"),), negated=True)
_HAS_WILDCARD = regex.deferred(r"[*?\[\\]").search
_STEPS_PER_LINE, _STEPS_PER_CHARACTER = 60, 40


def _glob(pattern: str, *, ignore_case: bool = False, brackets_match_slash: bool = False) -> Glob | None:
    """None if it is malformed, and so matches nothing."""
    glob: list[str | Run | OneOf] = []
    for part in _PART.finditer(pattern):
        match kind := part.lastgroup:
            case "text":
                glob += _lower(part[0]) if ignore_case else part[0]
            case "escaped":
                glob.append(part[kind])
            case "one":
                glob.append(_NOT_SLASH)
            case "members":
                if not (ranges := _ranges(part[kind], ignore_case)):
                    return None
                if not brackets_match_slash:
                    ranges = [*ranges, ("/", "/")] if part["negated"] else _without_slash(ranges)
                glob.append(OneOf(tuple(ranges), bool(part["negated"])))
            case "folders" | "anything" | "name":
                glob.append(_RUNS[kind])
            case _:
                return None
    return glob


def _ranges(members: str, ignore_case: bool) -> list[tuple[str, str]]:
    ranges: list[tuple[str, str]] = []
    for name, low, high in _MEMBER.findall(members):
        if not low and name not in _CLASSES:
            return []
        ends = low + high if low else _CLASSES[name]
        spans = list(zip(ends[::2], ends[1::2], strict=False))
        ranges += [(low, low), *spans] if low else spans
        if ignore_case:  # git folds the case of a range, but not that of a single member
            capitals = ((max(first, "A"), min(last, "Z")) for first, last in spans)
            ranges += [(first.lower(), last.lower()) for first, last in capitals if first <= last]
    return ranges


def _without_slash(ranges: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [half for low, high in ranges for half in ((low, min(high, ".")), (max(low, "0"), high))]


def _lower(text: str) -> str:
    return text.encode("latin-1").lower().decode("latin-1")


class IgnoreFile:
    """Git matches bytes, so here each byte is one character."""

    def __init__(self, data: bytes, budget: Budget, *, ignore_case: bool) -> None:
        self._budget, self._ignore_case = budget, ignore_case
        self._excludes: list[bool] = []
        self._globs: list[tuple[int, Glob, bool]] = []
        self._literals: dict[tuple[str, bool], int] = {}
        """The last line for a name or a `/path`, as a folder or not. Generated files have thousands of these."""
        budget.spend(len(data) + _STEPS_PER_LINE * data.count(b"\n"))
        for line in data.removeprefix(b"\xef\xbb\xbf").decode("latin-1").split("\n"):
            if (line := _trimmed(line.removesuffix("\r"))) and not line.startswith("#"):
                self._add(line)

    def __len__(self) -> int:
        """How many patterns it has. The `info/exclude` that git writes has none."""
        return len(self._excludes)

    def _add(self, line: str) -> None:
        number, folders_only = len(self._excludes), line.endswith("/")
        self._excludes.append(not line.startswith("!"))
        pattern = line.removeprefix("!").removesuffix("/")
        is_anchored, pattern = "/" in pattern, pattern.removeprefix("/")
        if not _HAS_WILDCARD(pattern):
            key = "/" * is_anchored + (_lower(pattern) if self._ignore_case else pattern)
            self._literals[key, True] = number
            if not folders_only:
                self._literals[key, False] = number
            return
        self._budget.spend(_STEPS_PER_CHARACTER * len(pattern))
        if glob := _glob(pattern if is_anchored else f"**/{pattern}", ignore_case=self._ignore_case):
            self._globs.append((number, glob, folders_only))

    @cached_property
    def _for_folders(self) -> Matcher:
        return Matcher((glob for _, glob, _ in self._globs), self._budget)

    @cached_property
    def _for_files(self) -> Matcher:
        return Matcher((() if folders_only else glob for _, glob, folders_only in self._globs), self._budget)

    def verdict(self, relative: bytes, *, is_folder: bool) -> bool | None:
        """Whether this very entry is excluded, or None if no pattern says."""
        self._budget.spend(_STEPS_PER_LINE)
        path = (relative.lower() if self._ignore_case else relative).decode("latin-1")
        found = (self._for_folders if is_folder else self._for_files).last_match(path)
        last = max(
            self._globs[found][0] if found >= 0 else -1,
            self._literals.get(("/" + path, is_folder), -1),
            self._literals.get((path.rpartition("/")[2], is_folder), -1),
        )
        return self._excludes[last] if last >= 0 else None


def _trimmed(line: str) -> str:
    """Without its last spaces, but for one that is escaped."""
    bare = line.rstrip(" ")
    return line[: len(bare) + (len(bare) - len(bare.rstrip("\\"))) % 2]


class PathPatterns:
    """Those of `.subagentd.toml`. A folder's path ends in `/`.

    Unlike in git, the last pattern for a file itself beats any for a folder above it, so `!` can bring back a file
    from an excluded folder. Between brackets, a backslash and a `[` stand for themselves.
    """

    def __init__(self, patterns: Sequence[str], budget: Budget) -> None:
        self._patterns, self._budget = patterns, budget

    @cached_property
    def _compiled(self) -> tuple[Matcher, list[bool]]:
        self._budget.spend(_STEPS_PER_CHARACTER * sum(map(len, self._patterns)))
        meanings = [(_meaning(pattern), not pattern.startswith("!")) for pattern in self._patterns]
        ranked = [(glob, selects) for rank in (0, 1) for globs, selects in meanings if (glob := globs[rank])]
        return Matcher((glob for glob, _ in ranked), self._budget), [selects for _, selects in ranked]

    def selects(self, path: str) -> bool:
        self._budget.earn()
        matcher, selects = self._compiled
        found = matcher.last_match(path.removeprefix("/").removeprefix("./"))
        return found >= 0 and selects[found]


def is_valid(pattern: str) -> bool:
    """For `.subagentd.toml`."""
    text = _in_git_syntax(pattern)
    if text is None:
        return pattern.rstrip() != "!"
    glob = _glob(text, brackets_match_slash=True)
    return glob is not None and all(low <= high for one in glob if isinstance(one, OneOf) for low, high in one.ranges)


def _in_git_syntax(pattern: str) -> str | None:
    """Without its `!`. None if it matches nothing."""
    pattern = pattern if pattern.endswith("\\ ") else pattern.rstrip()
    if pattern in ("", "/", "!") or pattern.startswith("#"):
        return None
    text = _ESCAPE_OR_BRACKETS.sub(_with_plain_brackets, "**/" if pattern == "!/" else pattern.removeprefix("!"))
    return None if "\0" in text else text


def _meaning(pattern: str) -> tuple[Glob | None, Glob | None]:
    """The paths that it matches through a folder above them, and those that it matches themselves."""
    text = _in_git_syntax(pattern) or ""
    body, folders_only = text.removesuffix("/"), text.endswith("/")
    body = body.removeprefix("/") if "/" in body else f"**/{body}"
    if not text or not (glob := _glob(body, brackets_match_slash=True)):
        return None, None
    if body == "*" or body.endswith("/*"):
        if glob[:-1] == [Run.FOLDERS] and not folders_only:
            return None, [Run.ANYTHING]
        glob = [*glob[:-1], _NOT_SLASH, Run.NAME]
    if glob[-1] is Run.ANYTHING:
        return (glob if "/" in glob else [*glob, "/", Run.ANYTHING], None) if folders_only else (None, glob)
    return [*glob, "/", Run.ANYTHING], None if folders_only else glob


def _with_plain_brackets(found: re.Match[str]) -> str:
    if found[1] is None:
        return found[0]
    members = re.sub(r"[\\\[]", r"\\\g<0>", found[1])
    return f"[{members}]" if found[2] else "\0"  # one that is left open matches nothing, and no path has this
