"""A small scanner that finds places in a file: its top-level keys, an agent's name, and where an edit ended.

It goes by lines and tokens, and may guess wrong. Whether the text is valid is always the daemon's decision.
"""

import os
import re
from bisect import bisect_right
from functools import lru_cache
from typing import Literal

from lsprotocol import types
from pygls.uris import from_fs_path

from subagentd import limits
from subagentd.model import Range

Syntax = Literal["markdown", "toml", "json"]

BOM = "\ufeff"
START = types.Range(types.Position(0, 0), types.Position(0, 0))
_LINE_BREAK = re.compile(r"\r\n?|\n")
_NAME = re.compile(r"""(\s*["']?name["']?\s*[:=]\s*)(.*)""", re.IGNORECASE)
_KEY_SO_FAR = re.compile(r"""\s*["']?[\w.-]+["']?\s*([:=]\s*)?""")
# A comment, a brace, or a string and the start of the object that it is the key of.
_JSON_TOKEN = re.compile(r'//.*|/\*[\s\S]*?(?:\*/|\Z)|[{}]|"(?P<key>(?:[^"\\\n]|\\.)*+)"?(?P<opens>\s*+:\s*+\{)?')
_HEAD = 1 << 16


def syntax_of(path: str) -> Syntax:
    """JSON may have comments."""
    if path.endswith((".json", ".jsonc")):
        return "json"
    return "toml" if path.endswith(".toml") else "markdown"


def uri_of(path: str) -> str:
    return from_fs_path(path) or path


def units(text: str) -> int:
    """Its length in UTF-16."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def to_lsp(place: Range | None, *, after_bom: bool = False) -> types.Range:
    """The daemon does not count a byte order mark, but a buffer that contains one does."""
    if place is None:
        return START
    start, end = (
        types.Position(at.line, at.character + (after_bom and not at.line)) for at in (place.start, place.end)
    )
    return types.Range(start, end)


def key_lines(text: str, syntax: Syntax) -> dict[int, str]:
    """The lines of frontmatter, or of TOML before its first table, by number."""
    lines = {}
    quotes = 0
    fences = 0
    is_toml = syntax == "toml"
    for number, line in enumerate(_LINE_BREAK.split(text[:_HEAD].removeprefix(BOM))):
        starts_table = is_toml and not quotes % 2 and line.startswith("[")
        if not is_toml and line.startswith("---"):
            fences += 1
        elif starts_table or (line.strip() and not (is_toml or fences)):  # a later rule opens no frontmatter
            break
        elif (not quotes % 2) if is_toml else fences == 1:
            lines[number] = line
        quotes += line.count('"""') + line.count("'''")
    return lines


def name_range(text: str, syntax: Syntax, name: str | None) -> types.Range:
    """The value of `name`, or in JSON the agent's key. The file's start where its path gives the name."""
    if syntax == "json":
        return _object_keys(text).get(name or "", START)
    matches = ((number, match) for number, line in key_lines(text, syntax).items() if (match := _NAME.match(line)))
    if not (best := min(matches, key=lambda item: len(item[1][0]) - len(item[1][0].lstrip()), default=None)):
        return START
    number, match = best
    return types.Range(types.Position(number, units(match[1])), types.Position(number, units(match[0].rstrip())))


def name_range_on_disk(path: str, name: str) -> types.Range:
    try:
        status = os.stat(path)
        return name_range(_read(path, (status.st_mtime_ns, status.st_size)), syntax_of(path), name)
    except OSError:
        return START


@lru_cache(maxsize=8)  # one JSON file may define thousands of agents
def _read(path: str, _version: object) -> str:
    with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
        return file.read(limits.SETTINGS_FILE_BYTES if syntax_of(path) == "json" else _HEAD)


@lru_cache(maxsize=8)
def _object_keys(text: str) -> dict[str, types.Range]:
    """The keys of objects at the second level. A section named for agents wins over one for, say, commands."""
    line_starts = [0, *(match.end() for match in _LINE_BREAK.finditer(text))]
    found: dict[str, types.Range] = {}
    parents: list[str] = []
    measured, column = 0, 0  # carried along a line, so that a long one is measured once
    for token in _JSON_TOKEN.finditer(text):
        if token[0] == "}":
            del parents[-1:]
        elif token[0] == "{" or token["opens"]:
            key = token["key"] or ""
            if len(parents) == 2 and key and (key not in found or parents[1].startswith("agent")):
                start = token.start("key")
                line = bisect_right(line_starts, start) - 1
                if measured < line_starts[line]:
                    measured, column = line_starts[line], 0
                measured, column = start, column + units(text[measured:start])
                found[key] = types.Range(types.Position(line, column), types.Position(line, column + units(key)))
            parents.append(key)
    return found


def edit_ends_in_key(before: str, after: str) -> bool:
    """Whether the cursor, after this edit, is in a key or just after one that has no value yet."""
    start = _shared_start(before, after)
    unchanged_tail = _shared_start(before[start:][::-1], after[start:][::-1])
    inserted = after[start : len(after) - unchanged_tail].rstrip("\r\n")
    line = (after[:start] + inserted).rpartition("\n")[2]
    return before != after and len(line) < 200 and bool(_KEY_SO_FAR.fullmatch(line))


def _shared_start(one: str, other: str) -> int:
    differences = (at for at, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differences, min(len(one), len(other)))
