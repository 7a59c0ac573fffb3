"""What OpenCode makes of one Markdown file, in an agents folder or in a modes folder."""

from msgspec.structs import replace

from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.result import ParseResult, with_diagnostics
from subagentd.hosts.opencode import values
from subagentd.hosts.opencode.keys import KEYS
from subagentd.hosts.opencode.layers import Layer
from subagentd.hosts.opencode_shared import dialect, files
from subagentd.hosts.opencode_shared.fields import OpenCodeFields


def agent_file(data: bytes, *, is_mode: bool = False) -> ParseResult:
    """The result has no name if the path is to give it."""
    report = Report("opencode", data)
    text = dialect.read(report, data, remembers_failures=True)
    is_skipped, stops = report.refused, False
    layer, name = Layer({"mode": "primary"} if is_mode else {}, sets_prompt=True), None
    if text.document:
        fields = OpenCodeFields(report, text.document, KEYS, is_json=False)
        with report.stage():
            layer = values.read_layer(fields, is_mode=is_mode)
            stops = report.refused and not is_mode
        stops |= not values.check_name(fields)
        name = _name(fields)
        files.check_prompt_key(fields, "prompt")
    if is_skipped and stops:  # with its syntax fixed, the file would no longer be skipped, and would stop the tool
        report.revise(
            lambda one: one._replace(fault=replace(one.fault, fix=None)) if one.fault.code == "syntax" else one
        )
    parsed = files.result(report, text, layer, name)
    return with_diagnostics(parsed, values.DOES_NOT_START) if stops and not is_skipped else parsed


def mode_file(data: bytes) -> ParseResult:
    return agent_file(data, is_mode=True)


def _name(fields: Fields) -> str | None:
    name = fields.data.get("name")
    if name is None and "name" in fields.data:
        fields.warn_key(("name",), "invalid-field", "`name` is empty", "calls the agent `null`", "Remove it, or set it")
        return "null"
    return name if isinstance(name, str) else None
