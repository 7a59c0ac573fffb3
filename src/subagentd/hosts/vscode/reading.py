"""Find a file's frontmatter as VS Code does, and report what it passes over. No content gets a file refused."""

import re

from subagentd.formats import frontmatter, regex
from subagentd.formats.document import Document, Fault, Span, excerpt
from subagentd.formats.frontmatter import Fences
from subagentd.formats.text import line_span
from subagentd.formats.yaml import pitfalls
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.vocabulary import VOCABULARY
from subagentd.hosts.vscode import header

_FENCE = r"---(?:[^\S\r\n]|\ufeff)*+(?:\r\n?|\n|\Z)"
_FENCES = Fences(re.compile(_FENCE), re.compile(rf"[\r\n]{_FENCE}"))
_KEY_LINE = regex.deferred(r"(?<=[\r\n])[A-Za-z][\w-]{0,40}:(?!\S)")
_TOOLS_LINE = regex.deferred(r"(?<![^\r\n])([ \t]*+)(tools)[ \t]*+[:：=]")
_HEAD = 16_384
_NO_KEYS = "reads none of the keys, and takes the whole file for the prompt"
EVERY_TOOL = "gives the agent every tool"


def read(report: Report) -> tuple[Document, str]:
    """The keys that it reads, and the prompt."""
    text, decoded = report.text, report.decoded
    parts = frontmatter.split(text, _FENCES)
    opening = None if decoded.bom or decoded.wide else _FENCES.opening.match(text)
    report.check_encoding(takes_bom=False, replaces_bytes=True)
    if report.refused:
        report.forgive(_NO_KEYS)
    if not opening:
        if parts.fault and parts.is_note:
            report.add("info", parts.fault, "offers it as an agent with every tool")
            report.excuse_note()
            return Document(), text.strip()
        if parts.fault:
            report.warn(parts.fault, _NO_KEYS)
        _check_tools_were_read(report, (0, parts.yaml[1] if parts.yaml else _HEAD), 0)
        return Document(), text.strip()

    closing = _FENCES.closing.search(text, opening.end() - 1)
    span = opening.end(), closing.start() + 1 if closing else len(text)
    parsed = header.parse(text, span)
    if isinstance(parsed, Fault):
        report.refuse(parsed)
        return Document(), ""
    if parts.fault:
        report.warn(parts.fault, _NO_KEYS if closing else "reads the whole file as keys, and leaves the prompt empty")
    _check_values(report, parsed.document)
    if parsed.stop is not None and (closing or _KEY_LINE.search(text, parsed.stop, _HEAD)):
        report.warn(_why_it_stops(text, parsed.document, parsed.stop), "ignores the rest of the frontmatter")
    if "tools" not in parsed.document.data:
        _check_tools_were_read(report, (span[0], _HEAD) if parts.fault else span, parsed.stop)
    return parsed.document, text[closing.end() :].strip() if closing else ""


def _why_it_stops(text: str, document: Document, stop: int) -> Fault:
    start, end = line_span(text, stop)
    if text[start:stop].strip():
        cause, remedy = "Text follows a closing quote or bracket", "Put the whole value in quotes"
    elif document.data and _KEY_LINE.match(text, stop):
        cause, remedy = "This key is indented less than the first one", "Start every key at the left margin"
    else:
        cause = "This line is not `key: value`"
        remedy = "Make it so, or indent it if it continues the value above"
    return Fault("syntax", cause, remedy, (stop, max(stop, end)))


def _check_values(report: Report, document: Document) -> None:
    text = report.text
    for key in document.data:
        start, end = document.value_spans[(key,)]
        if text.startswith(('"', "'", "[", "{"), start, end) and _KEY_LINE.search(text, start, end):
            cause = f"The `{text[start]}` that opens {excerpt(key)} is not closed before the next key"
            fault = Fault("syntax", cause, "Close it, or put the whole value in quotes", (start, start + 1))
            report.warn(fault, "takes the keys below for part of that value")
    for fault in pitfalls.cut_by_comment(text, document, VOCABULARY):
        report.add("warning" if fault.fix else "info", fault, "drops the rest of the line")
    for fault in pitfalls.odd_names(text, document, VOCABULARY):
        report.warn(fault, "keeps them as part of the value")
    for key, span in document.repeated_keys:
        fault = Fault("ignored-field", f"{excerpt(key)} was given further up", "Merge the two into one", span)
        report.warn(fault, "ignores this one")


def _check_tools_were_read(report: Report, span: Span, stop: int | None) -> None:
    """Before `stop`, an indented `tools` is a part of some value."""
    for line in _TOOLS_LINE.finditer(report.text, *span):
        if not line[1] or (stop is not None and line.end() > stop):
            cause = "`tools` is lost to a fault in the frontmatter"
            return report.warn(Fault("unrestricted-tools", cause, "Correct that fault", line.span(2)), EVERY_TOOL)
    return None
