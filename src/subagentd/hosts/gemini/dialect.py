"""How Gemini CLI reads frontmatter: js-yaml 4 with no repair. It may be a list, of remote agents."""

import datetime
import re
from typing import Any

from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.formats.document import Document, Span
from subagentd.formats.frontmatter import Fences, Split
from subagentd.formats.yaml import loader
from subagentd.formats.yaml.respelling import as_js_yaml
from subagentd.formats.yaml.scalars import ScalarError, read_1_2
from subagentd.hostkit.parsing.markdown import Dialect, parse_strictly
from subagentd.hostkit.parsing.report import Report

LIST_KEY = "\0"
"""Under this key a document contains a frontmatter that is a list."""

_TIMESTAMP = regex.deferred(
    r"[0-9]{4}-(?:[0-9]{2}-[0-9]{2}|[0-9]{1,2}-[0-9]{1,2}(?:[Tt]|[ \t]+)[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]*)?"
    r"(?:[ \t]*(?:Z|[-+][0-9]{1,2}(?::[0-9]{2})?))?)"
)
_UNLIKE_1_2 = regex.deferred(r"(?P<whole>[-+]?0(?:b[01]+|o[0-7]+|x[0-9a-fA-F]+))|[-+]\.[0-9]+(?:[eE][-+]?[0-9]+)?")
"""It takes `0b1` and `-0x1` for numbers, and `-.5` for text."""
_TAGS = {None, "!", *(f"tag:yaml.org,2002:{tag}" for tag in ("str", "null", "bool", "int", "float"))}
_LAST_BLANK_LINE = regex.deferred(r"(?<=\n)\r?\n\Z")
_LIST = regex.deferred(r"(?:\s|#[^\r\n]*+)*+(?:-\s|\[)")


def _read_scalar(text: str, tag: str | None, bare: bool) -> Any:
    if tag not in _TAGS:
        raise ScalarError("This value is read as a YAML tag that is not allowed", raises=False)
    if bare and tag is None and (number := _UNLIKE_1_2.fullmatch(text)):
        return int(text, 0) if number["whole"] else text
    if not (bare and tag is None and _TIMESTAMP.fullmatch(text)):
        return read_1_2(text, tag, bare)
    try:
        return datetime.date.fromisoformat(text[:10])
    except ValueError:  # JavaScript rolls an impossible date over, so it is still no text
        return datetime.date.min


_FLAVOUR = loader.Flavour(_read_scalar, unknown_tags=False, respell=as_js_yaml)
_LIST_FLAVOUR = replace(_FLAVOUR, list_key=LIST_KEY)


def _parse(report: Report, _parts: Split, span: Span) -> Document:
    if blank := _LAST_BLANK_LINE.search(report.text, max(span[0], span[1] - 3), span[1]):
        span = span[0], blank.start()  # that break belongs to the fence, which matters after `|+`
    if not _LIST.match(report.text, *span):
        return parse_strictly(report, _FLAVOUR, span)
    result = loader.load(report.text, span, _LIST_FLAVOUR)
    if isinstance(result, Document):
        return result
    report.refuse(result.fault)
    return Document(whole=False)


DIALECT = Dialect(
    _FLAVOUR,
    Fences(re.compile(r"---[ \t]*\r?\n"), re.compile(r"^---[ \t]*(?:\r?\n|\Z)", re.MULTILINE)),
    takes_bom=True,
    replaces_bytes=True,
    unique_keys=True,
    parse=_parse,
)
