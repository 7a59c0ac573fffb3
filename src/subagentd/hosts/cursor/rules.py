"""What Cursor makes of one file."""

import re

from subagentd.formats.document import Document, Fault, Span
from subagentd.formats.frontmatter import FIRST_LINE, USUAL_FENCES
from subagentd.formats.yaml import loader
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.markdown import Dialect, read_markdown
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.unknown_keys import KeyPolicy, check_keys
from subagentd.hostkit.powers.tool_spelling import split_at_commas
from subagentd.hostkit.result import ParseResult, named
from subagentd.hostkit.sources import Location, stem
from subagentd.hosts.cursor import lines
from subagentd.hosts.cursor.keys import KEYS, PLUGIN_KEYS
from subagentd.model import Agent

_YAML = loader.Flavour()
_IN_PLUGINS = Dialect(_YAML, USUAL_FENCES, takes_bom=True, replaces_bytes=True, unique_keys=True)
_NO_PROMPT = Fault("missing-field", "No prompt follows the frontmatter", "Write one there", (0, 0))


def own(data: bytes) -> ParseResult:
    return _read(data, KeyPolicy())


def borrowed(data: bytes) -> ParseResult:
    return _read(data, KeyPolicy(folder_of="claude"))


def _read(data: bytes, other_keys: KeyPolicy) -> ParseResult:
    report = Report("cursor", data)
    parts = lines.split(report.text)
    document = lines.read(report.text, parts.yaml) if parts.yaml else parts.fault
    if isinstance(document, Fault) and parts.is_note:
        report.add("info", document, "takes it for a note and skips it")
    elif isinstance(document, Fault):
        report.refuse(document)
    if not (isinstance(document, Document) and parts.yaml):
        return report.result()
    fields = Fields(report, document, KEYS)
    lines.check(fields, parts.yaml[1])
    if fields.unknown_keys():
        _read_others_as_yaml(fields, parts.yaml)
        check_keys(fields, other_keys)
    if not (prompt := report.text[parts.body :].strip()):
        report.refuse(_NO_PROMPT)
    values = document.data
    agent = Agent(
        name=values.get("name", ""),
        description=values.get("description", ""),
        model=values.get("model"),
        tools=split_at_commas(values.get("tools", "")) or None,
        background=(fields.get("background")[1] or "").lower() == "true",
        extra={key: values[key].lower() == "true" for key in ("readonly", "force-default-model") if key in values},
    )
    return report.result(agent, prompt, is_bare=not values)


def _read_others_as_yaml(fields: Fields, span: Span) -> None:
    """Cursor ignores them, and they were written for a tool that reads YAML. This finds the limits among them."""
    meant = loader.load(fields.report.text, span, _YAML)
    if isinstance(meant, Document):
        fields.data.update((key, meant.data[key]) for key in fields.unknown_keys() if key in meant.data)


def plugin(data: bytes) -> ParseResult:
    """A plugin's agents have another loader, which reads YAML and needs no frontmatter."""
    report = Report("cursor", data)
    file = read_markdown(report, _IN_PLUGINS) if FIRST_LINE.match(report.text) else None
    fields = Fields(report, (file and file.document) or Document(), PLUGIN_KEYS)
    if not (prompt := file.body if file else report.text.strip()):
        report.refuse(_NO_PROMPT)
    is_read_only = (fields.text("permissionMode") or "").strip().lower() == "readonly"
    if fields.data.get("readonly") is True and not is_read_only:
        cause, remedy = "A plugin's agent cannot have `readonly`", "Add `permissionMode: readonly`"
        fields.warn_key(("readonly",), "unrestricted-tools", cause, "does not make it read-only", remedy)
    for key in ("tools", "model"):
        if fields.data.get(key) not in (None, "inherit"):
            fields.barred_in_plugin(key)
    agent = Agent(
        name=fields.text("name") or "",
        description=fields.text("description") or "",
        extra={"readonly": True} if is_read_only else {},
    )
    return report.result(agent, prompt, is_bare=not fields.data)


def place(at: Location, parsed: ParseResult) -> ParseResult:
    if parsed.agent is None and all(one.severity == "info" for one in parsed.diagnostics):
        return ParseResult() if stem(at.path).upper().startswith("README") else parsed
    return parsed if parsed.name else named(parsed, re.sub(r"[\s_]+", "-", stem(at.path)))
