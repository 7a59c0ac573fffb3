"""Parse a host's settings files, keeping only what the host asks for."""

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
    value: T | None
    diagnostics: tuple[Diagnostic, ...] = ()


def json_settings(host: str, shape: type[T]) -> Callable[[bytes], Settings[T]]:
    def parse(data: bytes) -> Settings[T]:
        report = Report(host, data, SETTINGS_REFUSAL)
        report.check_encoding(takes_bom=True, replaces_bytes=True)
        value = json_data.load(report.text if report.text.strip() else "{}", shape)
        if isinstance(value, Fault):
            report.refuse(value)
        return Settings(None if report.refused or isinstance(value, Fault) else value, report.diagnostics())

    return parse
