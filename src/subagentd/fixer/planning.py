"""Work out each file's mended text in memory, trying every fix against all of the hosts that read it."""

import os
from collections.abc import Iterator

from msgspec import Struct

from subagentd import limits
from subagentd.answers.validation import validate
from subagentd.engine import looks
from subagentd.engine.view import View
from subagentd.hosts.reading import apply_fix
from subagentd.model import encodable
from subagentd.protocol.messages import ValidateParams, Validation


class Repair(Struct, frozen=True):
    path: str
    before: bytes
    after: bytes
    titles: tuple[str, ...]
    move_to: str | None = None


def repairs(view: View, *, user_files: bool) -> Iterator[Repair]:
    open_scopes = {"project", "user"} if user_files else {"project"}
    closed = _closed_places(view, open_scopes)
    for path in sorted(filter(None, view.ledger.sheets)):
        sheet = view.ledger.sheets[path]
        fixes = [diagnostic.fix for diagnostic in sheet.diagnostics if diagnostic.fix]
        if not fixes or path != encodable(path) or any(found.source.scope not in open_scopes for found in sheet.founds):
            continue
        move = next((fix for fix in fixes if fix.move_to), None)
        real = os.path.realpath(path)
        data = looks.read(real, limits.AGENT_FILE_BYTES)
        if not isinstance(data, bytes) or not _is_utf8(data) or f"{real}/".startswith(closed):
            continue
        after, titles, verdict = _mend(view, (move and move.move_to) or path, data)
        if move is None:
            yield from [Repair(path, data, after, titles)] if after != data else []
        elif not any(diagnostic.code == "host-fails" for diagnostic in verdict.diagnostics):
            yield Repair(path, data, after, (move.title, *titles), move.move_to)


def _closed_places(view: View, open_scopes: set[str]) -> tuple[str, ...]:
    """Real paths that are not ours to change, even where a project's link leads to them."""
    trees = [
        tree for outlook in view.outlooks for tree in outlook.trees.values() if tree.source.scope not in open_scopes
    ]
    files = {found.real_path for tree in trees for found in tree.found.values() if found.real_path}
    return tuple(f"{real}/" for real in files | {os.path.realpath(tree.root) for tree in trees})


def _mend(view: View, path: str, data: bytes) -> tuple[bytes, tuple[str, ...], Validation]:
    """One fix at a time, since each moves the ranges of the rest."""

    def judge(text: bytes) -> Validation:
        return validate(view, ValidateParams(path=path, text=text.decode()))

    steps: dict[bytes, tuple[tuple[str, ...], Validation]] = {data: ((), judge(data))}
    while len(steps) <= 2 * limits.DIAGNOSTICS_PER_FILE:
        titles, verdict = steps[data]
        tried = ((one.fix.title, apply_fix(data, one)) for one in verdict.diagnostics if one.fix and one.fix.edits)
        judged = ((title, text, judge(text)) for title, text in tried if text != data)
        if not (step := next((step for step in judged if _takers(step[2]) >= _takers(verdict)), None)):
            break
        title, data, verdict = step
        if data in steps:  # two hosts pull in opposite ways; stop where a second run would stop too
            break
        steps[data] = (*titles, title), verdict
    return data, *steps[data]


def _takers(verdict: Validation) -> set[str]:
    return {host for one in verdict.definitions for host, state in one.hosts.items() if state != "rejected"}


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data
