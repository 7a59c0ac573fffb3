"""TOML 1.1 to data with spans."""

import json

import tomli

from subagentd.formats import regex, toml_spans
from subagentd.formats.document import Document, Fault, Replacement, too_deep
from subagentd.formats.text import bare_returns, line_span, merge_conflict
from subagentd.formats.yaml.quoting import CURLY_QUOTED

_BAD_ESCAPE = (
    "A backslash inside double quotes starts an escape that does not exist",
    "Double it, or use single quotes (`'''` for several lines)",
)
# A fragment of the parser's complaint, then the cause and the remedy in our words.
_COMPLAINTS = (
    ("Illegal character '\\n'", "A quoted string does not end on its line", 'Close it, or use `"""` for several lines'),
    ("Illegal character '\\r'", "A quoted string does not end on its line", 'Close it, or use `"""` for several lines'),
    ("invalid character '\\n'", "A quoted string does not end on its line", "Close it, or use `'''` for several lines"),
    ("character '", "A control character is not allowed here", "Remove it"),
    ("Unterminated", "A quoted string is never closed", "Close it"),
    ('Expected "', "A quoted string is never closed", "Close it"),
    ("Unescaped", *_BAD_ESCAPE),
    ("hex value", *_BAD_ESCAPE),
    ("Cannot", "This key or table is defined twice", "Remove one"),
    ("Duplicate", "This key is defined twice", "Remove one"),
    ("Expected '='", "This key is not followed by `=`", 'Write `key = "value"`, not YAML\'s `key: value`'),
    ("Expected newline", "More text follows the end of the value", "Escape any quote inside the string"),
    ("Invalid value", "This value is not quoted, and is no number, boolean, list or table", "Put it in double quotes"),
    ("Unclosed", "A list or table is not closed, or lacks a comma", "Close it"),
    ("Expected ']", "A table's name is not closed, or needs quotes", "Close it with `]`"),
)
_UNKNOWN = ("This line is neither `key = value` nor `[table]`", "Make it one, or start it with `#`")
_BARE_WORDS = regex.deferred(r"[A-Za-z][\w .:/-]*")


def load(text: str) -> Document | Fault:
    document = toml_spans.scan(text)
    if isinstance(document, Fault):
        return document
    try:
        document.data = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        return bare_returns(text) or merge_conflict(text, (0, len(text))) or _translate(error, text)
    except RecursionError:
        return too_deep()
    except ValueError:
        return Fault("syntax", "A number has thousands of digits", "Quote it")
    return document


def _translate(error: tomli.TOMLDecodeError, text: str) -> Fault:
    # tomli counts in a copy without carriage returns, so only its line and column carry over.
    line_start = len(text) - len(text.split("\n", error.lineno - 1)[-1])
    start, end = line_span(text, line_start)
    at = min(start + error.colno - 1, end)
    if text.lstrip().startswith("---"):
        return Fault("syntax", "This is Markdown with frontmatter, not TOML", "Rewrite it as TOML", (start, end))
    if text.startswith("```", start):
        return Fault("syntax", "This is a Markdown code fence", "Remove it, and the one that closes it", (start, end))
    if text.startswith("\xa0", at):
        fix = Replacement("Use a plain space", (at, at + 1), " ")
        return Fault("syntax", "This is a no-break space", "Use a plain space", fix.span, fix)
    value = text[at:end].rstrip()
    span = (at, at + len(value)) if value else (start, end)
    if value[:1] in tuple("“”„‘"):
        curly = CURLY_QUOTED.fullmatch(value)
        straight = curly and Replacement(
            "Use straight quotes", span, json.dumps(curly[1] or curly[2] or "", ensure_ascii=False)
        )
        return Fault("syntax", "Curly quotes quote nothing in TOML", "Use straight quotes", span, straight or None)
    cause, remedy = next((words for fragment, *words in _COMPLAINTS if fragment in error.msg), _UNKNOWN)
    bare = "Invalid value" in error.msg and _BARE_WORDS.fullmatch(value) and text[start:at].rstrip().endswith("=")
    fixable = bare and value.lower() not in ("true", "false")
    return Fault("syntax", cause, remedy, span, Replacement("Quote the value", span, f'"{value}"') if fixable else None)
