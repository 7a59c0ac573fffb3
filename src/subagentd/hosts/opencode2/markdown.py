"""What OpenCode 2 makes of one Markdown file, in an agents folder or in a modes folder. The path names it."""

from msgspec.structs import replace

from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.result import ParseResult, with_diagnostics
from subagentd.hostkit.sources import Location
from subagentd.hosts.opencode2 import keys, values
from subagentd.hosts.opencode2.layers import Layer
from subagentd.hosts.opencode_shared import dialect, files
from subagentd.hosts.opencode_shared.fields import OpenCodeFields
from subagentd.hosts.opencode_shared.shapes import NEW_KEYS

_NAME_IGNORED = diagnose(
    "opencode2",
    "info",
    Fault("ignored-field", "`name` differs from the file's path", "To rename the agent, rename the file"),
    "ignores it, and calls the agent by its path",
)


def agent_file(data: bytes, *, is_mode: bool = False) -> ParseResult:
    report = Report("opencode2", data)
    if not report.text:
        report.refuse(Fault("no-frontmatter", "The file is empty", "Write the agent, or remove the file"))
        return report.result()
    text = dialect.read(report, data, remembers_failures=False)
    layer = Layer({"mode": "primary"} if is_mode else {}, sets_prompt=True)
    if text.document:
        fields = OpenCodeFields(report, text.document, keys.KEYS, is_json=False)
        is_old = not keys.NEW_SHAPE.issuperset(fields.data) and NEW_KEYS.keys().isdisjoint(fields.data)
        with report.stage():
            layer = values.read_layer(fields, is_old=is_old, is_mode=is_mode)
        files.check_prompt_key(fields, "prompt")
        files.check_prompt_key(fields, "system")
    name = text.document and text.document.data.get("name")
    return files.result(report, text, layer, name if isinstance(name, str) else None)


def mode_file(data: bytes) -> ParseResult:
    return agent_file(data, is_mode=True)


def place(at: Location, parsed: ParseResult) -> ParseResult:
    placed = files.place(at, replace(parsed, name=None))
    if placed.agent and parsed.name not in (None, placed.name):
        return with_diagnostics(placed, replace(_NAME_IGNORED, range=parsed.name_range))
    return placed
