"""How Qwen Code reads frontmatter: as YAML 1.2, and on any fault all of it by lines. This says what that loses."""

import re
from typing import Any

from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.formats.document import Document, Fault, Replacement, Span, excerpt, repeated_key
from subagentd.formats.frontmatter import Fences, Split
from subagentd.formats.yaml import loader
from subagentd.formats.yaml.entries import Entry, entries
from subagentd.formats.yaml.respelling import as_npm_yaml
from subagentd.hostkit.parsing.markdown import Dialect, explain_failure, load_yaml, refuse_yaml
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.vocabulary import VOCABULARY
from subagentd.hosts.qwen.javascript import has_map
from subagentd.hosts.qwen.keys import EXECUTION_KEYS, KEYS, MADE_TEXT
from subagentd.hosts.qwen.line_reader import read_lines
from subagentd.model import Code

UNREADABLE = object()
"""The value of a key that is present in a refused file, and cannot be read."""

_REQUIRED = ("name", "description")
_FLAVOUR = loader.Flavour(
    merge_keys=False, collection_keys=True, unindented_quotes=False, control_characters=True, respell=as_npm_yaml
)
_BY_LINES = "reads the whole frontmatter line by line"
_AT_MARGIN = regex.deferred(r"(?<=[\r\n])(?:\t[ \t]*+)?[^\s\]}#][^\r\n]*")
_SPACED_FENCE = regex.deferred(r"(?<=[\r\n])---[ \t]+(?=[\r\n])")


def _parse(report: Report, _parts: Split, span: Span) -> Document:
    result = load_yaml(report, _FLAVOUR, span)
    if isinstance(result, Document):
        faults = _beyond_libyaml(report.text, span, result)
        return _fall_back(report, span, _without_nulls(result), faults) if faults else _without_nulls(result)
    if result.fault.code != "syntax":
        return refuse_yaml(report, _FLAVOUR, span, result)
    if fence := _SPACED_FENCE.search(report.text, *span):
        return _overrun(report, span, fence.span())
    meant, faults = explain_failure(report, _FLAVOUR, span, result)
    return _fall_back(report, span, _without_nulls(meant), faults)


def _beyond_libyaml(text: str, span: Span, document: Document) -> list[Fault]:
    """Faults in YAML 1.2 that our parser accepts."""
    faults = [repeated_key(key, place) for key, place in document.repeated_keys]
    document.repeated_keys = []
    for key in document.data:
        start, end = document.value_spans.get((key,), (0, 0))
        is_block_key = text[document.key_spans[key,][0] - 1] in "\r\n" and text[span[0]] != "{"
        if start < end and text[start] in "[{" and is_block_key and (line := _AT_MARGIN.search(text, start, end)):
            cause = f"{excerpt(key)} goes on in a line that is not indented"
            indent = Replacement("Indent the line", (line.start(), line.start()), "  ")
            faults.append(Fault("syntax", cause, "Indent it", line.span(), indent))
    ends = {end for start, end in document.value_spans.values() if start < end and text[end - 1] in "\"']}"}
    for end in sorted(end for end in ends if text.startswith("#", end)):
        space = Replacement("Put a space before `#`", (end, end), " ")
        faults.append(Fault("syntax", "No space comes before this comment", "Add one", (end, end + 1), space))
    return faults


def _overrun(report: Report, span: Span, fence: Span) -> Document:
    """The frontmatter runs past its closing line, to a `---` in the prompt."""
    strip = Replacement("Remove the spaces after `---`", fence, "---")
    fault = Fault("truncated-value", "Spaces follow the closing `---`", "Remove them", fence, strip)
    read = _read_lines(report, span)
    if any(key in read.data for key in EXECUTION_KEYS):
        report.refuse(replace(fault, code="syntax"))
        read.data |= {key: UNREADABLE for key in EXECUTION_KEYS if key in read.data}
    else:
        report.warn(fault, "reads on to the next `---`, and the prompt loses everything above that")
    return read


def _read_lines(report: Report, span: Span) -> Document:
    if isinstance(read := read_lines(report.text, span), Document):
        return _without_nulls(read)
    report.refuse(read)
    return Document(whole=False)


def _fall_back(report: Report, span: Span, meant: Document, faults: list[Fault]) -> Document:
    read = _read_lines(report, span)
    found = entries(report.text, span, VOCABULARY)
    execution = {entry.key: entry for entry in found if entry.key in EXECUTION_KEYS}
    is_unsafe = "executionBackend" in execution or (
        "executor" in execution and any((one.span or span)[0] >= execution["executor"].span[0] for one in faults)
    )
    is_incomplete = any(key not in read.data and (key in meant.data or not meant.whole) for key in _REQUIRED)
    is_unreadable = any(has_map(read.data.get(key)) for key in MADE_TEXT)
    if is_unsafe or is_incomplete or is_unreadable:
        for fault in faults:
            report.refuse(fault)
        for key in execution:  # so that the file still blocks its name
            meant.data.setdefault(key, UNREADABLE)
        return meant
    if "executor" in execution:  # it comes from the YAML parser, even so
        read.data["executor"] = meant.data.get("executor")
    _report_losses(report, found, faults, meant, read)
    return read


def _report_losses(report: Report, found: list[Entry], faults: list[Fault], meant: Document, read: Document) -> None:
    """A warning for each key that the line reader gets wrong, and a note for each fault that does no other harm."""
    first_line = report.lines.position((faults[0].span or (0, 0))[0]).line + 1
    harmless = list(faults)
    for entry in {entry.key: entry for entry in found if entry.key in KEYS.key_of}.values():
        if not (loss := _loss(entry, meant, read)):
            continue
        code, effect = loss
        start, end = entry.span
        if own := next((one for one in harmless if one.span and start <= one.span[0] <= end), None):
            harmless.remove(own)
            fault = replace(own, code=code, span=entry.span)
        else:
            fault = Fault(code, f"The YAML is invalid in line {first_line}", "Fix that line", entry.span)
        report.warn(fault, f"{_BY_LINES} and {effect}")
    warned = [fault.span for _, fault, _ in report.findings if fault.span]
    for fault in harmless:
        if fault.span not in warned:
            report.add("info", replace(fault, code="not-portable"), f"{_BY_LINES}, which most tools do not")


def _loss(entry: Entry, meant: Document, read: Document) -> tuple[Code, str] | None:
    key = entry.key
    if key == "description":  # on one line it is taken literally, which is what its author meant
        is_cut = bool(entry.rest) and read.data.get(key) != meant.data.get(key)
        return ("truncated-value", "keeps only the first line of `description`") if is_cut else None
    if key not in read.data:
        if not entry.rest:
            return None
        if key == "tools":
            return "unrestricted-tools", "gives the agent every tool"
        return "unrestricted-tools" if key == "disallowedTools" else "ignored-field", f"drops `{key}`"
    if key not in meant.data or read.data[key] == meant.data[key]:
        return None
    if key == "disallowedTools" or (key == "tools" and not isinstance(read.data[key], str | list)):
        return "unrestricted-tools", f"misreads `{key}`"
    if entry.rest:
        return "invalid-field", f"misreads `{key}`"
    return "invalid-field", f"takes `{key}` literally, with any brackets, quotes or comment"


def _without_nulls(document: Document) -> Document:
    """A null is dropped everywhere but in the keys that say where the agent runs."""
    data = document.data
    document.data = {
        key: value if key in EXECUTION_KEYS else _pruned(value)
        for key, value in data.items()
        if value is not None or key in EXECUTION_KEYS
    }
    return document


def _pruned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _pruned(item) for key, item in value.items() if item is not None}
    return [_pruned(item) for item in value if item is not None] if isinstance(value, list) else value


DIALECT = Dialect(
    _FLAVOUR,
    Fences(re.compile(r"---(?:\r\n?|\n)"), re.compile(r"(?<=[\r\n])---(?:\r\n?|\n)")),
    takes_bom=True,
    replaces_bytes=True,
    skips_notes=True,
    parse=_parse,
)
