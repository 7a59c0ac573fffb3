"""Read a Markdown agent file as one host does."""

import re
import textwrap

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats import frontmatter
from subagentd.formats.document import Document, Fault, Replacement, Span, excerpt
from subagentd.formats.frontmatter import Fences, Split
from subagentd.formats.text import line_span, newline_of
from subagentd.formats.yaml import loader, pitfalls
from subagentd.formats.yaml.loader import Failure, Flavour
from subagentd.formats.yaml.recovery import recover
from subagentd.formats.yaml.repair import repair
from subagentd.hostkit.report import Report

_TOOL_LIMIT = re.compile(r"^(?:tools|disallowedTools):", re.MULTILINE)


class Dialect(Struct, frozen=True):
    flavour: Flavour
    fences: Fences
    forgiving: bool = False
    """Takes a BOM, bytes that are not UTF-8 and notes without frontmatter, and repairs YAML."""
    unique_keys: bool = False


class MarkdownFile(Struct, frozen=True):
    """`document` is None without frontmatter. After a refusal it holds what the author meant."""

    document: Document | None
    body: str


def read_markdown(report: Report, dialect: Dialect) -> MarkdownFile:
    text = report.text
    report.check_encoding(takes_bom=dialect.forgiving, replaces_bytes=dialect.forgiving)
    parts = frontmatter.split(text, dialect.fences)
    if parts.fault and parts.is_note and dialect.forgiving:
        report.add("info", parts.fault, "takes it for a note and passes over it")
    elif parts.fault:
        report.refuse(parts.fault)
    if parts.yaml is None:
        return MarkdownFile(None, text.strip())
    document = _parse(report, dialect, parts.yaml) if parts.cut is None else _parse_cut(report, dialect, parts)
    _check_pitfalls(report, dialect, document)
    return MarkdownFile(document, text[0 if parts.fault else parts.body :].strip())


def _parse(report: Report, dialect: Dialect, span: Span) -> Document:
    text = report.text
    result = loader.load(text, span, dialect.flavour)
    if isinstance(result, Document):
        if cut := pitfalls.cut_by_line_break(text, span, result):
            report.warn(cut, "keeps only its first line, and reads the rest as keys")
        return result
    if dialect.fences == "trimmed" and (indented := _indented_mapping(report, span, dialect.flavour)):
        return indented
    if odd_fence := frontmatter.odd_opening(text):  # one host reads what follows three hyphens as YAML
        report.refuse(odd_fence)
        return Document(whole=False)
    meant, faults = recover(text, span, dialect.flavour, result)
    if dialect.forgiving and result.fault.code == "syntax" and (repaired := repair(text, span)):
        _report_repair(report, span, repaired, faults)
        return repaired
    report.fatal |= result.raises
    for fault in faults:
        report.refuse(fault)
    return meant


def _report_repair(report: Report, span: Span, repaired: Document, faults: list[Fault]) -> None:
    cut = pitfalls.cut_by_line_break(report.text, span, repaired)
    for fault in faults:
        if cut and fault.span == cut.span:
            report.warn(replace(fault, code="truncated-value"), "keeps only its first line, and reads the rest as keys")
        else:
            report.add("info", replace(fault, code="not-portable"), "has to repair the file, which other tools refuse")


def _parse_cut(report: Report, dialect: Dialect, parts: Split) -> Document:
    """The frontmatter ends at a `---` inside a line. Any syntax error is that dash's doing, not the author's."""
    assert parts.yaml and parts.cut  # noqa: PT018 (not a test)
    text = report.text
    fault = Fault("truncated-value", "This `---` ends the frontmatter", "Write the dash another way", parts.cut)
    result = loader.load(text, parts.yaml, dialect.flavour)
    document = result if isinstance(result, Document) else repair(text, parts.yaml)
    if document is None or not all(document.data.get(key) for key in ("name", "description")):
        report.refuse(fault)
        return Document(whole=False)
    report.warn(fault, "cuts the value here and takes the rest for the prompt")
    if limit := _TOOL_LIMIT.search(text, parts.cut[1], max(text.find("\n---", parts.cut[1]), 0)):
        cause = "This tool limit comes after a `---` that ends the frontmatter"
        report.warn(Fault("unrestricted-tools", cause, "Remove that `---`", limit.span()), "never reads it")
    return document


def _indented_mapping(report: Report, span: Span, flavour: Flavour) -> Document | None:
    """Trimming takes the indent off the first key alone, which breaks a mapping that is indented as a whole."""
    text = report.text
    start = line_span(text, span[0])[0]
    if not text[start : span[0]].isspace():
        return None
    if isinstance(document := loader.load(text, (start, span[1]), flavour), Failure):
        return None
    flush = textwrap.dedent(text[start : span[1]].replace("\r\n", "\n")).replace("\n", newline_of(text))
    fix = Replacement("Move the keys to the left margin", (start, span[1]), flush)
    cause = "The whole frontmatter is indented"
    report.refuse(Fault("syntax", cause, "Start the keys at the left margin", (start, span[0]), fix))
    return document


def _check_pitfalls(report: Report, dialect: Dialect, document: Document) -> None:
    for fault in pitfalls.cut_by_comment(report.text, document):
        report.add("warning" if fault.fix else "info", fault, "drops the rest of the line")
    for fault in pitfalls.cut_by_property(report.text, document):
        report.warn(fault, "drops that word")
    for fault in pitfalls.odd_names(report.text, document):
        report.warn(fault, "keeps them as part of the value")
    for key, span in document.repeated_keys:
        cause = f"{excerpt(key)} is given again further down"
        if dialect.unique_keys:
            report.refuse(Fault("syntax", cause, "Remove one of them", span))
        else:
            report.warn(Fault("ignored-field", cause, "Remove one of them", span), "ignores this one")
