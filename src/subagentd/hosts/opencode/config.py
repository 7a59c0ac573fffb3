"""The agents and top-level rules in one of OpenCode's JSON files."""

from typing import Any

from msgspec import UNSET, Struct
from msgspec.structs import replace

from subagentd import limits
from subagentd.formats.document import Document, Fault
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.shapes import TEXT
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, Settings
from subagentd.hostkit.result import ParseResult, Prompt
from subagentd.hosts.opencode import top_level, values, version2
from subagentd.hosts.opencode.keys import KEYS
from subagentd.hosts.opencode_shared import json_file, placeholders
from subagentd.hosts.opencode_shared.default_agent import Choice, read_choice
from subagentd.hosts.opencode_shared.json_file import unfixable
from subagentd.hosts.opencode_shared.new_keys import new_key_of_config
from subagentd.hosts.opencode_shared.placeholders import FileReference

_PLURAL = Fault("invalid-field", "`permissions` is OpenCode 2's key", "Write the rules as a `permission` map")


class Config(Struct, frozen=True):
    agents: tuple[ParseResult, ...] = ()
    modes: tuple[ParseResult, ...] = ()
    references: tuple[FileReference, ...] = ()
    limits: top_level.Limits = top_level.Limits()
    is_refused: bool = False
    """A refused file keeps its entries, since they say which names it was meant to give, and what is wrong."""
    newer_key: str | None = None
    default: Choice = Choice()


def read_config(data: bytes) -> Settings[Config]:
    report = Report("opencode", data, SETTINGS_REFUSAL)
    document = json_file.read_document(report)
    references, newer_key = placeholders.file_references(report), new_key_of_config(document.data)
    _check_sections(report, document)
    rules = top_level.read_limits(Fields(report, document, KEYS))
    diagnostics, is_refused = unfixable(report), report.refused
    stops = report.host_objects
    entries = _Entries(report, document)
    agents, modes = (*entries.read("agent"), *entries.read("agents")), entries.read("mode")
    if stops or entries.stops:
        diagnostics = (*diagnostics, values.DOES_NOT_START)
    config = Config(
        agents, modes, references, rules, is_refused or entries.stops, newer_key, read_choice(report, document)
    )
    return Settings(config, diagnostics)


def _check_sections(report: Report, document: Document) -> None:
    if "permissions" in document.data:
        report.refuse(replace(_PLURAL, span=document.key_spans["permissions",]))
    Fields(report, document, KEYS).check_all(json_file.OTHER_SHAPES)
    for key, fault in json_file.take_bad_sections(document).items():
        if key == "agents":
            report.warn(fault, "ignores it")
        else:
            report.refuse(fault)


class _Entries:
    """Reads each entry as a document of its own, with its own diagnostics."""

    def __init__(self, report: Report, document: Document) -> None:
        self.stops = False
        self._report = report
        self._document = document
        self._room = limits.DIAGNOSTICS_PER_FILE
        self._parts = document.parts()

    def read(self, section: str) -> tuple[ParseResult, ...]:
        return tuple(self._entry(section, *item) for item in self._document.data.get(section, {}).items())

    def _entry(self, section: str, name: str, entry: Any) -> ParseResult:
        report, part = self._report, self._parts[section, name]
        name_span, is_version2 = part.key_spans[()], section == "agents"
        is_fatal = not is_version2 or (isinstance(entry, dict) and "permissions" in entry)
        report.restart(SETTINGS_REFUSAL if is_fatal else "skips this entry")
        parsed = ParseResult()
        if not isinstance(entry, dict):
            report.refuse(json_file.not_an_entry(entry, name_span))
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
        diagnostics = unfixable(report) if self._room > 0 or is_first_stop else ()
        self._room -= len(diagnostics)
        return replace(parsed, name=name, diagnostics=diagnostics, name_range=report.lines.range(name_span))


def _read_entry(fields: Fields, name: str, *, is_mode: bool) -> ParseResult:
    data = fields.data
    digest = json_file.digest_of("mode" if is_mode else "agent", data)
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
    return replace(parsed, diagnostics=unfixable(report))
