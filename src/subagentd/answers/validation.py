"""`validate`: what a view would say of one file if it held other text."""

import os

from msgspec.structs import replace

from subagentd import limits
from subagentd.answers.locations import spellings
from subagentd.answers.params import absolute
from subagentd.engine.definitions import entries_of
from subagentd.engine.host_scan import Outlook
from subagentd.engine.index import BLANK
from subagentd.engine.recording_reader import Survey
from subagentd.engine.source_scan import Swap
from subagentd.engine.view import View
from subagentd.hostkit.fixes import apply_fix
from subagentd.hostkit.planner import Planner
from subagentd.model import Diagnostic, encodable
from subagentd.protocol.messages import ValidateParams, Validation
from subagentd.vfs import syscalls
from subagentd.vfs.parse_cache import Load, Loaded, Parser, Parses
from subagentd.vfs.tracker import Lease

_FIXES_TRIED = 10


def validate(view: View, params: ValidateParams) -> Validation:
    """An editor applies what it is offered, so a fix that would do harm in this view is withheld."""
    path, data = absolute("path", params.path), params.text.encode()
    verdict = suppose(view, path, data)
    keepers = takers(verdict)
    harmless: dict[str, bool] = {}

    def vetted(diagnostic: Diagnostic) -> Diagnostic:
        fix = diagnostic.fix
        if fix is None or not (fix.move_to or keepers - {diagnostic.host}):  # a host has vetted its own for itself
            return diagnostic
        if (key := repr(fix)) not in harmless and len(harmless) < _FIXES_TRIED:
            if fix.move_to:
                harmless[key] = against_moving(view, fix.move_to, data) is None
            else:
                harmless[key] = takers(suppose(view, path, apply_fix(data, diagnostic))) >= keepers
        return diagnostic if harmless.get(key) else replace(diagnostic, fix=None)

    return replace(verdict, diagnostics=list(map(vetted, verdict.diagnostics)))


def takers(verdict: Validation) -> set[str]:
    return {host for one in verdict.definitions for host, state in one.hosts.items() if state != "rejected"}


def against_moving(view: View, target: str, data: bytes) -> str | None:
    """Why a file with these bytes should not be moved there, if there is a reason."""
    if os.path.lexists(target):
        return f"{target} exists already"
    codes = {diagnostic.code for diagnostic in suppose(view, target, data).diagnostics}
    if "host-fails" in codes:
        return "once moved, it would stop a tool from loading any agents"
    return "once moved, it would collide with another agent of its name" if "name-collision" in codes else None


def suppose(view: View, path: str, data: bytes) -> Validation:
    paths = spellings(view, path)
    swaps: list[Swap] = []
    recognized = False
    for outlook in view.outlooks:
        for spelling in paths:
            if spelling in outlook.survey.loaded_paths():
                swaps += _as_settings(view, outlook, spelling, _loader(data, limits.SETTINGS_FILE_BYTES))
                recognized = True
            load = _loader(data, limits.AGENT_FILE_BYTES)
            covering = (tree for tree in outlook.trees.values() if tree.covers(spelling))
            swaps += (tree.suppose(spelling, os.path.realpath(spelling), load) for tree in covering)
    recognized |= any(new and (new.is_agent_file or new.reading.diagnostics) for _, new in swaps)

    ledger = view.ledger
    # Saving the file would make its folder, and so put the folder's owner in use.
    owners = {new.source.host for _, new in swaps if new and new.source.host == new.source.origin}
    with ledger.supposing(swaps, also_in_use=owners if view.outlooks[0].site.hosts is None else ()):
        sheets = [ledger.sheets.get(path, BLANK) for path in paths]
        names = sorted({row.name for sheet in sheets for row in sheet.rows})
        rivals = [entry.definition for name in names for entry in entries_of(ledger.ranked(name))]
    shown = set(map(encodable, paths))
    definitions = [definition for definition in rivals if definition.path in shown]
    return Validation(recognized, definitions, [diagnostic for sheet in sheets for diagnostic in sheet.diagnostics])


def _loader(data: bytes, most: int) -> Load:
    def load(parser: Parser) -> Loaded:
        return Parses().parse(parser, data) if len(data) <= most else syscalls.too_large(most)

    return load


def _as_settings(view: View, outlook: Outlook, path: str, load: Load) -> list[Swap]:
    """Plan again with the text in place, and keep what that plan says of this file."""
    lease = Lease(view.disk, lambda: None)
    try:
        plan = Planner(outlook.host, view.spec, outlook.site, Survey(lease, {path: load})).make()
    finally:
        lease.close()
    gone: list[Swap] = [(found, None) for found in outlook.plan.given if found.path == path]
    return gone + [(None, found) for found in plan.given if found.path == path]
