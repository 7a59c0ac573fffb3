"""Work out each file's mended text in memory, trying every fix against all of the hosts that read it."""

import os
from collections.abc import Iterator

from msgspec import Struct

from subagentd import limits
from subagentd.answers.validation import accepting_hosts, move_objection, overlay
from subagentd.engine.index import PathRecord
from subagentd.engine.view import ViewState
from subagentd.hostkit.fixes import apply_fix
from subagentd.model import encodable
from subagentd.vfs import syscalls

_REMEDIES = {"user": "it is a user-level file, which needs --fix-user", "plugin": "it belongs to a plugin"}


class FileFix(Struct, frozen=True):
    path: str
    before: bytes
    after: bytes
    titles: tuple[str, ...]
    move_to: str | None = None


class Skipped(Struct, frozen=True):
    path: str
    reason: str


class FixPlanner:
    def __init__(self, chosen: ViewState, widest: ViewState, *, user_files: bool) -> None:
        """Fixes come from the `chosen` view. What must be protected is seen in `widest` too, whatever the flags."""
        self._chosen = chosen
        self._views = {chosen, widest}
        self._closed = _closed_places(self._views, {"project", "user"} if user_files else {"project"})
        self._planned: set[str] = set()
        self._claimed: set[tuple[str, str | None]] = set()

    def fixes(self) -> Iterator[FileFix | Skipped]:
        records = self._chosen.index.records
        for path in sorted(filter(None, records)):
            real = os.path.realpath(path)
            if any(diagnostic.fix for diagnostic in records[path].diagnostics) and real not in self._planned:
                outcome = self._plan(path, real, records[path])
                if isinstance(outcome, FileFix):
                    self._planned.add(real)  # another link may lead to it
                yield outcome if isinstance(outcome, FileFix) else Skipped(path, outcome)

    def _plan(self, path: str, real: str, record: PathRecord) -> FileFix | str:
        if scope := self._closed_scope(path) or self._closed_scope(real):
            return _REMEDIES.get(scope, f"it is in a {scope} folder")
        data = syscalls.read(real, limits.AGENT_FILE_BYTES)
        if not isinstance(data, bytes):
            return "it changed meanwhile"
        if path != encodable(path) or data.decode(errors="replace").encode() != data:
            return "its name or its text is not UTF-8"
        move = next((one.fix for one in record.diagnostics if one.fix and one.fix.move_to), None)
        if move is None or move.move_to is None:
            after, titles = self._apply_fixes(path, data)
            return FileFix(path, data, after, titles) if after != data else "the fix would make another tool refuse it"
        after, titles = self._apply_fixes(move.move_to, data)
        if reason := next(filter(None, (move_objection(view, move.move_to, after) for view in self._views)), None):
            return reason
        names = {one.name for one in overlay(self._chosen, move.move_to, after).definitions}
        claims = {("path", move.move_to), *((name, record.items[0].source.path) for name in names)}
        if claims & self._claimed:
            return "another file is being moved to that place, or has that name"
        self._claimed |= claims
        return FileFix(path, data, after, (move.title, *titles), move.move_to)

    def _closed_scope(self, path: str) -> str | None:
        while path not in self._closed and path != "/":
            path = os.path.dirname(path)
        return self._closed.get(path)

    def _apply_fixes(self, path: str, data: bytes) -> tuple[bytes, tuple[str, ...]]:
        """One fix at a time, since each moves the ranges of the rest."""

        def accepting(text: bytes) -> set[str]:
            return {host for view in self._views for host in accepting_hosts(overlay(view, path, text))}

        steps: dict[bytes, tuple[str, ...]] = {data: ()}
        while len(steps) <= 4 * limits.DIAGNOSTICS_PER_FILE:
            before, titles = accepting(data), steps[data]
            offered = overlay(self._chosen, path, data).diagnostics
            tried = ((one.fix.title, apply_fix(data, one)) for one in offered if one.fix and one.fix.edits)
            if not (step := next(((title, text) for title, text in tried if accepting(text) >= before), None)):
                break
            title, data = step
            if data in steps:  # two hosts pull in opposite ways; stop where a second run would stop too
                break
            steps[data] = (*titles, title)
        return data, steps[data]


def _closed_places(views: set[ViewState], open_scopes: set[str]) -> dict[str, str]:
    """The scope of each folder and file that is not ours to change, even where a project's link leads to it."""
    scans = [scan for view in views for host_scan in view.host_scans for scan in host_scan.scans.values()]
    closed: dict[str, str] = {}
    for scan in sorted(scans, key=lambda scan: scan.source.scope != "user"):  # a plugin's claim is the stronger
        if scan.source.scope not in open_scopes:
            reals = (found.real_path for found in scan.found.values() if found.real_path)
            closed |= dict.fromkeys((scan.root, os.path.realpath(scan.root), *reals), scan.source.scope)
    return closed
