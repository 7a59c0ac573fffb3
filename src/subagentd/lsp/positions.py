"""Places in a buffer. These are guesses about the cursor, made line by line; the daemon alone judges the text."""

import re
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import from_fs_path

from subagentd.model import Range

BOM = "\ufeff"
START = types.Range(types.Position(0, 0), types.Position(0, 0))
_LINE_BREAK = re.compile(r"\r\n?|\n")
_NAME = re.compile(r"""(\s*["']?name["']?\s*[:=]\s*)(.*)""", re.IGNORECASE)
_KEY = re.compile(r"([\w-]+)\s*[:=]")
_HEAD = 1 << 16


class Slot(NamedTuple):
    """Where the cursor is: in a key if `key` is None, else in that key's value."""

    key: str | None
    typed: str
    keys_present: set[str]


def uri_of(path: str) -> str:
    return from_fs_path(path) or path


def units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def to_lsp(place: Range | None, *, after_bom: bool = False) -> types.Range:
    """The daemon does not count a byte order mark, but a buffer that holds one does."""
    if place is None:
        return START
    start, end = (
        types.Position(at.line, at.character + (after_bom and not at.line)) for at in (place.start, place.end)
    )
    return types.Range(start, end)


def _key_lines(text: str, *, is_toml: bool) -> dict[int, str]:
    """The lines on which a top-level key can stand, by number."""
    lines = {}
    quotes = 0
    fences = 0
    for number, line in enumerate(_LINE_BREAK.split(text[:_HEAD].removeprefix(BOM))):
        if not is_toml and line.startswith("---"):
            fences += 1
        elif is_toml and not quotes % 2 and line.startswith("["):
            break
        elif (not quotes % 2) if is_toml else fences == 1:
            lines[number] = line
        quotes += line.count('"""') + line.count("'''")
    return lines


def name_range(text: str, *, is_toml: bool) -> types.Range | None:
    """The value of `name`."""
    matches = (
        (number, match) for number, line in _key_lines(text, is_toml=is_toml).items() if (match := _NAME.match(line))
    )
    if not (best := min(matches, key=lambda item: len(item[1][0]) - len(item[1][0].lstrip()), default=None)):
        return None
    number, match = best
    return types.Range(types.Position(number, units(match[1])), types.Position(number, units(match[0].rstrip())))


def name_range_on_disk(path: str) -> types.Range:
    try:
        with open(path, encoding="utf-8", errors="replace", newline="") as file:
            return name_range(file.read(_HEAD), is_toml=path.endswith(".toml")) or START
    except OSError:
        return START


def slot_at(text: str, position: types.Position, *, is_toml: bool) -> Slot | None:
    lines = _key_lines(text, is_toml=is_toml)
    if position.line not in lines:
        return None
    before = (
        lines.pop(position.line)
        .encode("utf-16-le", "surrogatepass")[: 2 * position.character]
        .decode("utf-16-le", "ignore")
    )
    present = {key[1] for line in lines.values() if (key := _KEY.match(line))}
    if key := _KEY.match(before):
        return Slot(key[1], before[key.end() :], present)
    return Slot(None, before, present) if re.fullmatch(r"[\w-]*", before) else None
