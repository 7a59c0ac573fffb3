"""Read each agent in a JSON file as a document of its own, with its own diagnostics."""

from collections.abc import Callable
from copy import copy

import msgspec
from msgspec.structs import replace

from subagentd import limits
from subagentd.formats.document import Fault
from subagentd.formats.plain import kind_of, plain
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL
from subagentd.hostkit.result import ParseResult, Prompt
from subagentd.hosts.opencode_shared.fields import OpenCodeFields
from subagentd.hosts.opencode_shared.layers import BaseLayer
from subagentd.vfs.parse_cache import fingerprint

EntryReader = Callable[[OpenCodeFields, str, str], ParseResult]
"""Given an entry, its section and its name."""


class Entries:
    def __init__(self, file: OpenCodeFields) -> None:
        self.stops = False
        """Whether a fatal entry has been refused."""
        self._file = file
        self._report = copy(file.report)
        self._room = limits.DIAGNOSTICS_PER_FILE
        self._parts = file.document.parts()

    def read(
        self, section: str, name: str, reader: EntryReader, beaten_by: str | None, *, is_fatal: bool = False
    ) -> ParseResult:
        """`beaten_by` is another section, whose entry of this name counts instead."""
        report, part, entry = self._report, self._parts[section, name], self._file.data[section][name]
        span, parsed = part.key_spans[()], ParseResult()
        report.restart(SETTINGS_REFUSAL if is_fatal else "skips this entry")
        if beaten_by:
            fault = Fault("ignored-field", f"`{beaten_by}` has this name too", "Make one entry of the two", span)
            report.warn(fault, "ignores this entry")
        elif isinstance(entry, dict):
            parsed = reader(OpenCodeFields(report, replace(part, data=dict(entry)), self._file.table), section, name)
        else:
            report.refuse(Fault("invalid-field", f"This entry is {kind_of(entry)}", "Make it an object", span))
        # Warnings must not crowd out the first error that stops the tool.
        is_first_stop = report.refused and is_fatal and not self.stops
        self.stops |= is_first_stop
        diagnostics = report.diagnostics() if self._room > 0 or is_first_stop else ()
        self._room -= len(diagnostics)
        return replace(parsed, name=name, diagnostics=diagnostics, name_range=report.lines.range(span))


def entry_result(fields: OpenCodeFields, section: str, name: str, layer: BaseLayer) -> ParseResult:
    if fields.report.refused:
        return ParseResult()
    prompt = fields.data.get("system" if section == "agents" else "prompt", "")
    digest = fingerprint(msgspec.json.encode((section, plain(fields.data))))
    return ParseResult(layer.agent(name), Prompt.of(prompt), name, details=replace(layer, digest=digest))
