"""Write text as a YAML value that every host reads back unchanged."""

import json
import re

CURLY_QUOTED = re.compile(r"[“”„](.*)[”“]|‘(.*)’")
_NEEDS_ESCAPE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_WINDOWS_PATH = re.compile(r"\b[A-Za-z]:\\(?!n\\n|n<)")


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


def as_meant(key: str, text: str) -> str:
    """Authors write backslash-n in an unquoted description when they mean a line break."""
    return text.replace("\\n", "\n") if key == "description" and not _WINDOWS_PATH.search(text) else text
