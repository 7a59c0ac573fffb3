"""JSON files that a host hands straight to JavaScript's `JSON.parse`, which takes no BOM and no empty text."""

from typing import TypeVar

from subagentd.formats.document import Fault
from subagentd.hostkit.report import Report
from subagentd.hostkit.settings import read_json

T = TypeVar("T")


def read_node_json(report: Report, shape: type[T], *, comments: bool = False) -> T | None:
    """As `read_json`, and stricter on those two points."""
    if report.decoded.bom:
        report.check_encoding(takes_bom=False, replaces_bytes=True)
    elif not report.text.strip():
        report.refuse(Fault("syntax", "An empty file is not JSON", "Write `{}` in it, or remove it", (0, 0)))
    return read_json(report, shape, comments=comments)
