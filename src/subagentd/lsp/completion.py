"""Completion of top-level keys and their values. This finds the cursor's key; the daemon supplies the choices."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lsprotocol import types

from subagentd.lsp.positions import Syntax, key_lines, units
from subagentd.model import Key

_KEY = re.compile(r"(\w[\w-]*)\s*[:=]")
_WORD = re.compile(r"""[^\s,\[\]"']+""")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_BLOCK_ITEMS = re.compile(r"(?:[ \t]*(?:-[^\n]*)?\n)+[ \t]*-")


class KeySlot(NamedTuple):
    """The cursor is where a top-level key goes."""

    present: set[str]
    """The file's other keys."""


class ValueSlot(NamedTuple):
    """The cursor is where a key's value goes, or one of its items."""

    key: str
    lead: str
    """The value's text before the word at the cursor."""
    word: types.Range
    present: set[str]
    """The value's other words."""
    is_map_key: bool = False
    """Whether the cursor is where a key of the value goes."""


def slot_at(text: str, position: types.Position, syntax: Syntax) -> KeySlot | ValueSlot | None:
    lines = {} if syntax == "json" else key_lines(text, syntax)
    if (line := lines.get(position.line)) is None:
        return None
    before = line.encode("utf-16-le", "surrogatepass")[: 2 * position.character].decode("utf-16-le", "ignore")
    if _COMMENT.search(before):
        return None
    keys = {number: key for number, one in lines.items() if (key := _KEY.match(one))}
    first = max((number for number in keys if number <= position.line), default=None)
    if first is not None and (first < position.line or _KEY.match(before)):
        end = min((number for number in keys if number > position.line), default=max(lines) + 1)
        head = [*(lines.get(number, "") for number in range(first, position.line)), before]
        tail = [line[len(before) :], *(lines.get(number, "") for number in range(position.line + 1, end))]
        head[0] = head[0][keys[first].end() :]
        if slot := _value_slot(keys[first][1], _uncommented(head), _uncommented(tail), position):
            return slot
    others = {key[1] for number, key in keys.items() if number != position.line}
    return KeySlot(others) if re.fullmatch(r"[\w-]*", before) else None


def _uncommented(lines: list[str]) -> str:
    return "\n".join(_COMMENT.sub("", line) for line in lines)


def _value_slot(key: str, head: str, tail: str, cursor: types.Position) -> ValueSlot | None:
    """`head` and `tail` are the value's text on either side of the cursor."""
    typed = word[0][::-1] if (word := _WORD.match(head[::-1])) else ""
    if typed == "-":  # the dash of a block list
        typed = ""
    lead = head.removesuffix(typed)
    opening = lead.removesuffix('"').removesuffix("'").rstrip(" \t")
    if lead.count("[") > lead.count("]"):
        takes_item = opening.rstrip().endswith(("[", ","))
    elif "\n" in lead:
        takes_item = bool(_BLOCK_ITEMS.fullmatch(opening))
    else:
        takes_item = not opening or opening.endswith(",")
    indents = re.findall(r"\n( *)(?=\S|\Z)", lead)  # of each line below the key; the last is the cursor's
    is_map_key = bool(not takes_item and indents and indents[0] and lead.endswith(f"\n{indents[0]}"))
    if not (takes_item or is_map_key):
        return None
    rest = word[0] if typed and (word := _WORD.match(tail)) else ""
    start, end = (types.Position(cursor.line, cursor.character + step) for step in (-units(typed), units(rest)))
    present = set(_WORD.findall(f"{lead} {tail.removeprefix(rest)}"))
    return ValueSlot(key, lead, types.Range(start, end), present, is_map_key)


def items(keys: Sequence[Key], slot: KeySlot | ValueSlot, syntax: Syntax) -> list[types.CompletionItem]:
    if isinstance(slot, KeySlot):
        return [
            types.CompletionItem(
                key.name,
                kind=types.CompletionItemKind.Property,
                detail=key.summary,
                insert_text=f"{key.name} = " if syntax == "toml" else f"{key.name}: ",
                sort_text=f"{at:03}",
            )
            for at, key in enumerate(keys)
            if slot.present.isdisjoint((key.name, *key.spellings))
        ]
    if slot.is_map_key:
        return [
            types.CompletionItem(value, kind=types.CompletionItemKind.Property, insert_text=f"{value}:")
            for key in keys
            if key.is_map and key.name == slot.key
            for value in key.values
            if f"{value}:" not in slot.present
        ]
    is_whole_value = not slot.lead.strip(" \t\"'")
    return [
        _value_item(value, slot, syntax, is_list=key.is_list)
        for key in keys
        if slot.key in (key.name, *key.spellings) and not key.is_map and (key.is_list or is_whole_value)
        for value in key.values
        if value not in slot.present
    ]


def _value_item(value: str, slot: ValueSlot, syntax: Syntax, *, is_list: bool) -> types.CompletionItem:
    in_quotes = slot.lead.count('"') % 2 or slot.lead.count("'") % 2
    is_bare_toml = value in ("true", "false")
    needs_quotes = not is_bare_toml if syntax == "toml" else not value[:1].isalnum()
    text = f'"{value}"' if needs_quotes and not in_quotes else value
    if syntax == "toml" and is_list and not slot.lead.strip():
        text = f"[{text}]"
    if not slot.lead or slot.lead.endswith((",", "-")):
        text = f" {text}"
    # Editors disagree on where a word such as `read-only` starts, so the edit says it.
    edit = types.TextEdit(slot.word, text)
    return types.CompletionItem(
        value, kind=types.CompletionItemKind.EnumMember, insert_text=text, filter_text=value, text_edit=edit
    )
