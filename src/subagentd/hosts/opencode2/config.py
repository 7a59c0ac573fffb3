"""The agents and top-level rules in one of OpenCode 2's JSON files."""

from msgspec.structs import replace

from subagentd.formats.document import Document
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, Settings
from subagentd.hostkit.result import ParseResult, with_diagnostics
from subagentd.hosts.opencode2 import top_level, values
from subagentd.hosts.opencode2.keys import KEYS
from subagentd.hosts.opencode_shared import json_file
from subagentd.hosts.opencode_shared.config import Config, as_settings
from subagentd.hosts.opencode_shared.entries import Entries, entry_result
from subagentd.hosts.opencode_shared.fields import OpenCodeFields
from subagentd.hosts.opencode_shared.shapes import NEW_KEYS


def read_config(data: bytes) -> Settings[Config[top_level.FileRules]]:
    report = Report("opencode2", data, SETTINGS_REFUSAL)
    file = OpenCodeFields(report, json_file.read_document(report), KEYS)
    if report.refused:
        return Settings(None, report.diagnostics())
    for fault in json_file.take_bad_sections(file.document).values():
        report.warn(fault, "ignores it")
    return as_settings(file, Config(top_level.read_rules(file), _read_entries(file)))


def _read_entries(file: OpenCodeFields) -> tuple[ParseResult, ...]:
    """Within a file nothing merges. The entry of a name that counts reports for the others."""
    entries = Entries(file)
    by_name: dict[str, ParseResult] = {}
    taken_by: dict[str, str] = {}
    for section in reversed(json_file.SECTIONS):
        for name in file.data.get(section, {}):
            entry = entries.read(section, name, _read_entry, taken_by.get(name))
            if entry.agent:
                taken_by[name] = section
            if other := by_name.get(name):
                kept, lost = (entry, other) if entry.agent else (other, entry)
                entry = with_diagnostics(kept, *lost.diagnostics)
            by_name[name] = entry
    return tuple(by_name.values())


def _read_entry(fields: OpenCodeFields, section: str, name: str) -> ParseResult:
    layer = values.read_layer(fields, is_old=section != "agents", is_mode=section == "mode")
    return entry_result(fields, section, name, layer)


def command_line(report: Report, document: Document) -> ParseResult:
    """An entry of the `agent` object in `OPENCODE_CONFIG_CONTENT`, or of `agents` if it has one of the new keys."""
    section = "agent" if NEW_KEYS.keys().isdisjoint(document.data) else "agents"
    parsed = _read_entry(OpenCodeFields(report, document, KEYS), section, document.data["name"])
    return replace(parsed, diagnostics=report.diagnostics())
