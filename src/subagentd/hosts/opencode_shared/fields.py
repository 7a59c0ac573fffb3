"""The fields of a definition, or of a JSON file's top level. A value of the wrong shape refuses it."""

from typing import Any

from subagentd.formats.document import Document, KeyPath, cite
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.key_table import KeyTable
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.shapes import Shape
from subagentd.hosts.opencode_shared.placeholders import has_placeholder


def label(path: KeyPath) -> str:
    """A key, or a tool below one. A pattern is left out, since it may contain anything."""
    shown = cite(".".join(map(str, path[:2])))
    return f"A rule of {shown}" if path[2:] else shown


class OpenCodeFields(Fields):
    def __init__(self, report: Report, document: Document, table: KeyTable, *, is_json: bool = True) -> None:
        super().__init__(report, document, table)
        self.is_json = is_json

    def is_placeholder(self, value: Any) -> bool:
        """Such a value cannot be checked. Only JSON has them."""
        return self.is_json and has_placeholder(value)

    def require(self, path: KeyPath, value: Any, shape: Shape) -> None:
        is_repaired = isinstance(value, str) and (self.written(path) or "").startswith(("{", "["))
        if is_repaired and (str not in shape.types or shape.choices):
            cause = f"{label(path)} becomes text when the invalid YAML on another line is repaired"
            self.refuse(path, cause, "Fix that line")
        else:
            self.check(path, value, shape, "error", label)
