"""The second chance that Claude Code gives to frontmatter that is not YAML."""

import json
import re
from collections.abc import Iterator

from subagentd.formats.document import Document, Span
from subagentd.formats.yaml import loader
from subagentd.formats.yaml.rewriting import load_rewritten

FLAVOUR = loader.Flavour(control_characters=True, collection_keys=True, unindented_quotes=False)
_REWRITTEN = re.compile(r"^(?:[A-Za-z_-]+:[ \t]+(?P<value>\S[^\r\n]*)|\t+)", re.MULTILINE)
_INDICATOR = re.compile(r": |[{}\[\]*&#!|>%@`]")


def repair(text: str, span: Span) -> Document | None:
    """Take odd one-line values literally, turn leading tabs into spaces, and parse again."""
    document = load_rewritten(text, span, _edits(text, span), FLAVOUR)
    return document if isinstance(document, Document) else None


def _edits(text: str, span: Span) -> Iterator[tuple[Span, str]]:
    for match in _REWRITTEN.finditer(text, *span):
        if match["value"] is None:
            yield match.span(), "  " * len(match[0])
        elif _needs_quotes(value := match["value"].rstrip()):
            yield match.span("value"), json.dumps(value, ensure_ascii=False)


def _needs_quotes(value: str) -> bool:
    if (value[0] in "\"'" and value.endswith(value[0])) or not _INDICATOR.search(value):
        return False
    if value.startswith("[") and value.endswith("]"):
        return not isinstance(loader.load(f"a: {value}", (0, len(value) + 3), FLAVOUR), Document)
    return True
