"""The ways in which one entry of frontmatter goes wrong on its own line or in its items, each with its fix."""

import re
from collections.abc import Callable

from subagentd.formats import regex
from subagentd.formats.document import Fault, Replacement, Span, excerpt
from subagentd.formats.yaml.entries import Entry
from subagentd.formats.yaml.quoting import CURLY_QUOTED, as_meant, quoted, without_curly_quotes

_COLON = regex.deferred(r":(?=\s|$)")
_BLOCK_HEADER = regex.deferred(r"[|>][-+0-9]{0,2}(?:\s+#.*)?")
_BAD_ESCAPE = regex.deferred(r'\\(?:[0abtnvfre "/\\N_LP]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|(.|$))')
_QUOTED = r"""(?:"[^"]*+"|'[^']*+')"""
_QUOTED_ITEMS = regex.deferred(rf"{_QUOTED}(?:, *+(?:{_QUOTED}|[\w-]++))++")
_COMMA_AFTER_QUOTE = regex.deferred(rf"{_QUOTED} *+,")
_BULLET = regex.deferred(r"^([ \t]*+)[*•+] ", re.MULTILINE)


def on_one_line(entry: Entry) -> Fault | None:
    return next(filter(None, (explain(entry) for explain in _ONE_LINE_CAUSES)), None)


def in_items(text: str, entry: Entry) -> Fault | None:
    """For the lines below a key that has no value of its own, or only a block's header."""
    below = entry.line.end, entry.span[1]
    if not entry.value and not entry.is_prose and (bullet := _BULLET.search(text, *below)):
        fix = Replacement("Start each item with `- `", below, _BULLET.sub(r"\1- ", text[slice(*below)]))
        return Fault("syntax", "This item starts with a Markdown bullet", "Start each with `- `", bullet.span(), fix)
    if _BLOCK_HEADER.fullmatch(entry.value) and entry.rest and entry.loose_lines() == entry.rest:
        first, indented = entry.rest[0], re.sub(r"\n(?=[^\r\n])", "\n  ", text[slice(*below)])
        cause = f"The text below `{entry.key}: {entry.value[0]}` is not indented"
        return Fault(
            "syntax", cause, "Indent it", (first.start, first.end), Replacement("Indent the text", below, indented)
        )
    return None


def bad_separator(entry: Entry) -> Fault | None:
    sign, spacing = entry.separator.strip(), entry.separator.lstrip()[1:]
    if sign == "=":
        cause = f"`{entry.key}` is followed by `=`, which is TOML"
    elif sign != ":":
        cause = f"`{entry.key}` is followed by a full-width colon"
    elif "\xa0" in spacing:
        cause = f"A no-break space follows the colon of `{entry.key}`"
    elif entry.value and not spacing:
        cause = f"No space follows the colon of `{entry.key}`"
    else:
        return None
    span = entry.key_span[1], entry.value_start
    fix = Replacement(f"Write `{entry.key}: `", span, ": " if entry.value else ":")
    return Fault("syntax", cause, "Write a colon and a space", span, fix)


def _quote(entry: Entry, cause: str, remedy: str, at: Span, meant: str) -> Fault:
    """`at` counts from the start of the value."""
    start = entry.value_start
    fix = Replacement(f"Quote `{entry.key}`", (start, entry.line.end), quoted(as_meant(entry.key, meant)))
    return Fault("syntax", cause, remedy, (start + at[0], start + at[1]), fix)


def _curly_quotes(entry: Entry) -> Fault | None:
    if not (curly := CURLY_QUOTED.fullmatch(entry.value)):
        return None
    cause = f"`{entry.key}` is wrapped in curly quotes, which quote nothing in YAML"
    return _quote(
        entry,
        cause,
        "Use straight quotes",
        (0, len(entry.value)),
        without_curly_quotes(curly, is_list=entry.is_list),
    )


def _json_habits(entry: Entry) -> Fault | None:
    value, span = entry.value, _value_span(entry)
    if _COMMA_AFTER_QUOTE.fullmatch(value):
        comma = span[1] - 1, span[1]
        return Fault(
            "syntax",
            f"A comma follows the value of `{entry.key}`",
            "Remove it",
            comma,
            Replacement("Remove the comma", comma, ""),
        )
    if entry.is_list and _QUOTED_ITEMS.fullmatch(value.removesuffix(",")):
        fix = Replacement(f"Make `{entry.key}` a list", span, f"[{value}]")
        return Fault(
            "syntax", f"`{entry.key}` has several quoted items and no brackets", "Put them in `[ ]`", span, fix
        )
    return None


def _value_span(entry: Entry) -> Span:
    return entry.value_start, entry.line.end


def _broken_quotes(entry: Entry) -> Fault | None:
    value = entry.value
    mark = value[0]
    if mark not in "\"'":
        return None
    escaped = '\\"' if mark == '"' else "''"
    inner = value[1:].replace("\\\\", "__").replace(escaped, "__").find(mark) + 1
    if not inner and value[-1] in "”“’":
        cause = f"`{entry.key}` opens with a straight quote and closes with a curly one"
        return _quote(entry, cause, "Use straight quotes", (len(value) - 1, len(value)), value[1:-1])
    if not inner:
        cause = f"The quote that opens `{entry.key}` is never closed"
        return _quote(entry, cause, "Close it", (0, len(value)), value[1:].replace(escaped, mark))
    inside = value[1:-1].replace(escaped, mark)
    if inner == len(value) - 1:
        bad = next((escape for escape in _BAD_ESCAPE.finditer(value) if escape[1] is not None), None)
        if not bad:
            return None
        cause = f"The backslash in {excerpt(bad[0])} starts an escape that does not exist, inside double quotes"
        return _quote(entry, cause, "Use single quotes, or double the backslash", bad.span(), inside)
    if entry.is_list:  # quoting it whole would put the quotes into the names
        return Fault(
            "syntax", f"The quotes in `{entry.key}` do not pair up", "Write it as `[a, b]`", _value_span(entry)
        )
    if value.endswith(mark) and value[inner + 1].isalnum():
        cause = f"`{entry.key}` contains the same quote that wraps it"
        return _quote(entry, cause, "Wrap it in the other kind of quote", (inner, inner + 1), inside)
    cause = f"`{entry.key}` starts with a quoted part, and more text follows the closing quote"
    return _quote(entry, cause, "Quote the whole value", (0, len(value)), value)


def _leading_sign(entry: Entry) -> Fault | None:
    value = entry.value
    if value[0] in "[{" and not entry.is_prose:  # a list or a map was meant
        return None
    if _BLOCK_HEADER.fullmatch(value) or not (value[0] in "[]{}*&!|>%@`," or value[:2] in ("- ", "? ")):
        return None
    cause = f"`{entry.key}` starts with `{value[0]}`, which has a meaning of its own in YAML"
    return _quote(entry, cause, "Quote the value", (0, 1), value)


def _colon(entry: Entry) -> Fault | None:
    if entry.value[0] in "[{\"'" or not (colon := _COLON.search(entry.value)):
        return None
    cause = f"`{entry.key}` contains an unquoted colon, which YAML takes for the start of another key"
    return _quote(entry, cause, "Quote the value", colon.span(), entry.value)


def _tab(entry: Entry) -> Fault | None:
    if (tab := entry.line.text.find("\t", entry.line.indent)) < 0:
        return None
    at, start = entry.line.start + tab, entry.key_span[1]
    line_end = entry.line.start + len(entry.line.text)
    fix = Replacement("Replace tabs with spaces", (start, line_end), (entry.separator + entry.value).replace("\t", " "))
    return Fault("syntax", f"The line of `{entry.key}` contains a tab", "Use spaces", (at, at + 1), fix)


_ONE_LINE_CAUSES: tuple[Callable[[Entry], Fault | None], ...] = (
    _curly_quotes,
    _json_habits,
    _broken_quotes,
    _leading_sign,
    _colon,
    _tab,
)
