"""Read a Markdown agent file in the dialect of one host. What a host does beyond strict YAML, it supplies itself."""

import re
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats import frontmatter
from subagentd.formats.document import Document, Fault, Span, repeated_key
from subagentd.formats.frontmatter import Fences, Split
from subagentd.formats.yaml import loader, pitfalls
from subagentd.formats.yaml.loader import Failure, Flavour
from subagentd.formats.yaml.recovery import recover
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.vocabulary import VOCABULARY, host_named

_UNREAD_LIMIT = Fault("unrestricted-tools", "This limit is in frontmatter that cannot be read", "Fix the frontmatter")
FIRST_LINE_ONLY = "keeps only its first line, and reads the rest as keys"


class Dialect(Struct, frozen=True):
    flavour: Flavour
    fences: Fences
    takes_bom: bool = False
    replaces_bytes: bool = False
    """Whether bytes that are not UTF-8 are replaced. Otherwise they refuse the file."""
    skips_notes: bool = False
    """Whether a file with no sign of frontmatter, such as a README, is only worth a note."""
    unique_keys: bool = False
    parse: Callable[[Report, Split, Span], Document] | None = None
    """In place of `parse_strictly`. It is given the fences that were found, and the span of the YAML."""


class MarkdownFile(Struct, frozen=True):
    """`document` is None without frontmatter. After a refusal it contains what the author meant."""

    document: Document | None
    body: str


def read_markdown(report: Report, dialect: Dialect) -> MarkdownFile:
    text = report.text
    report.check_encoding(takes_bom=dialect.takes_bom, replaces_bytes=dialect.replaces_bytes)
    parts = frontmatter.split(text, dialect.fences)
    if parts.fault and parts.is_note and dialect.skips_notes:
        report.add("info", parts.fault, "takes it for a note and skips it")
    elif parts.fault:
        report.refuse(parts.fault)
    if parts.yaml is None:
        return MarkdownFile(None, text.strip())
    if dialect.parse:
        document = dialect.parse(report, parts, parts.yaml)
    else:
        document = parse_strictly(report, dialect.flavour, parts.yaml)
    check_pitfalls(report, document, unique_keys=dialect.unique_keys)
    return MarkdownFile(document, text[0 if parts.fault else parts.body :].strip())


def parse_strictly(report: Report, flavour: Flavour, span: Span) -> Document:
    result = load_yaml(report, flavour, span)
    return result if isinstance(result, Document) else refuse_yaml(report, flavour, span, result)


def load_yaml(report: Report, flavour: Flavour, span: Span) -> Document | Failure:
    """Warns of a description that runs on and happens to parse. A failure is left to the caller."""
    result = loader.load(report.text, span, flavour)
    if isinstance(result, Document) and (cut := run_on(report, span, result)):
        report.warn(cut, FIRST_LINE_ONLY)
    return result


def run_on(report: Report, span: Span, document: Document) -> Fault | None:
    """A description whose further lines happen to read as keys."""
    if document.data.keys() <= host_named(report.host).keys.key_of.keys():
        return None
    return pitfalls.cut_by_line_break(report.text, span, document, VOCABULARY)


def explain_failure(report: Report, flavour: Flavour, span: Span, failure: Failure) -> tuple[Document, list[Fault]]:
    """What the author meant, and every cause of the failure. Nothing is reported."""
    if odd_fence := frontmatter.odd_opening(report.text):  # what follows the three hyphens was read as YAML
        return Document(whole=False), [odd_fence]
    return recover(report.text, span, flavour, VOCABULARY, failure)


def refuse_yaml(report: Report, flavour: Flavour, span: Span, failure: Failure) -> Document:
    """Refuse the file for every cause, and return what the author meant."""
    meant, faults = explain_failure(report, flavour, span, failure)
    if failure.raises:
        report.stop_host()
    for fault in faults:
        report.refuse(fault)
    return meant


def report_repaired(report: Report, faults: list[Fault], cut: Fault | None, effect: str) -> None:
    """For the faults that a host's repair gets past. The one that is `cut`, a description that runs on, loses text."""
    for fault in faults:
        if cut and fault.span == cut.span:
            report.warn(replace(fault, code="truncated-value"), FIRST_LINE_ONLY)
        else:
            report.add("info", replace(fault, code="not-portable"), effect)


def warn_of_unread_limit(report: Report, span: Span, effect: str, fault: Fault = _UNREAD_LIMIT) -> None:
    """For a file that loads although the keys in `span` are not read."""
    keys = "|".join(host_named(report.host).keys.enforcer.keys)
    if key := re.compile(rf'^[ \t]{{0,9}}"?({keys})"?[ \t]{{0,9}}[:=]', re.MULTILINE).search(report.text, *span):
        report.warn(replace(fault, span=key.span(1)), effect)


def check_pitfalls(report: Report, document: Document, *, unique_keys: bool) -> None:
    """Report valid YAML that does not say what its author meant."""
    for fault in pitfalls.cut_by_comment(report.text, document, VOCABULARY):
        report.add("warning" if fault.fix else "info", fault, "drops the rest of the line")
    for fault in pitfalls.cut_by_property(report.text, document, VOCABULARY):
        report.warn(fault, "drops that word")
    for fault in pitfalls.odd_names(report.text, document, VOCABULARY):
        report.warn(fault, "keeps them as part of the value")
    for key, span in document.repeated_keys:
        if cut := report.run_on_around(span):  # that is the cause, and it has its diagnostic
            if unique_keys:
                report.refuse(cut, instead_of=cut)
        elif unique_keys:
            report.refuse(repeated_key(key, span))
        else:
            report.warn(repeated_key(key, span, "ignored-field"), "ignores this one")
