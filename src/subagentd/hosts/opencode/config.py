"""The agents and top-level rules in one of OpenCode's JSON files."""

from collections.abc import Iterator

from msgspec import UNSET
from msgspec.structs import replace

from subagentd.formats.document import Document
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.shapes import TEXT
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, Settings
from subagentd.hostkit.result import ParseResult
from subagentd.hosts.opencode import top_level, values, version2
from subagentd.hosts.opencode.keys import KEYS
from subagentd.hosts.opencode_shared import json_file
from subagentd.hosts.opencode_shared.config import Config, as_settings
from subagentd.hosts.opencode_shared.entries import Entries, entry_result
from subagentd.hosts.opencode_shared.fields import OpenCodeFields

_PLURAL = "`permissions` is OpenCode 2's key", "Write the rules as a `permission` map"


def read_config(data: bytes) -> Settings[Config[top_level.Limits]]:
    report = Report("opencode", data, SETTINGS_REFUSAL)
    file = OpenCodeFields(report, json_file.read_document(report), KEYS)
    _check_sections(file)
    rules, entries = top_level.read_limits(file), Entries(file)
    agents = tuple(_read_sections(file, entries, "agent", "agents"))
    modes = tuple(_read_sections(file, entries, "mode"))
    config = Config(rules, agents, modes, is_refused=report.refused or entries.stops)
    return as_settings(file, config, *([values.DOES_NOT_START] if report.host_objects or entries.stops else ()))


def _check_sections(file: OpenCodeFields) -> None:
    if "permissions" in file.data:
        file.refuse_key(("permissions",), *_PLURAL)
    file.check_all(json_file.OTHER_SHAPES)
    for key, fault in json_file.take_bad_sections(file.document).items():
        if key == "agents":
            file.report.warn(fault, "ignores it")
        else:
            file.report.refuse(fault)


def _read_sections(file: OpenCodeFields, entries: Entries, *sections: str) -> Iterator[ParseResult]:
    for section in sections:
        for name, entry in file.data.get(section, {}).items():
            if section != "agents" or (isinstance(entry, dict) and "permissions" in entry):
                yield entries.read(section, name, _read_entry, None, is_fatal=True)
            else:
                is_beaten = isinstance(entry, dict) and name in file.data.get("agent", {})
                yield entries.read(section, name, _read_converted, "agent" if is_beaten else None)


def _read_converted(fields: OpenCodeFields, _section: str, name: str) -> ParseResult:
    converted = OpenCodeFields(fields.report, replace(fields.document, data=version2.converted(fields)), KEYS)
    return ParseResult() if fields.report.refused else _read_entry(converted, "agent", name)


def _read_entry(fields: OpenCodeFields, section: str, name: str) -> ParseResult:
    data = fields.data
    if data.pop("permissions", UNSET) is not UNSET:
        fields.refuse_key(("permissions",), *_PLURAL)
    if "prompt" in data:
        fields.check(("prompt",), data["prompt"], TEXT, "error")
    if values.check_name(fields) and data.get("name", name) != name:
        cause, effect = "`name` differs from the entry's key", "lists the agent under `name`, but merges by the key"
        fields.warn_key(("name",), "ignored-field", cause, effect, "Remove `name`, and rename the key instead")
    return entry_result(fields, section, name, values.read_layer(fields, is_mode=section == "mode"))


def command_line(report: Report, document: Document) -> ParseResult:
    """An entry of the `agent` object in `OPENCODE_CONFIG_CONTENT`."""
    parsed = _read_entry(OpenCodeFields(report, document, KEYS), "agent", document.data["name"])
    return replace(parsed, diagnostics=report.diagnostics())
