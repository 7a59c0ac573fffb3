"""`validate`: what a view would say of one file if it held other text."""

import os

from msgspec.structs import replace

from subagentd import limits
from subagentd.answers.locations import spellings
from subagentd.answers.params import absolute
from subagentd.engine.definitions import ranked_definitions
from subagentd.engine.host_scan import HostScan
from subagentd.engine.index import BLANK
from subagentd.engine.recording_reader import RecordingReader
from subagentd.engine.source_scan import Swap
from subagentd.engine.view import ViewState
from subagentd.hostkit.fixes import apply_fix
from subagentd.hostkit.planner import Planner
from subagentd.model import Diagnostic, encodable
from subagentd.protocol.messages import ValidateParams, Validation
from subagentd.vfs import syscalls
from subagentd.vfs.parse_cache import Load, Loaded, ParseCache, Parser
from subagentd.vfs.tracker import Tracker

_FIXES_TRIED = 10


def validate(view: ViewState, params: ValidateParams) -> Validation:
    """An editor applies what it is offered, so a fix that would do harm in this view is withheld."""
    path, data = absolute("path", params.path), params.text.encode()
    verdict = overlay(view, path, data)
    accepting = accepting_hosts(verdict)
    harmless: dict[str, bool] = {}

    def vetted(diagnostic: Diagnostic) -> Diagnostic:
        fix = diagnostic.fix
        if fix is None or not (fix.move_to or accepting - {diagnostic.host}):  # a host has vetted its own for itself
            return diagnostic
        if (key := repr(fix)) not in harmless and len(harmless) < _FIXES_TRIED:
            if fix.move_to:
                harmless[key] = move_objection(view, fix.move_to, data) is None
            else:
                harmless[key] = accepting_hosts(overlay(view, path, apply_fix(data, diagnostic))) >= accepting
        return diagnostic if harmless.get(key) else replace(diagnostic, fix=None)

    return replace(verdict, diagnostics=list(map(vetted, verdict.diagnostics)))


def accepting_hosts(verdict: Validation) -> set[str]:
    return {host for one in verdict.definitions for host, state in one.hosts.items() if state != "rejected"}


def move_objection(view: ViewState, target: str, data: bytes) -> str | None:
    """Why a file with these bytes should not be moved there, if there is a reason."""
    if os.path.lexists(target):
        return f"{target} exists already"
    codes = {diagnostic.code for diagnostic in overlay(view, target, data).diagnostics}
    if "host-fails" in codes:
        return "once moved, it would stop a tool from loading any agents"
    return "once moved, it would collide with another agent of its name" if "name-collision" in codes else None


def overlay(view: ViewState, path: str, data: bytes) -> Validation:
    paths = spellings(view, path)
    swaps: list[Swap] = []
    recognized = False
    for host_scan in view.host_scans:
        for spelling in paths:
            if spelling in host_scan.reader.loaded_paths():
                swaps += _as_settings(view, host_scan, spelling, _loader(data, limits.SETTINGS_FILE_BYTES))
                recognized = True
            load = _loader(data, limits.AGENT_FILE_BYTES)
            covering = (scan for scan in host_scan.scans.values() if scan.covers(spelling))
            swaps += (scan.overlay(spelling, os.path.realpath(spelling), load) for scan in covering)
    recognized |= any(new and (new.is_agent_file or new.parsed.diagnostics) for _, new in swaps)

    index = view.index
    # Saving the file would make its folder, and so put the folder's owner in use.
    owners = {new.source.host for _, new in swaps if new and new.source.host == new.source.origin}
    with index.overlaid(swaps, also_in_use=owners if view.host_scans[0].options.hosts is None else ()):
        records = [index.records.get(path, BLANK) for path in paths]
        names = sorted({row.name for record in records for row in record.rows})
        rivals = [entry.definition for name in names for entry in ranked_definitions(index.ranked(name))]
    shown = set(map(encodable, paths))
    definitions = [definition for definition in rivals if definition.path in shown]
    return Validation(recognized, definitions, [diagnostic for record in records for diagnostic in record.diagnostics])


def _loader(data: bytes, most: int) -> Load:
    def load(parser: Parser) -> Loaded:
        return ParseCache().parse(parser, data) if len(data) <= most else syscalls.too_large(most)

    return load


def _as_settings(view: ViewState, host_scan: HostScan, path: str, load: Load) -> list[Swap]:
    """Plan again with the text in place, and keep what that plan says of this file."""
    tracker = Tracker(view.cache, lambda: None)
    try:
        plan = Planner(host_scan.host, view.spec, host_scan.options, RecordingReader(tracker, {path: load})).make()
    finally:
        tracker.close()
    gone: list[Swap] = [(found, None) for found in host_scan.plan.given if found.path == path]
    return gone + [(None, found) for found in plan.given if found.path == path]
