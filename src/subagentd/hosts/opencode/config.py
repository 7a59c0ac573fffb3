"""The agents and top-level rules in one of OpenCode's JSON files. The rest may be secret, and is never built."""

from typing import Any

import msgspec
from msgspec import UNSET, Raw, Struct
from msgspec.structs import asdict, replace

from subagentd import limits
from subagentd.formats import json_data, json_spans
from subagentd.formats.document import Document, Fault, KeyPath, Span
from subagentd.formats.plain import kind_of, plain
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.report import Report
from subagentd.hostkit.result import ParseResult, Prompt
from subagentd.hostkit.settings import SETTINGS_REFUSAL, Settings
from subagentd.hostkit.shapes import TEXT
from subagentd.hosts.opencode import placeholders, top_level, values, version2
from subagentd.hosts.opencode.keys import KEYS
from subagentd.hosts.opencode.placeholders import FileReference
from subagentd.model import Diagnostic
from subagentd.vfs.parse_cache import fingerprint

_PLURAL = Fault("invalid-field", "`permissions` is OpenCode 2's key", "Write the rules as a `permission` map")
_UNREAD = Fault(
    "syntax",
    "This placeholder stands outside quotes, and subagentd does not read what replaces it",
    "Check that part yourself",
)


class _Keys(Struct):
    agent: Any = UNSET
    agents: Any = UNSET
    mode: Any = UNSET
    tools: Any = UNSET
    permission: Any = UNSET
    permissions: Raw = Raw()


class Config(Struct, frozen=True):
    agents: tuple[ParseResult, ...] = ()
    modes: tuple[ParseResult, ...] = ()
    references: tuple[FileReference, ...] = ()
    limits: top_level.Limits = top_level.Limits()
    is_refused: bool = False
    """A refused file keeps its entries, since they say which names it was meant to give, and what is wrong."""


def read_config(data: bytes) -> Settings[Config]:
    report = Report("opencode", data, SETTINGS_REFUSAL)
    report.check_encoding(takes_bom=True, replaces_bytes=True)
    references = placeholders.file_references(report)
    document = Document() if report.refused or not report.text else _read_sections(report)
    rules = top_level.read_limits(Fields(report, document, KEYS))
    diagnostics, is_refused = _unfixable(report), report.refused
    stops = any(one.severity == "error" and one.code != "too-large" for one in diagnostics)
    entries = _Entries(report, document)
    agents, modes = (*entries.read("agent"), *entries.read("agents")), entries.read("mode")
    if stops or entries.stops:
        diagnostics = (*diagnostics, values.DOES_NOT_START)
    return Settings(Config(agents, modes, references, rules, is_refused or entries.stops), diagnostics)


def _read_sections(report: Report) -> Document:
    text, unquoted = placeholders.mask_unquoted(report.text)
    text = json_data.strict(text, comments=True, trailing_commas=True)
    keys = _load_keys(report, text, unquoted)
    if keys is None:
        return Document()
    sections = {key: value for key, value in asdict(keys).items() if key != "permissions" and value is not UNSET}
    document = json_spans.scan(text, _Keys.__struct_fields__) if sections or keys.permissions else Document()
    if isinstance(document, Fault):
        report.refuse(document)
        return Document()
    if keys.permissions:
        report.refuse(replace(_PLURAL, span=document.key_spans["permissions",]))
    for span in sorted(set(unquoted).intersection(document.value_spans.values())):
        report.add("info", replace(_UNREAD, span=span), "may load more than is shown")
    for key, section in placeholders.without_masked(sections).items():
        span = document.value_spans[key,]
        fault = Fault("invalid-field", f"`{key}` is {kind_of(section)}", "Make it a map from name to agent", span)
        if isinstance(section, dict) or key in top_level.KEYS:
            document.data[key] = section
        elif key == "agents":
            report.warn(fault, "ignores it")
        else:
            report.refuse(fault)
    return document


def _load_keys(report: Report, text: str, unquoted: list[Span]) -> _Keys | None:
    keys = json_data.load(text, _Keys)
    if not isinstance(keys, Fault):
        return keys
    at = keys.span[0] if keys.span else 0
    before = len(text[:at].rstrip())
    if not text.strip():
        report.refuse(Fault("syntax", "The file contains only white space or comments", "Write `{}` in it", (0, 0)))
    elif culprit := next((span for span in unquoted if span[0] <= at and before <= span[1]), None):
        report.warn(replace(_UNREAD, span=culprit), "may load agents from this file that are not shown")
    else:
        report.refuse(keys)
    return None


class _Entries:
    """Reads each entry as a document of its own, with its own diagnostics."""

    def __init__(self, report: Report, document: Document) -> None:
        self.stops = False
        self._report = report
        self._document = document
        self._room = limits.DIAGNOSTICS_PER_FILE
        self._parts: dict[KeyPath, Document] = {}
        for path, span in document.key_spans.items():
            self._parts.setdefault(path[:2], Document()).key_spans[path[2:]] = span
        for path, span in document.value_spans.items():
            self._parts.setdefault(path[:2], Document()).value_spans[path[2:]] = span

    def read(self, section: str) -> tuple[ParseResult, ...]:
        return tuple(self._entry(section, *item) for item in self._document.data.get(section, {}).items())

    def _entry(self, section: str, name: str, entry: Any) -> ParseResult:
        report, part = self._report, self._parts[section, name]
        name_span, is_version2 = part.key_spans[()], section == "agents"
        is_fatal = not is_version2 or (isinstance(entry, dict) and "permissions" in entry)
        report.restart(SETTINGS_REFUSAL if is_fatal else "skips this entry")
        parsed = ParseResult()
        if not isinstance(entry, dict):
            report.refuse(Fault("invalid-field", f"This entry is {kind_of(entry)}", "Make it an object", name_span))
        elif is_version2 and not is_fatal and name in self._document.data.get("agent", {}):
            fault = Fault("ignored-field", "`agent` has this name too", "Remove one of the two", name_span)
            report.warn(fault, "ignores this entry")
        else:
            fields = Fields(report, replace(part, data=entry), KEYS)
            if is_version2 and not is_fatal:
                fields = Fields(report, replace(part, data=version2.converted(fields)), KEYS)
            if is_fatal or not report.refused:
                parsed = _read_entry(fields, name, is_mode=section == "mode")
        # Warnings must not crowd out the first error that stops the tool.
        is_first_stop = report.refused and is_fatal and not self.stops
        self.stops |= is_first_stop
        diagnostics = _unfixable(report) if self._room > 0 or is_first_stop else ()
        self._room -= len(diagnostics)
        return replace(parsed, name=name, diagnostics=diagnostics, name_range=report.lines.range(name_span))


def _unfixable(report: Report) -> tuple[Diagnostic, ...]:
    return tuple(replace(one, fix=None) for one in report.diagnostics())


def _read_entry(fields: Fields, name: str, *, is_mode: bool) -> ParseResult:
    data = fields.data
    digest = fingerprint(msgspec.json.encode((is_mode, plain(data))))
    if data.pop("permissions", UNSET) is not UNSET:
        fields.report.refuse(replace(_PLURAL, span=fields.span(("permissions",), of_key=True)))
    if "prompt" in data:
        fields.check(("prompt",), data["prompt"], TEXT, "error")
    if values.check_name(fields) and data.get("name", name) != name:
        cause, effect = "`name` differs from the entry's key", "lists the agent under `name`, but merges by the key"
        fields.warn_key(("name",), "ignored-field", cause, effect, "Remove `name`, and rename the key instead")
    layer = replace(values.read_layer(fields, is_json=True, is_mode=is_mode), digest=digest)
    if fields.report.refused:
        return ParseResult()
    return ParseResult(layer.agent(name), Prompt.of(data.get("prompt", "")), name, details=layer)


def command_line(report: Report, document: Document) -> ParseResult:
    """An entry of the `agent` object in `OPENCODE_CONFIG_CONTENT`."""
    parsed = _read_entry(Fields(report, document, KEYS), document.data["name"], is_mode=False)
    return replace(parsed, diagnostics=_unfixable(report))
