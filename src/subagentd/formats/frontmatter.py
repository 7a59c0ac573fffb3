"""Find the fences of a Markdown file's frontmatter. Hosts differ on where they may stand."""

import re
from typing import Literal

from msgspec import Struct

from subagentd.formats.document import Fault, Replacement, Span
from subagentd.formats.text import bare_returns, line_span, newline_of

Fences = Literal["strict", "trimmed", "anywhere"]
"""`strict`: the first line opens, and a later line closes. `trimmed`: white space may come first, and is cut from
both ends of the YAML. `anywhere`: opens as `strict`, and closes at the next `---`, even inside a line."""

_OPENING = re.compile(r"---[^\S\r\n]*(?:\r\n?|\n)")
_TRIMMED_OPENING = re.compile(r"\s*---")
_SECOND_OPENING = re.compile(r"(?:\r?\n)?(---\r?\n)(?=(?:name|description):)")
_CLOSING = re.compile(r"[\r\n]---")
_LATE_OPENING = re.compile(r"^([ \t]*)---[ \t]*\r?\n(?=\s{0,99}[\w-]{1,99} ?:)", re.MULTILINE)
_AGENT_KEY = re.compile(r"^[ \t]{0,9}(?:name|description) ?[:=]", re.MULTILINE | re.IGNORECASE)
_OTHER_FENCE = re.compile(r"\s*(?:[—–]+-*|--|-{4,}|---\w+|\\---|\+\+\+|```\w*)[ \t]*\r?$", re.MULTILINE)
_HEAD = 4096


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
    opening = (_TRIMMED_OPENING if fences == "trimmed" else _OPENING).match(text)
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
    end = text.find("---", start) if fences == "anywhere" else _closing(text, start, fences)
    if end < 0:
        return Split(fault=_unclosed(text, start))
    cut = (end, end + 3) if text[max(start, line_span(text, end)[0]) : end].strip() else None
    if fences == "anywhere":
        return Split((start, end), end + 3, cut=cut)
    if fences == "strict":
        return Split((start, max(start, end - 1)), end + 3)
    inside = text[start:end]
    first = start + len(inside) - len(inside.lstrip())
    return Split((first, first + len(inside.strip())), end + 3)


def _closing(text: str, start: int, fences: Fences) -> int:
    if fences == "trimmed":
        return text.find("\n---", start) + 1 or -1
    closing = _CLOSING.search(text, start) or _CLOSING.match(text, start - 1)
    return closing.start() + 1 if closing else -1


def _unclosed(text: str, start: int) -> Fault:
    if "\r---" in text and (endings := bare_returns(text)):
        return endings
    opening = line_span(text, text.index("---"))
    if indented := re.compile(r"^[ \t]+---", re.MULTILINE).search(text, start):
        remedy = "Start both fences and every key at the left margin"
        return Fault("no-frontmatter", "The closing `---` is indented", remedy, indented.span())
    return Fault("no-frontmatter", "The frontmatter has no closing `---`", "Add one below the last key", opening)


def _unopened(text: str) -> Split:
    first_line = line_span(text, 0)
    remedy = "Start the file with `---`, the keys, and `---` again"
    late = _LATE_OPENING.search(text, 0, _HEAD)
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
    end = _closing(text, opening.end(), "strict")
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
