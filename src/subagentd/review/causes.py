"""The line that caused a gain or a loss: in the agent's file, or in the settings."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct

from subagentd.hostkit.parsing.spelling import letters
from subagentd.hostkit.sources import Found, Influence
from subagentd.model import line_number
from subagentd.review.copies import Copy
from subagentd.review.report import Line
from subagentd.widening import Widening

When = Literal["before", "after"]

_LIMITS = "tool|permission|readonly|sandbox|feature"
_KEY_WORDS = {
    **dict.fromkeys(("access", "tools", "disallowed_tools", "unknown_tools", "permissions"), _LIMITS),
    "programs": "hook|mcp",
    "hooks": "hook",
    "mcp_servers": "mcp",
}
_ACCESS_WORDS = {"read": "read|grep|glob", "write": "write|edit|replace|patch", "run": "bash|shell|exec|terminal"}
_CLOSING_FENCE = re.compile(r"\n---[ \t]*+\n")
_LONGEST_QUOTE = 200
MOST_PLACED = 50
"""Of one file's gains or losses, only so many get a line, since each takes a search of the file."""


class ChangedLine(Struct, frozen=True):
    side: When
    number: int
    """From 0."""
    text: str
    outer: str
    """The letters of the lines that it is nested in."""

    @property
    def keys(self) -> str:
        return f"{self.outer} {letters(self.text)}"

    @property
    def key(self) -> tuple[str, str]:
        return self.outer, letters(re.split("[:=]", self.text)[0])


def changed_lines(old: str, new: str) -> list[ChangedLine]:
    """The added ones first. A line that only moved, or got a comma, is not among them."""
    before, after = dict(_nested(old, "before")), dict(_nested(new, "after"))
    return [line for own, other in ((after, before), (before, after)) for key, line in own.items() if key not in other]


def _nested(text: str, side: When) -> Iterator[tuple[tuple[str, str], ChangedLine]]:
    if text.lstrip().startswith("---") and (fence := _CLOSING_FENCE.search(text)):
        text = text[: fence.start()]
    above: list[tuple[int, str]] = []
    for number, line in enumerate(text.split("\n")):
        if not (words := letters(line)) or line.lstrip().startswith("#"):
            continue
        # A TOML table contains the lines below it, and a YAML list need not be indented.
        indent = -1 if line.startswith("[") else len(line) - len(line.lstrip(" \t-"))
        while above and above[-1][0] >= indent:
            above.pop()
        outer = " ".join(words for _, words in above[:20])
        yield (outer, line.strip().rstrip(",")), ChangedLine(side, number, line, outer)
        above.append((indent, words[:100]))


def likeliest(lines: Sequence[ChangedLine], key_words: str, name_words: str, owner: str = "") -> ChangedLine | None:
    """Of those under one of the keys. `owner` is the agent, in a file that defines several."""
    best = max(
        (line for line in lines if re.search(key_words, line.keys)),
        key=lambda line: (owner in line.keys, bool(name_words and re.search(name_words, line.keys))),
        default=None,
    )
    # A line that was edited is better shown as it is now.
    return next((line for line in lines if line.key == best.key), best) if best and best.side == "before" else best


class Causes:
    """For two copies of an agent."""

    def __init__(self, old: Copy, new: Copy) -> None:
        self._copies: dict[When, Copy] = {"before": old, "after": new}

    def line(self, difference: Widening, *, is_gain: bool) -> Line | None:
        key_words = _KEY_WORDS.get(difference.key) or re.escape(letters(difference.key))
        name_words = re.escape(letters(difference.name))
        if difference.kind == "access":
            name_words = _ACCESS_WORDS.get(difference.name, "")
        is_limit = key_words == _LIMITS
        if is_limit and name_words and (named := self._settings(name_words, is_gain=is_gain)):
            return self._as_it_is_now(named[0], name_words)
        owner = letters(self._copies["after"].agent.name)
        for files, lines in self._changed:
            if line := likeliest(lines, key_words, name_words, owner * files["after"].is_settings):
                return quoted(self._copies[line.side], files[line.side], line.number)
        settings = self._settings("", is_gain=is_gain) if is_limit else []
        return next(iter(settings), None) or first_line(self._copies["after"], key_words)

    def _as_it_is_now(self, line: Line, name_words: str) -> Line:
        """A rule that went from `deny` to `ask` still narrows, and is the cause all the same."""
        changed = (one for is_gain in (True, False) for one in self._settings(name_words, is_gain=is_gain))
        edited = (one for one in changed if one.side == "after" and one.path == line.path)
        return next(edited, line) if line.side == "before" else line

    @cached_property
    def _changed(self) -> list[tuple[dict[When, Found], list[ChangedLine]]]:
        """For each file that has gone into the agent."""
        old, new = self._copies.values()
        earlier = {one.path and old.side.relative(one.path): one for one in old.found.draws_on}
        pairs = []
        for after in new.found.draws_on or [new.found]:
            before = earlier.get(after.path and new.side.relative(after.path), old.found)
            files: dict[When, Found] = {"before": before, "after": after}
            pairs.append((files, changed_lines(old.side.text(before.path), new.side.text(after.path))))
        return pairs

    def _settings(self, tool_words: str, *, is_gain: bool) -> list[Line]:
        """Those for such a tool that came and push in this direction, or went and pushed in the other."""
        lines = []
        before, after = (dict(_influences(copy)) for copy in self._copies.values())
        sides: list[tuple[When, _Influences, _Influences]] = [("after", after, before), ("before", before, after)]
        for side, own, other in sides:
            for (path, *_), one in ((key, one) for key, one in own.items() if key not in other):
                is_for_tool = re.search(tool_words, " ".join(map(letters, one.tools)))
                if is_for_tool and (one.effect == "widens") == (is_gain == (side == "after")):
                    lines.append(Line(path, line_number(one.range), side, note=one.phrase))
        return lines


_Influences = dict[tuple[str, str, str], Influence]


def _influences(copy: Copy) -> Iterator[tuple[tuple[str, str, str], Influence]]:
    """Each by its file, its phrase and its text, which stay the same when it moves to another line."""
    for one in copy.found.influences:
        if one.path:
            written = ""
            if place := one.range:
                line = copy.side.lines(one.path).line(place.start.line)
                written = line[
                    place.start.character : place.end.character if place.end.line == place.start.line else None
                ]
            yield (copy.side.relative(one.path), one.phrase, written), one


def first_line(copy: Copy, key_words: str = _LIMITS) -> Line | None:
    """Where no line has changed: that of one of the keys, or else of the name."""
    found = copy.found
    lines = [] if found.is_settings else changed_lines("", copy.side.text(found.path))
    line = next((one for one in lines if re.match(rf"\W*+\w*?(?:{key_words})", one.text.lower())), None)
    place = found.parsed.name_range
    return quoted(copy, found, line.number if line else place.start.line if place else 0)


def quoted(copy: Copy, found: Found, number: int) -> Line | None:
    if found.path is None:
        return None
    index, text = copy.view.index, None
    if index.boundary.is_quotable(found, index.candidates.at_path[found.path]) and number not in found.outline.hidden:
        text = copy.side.lines(found.path).line(number).strip()
        text = text[:_LONGEST_QUOTE] + "…" * (len(text) > _LONGEST_QUOTE)
    return Line(copy.side.relative(found.path), number + 1, "after" if copy.side.is_later else "before", text)
