"""`validate`: what a view would say of one file if it held other text."""

import os

from subagentd import limits
from subagentd.answers.params import absolute
from subagentd.answers.places import spellings
from subagentd.engine import looks
from subagentd.engine.entries import entries_of
from subagentd.engine.lease import Lease
from subagentd.engine.ledger import BLANK
from subagentd.engine.outlook import Outlook
from subagentd.engine.parses import Parser, Parses
from subagentd.engine.survey import Survey
from subagentd.engine.tree import Swap
from subagentd.engine.view import View
from subagentd.hosts.finding import Load, Loaded
from subagentd.hosts.planning import Planner
from subagentd.model import encodable
from subagentd.protocol.messages import ValidateParams, Validation


def validate(view: View, params: ValidateParams) -> Validation:
    paths = spellings(view, absolute("path", params.path))
    data = params.text.encode()
    swaps: list[Swap] = []
    recognized = False
    for outlook in view.outlooks:
        for path in paths:
            if path in outlook.survey.loaded_paths():
                swaps += _as_settings(view, outlook, path, _loader(data, limits.SETTINGS_FILE_BYTES))
                recognized = True
            load = _loader(data, limits.AGENT_FILE_BYTES)
            covering = (tree for tree in outlook.trees.values() if tree.covers(path))
            swaps += (tree.suppose(path, os.path.realpath(path), load) for tree in covering)
    recognized |= any(new and (new.is_agent_file or new.reading.diagnostics) for _, new in swaps)

    ledger = view.ledger
    with ledger.supposing(swaps):
        sheets = [ledger.sheets.get(path, BLANK) for path in paths]
        names = sorted({row.name for sheet in sheets for row in sheet.rows})
        rivals = [entry.definition for name in names for entry in entries_of(ledger.ranked(name))]
    shown = set(map(encodable, paths))
    definitions = [definition for definition in rivals if definition.path in shown]
    return Validation(recognized, definitions, [diagnostic for sheet in sheets for diagnostic in sheet.diagnostics])


def _loader(data: bytes, most: int) -> Load:
    def load(parser: Parser) -> Loaded:
        return Parses().parse(parser, data) if len(data) <= most else looks.too_large(most)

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
