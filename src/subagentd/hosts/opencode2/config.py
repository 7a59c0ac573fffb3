"""The agents and top-level rules in one of OpenCode 2's JSON files."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from subagentd import limits
from subagentd.formats.document import Document, Fault
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, Settings
from subagentd.hostkit.result import ParseResult, Prompt, with_diagnostics
from subagentd.hosts.opencode2 import top_level, values
from subagentd.hosts.opencode2.keys import KEYS
from subagentd.hosts.opencode_shared import json_file, placeholders
from subagentd.hosts.opencode_shared.default_agent import Choice, read_choice
from subagentd.hosts.opencode_shared.new_keys import NEW_KEYS, new_key_of_config
from subagentd.hosts.opencode_shared.placeholders import FileReference


class Config(Struct, frozen=True):
    agents: tuple[ParseResult, ...]
    references: tuple[FileReference, ...]
    rules: top_level.FileRules
    newer_key: str | None
    default: Choice


def read_config(data: bytes) -> Settings[Config]:
    report = Report("opencode2", data, SETTINGS_REFUSAL)
    document = json_file.read_document(report)
    if report.refused:
        return Settings(None, json_file.unfixable(report))
    references, newer_key = placeholders.file_references(report), new_key_of_config(document.data)
    for fault in json_file.take_bad_sections(document).values():
        report.warn(fault, "ignores it")
    rules = top_level.read_rules(Fields(report, document, KEYS))
    diagnostics = json_file.unfixable(report)
    agents = _one_for_each_name(_entries(report, document))
    return Settings(Config(agents, references, rules, newer_key, read_choice(report, document)), diagnostics)


def _entries(report: Report, document: Document) -> Iterator[ParseResult]:
    """Best first, each with its own diagnostics."""
    parts, room = document.parts(), limits.DIAGNOSTICS_PER_FILE
    taken: dict[str, str] = {}
    for section in reversed(json_file.SECTIONS):
        for name, entry in document.data.get(section, {}).items():
            part, parsed = parts[section, name], ParseResult()
            span = part.key_spans[()]
            report.restart("skips this entry")
            if name in taken:
                fault = Fault("ignored-field", f"`{taken[name]}` has this name too", "Make one entry of the two", span)
                report.warn(fault, "ignores this entry")
            elif isinstance(entry, dict):
                parsed = _read_entry(Fields(report, replace(part, data=entry), KEYS), name, section)
            else:
                report.refuse(json_file.not_an_entry(entry, span))
            taken |= {name: section} if parsed.agent else {}
            diagnostics = json_file.unfixable(report) if room > 0 else ()
            room -= len(diagnostics)
            yield replace(parsed, name=name, diagnostics=diagnostics, name_range=report.lines.range(span))


def _one_for_each_name(entries: Iterator[ParseResult]) -> tuple[ParseResult, ...]:
    """Within a file nothing merges. The entry that counts reports for the others."""
    by_name: dict[str | None, ParseResult] = {}
    for entry in entries:
        if other := by_name.get(entry.name):
            kept, lost = (entry, other) if entry.agent else (other, entry)
            by_name[entry.name] = with_diagnostics(kept, *lost.diagnostics)
        else:
            by_name[entry.name] = entry
    return tuple(by_name.values())


def _read_entry(fields: Fields, name: str, section: str) -> ParseResult:
    data = fields.data
    is_old = section != "agents"
    layer = values.read_layer(fields, is_old=is_old, is_json=True, is_mode=section == "mode")
    if fields.report.refused:
        return ParseResult()
    layer = replace(layer, digest=json_file.digest_of(section, data))
    return ParseResult(
        layer.agent(name), Prompt.of(data.get("prompt" if is_old else "system", "")), name, details=layer
    )


def command_line(report: Report, document: Document) -> ParseResult:
    """An entry of the `agent` object in `OPENCODE_CONFIG_CONTENT`, or of `agents` if it has one of the new keys."""
    section = "agent" if NEW_KEYS.keys().isdisjoint(document.data) else "agents"
    parsed = _read_entry(Fields(report, document, KEYS), document.data["name"], section)
    return replace(parsed, diagnostics=json_file.unfixable(report))
