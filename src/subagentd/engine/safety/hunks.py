"""The hunks of a unified diff, without any line that may hold a secret."""

from difflib import SequenceMatcher
from itertools import takewhile

from msgspec import Struct

from subagentd.formats import regex
from subagentd.formats.text import BOM
from subagentd.hostkit.parsing.outline import masked_line, outline

_LINE = regex.deferred(r"[^\n]*\n|[^\n]+")
_CONTEXT = 3


class Hunks(Struct):
    lines: list[str] = []
    is_masked: bool = False
    """A changed line is masked, so no tool can apply them."""
    lacks_context: bool = False
    """One ends without context, which git takes for the end of the file unless it is told otherwise."""


class _Row(Struct, frozen=True):
    sign: str
    text: str
    is_hidden: bool
    old: int
    new: int
    """How many lines of each text come before it."""


def hunks(before: str, after: str) -> Hunks:
    """Context stops short of a hidden line."""
    rows = _rows(before, after)
    changed = [at for at, row in enumerate(rows) if row.sign != " "]
    chosen = set(changed)
    for at in changed:
        for side in (range(at - 1, max(at - _CONTEXT, 0) - 1, -1), range(at + 1, min(at + _CONTEXT + 1, len(rows)))):
            chosen.update(takewhile(lambda near: not rows[near].is_hidden, side))
    result = Hunks(is_masked=any(rows[at].is_hidden for at in changed))
    for start in sorted(at for at in chosen if at - 1 not in chosen):
        hunk = [rows[at] for at in takewhile(chosen.__contains__, range(start, len(rows)))]
        old, new = (sum(row.sign != other for row in hunk) for other in "+-")
        result.lines.append(f"@@ -{_extent(hunk[0].old, old)} +{_extent(hunk[0].new, new)} @@\n")
        result.lines += (row.sign + (f"{masked_line(row.text)}\n" if row.is_hidden else row.text) for row in hunk)
        result.lacks_context |= hunk[-1].sign != " " and start + len(hunk) < len(rows)
    return result


def _extent(lines_before: int, length: int) -> str:
    return f"{lines_before + bool(length)}" + ("" if length == 1 else f",{length}")


def _rows(before: str, after: str) -> list[_Row]:
    old, new = _LINE.findall(before), _LINE.findall(after)
    # A line that either text hides is hidden in both.
    hidden = {line.strip() for text in (before, after) for line in outline(text.removeprefix(BOM)).hidden.values()}

    def row(sign: str, line: str, old_at: int, new_at: int) -> _Row:
        is_hidden = any(part.strip() in hidden for part in line.removeprefix(BOM).split("\r"))
        return _Row(sign, line, is_hidden, old_at, new_at)

    rows: list[_Row] = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            rows += (row(" ", old[at], at, at - old_start + new_start) for at in range(old_start, old_end))
        else:
            rows += (row("-", old[at], at, new_start) for at in range(old_start, old_end))
            rows += (row("+", new[at], old_end, at) for at in range(new_start, new_end))
    return rows
