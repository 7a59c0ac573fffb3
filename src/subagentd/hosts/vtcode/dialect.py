"""How VT Code reads frontmatter: it trims the file and the YAML, and repairs nothing."""

import re
import textwrap
from typing import Any

from subagentd.formats.document import Document, Fault, Replacement, Span
from subagentd.formats.frontmatter import Fences, Split
from subagentd.formats.text import line_span, newline_of
from subagentd.formats.yaml import loader
from subagentd.formats.yaml.loader import Failure, Flavour
from subagentd.formats.yaml.scalars import read_1_2
from subagentd.hostkit.parsing.markdown import Dialect, load_yaml, refuse_yaml
from subagentd.hostkit.parsing.report import Report

_BOOLEANS = dict.fromkeys(("true", "y", "yes", "on"), True) | dict.fromkeys(("false", "n", "no", "off"), False)


def _read_scalar(text: str, tag: str | None, bare: bool) -> Any:
    """As in YAML 1.2, but its library also reads the booleans of 1.1, and in any case."""
    if bare and tag is None and len(text) <= len("false") and (value := _BOOLEANS.get(text.lower())) is not None:
        return value
    return read_1_2(text, tag, bare)


_FLAVOUR = Flavour(_read_scalar, surrogate_escapes=False)


def _parse(report: Report, _parts: Split, span: Span) -> Document:
    result = load_yaml(report, _FLAVOUR, span)
    if isinstance(result, Document):
        return result
    return _indented_mapping(report, span) or refuse_yaml(report, _FLAVOUR, span, result)


def _indented_mapping(report: Report, span: Span) -> Document | None:
    """Trimming takes the indent off the first key alone, which breaks a mapping that is indented as a whole."""
    text = report.text
    start = line_span(text, span[0])[0]
    if not text[start : span[0]].isspace():
        return None
    if isinstance(document := loader.load(text, (start, span[1]), _FLAVOUR), Failure):
        return None
    flush = textwrap.dedent(text[start : span[1]].replace("\r\n", "\n")).replace("\n", newline_of(text))
    fix = Replacement("Move the keys to the left margin", (start, span[1]), flush)
    cause = "The whole frontmatter is indented"
    report.refuse(Fault("syntax", cause, "Start the keys at the left margin", (start, span[0]), fix))
    return document


DIALECT = Dialect(
    _FLAVOUR,
    Fences(re.compile(r"\s*---"), re.compile(r"\n---"), trims=True),
    unique_keys=True,
    parse=_parse,
)
