"""How VT Code reads frontmatter: it trims the file and the YAML, and repairs nothing."""

import re
import textwrap

from subagentd.formats.document import Document, Fault, Replacement, Span
from subagentd.formats.frontmatter import Fences, Split
from subagentd.formats.text import line_span, newline_of
from subagentd.formats.yaml import loader
from subagentd.formats.yaml.loader import Failure, Flavour
from subagentd.hostkit.markdown import Dialect, load_yaml, refuse_yaml
from subagentd.hostkit.report import Report


def _parse(report: Report, dialect: Dialect, _parts: Split, span: Span) -> Document:
    result = load_yaml(report, dialect.flavour, span)
    if isinstance(result, Document):
        return result
    return _indented_mapping(report, span, dialect.flavour) or refuse_yaml(report, dialect.flavour, span, result)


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


DIALECT = Dialect(
    Flavour(surrogate_escapes=False),
    Fences(re.compile(r"\s*---"), re.compile(r"\n---"), trims=True),
    unique_keys=True,
    parse=_parse,
)
