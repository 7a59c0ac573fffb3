"""Find the fences of a Markdown file's frontmatter. Hosts differ on where they may stand."""

import re

from msgspec import Struct

from subagentd.formats import regex
from subagentd.formats.document import Fault, Replacement, Span
from subagentd.formats.text import bare_returns, line_span, newline_of

_SECOND_OPENING = regex.deferred(r"(?:\r?\n)?(---\r?\n)(?=(?:name|description):)")
_NEAR_FENCE = regex.deferred(r"^---[^\r\n]*", re.MULTILINE)
_LATE_OPENING = regex.deferred(r"^([ \t]*)---[ \t]*\r?\n(?=\s{0,99}[\w-]{1,99} ?:)", re.MULTILINE)
_AGENT_KEY = regex.deferred(r"^[ \t]{0,9}(?:name|description) ?[:=]", re.MULTILINE | re.IGNORECASE)
_OTHER_FENCE = regex.deferred(r"\s*(?:[—–]+-*|--|-{4,}|---\w+|\\---|\+\+\+|```\w*)[ \t]*\r?$", re.MULTILINE)
_HEAD = 4096


class Fences(Struct, frozen=True):
    """Which lines open and close the frontmatter."""

    opening: re.Pattern[str]
    """Matched at the start of the file. The YAML starts where the match ends."""
    closing: re.Pattern[str]
    """Searched for after that. The YAML ends where the match starts, and the body starts where it ends."""
    trims: bool = False
    """Whether white space is cut from both ends of the YAML."""


FIRST_LINE = regex.deferred(r"---[^\S\r\n]*(?:\r\n?|\n)")
NEXT_LINE = regex.deferred(r"[\r\n](---)")
"""Any line that starts with three hyphens."""
USUAL_FENCES = Fences(FIRST_LINE, NEXT_LINE)


class Split(Struct, frozen=True):
    """`yaml` is also given beside a fault, where what the author meant is plain."""

    yaml: Span | None = None
    body: int = 0
    fault: Fault | None = None
    is_note: bool = False
    """Neither frontmatter nor any sign that some was meant."""
    cut: Span | None = None
    """A `---` inside a line that ends the frontmatter early."""


def split(text: str, fences: Fences) -> Split:
    opening = fences.opening.match(text)
    if not opening:
        return _unopened(text)
    start = opening.end()
    if doubled := _SECOND_OPENING.match(text, start):
        span = doubled.span(1)
        return Split(
            fault=Fault(
                "no-frontmatter",
                "The opening `---` is doubled",
                "Remove one",
                span,
                Replacement("Remove one `---`", span, ""),
            )
        )
    # Empty frontmatter has one line break, which belongs to both fences.
    if not (closing := fences.closing.search(text, start) or fences.closing.match(text, start - 1)):
        return Split(fault=_unclosed(text, start))
    end = max(start, closing.start())
    dashes = text.index("---", closing.start())
    cut = (dashes, dashes + 3) if text[max(start, line_span(text, dashes)[0]) : dashes].strip() else None
    if not fences.trims:
        return Split((start, end), closing.end(), cut=cut)
    inside = text[start:end]
    first = start + len(inside) - len(inside.lstrip())
    return Split((first, first + len(inside.strip())), closing.end())


def _unclosed(text: str, start: int) -> Fault:
    if "\r---" in text and (endings := bare_returns(text)):
        return endings
    opening = line_span(text, text.index("---"))
    if near := _NEAR_FENCE.search(text, start):
        return _inexact(text, near.span(), "closing")
    if indented := re.compile(r"^[ \t]+---", re.MULTILINE).search(text, start):
        remedy = "Start both fences and every key at the left margin"
        return Fault("no-frontmatter", "The closing `---` is indented", remedy, indented.span())
    return Fault("no-frontmatter", "The frontmatter has no closing `---`", "Add one below the last key", opening)


def _inexact(text: str, line: Span, which: str) -> Fault:
    """For a line that starts with `---` and is not accepted as a fence."""
    after = text[line[0] + 3 : line[1]]
    if not after:
        add_break = Replacement("End the line", (line[1], line[1]), newline_of(text))
        return Fault("no-frontmatter", f"No line break follows the {which} `---`", "Add one", line, add_break)
    if after.isspace():
        strip = Replacement("Remove the spaces after `---`", line, "---")
        return Fault("no-frontmatter", f"Spaces follow the {which} `---`", "Remove them", line, strip)
    return Fault("no-frontmatter", f"More text follows the {which} `---`", "Put `---` on a line of its own", line)


def _unopened(text: str) -> Split:
    first_line = line_span(text, 0)
    remedy = "Start the file with `---`, the keys, and `---` again"
    if text.startswith("---\r") and text[4:5] != "\n" and (endings := bare_returns(text.partition("\n")[0])):
        return Split(fault=endings)
    late = _LATE_OPENING.search(text, 0, _HEAD)
    if late and not late.start() and not late[1]:
        return Split(fault=_inexact(text, first_line, "opening"))
    if late and _AGENT_KEY.search(text, late.end(), late.end() + _HEAD) and "```" not in text[: late.start()]:
        return _opened_late(text, late)
    if not text.strip():
        return Split(fault=Fault("no-frontmatter", "The file is empty", remedy, (0, 0)), is_note=True)
    head = "\n".join(text[:_HEAD].lstrip().split("\n")[:3])
    if not _AGENT_KEY.search(head):
        return Split(fault=Fault("no-frontmatter", "The file has no frontmatter", remedy, first_line), is_note=True)
    unfenced = Fault("no-frontmatter", "The keys have no opening `---` line above them", remedy, first_line)
    return Split(fault=odd_opening(text) or unfenced)


def odd_opening(text: str) -> Fault | None:
    if not (fence := _OTHER_FENCE.match(text, 0, _HEAD)):
        return None
    cause = "The file opens with something other than exactly three hyphens, `---`"
    return Fault("no-frontmatter", cause, "Write both fences as `---`", line_span(text, fence.end() - 1))


def _opened_late(text: str, opening: re.Match[str]) -> Split:
    above = text[: opening.start()]
    if opening[1]:
        remedy = "Start the file with `---`, and every key at the left margin"
        return Split(fault=Fault("no-frontmatter", "The opening `---` is indented", remedy, opening.span(1)))
    end = closing.start(1) if (closing := NEXT_LINE.search(text, opening.end() - 1)) else -1
    span = 0, len(above.rstrip("\r\n")) or len(above)
    fix = None
    if not above.strip():
        cause, remedy = "A blank line comes before the opening `---`", "Remove it"
        fix = Replacement("Remove the blank lines above the frontmatter", (0, len(above)), "")
    elif above.lstrip().startswith("<!--") and above.rstrip().endswith("-->"):
        cause, remedy = "A comment comes before the opening `---`", "Move it below the frontmatter"
        if end >= 0:
            stop = line_span(text, end)[1]
            moved = text[opening.start() : stop] + newline_of(text) + above.strip()
            fix = Replacement("Move the comment below the frontmatter", (0, stop), moved)
    else:
        what = "A comment or heading" if above.lstrip().startswith("#") else "Text"
        cause, remedy = f"{what} comes before the opening `---`", "Move it below the frontmatter"
    fault = Fault("no-frontmatter", cause, remedy, span, fix)
    return Split((opening.end(), end), end + 3, fault) if end >= 0 else Split(fault=fault)
