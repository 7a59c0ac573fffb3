"""Write text as a YAML value that every host reads back unchanged."""

import json
import re

from subagentd.formats import regex
from subagentd.formats.document import Fault, Replacement

CURLY_QUOTED = regex.deferred(r"[“”„](.*)[”“]|‘(.*)’")
_NEEDS_ESCAPE = regex.deferred("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_WINDOWS_PATH = regex.deferred(r"\b[A-Za-z]:\\(?!n\\n|n<)")


def quoted(text: str) -> str:
    if text.isprintable() and "'" not in text and ('"' in text or "\\" in text):
        return f"'{text}'"
    return _NEEDS_ESCAPE.sub(lambda odd: f"\\u{ord(odd[0]):04x}", json.dumps(text, ensure_ascii=False))


def without_curly_quotes(curly: re.Match[str], *, is_list: bool = False) -> str:
    """`curly` is a match of `CURLY_QUOTED`. In a list written as text, each item has its own pair."""
    return re.sub("[“”„‘’]", "", curly[0]) if is_list else curly[1] or curly[2] or ""


def block(lines: list[str], indent: str, newline: str, *, folded: bool) -> str:
    body = (f"{indent}  {line}" if line else "" for line in lines)
    return newline.join([">-" if folded else "|-", *body])


def unindented_quote(written: str, start: int, key_column: int) -> Fault | None:
    """For a quoted value, at `start`, with a later line that is not indented under its key."""
    shallow = re.compile(rf"(?<=\n) {{0,{key_column}}}+(?=\t*+\S)(?P<text>[^\r\n]*)")
    if "\n" not in written or not (first := shallow.search(written)):
        return None
    indented = shallow.sub(lambda line: " " * (key_column + 2) + line["text"], written)
    fix = Replacement("Indent the quoted lines", (start, start + len(written)), indented)
    cause = "This line continues a quoted value but is not indented under its key"
    return Fault("syntax", cause, "Indent it", (start + first.start(), start + first.end()), fix)


def as_meant(key: str, text: str) -> str:
    """Authors write backslash-n in an unquoted description when they mean a line break."""
    return text.replace("\\n", "\n") if key == "description" and not _WINDOWS_PATH.search(text) else text
