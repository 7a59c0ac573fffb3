"""What deepagents makes of one AGENTS.md."""

import os

from msgspec.structs import replace

from subagentd.formats.document import Fault
from subagentd.formats.frontmatter import USUAL_FENCES
from subagentd.formats.text import unix_newlines
from subagentd.formats.yaml.loader import PYYAML
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.key_table import KeyTable
from subagentd.hostkit.parsing.markdown import Dialect, read_markdown
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.shapes import Shape
from subagentd.hostkit.parsing.unknown_keys import KeyPolicy, check_keys
from subagentd.hostkit.powers.access import with_session_tools
from subagentd.hostkit.result import ParseResult, named
from subagentd.hostkit.sources import Location
from subagentd.hosts.deepagents.models import check_model, stopping
from subagentd.model import Key, encodable

_DIALECT = Dialect(PYYAML, USUAL_FENCES)
KEYS = KeyTable(
    Key("name", "what the agent is called; without it, the folder's name"),
    Key("description", "when to hand work to this agent", required=True),
    Key("model", "the model, as `provider:model`"),
)
_MODEL = Shape("text, such as `provider:model`", (str, type(None)))
_OTHER_KEYS = KeyPolicy()


def markdown(data: bytes) -> ParseResult:
    report = Report("deepagents", data)
    markdown_file = read_markdown(report, _DIALECT)
    if report.decoded.fault:
        report.stop_host()
    if markdown_file.document is None:
        return report.result()
    fields = Fields(report, markdown_file.document, KEYS)
    name = fields.required_text("name") if "name" in fields.data else ""
    description = fields.required_text("description")
    model = fields.optional("model", _MODEL, "error")
    check_model(fields, model)
    check_keys(fields, _OTHER_KEYS)
    agent = with_session_tools(name, description, model=model, extra=fields.extra())
    return report.result(agent, unix_newlines(markdown_file.body))


def place(at: Location, parsed: ParseResult) -> ParseResult:
    if parsed.name:
        return stopping(parsed)
    if folder := encodable(os.path.basename(os.path.dirname(at.path))).strip():
        return stopping(replace(named(parsed, folder), named_by_folder=True))
    fault = Fault("missing-field", "`name` is missing, and the folder's name is blank", "Add it")
    return ParseResult(
        diagnostics=(*parsed.diagnostics, diagnose("deepagents", "error", fault, "does not load this file"))
    )
