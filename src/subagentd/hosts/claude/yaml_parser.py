"""YAML as Claude Code's parser reads it, which takes a little that libyaml refuses, and refuses a little more."""

import re
from collections.abc import Iterator, Sequence

from subagentd.formats import regex
from subagentd.formats.document import Document, Fault, Replacement, Span
from subagentd.formats.text import line_span
from subagentd.formats.yaml import loader
from subagentd.formats.yaml.loader import Failure
from subagentd.formats.yaml.respelling import HIDDEN_TAB, with_leading_commas
from subagentd.formats.yaml.rewriting import Edit, load_rewritten

FLAVOUR = loader.Flavour(
    control_characters=True, collection_keys=True, unindented_quotes=False, respell=with_leading_commas
)

_LINE = regex.deferred(
    r"^(?P<indent>[ \t]*+)(?P<dash>-(?:[ \t]++|(?=[\r\n])))?"
    r"(?P<key>[\w-]++ *+:(?:[ \t]++|(?=[\r\n])))?(?P<value>[^\r\n]*)",
    re.MULTILINE,
)
_BLOCK_HEADER = regex.deferred(r"[|>][-+]?([1-9])?")
_COMMENT = regex.deferred(r"(?:^|[ \t])#")
_PROPERTY = regex.deferred(r"(?:&[^\s,\[\]{}]+|![A-Za-z0-9_#;/?:@&=+$.~*'()-]+)(?=\s|$)")
_TAG_BEFORE_COMMA = regex.deferred(r"![\w-]+(?=,)")
_SUSPECT = regex.deferred(r"""#(?<=["'\]}|>+-]#)|\[[^\[\]{}\n]*+\n|\{[^\[\]{}\n]*+\n|,[ \t]*+[\r\n]""")
"""Each branch starts with one fixed character, which makes the search several times faster."""
_TIGHT_BLOCK_HEADER = regex.deferred(r"[|>][-+0-9]*(?=#)")
_RETURNS = {
    "'": regex.deferred(r"(\r)\n(?:[ \t]*+\r\n)*+"),
    '"': regex.deferred(r"\\\\|(\\?\r)\n(?:[ \t]*+\r\n)*+"),
}
_FLOW_LINE = regex.deferred(r"\n([ \t]*+)(?=[^\s#\]}])")


def load(text: str, span: Span, repairs: Sequence[Edit] = (), *, as_lf: bool = False) -> Document | Failure:
    """A failure's span is right only without `repairs`. `as_lf` reads each CRLF as an LF."""
    edits = list(repairs)
    result = load_rewritten(text, span, edits, FLAVOUR)
    if isinstance(result, Failure) and result.fault.code == "syntax":
        repaired = {start for (start, _), _ in repairs}
        if more := [edit for edit in _for_libyaml(text, span, repaired) if edit[0][0] not in repaired]:
            edits += more
            retried = load_rewritten(text, span, edits, FLAVOUR)
            result = retried if isinstance(retried, Document) else result
    if isinstance(result, Failure):
        return result
    if _SUSPECT.search(text, *span) and (fault := next(_too_loose(text, result, takes_tabs=bool(repairs)), None)):
        return Failure(fault)
    if not as_lf and text.find("\r", *span) >= 0 and (breaks := _quoted_returns(text, result)):
        return load_rewritten(text, span, [*edits, *breaks], FLAVOUR)
    return result


def _quoted_returns(text: str, document: Document) -> list[Edit]:
    """Inside quotes, a line that ends in CRLF is not joined to the next, even by a backslash."""
    quoted = {(start, end) for start, end in document.value_spans.values() if text.startswith(('"', "'"), start)}
    runs = (run for start, end in quoted for run in _RETURNS[text[start]].finditer(text, start, end))
    return [(run.span(1), "\n" if run[1] == "\r" else "\\n\\") for run in runs if run[1]]


class _Block:
    """A block scalar that is being read."""

    def __init__(self, parent: int, digit: str | None) -> None:
        self.parent = parent
        self.margin = parent + int(digit) if digit else None
        self.follows_text = False

    def takes(self, line: re.Match[str], spaces: int) -> bool:
        if len(line[0]) == spaces:
            self.follows_text &= spaces > 0
            return True
        if spaces < (self.margin or self.parent + 1):
            return False
        self.margin, self.follows_text = self.margin or spaces, True
        return True


def _for_libyaml(text: str, span: Span, repaired: set[int]) -> Iterator[Edit]:
    """Respell what only libyaml refuses. `repaired` has the offsets at which a repair starts."""
    in_plain = False  # an unquoted value takes in the blank lines after it, and their tabs
    block: _Block | None = None
    key_columns: set[int] = set()
    has_second_key = False  # tabs are free until some map has one
    for line in _LINE.finditer(text, *span):
        indent, value = line["indent"], line["value"]
        spaces = len(indent) - len(indent.lstrip(" "))
        sets_margin = block and block.margin is None
        if block and block.takes(line, spaces):
            if sets_margin and "\t" in indent:
                yield (line.start() + spaces, line.start() + spaces + 1), HIDDEN_TAB
            continue
        ended, block = block, None
        if not (line["dash"] or line["key"]) and value[:1] in ("", "#"):
            if "\t" in indent and (spaces or (ended.follows_text if ended else in_plain or not has_second_key)):
                yield line.span("indent"), " " * spaces + ("#" if ended else "")
            in_plain &= not value
            continue
        column = line.start("key") - line.start() if line["key"] else spaces
        if line["key"]:
            has_second_key |= column in key_columns
            key_columns.add(column)
        if not (ended and "\t" in indent):
            yield from _odd_start(line)
        scalar = value[word.end() :].lstrip() if (word := _PROPERTY.match(value)) else value
        if (header := _BLOCK_HEADER.match(scalar)) and line.start("value") not in repaired:
            block = _Block(column, header[1])
        in_plain = scalar[:1] not in "\"'[{|>" and not _COMMENT.search(scalar)


def _odd_start(line: re.Match[str]) -> Iterator[Edit]:
    start, value = line.start("value"), line["value"]
    if "\t" in (line["dash"] or ""):
        yield line.span("dash"), line["dash"].replace("\t", " ")
    if not (line["key"] or line["dash"]):
        if line["indent"].startswith(" ") and "\t" in line["indent"]:
            yield line.span("indent"), line["indent"].replace("\t", " ")
    elif word := _PROPERTY.match(value):
        yield (start, start + word.end()), re.sub(r"(?<=.)[^A-Za-z0-9-]", "_", word[0])
    elif tag := _TAG_BEFORE_COMMA.match(value):
        yield (start, start + tag.end()), tag[0] + " "


def _too_loose(text: str, document: Document, *, takes_tabs: bool) -> Iterator[Fault]:
    """What libyaml takes, though YAML does not allow it."""
    for path, (start, end) in document.value_spans.items():
        first = text[start : start + 1]
        header = _TIGHT_BLOCK_HEADER.match(text, start) if not takes_tabs else None
        if header or (first in "\"'[{" and text[end : end + 1] == "#"):
            at = header.end() if header else end
            fix = Replacement("Put a space before the comment", (at, at), " ")
            yield Fault("syntax", "This comment has no space before its `#`", "Add one", (at, at + 1), fix)
        if first in ("[", "{") and (key := document.key_spans.get(path)) and "\n" in text[start:end]:
            margin = text[line_span(text, key[0])[0] : key[0]]
            for line in _FLOW_LINE.finditer(text, start, end) if not margin.strip(" \t-") else ():
                indent = line[1].replace("\t", "  ") if takes_tabs else line[1].partition("\t")[0]
                if len(indent) <= len(margin.replace("\t", "  ")):
                    cause = "This line continues a list or map in brackets, but is not indented under its key"
                    yield Fault("syntax", cause, "Indent it with spaces", line_span(text, line.end()))
