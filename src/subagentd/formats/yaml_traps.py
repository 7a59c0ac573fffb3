"""Valid YAML that does not say what its author meant."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from subagentd.formats.document import Document, Fault, Mend, Span
from subagentd.formats.quoting import as_meant, quoted
from subagentd.formats.yaml_entries import AGENT_KEYS, entries
from subagentd.formats.yaml_salvage import CURLY_QUOTED, run_on_fault

_COMMENT = re.compile(r"[ \t]+(#[^\r\n]*)")
_TEXT_KEYS = ("name", "description", "color", "initialPrompt", "initial_prompt", "prompt")


def cut_by_comment(text: str, document: Document) -> Iterator[Fault]:
    """Values that end at ` #`. A fault has a mend unless what follows may well be a comment."""
    for key in _TEXT_KEYS:
        start, end = document.value_spans.get((key,), (0, 0))
        if not end or (start < end and text[start] in "\"'|>[{*&!") or not (comment := _COMMENT.match(text, end)):
            continue
        like_a_comment = comment[1][1:2] in ("", " ", "#")
        if (like_a_comment and key != "description") or not isinstance(document.data.get(key), str | None):
            continue
        span = comment.start(1), comment.start(1) + len(comment[1].rstrip())
        whole = (start if start < end else span[0]), span[1]
        meant = as_meant(key, re.sub(r"[\r\n]\s*", " ", text[slice(*whole)]))
        mend = None if like_a_comment else Mend(f"Quote `{key}`", whole, quoted(meant))
        yield Fault("truncated-value", f"In `{key}`, ` #` starts a comment", "Quote the value to keep it", span, mend)


def cut_by_line_break(text: str, span: Span, document: Document) -> Fault | None:
    """A description whose further lines happen to read as keys."""
    if document.data.keys() <= AGENT_KEYS:
        return None
    found = entries(text, span)
    for entry in found:
        if entry.runs_on:
            return replace(run_on_fault(text, entry, alone=True, last=entry is found[-1]), code="truncated-value")
    return None


def curly_quoted(text: str, document: Document) -> Iterator[Fault]:
    """Names and settings that keep their curly quotes. In a description they do no harm."""
    for key, value in document.data.items():
        if key == "description" or key not in AGENT_KEYS or not isinstance(value, str) or value.isascii():
            continue
        span = document.value_spans.get((key,))
        if span and (curly := CURLY_QUOTED.fullmatch(text, *span)):
            mend = Mend("Use straight quotes", span, quoted(curly[1] or curly[2] or ""))
            cause = f"`{key}` is wrapped in curly quotes, which quote nothing in YAML"
            yield Fault("invalid-field", cause, "Use straight quotes", span, mend)
