"""What a diagnostic may say of its file's text, line by line."""

import re

from msgspec.structs import replace

from subagentd.formats.text import Lines
from subagentd.hostkit.diagnostics import published
from subagentd.hostkit.parsing.harmless import NAME
from subagentd.hostkit.parsing.outline import Outline, value_start
from subagentd.model import Diagnostic, Edit, Fix, Position, Range


def within(outline: Outline, diagnostic: Diagnostic) -> Diagnostic:
    """Of a hidden line it quotes only keys."""
    place = diagnostic.range
    lines = _hidden_in(outline, place) if place else list(outline.hidden.values())
    fix = diagnostic.fix and fix_within(outline, diagnostic.fix)
    if not lines:
        return replace(published(diagnostic, lambda _piece: True), quotable=True, fix=fix)
    return replace(published(diagnostic, lambda piece: _is_key(piece, lines[0])), fix=fix)


def fix_within(outline: Outline, fix: Fix) -> Fix | None:
    """None if it cannot be stated without the text of a hidden line."""
    edits: list[Edit] = []
    for edit in fix.edits:
        lines = _hidden_in(outline, edit.range)
        if not (parts := _without_value(edit, lines[0]) if lines else [edit]):
            return None
        edits += parts
    return replace(fix, edits=tuple(edits))


def _hidden_in(outline: Outline, place: Range) -> list[str]:
    last = max(place.start.line, place.end.line - (place.end.character == 0))
    return [outline.hidden[number] for number in range(place.start.line, last + 1) if number in outline.hidden]


def _is_key(piece: str, line: str) -> bool:
    as_key = rf"""(?:^\s*+(?:- )?|[{{,\[.] *+)["']?{re.escape(piece)}["']? *+(?::\s|:$|=|[.\]])"""
    return bool(NAME.fullmatch(piece)) and re.search(as_key, line[: value_start(line) or None]) is not None


def _without_value(edit: Edit, line: str) -> list[Edit]:
    """An edit to the key stays as it is, and quotes around the value become two insertions."""
    start, end = edit.range.start, edit.range.end
    if start.line != end.line:
        return []
    first, last = (Lines(line).column(Position(0, position.character)) for position in (start, end))
    if last <= value_start(line) or not edit.new_text.strip():
        return [edit]
    quote = edit.new_text[0]
    if quote in "\"'" and edit.new_text == quote + line[first:last] + quote:
        return [Edit(Range(at, at), quote) for at in (start, end)]
    return []
