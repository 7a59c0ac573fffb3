"""The two further chances that Claude Code gives to frontmatter that is not YAML."""

import json
import re
from typing import Any

from subagentd.formats import regex
from subagentd.formats.document import Document, Span
from subagentd.hosts.claude import yaml_parser

_ENTRY = regex.deferred(
    r"^[A-Za-z_-]++:(?P<gap>[^\S\n]++)(?P<value>\S[^\r\n\u2028\u2029]*+)(?P<return>\r?)$", re.MULTILINE
)
_LEADING_TABS = regex.deferred(r"^\t+", re.MULTILINE)
_INDICATOR = regex.deferred(r": |[{}\[\]*&#!|>%@`]")
_MAY_BE_YAML = regex.deferred(r"""^["'|>&!#]|\s#|<<:|^\*[A-Za-z0-9_-]+(?:[\s,]|$)|^\[(?!.*\]\s*$)|^\{(?!.*\})""")


def repair(text: str, span: Span) -> Document | None:
    """Take odd one-line values literally, turn leading tabs into spaces, and parse again.

    The first try leaves out the lines that end in CRLF. The second turns CRLF into LF, and is made only if no odd
    value may be meant as YAML.
    """
    odd = [entry for entry in _ENTRY.finditer(text, *span) if _needs_quotes(entry["value"])]
    in_lf_lines = [entry for entry in odd if not entry["return"]]
    document = _load(text, span, in_lf_lines)
    if document is None and len(odd) > len(in_lf_lines) and not any(map(_may_be_yaml, odd)):
        return _load(text, span, odd, as_lf=True)
    return document


def _load(text: str, span: Span, entries: list[re.Match[str]], *, as_lf: bool = False) -> Document | None:
    edits = [(tabs.span(), "  " * len(tabs[0])) for tabs in _LEADING_TABS.finditer(text, *span)]
    for entry in entries:
        if entry["gap"].strip(" \t"):  # such as a no-break space
            edits.append((entry.span("gap"), " "))
        edits.append((entry.span("value"), json.dumps(entry["value"], ensure_ascii=False)))
    document = yaml_parser.load(text, span, edits, as_lf=as_lf) if edits else None
    return document if isinstance(document, Document) else None


def _needs_quotes(value: str) -> bool:
    if (value[0] in "\"'" and value.endswith(value[0])) or not _INDICATOR.search(value):
        return False
    return value[0] not in "\"'[" or not isinstance(_alone(value), str | list)


def _may_be_yaml(entry: re.Match[str]) -> bool:
    value = entry["value"]
    return bool(entry["gap"].strip(" \t") or _MAY_BE_YAML.search(value)) or (
        value[0] == "{" and _alone(value) is not None
    )


def _alone(value: str) -> Any:
    """None if it is no YAML by itself."""
    document = yaml_parser.load(f"a: {value}", (0, len(value) + 3))
    return document.data["a"] if isinstance(document, Document) else None
