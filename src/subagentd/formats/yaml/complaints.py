"""Turn the YAML parser's complaints into faults."""

import yaml

from subagentd.formats.document import Fault, Span, too_deep
from subagentd.formats.text import line_span

# A fragment of the parser's complaint, then the cause and the remedy in our words.
_COMPLAINTS = (
    ("mapping values are not allowed", "A colon here would start a key in the middle of a value", "Quote the value"),
    ("could not find expected ':'", "This line is not `key: value`", "Make it one, or indent it under its key"),
    ("escape", "A backslash inside double quotes starts an escape that does not exist", "Use single quotes"),
    ("quoted scalar", "A quote is never closed", "Close it"),
    ("flow sequence", "A `[` list is not closed, or lacks a comma", "Close it with `]`"),
    ("flow mapping", "A `{` map is not closed, or lacks a comma", "Close it with `}`"),
    ("flow node", "A `[` list or `{` map is not closed", "Close it"),
    ("cannot start any token", "An unquoted value cannot start with this character", "Quote the value"),
    ("alias", "A value that starts with `*` is read as an alias", "Quote the value"),
    ("anchor", "A value that starts with `&` is read as an anchor", "Quote the value"),
    ("tag", "A value that starts with `!` is read as a tag", "Quote the value"),
    ("block scalar", "Text follows `|` or `>` on the same line", "Start the text on the next line, indented"),
    ("sequence entries are not allowed", "A list starts on the line of its key", "Start it on the next line"),
)
_MISALIGNED = ("This does not line up with the keys or items around it", "Indent it like its neighbours")
_TRAILING = ("More text follows a closing quote or bracket", "Quote the whole value")


def translate(error: yaml.MarkedYAMLError, text: str, span: Span) -> Fault:
    complaint = f"{error.context} {error.problem}"
    opened_earlier = any(words in complaint for words in ("flow seq", "flow map", "quoted scalar", "simple key"))
    mark = (error.context_mark if opened_earlier else None) or error.problem_mark
    at = max(span[0], min(span[0] + (mark.index if mark else 0), span[1] - 1))
    if "nesting" in complaint:  # libyaml's scanner looks ahead, and can meet its own limit before we meet ours
        return too_deep((at, at + 1))
    is_trailing = text[line_span(text, at)[0] : at].rstrip().endswith(("'", '"', "]", "}"))
    known = (words for fragment, *words in _COMPLAINTS if fragment in complaint)
    cause, remedy = next(known, _TRAILING if is_trailing else _MISALIGNED)
    return Fault("syntax", cause, remedy, (at, max(at, min(line_span(text, at)[1], span[1]))))
