"""Parse a host's settings files, keeping only what the host asks for.

Whatever a host reads while it plans counts as settings: the engine never quotes or fixes it.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

from msgspec import Struct

from subagentd.formats import json_data
from subagentd.formats.document import Fault
from subagentd.hostkit.report import Report
from subagentd.model import Diagnostic

T = TypeVar("T")

SETTINGS_REFUSAL = "takes nothing from this file"


class Settings(Struct, Generic[T], frozen=True):
    """`value` is None when the host takes nothing from the file. Plans are compared by it, so keep it small."""

    value: T | None
    diagnostics: tuple[Diagnostic, ...] = ()


def read_json(report: Report, shape: type[T], *, comments: bool = False, trailing_commas: bool = False) -> T | None:
    """None when the text is not JSON of that shape, which refuses the file. A blank file is an empty object."""
    report.check_encoding(takes_bom=True, replaces_bytes=True)
    text = json_data.strict(report.text, comments=comments, trailing_commas=trailing_commas)
    value = json_data.load(text if report.text.strip() else "{}", shape)
    if isinstance(value, Fault):
        report.refuse(value)
        return None
    return None if report.refused else value


def json_settings(
    host: str, shape: type[T], *, comments: bool = False, trailing_commas: bool = False
) -> Callable[[bytes], Settings[T]]:
    """A parser for `Planner.settings`. Make it once, at module level, since parses are cached by parser."""

    def parse(data: bytes) -> Settings[T]:
        report = Report(host, data, SETTINGS_REFUSAL)
        value = read_json(report, shape, comments=comments, trailing_commas=trailing_commas)
        return Settings(value, report.diagnostics())

    return parse
