"""Refuse a definition for a value of the wrong shape. What follows is left to the caller."""

from typing import Any

from subagentd.formats.document import KeyPath, cite
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.shapes import Shape


def label(path: KeyPath) -> str:
    """A key, or a tool below one. A pattern is left out, since it may contain anything."""
    shown = cite(".".join(map(str, path[:2])))
    return f"A rule of {shown}" if path[2:] else shown


def require(fields: Fields, path: KeyPath, value: Any, shape: Shape) -> None:
    is_repaired = isinstance(value, str) and (fields.written(path) or "").startswith(("{", "["))
    if is_repaired and (str not in shape.types or shape.choices):
        cause = f"{label(path)} becomes text when the invalid YAML on another line is repaired"
        fields.refuse(path, cause, "Fix that line")
    else:
        fields.check(path, value, shape, "error", label)
