"""Valid YAML that does not say what its author meant."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.formats.document import Document, Fault, Replacement, Span
from subagentd.formats.known_keys import Vocabulary
from subagentd.formats.text import line_span, newline_of
from subagentd.formats.yaml.entries import entries
from subagentd.formats.yaml.quoting import CURLY_QUOTED, as_meant, block, quoted, without_curly_quotes
from subagentd.formats.yaml.recovery import run_on_fault

_COMMENT = regex.deferred(r"[ \t]+(#[^\r\n]*)")
_PROPERTY = regex.deferred(r"[!&](\w[^\s!]*+)(?= +[^\s\"'|>])")
_TIGHT_HYPHEN = regex.deferred(r"^([ \t]*+)-(?=\S)", re.MULTILINE)
_ODD_STARTS = tuple("“”„‘-")


def cut_by_comment(text: str, document: Document, vocabulary: Vocabulary) -> Iterator[Fault]:
    """Values that end at ` #`. A fault has a fix unless what follows may well be a comment."""
    for key in document.data:
        start, end = document.value_spans.get((key,), (0, 0))
        if not end or (start < end and text[start] in "\"'|>[{*&!") or not (comment := _COMMENT.match(text, end)):
            continue
        if key not in ("name", "color") and not vocabulary.is_prose(key):
            continue
        like_a_comment = comment[1][1:2] in ("", " ", "#")
        if (like_a_comment and key != "description") or not isinstance(document.data.get(key), str | None):
            continue
        span = comment.start(1), comment.start(1) + len(comment[1].rstrip())
        whole = (start if start < end else span[0]), span[1]
        fix = None if like_a_comment else _keep_whole(text, key, whole, document.key_spans.get((key,), whole))
        yield Fault("truncated-value", f"In `{key}`, ` #` starts a comment", "Quote the value to keep it", span, fix)


def _keep_whole(text: str, key: str, value: Span, key_span: Span) -> Replacement:
    lines = [line.strip() for line in text[slice(*value)].split("\n")]
    if len(lines) == 1:
        return Replacement(f"Quote `{key}`", value, quoted(as_meant(key, lines[0])))
    margin = " " * (key_span[0] - line_span(text, key_span[0])[0])
    folded = block(lines, margin, newline_of(text), folded=True)
    return Replacement(f"Make `{key}` a block", (key_span[1], value[1]), f": {folded}")


def cut_by_line_break(text: str, span: Span, document: Document, vocabulary: Vocabulary) -> Fault | None:
    """A description whose further lines happen to read as keys."""
    if vocabulary.has_all(document.data.keys()):
        return None
    found = entries(text, span, vocabulary)
    for entry in found:
        if entry.runs_on:
            return replace(run_on_fault(text, entry, last=entry is found[-1]), code="truncated-value")
    return None


def cut_by_property(text: str, document: Document, vocabulary: Vocabulary) -> Iterator[Fault]:
    """Prose whose first word starts with `!` or `&`, and is taken for a tag or an anchor."""
    for key in document.data:
        span = document.value_spans.get((key,))
        word = span and _PROPERTY.match(text, *span)
        if not (span and word and vocabulary.is_prose(key)):
            continue
        if f"*{word[1]}" not in text and "\n" not in (written := text[slice(*span)]):
            fix = Replacement(f"Quote `{key}`", span, quoted(as_meant(key, written)))
            cause = f"`{key}` starts with `{written[0]}`, which has a meaning of its own in YAML"
            yield Fault("truncated-value", cause, "Quote the value", word.span(), fix)


def odd_names(text: str, document: Document, vocabulary: Vocabulary) -> Iterator[Fault]:
    """Names and settings that keep curly quotes or a list's hyphens. In a description those do no harm."""
    for key, value in document.data.items():
        items = [((key, at), item) for at, item in enumerate(value)] if isinstance(value, list) else [((key,), value)]
        for path, item in items:
            if (
                isinstance(item, str)
                and item.startswith(_ODD_STARTS)
                and key != "description"
                and key in vocabulary
                and (span := document.value_spans.get(path))
                and (fault := _odd_name(text, key, span, is_list=vocabulary.is_list(key)))
            ):
                yield fault


def _odd_name(text: str, key: str, span: Span, *, is_list: bool) -> Fault | None:
    if curly := CURLY_QUOTED.fullmatch(text, *span):
        fix = Replacement("Use straight quotes", span, quoted(without_curly_quotes(curly, is_list=is_list)))
        cause = f"`{key}` is wrapped in curly quotes, which quote nothing in YAML"
        return Fault("invalid-field", cause, "Use straight quotes", span, fix)
    starts_line = not text[max(text.rfind("\n", max(span[0] - 99, 0), span[0]), span[0] - 99, 0) : span[0]].strip()
    if is_list and starts_line and text.startswith("-", span[0]):
        fix = Replacement("Put a space after each hyphen", span, _TIGHT_HYPHEN.sub(r"\1- ", text[slice(*span)]))
        return Fault("invalid-field", f"No space follows the hyphens in `{key}`", "Add one after each", span, fix)
    return None
