"""YAML as Claude Code's parser reads it, which takes a little that libyaml refuses, and refuses a little more."""

import json
import re
from collections.abc import Iterator, Sequence

from subagentd.formats import regex
from subagentd.formats.document import Document, Fault, Replacement, Span
from subagentd.formats.text import line_span
from subagentd.formats.yaml import loader
from subagentd.formats.yaml.loader import Failure
from subagentd.formats.yaml.rewriting import load_rewritten

Edit = tuple[Span, str]

FLAVOUR = loader.Flavour(control_characters=True, collection_keys=True, unindented_quotes=False)

_LINE = regex.deferred(
    r"^(?P<indent>[ \t]*+)(?P<dash>-[ \t]++)?(?P<key>[\w-]++ *+:(?:[ \t]++|(?=[\r\n])))?(?P<value>[^\r\n]*)",
    re.MULTILINE,
)
_COMMENT = regex.deferred(r"(?:^|[ \t])#")
_PROPERTY = regex.deferred(r"(?:&[^\s,\[\]{}]+|![A-Za-z0-9_#;/?:@&=+$.~*'()-]+)(?=\s|$)")
_STARTS_WITH_COMMA = regex.deferred(r"(?:![\w-]+)?(,(?!.*:(?:\s|$)).*)")
_SUSPECT = regex.deferred(r"""#(?<=["'\]}|>+-]#)|\[[^\[\]{}\n]*+\n|\{[^\[\]{}\n]*+\n|,[ \t]*+[\r\n]""")
"""Each branch starts with one fixed character, which makes the search several times faster."""
_TIGHT_BLOCK_HEADER = regex.deferred(r"[|>][-+0-9]*(?=#)")
_RETURNS = regex.deferred(r"(?<!\\)(\r)\n(?:[ \t]*+\r\n)*+")
_FLOW_LINE = regex.deferred(r"\n([ \t]*+)(?=[^\s#\]}])")


def load(text: str, span: Span, repairs: Sequence[Edit] = ()) -> Document | Failure:
    """A failure's span is right only without `repairs`."""
    edits = list(repairs)
    result = load_rewritten(text, span, edits, FLAVOUR) if edits else loader.load(text, span, FLAVOUR)
    if isinstance(result, Failure) and result.fault.code == "syntax":
        repaired = {start for (start, _), _ in repairs}
        if more := [edit for edit in _for_libyaml(text, span) if edit[0][0] not in repaired]:
            edits = sorted([*edits, *more])
            retried = load_rewritten(text, span, edits, FLAVOUR)
            result = retried if isinstance(retried, Document) else result
    if isinstance(result, Failure):
        return result
    if _SUSPECT.search(text, *span) and (fault := next(_too_loose(text, result, takes_tabs=bool(repairs)), None)):
        return Failure(fault)
    if text.find("\r", *span) >= 0 and (breaks := _quoted_returns(text, result)):
        return load_rewritten(text, span, sorted([*edits, *breaks]), FLAVOUR)
    return result


def _quoted_returns(text: str, document: Document) -> list[Edit]:
    """Inside quotes, a line that ends in CRLF is not joined to the next."""
    quoted = {(start, end) for start, end in document.value_spans.values() if text.startswith(('"', "'"), start)}
    return [(run.span(1), "\n") for span in quoted for run in _RETURNS.finditer(text, *span)]


def _for_libyaml(text: str, span: Span) -> Iterator[Edit]:
    """Respell what only libyaml refuses."""
    in_scalar = False  # an unquoted value or a block takes in the blank lines after it, and their tabs
    block_indent: int | None = None
    keys = 0  # tabs are free until the second
    for line in _LINE.finditer(text, *span):
        indent, value = line["indent"], line["value"]
        spaces = len(indent) - len(indent.lstrip(" "))
        is_empty = not (line["dash"] or line["key"]) and value[:1] in ("", "#")
        if is_empty and "\t" in indent and (spaces or in_scalar or (keys < 2 and block_indent is None)):
            yield line.span("indent"), " " * spaces
        if is_empty:
            in_scalar &= not value
        elif block_indent is not None and spaces > block_indent:
            in_scalar = True
        else:
            block_indent = spaces if value.startswith(("|", ">")) else None
            keys += bool(line["key"])
            yield from _odd_start(line)
            scalar = value[word.end() :].lstrip() if (word := _PROPERTY.match(value)) else value
            in_scalar = scalar[:1] not in "\"'[{|>" and not _COMMENT.search(scalar)


def _odd_start(line: re.Match[str]) -> Iterator[Edit]:
    start, value = line.start("value"), line["value"]
    if "\t" in (line["dash"] or ""):
        yield line.span("dash"), line["dash"].replace("\t", " ")
    if not (line["key"] or line["dash"]):
        if line["indent"].startswith(" ") and "\t" in line["indent"]:
            yield line.span("indent"), line["indent"].replace("\t", " ")
    elif word := _PROPERTY.match(value):
        yield (start, start + word.end()), re.sub(r"(?<=.)[^A-Za-z0-9-]", "_", word[0])
    elif comma := _STARTS_WITH_COMMA.match(_COMMENT.split(value)[0].rstrip(" \t")):
        yield (start, start + comma.end()), json.dumps(comma[1], ensure_ascii=False)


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
