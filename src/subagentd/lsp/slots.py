"""Where the cursor is in a file: at a top-level key, at a value or one of its items, or at a key of a map."""

import re
from typing import Literal, NamedTuple

from lsprotocol import types

from subagentd.lsp.positions import Syntax, key_lines, units

_KEY = re.compile(r"""["']?(\w[\w-]*)["']?\s*[:=]""")
_WORD = re.compile(r"""[^\s,\[\]"']*""")
_NAME = re.compile(r"[\w-]*")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_BLOCK_ITEMS = re.compile(r"(?:[ \t]*(?:-[^\n]*)?\n)+[ \t]*-")


class Slot(NamedTuple):
    kind: Literal["key", "value", "map key"]
    key: str
    """The top-level key whose value this is part of."""
    lead: str
    """The value's text before the word at the cursor."""
    typed: str
    """That word, as far as the cursor."""
    tail: str
    """What follows that word, in its value or on a key's line."""
    word: types.Range
    present: set[str]
    """For a key, the file's others, each also as `key: value`. Otherwise the value's other words."""


def slot_at(text: str, cursor: types.Position, syntax: Syntax) -> Slot | None:
    lines = {} if syntax == "json" else key_lines(text, syntax)
    if (line := lines.get(cursor.line)) is None:
        return None
    before = line.encode("utf-16-le", "surrogatepass")[: 2 * cursor.character].decode("utf-16-le", "ignore")
    after = line[len(before) :]
    if _COMMENT.search(before):
        return None
    keys = {number: key for number, one in lines.items() if (key := _KEY.match(one))}
    first = max((number for number in keys if number <= cursor.line), default=None)
    if first is not None and (first < cursor.line or _KEY.match(before)):
        end = min((number for number in keys if number > cursor.line), default=max(lines) + 1)
        head = [*(lines.get(number, "") for number in range(first, cursor.line)), before]
        tail = [after, *(lines.get(number, "") for number in range(cursor.line + 1, end))]
        head[0] = head[0][keys[first].end() :]
        if slot := _in_value(keys[first][1], _uncommented(head), _uncommented(tail), cursor):
            return slot
    rest = _start(_NAME, after)
    if not (_NAME.fullmatch(before) and re.match(r"\s*(?:[:=]|$)", after[len(rest) :])):
        return None
    others = [key for number, key in keys.items() if number != cursor.line]
    present = {one for key in others for one in (key[1], f"{key[1]}: {key.string[key.end() :].strip()}")}
    return Slot("key", "", "", before, after[len(rest) :], _around(cursor, before, rest), present)


def _in_value(key: str, head: str, tail: str, cursor: types.Position) -> Slot | None:
    """`head` and `tail` are the value's text on either side of the cursor."""
    typed = _start(_WORD, head[::-1])[::-1]
    if typed == "-":  # the dash of a block list
        typed = ""
    lead = head.removesuffix(typed)
    opening = lead.removesuffix('"').removesuffix("'").rstrip(" \t")
    if lead.count("[") > lead.count("]"):
        takes_item = opening.rstrip().endswith(("[", ","))
    elif "\n" in lead:
        takes_item = bool(_BLOCK_ITEMS.fullmatch(opening))
    else:
        takes_item = not opening or (opening.endswith(",") and "]" not in opening)
    indents = re.findall(r"\n( *)(?=\S|\Z)", lead)  # of each line below the key; the last is the cursor's
    if not (takes_item or (indents and indents[0] and lead.endswith(f"\n{indents[0]}"))):
        return None
    rest = _start(_WORD if takes_item else _NAME, tail)
    tail = tail.removeprefix(rest)
    present = set(_WORD.findall(f"{lead} {tail}"))
    return Slot("value" if takes_item else "map key", key, lead, typed, tail, _around(cursor, typed, rest), present)


def _uncommented(lines: list[str]) -> str:
    return "\n".join(_COMMENT.sub("", line) for line in lines)


def _start(pattern: re.Pattern[str], text: str) -> str:
    return match[0] if (match := pattern.match(text)) else ""


def _around(cursor: types.Position, before: str, after: str) -> types.Range:
    start, end = (types.Position(cursor.line, cursor.character + step) for step in (-units(before), units(after)))
    return types.Range(start, end)
