"""How Claude Code reads frontmatter: it closes at any `---`, and invalid YAML is repaired."""

import re

from subagentd.formats.document import Document, Fault, Span
from subagentd.formats.frontmatter import Fences, Split
from subagentd.formats.yaml import pitfalls
from subagentd.hostkit.parsing.markdown import (
    FIRST_LINE_ONLY,
    Dialect,
    explain_failure,
    refuse_yaml,
    report_repaired,
    run_on,
    warn_of_unread_limit,
)
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.vocabulary import VOCABULARY
from subagentd.hosts.claude.yaml_parser import FLAVOUR, load
from subagentd.hosts.claude.yaml_repair import repair

_FENCES = Fences(re.compile(r"---[^\S\n]*\n"), re.compile("---"))


def _parse(report: Report, parts: Split, span: Span) -> Document:
    if parts.cut:
        return _parse_cut(report, span, parts.cut)
    result = load(report.text, span)
    if isinstance(result, Document):
        if cut := run_on(report, span, result):
            report.warn(cut, FIRST_LINE_ONLY)
        return result
    if result.fault.code != "syntax" or not (repaired := repair(report.text, span)):
        return refuse_yaml(report, FLAVOUR, span, result)
    cut = pitfalls.cut_by_line_break(report.text, span, repaired, VOCABULARY)
    _, faults = explain_failure(report, FLAVOUR, span, result)
    report_repaired(report, faults, cut, "has to repair the file, which other tools refuse")
    return repaired


def _parse_cut(report: Report, span: Span, dashes: Span) -> Document:
    """The frontmatter ends at a `---` inside a line. Any syntax error is that dash's doing, not the author's."""
    text = report.text
    fault = Fault("truncated-value", "This `---` ends the frontmatter", "Write the dash another way", dashes)
    result = load(text, span)
    document = result if isinstance(result, Document) else repair(text, span)
    if document is None or not all(document.data.get(key) for key in ("name", "description")):
        report.refuse(fault)
        return Document(whole=False)
    report.warn(fault, "cuts the value here and takes the rest for the prompt")
    rest = dashes[1], max(text.find("\n---", dashes[1]), 0)
    cause = "This limit comes after a `---` that ends the frontmatter"
    warn_of_unread_limit(report, rest, "never reads it", Fault("unrestricted-tools", cause, "Remove that `---`"))
    return document


DIALECT = Dialect(FLAVOUR, _FENCES, takes_bom=True, replaces_bytes=True, skips_notes=True, parse=_parse)
