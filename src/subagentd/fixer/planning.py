"""Work out each file's fixed text in memory. The engine decides which fixes are safe; this applies them."""

import os
from collections.abc import Callable, Collection, Iterator

from msgspec import Struct

from subagentd import limits, ospath
from subagentd.answers.check import Scope
from subagentd.answers.validation import overlay
from subagentd.engine.index import PathRecord
from subagentd.engine.project_snapshot import speaks_for
from subagentd.engine.project_view import ProjectView
from subagentd.engine.view import ViewState
from subagentd.hostkit.fixes import apply_fix
from subagentd.hostkit.result import FixSubject
from subagentd.hostkit.sources import Found
from subagentd.model import Diagnostic, encodable
from subagentd.vfs import syscalls


class FileFix(Struct, frozen=True):
    """`real_path` is the one that was approved. If the path comes to lead elsewhere, nothing is written."""

    path: str
    real_path: str
    before: bytes
    after: bytes
    titles: tuple[str, ...]
    move_to: str | None = None
    withheld: str | None = None
    """Why a further fix to the file is not made."""


class Skipped(Struct, frozen=True):
    path: str
    reason: str


def plan_fixes(
    chosen: ProjectView, widest: ProjectView, wanted: Callable[[Diagnostic], bool], *, user_files: bool
) -> list[FileFix | Skipped]:
    """Fixes come from the `chosen` view. `widest` shows who else reads a file, whatever the flags."""
    scope, project = Scope(chosen), chosen.project.value
    planned: dict[str, FileFix | Skipped] = {}
    for unit, view in chosen.views.items():
        # The planner follows a file to where a move would take it, so name the paths to leave, not those to fix.
        left = {
            path
            for path, record in view.index.records.items()
            if not (
                speaks_for(unit, view, path)
                and scope.covers(path, (record.items and record.items[0].real_path) or None)
            )
        }

        def is_wanted(one: Diagnostic, left: set[str | None] = left) -> bool:
            return one.path not in left and wanted(one) and not project.ignores(one.path or "", one)

        for one in _FixPlanner(view, widest.views.values(), user_files=user_files, wanted=is_wanted).fixes():
            known = planned.get(real := ospath.realpath(one.path))
            if known is None or (isinstance(known, Skipped) and isinstance(one, FileFix)):
                planned[real] = one
    return list(planned.values())


class _FixPlanner:
    def __init__(
        self,
        chosen: ViewState,
        others: Collection[ViewState],
        *,
        user_files: bool,
        wanted: Callable[[Diagnostic], bool],
    ) -> None:
        self._chosen = chosen
        self._others = others
        self._user_files = user_files
        self._wanted = wanted
        self._planned: set[str] = set()
        self._claimed: set[tuple[str, str | None]] = set()

    def fixes(self) -> Iterator[FileFix | Skipped]:
        """One for each file where some host suggests a fix, even if the engine withholds it."""
        index = self._chosen.index
        skipped: list[tuple[str, Skipped]] = []
        for path in sorted(filter(None, index.records)):
            record = index.records[path]
            suggested = self._suggested(record)
            if not suggested or (real := suggested[0][0].real_path or path) in self._planned:
                continue
            outcome = self._objection_to_file(real) or self._plan(path, real, record)
            if isinstance(outcome, FileFix):
                self._planned.add(real)  # another link may lead to it
                yield outcome
            elif reason := outcome or next(filter(None, (index.fix_offers.objection(*one) for one in suggested)), None):
                skipped.append((real, Skipped(path, reason)))
        yield from (one for real, one in skipped if real not in self._planned)

    def _suggested(self, record: PathRecord) -> list[tuple[Found, Diagnostic]]:
        shown = {(one.host, one.code) for one in record.diagnostics if self._wanted(one)}
        return [
            (found, one)
            for found in record.items
            for one in found.parsed.diagnostics
            if one.fix and not found.is_settings and (one.host, one.code) in shown
        ]

    def _objection_elsewhere(
        self, path: str, target: str | None, real: str, data: bytes, diagnostic: Diagnostic
    ) -> str | None:
        """Other views may know of more hosts, and of more agents."""
        others = (view for view in self._others if view is not self._chosen)
        return next(
            filter(None, (self._objection_in(view, path, target, real, data, diagnostic) for view in others)), None
        )

    def _objection_to_file(self, real: str) -> str | None:
        """A file that is also a plugin's or the user's is treated as theirs, by whichever path it was reached."""
        indexes = (view.index for view in (self._chosen, *self._others))
        sharing = [(index.boundary, found) for index in indexes for found in index.candidates.in_file(real)]
        for boundary, found in sharing:
            if found.source.scope in ("plugin", "managed") and (reason := boundary.objection_to_writing(found)):
                return reason
        if not self._user_files and any(found.source.scope == "user" for _, found in sharing):
            return f"{encodable(real)} is a user-level file, which needs --fix-user"
        return None

    def _plan(self, path: str, real: str, record: PathRecord) -> FileFix | str | None:
        """None when the engine offers no fix."""
        offered = [one for one in record.diagnostics if one.fix and self._wanted(one)]
        if not offered:
            return None
        data = syscalls.read(real, limits.AGENT_FILE_BYTES)
        if not isinstance(data, bytes):
            return "it changed meanwhile"
        if path != encodable(path) or data.decode(errors="replace").encode() != data:
            return "its name or its text is not UTF-8"
        if not os.access(real, os.W_OK) or not os.stat(real).st_mode & 0o222:  # root may write to anything
            return f"{real} is read-only"
        move = next((one for one in offered if one.fix and one.fix.move_to), None)
        if move is None or move.fix is None or (target := move.fix.move_to) is None:
            after, titles = self._apply_fixes(path, None, real, data)
            withheld = self._withheld(path, None, real, after)
            if after == data:
                return withheld or "another tool would lose by the fix"
            return FileFix(path, real, data, after, titles, withheld=withheld)
        if reason := self._objection_elsewhere(path, None, real, data, move):
            return reason
        after, titles = self._apply_fixes(path, target, real, data)
        names = {one.name for one in overlay(self._chosen, target, after).definitions}
        claims = {("path", target), *((name, move.host) for name in names)}
        if claims & self._claimed:
            return "another file is being moved to that place, or has that name"
        self._claimed |= claims
        withheld = self._withheld(path, target, real, after)
        return FileFix(path, real, data, after, (move.fix.title, *titles), target, withheld)

    def _apply_fixes(self, path: str, target: str | None, real: str, data: bytes) -> tuple[bytes, tuple[str, ...]]:
        """One fix at a time, since each moves the ranges of the rest."""
        steps: dict[bytes, tuple[str, ...]] = {data: ()}
        while len(steps) <= 4 * limits.DIAGNOSTICS_PER_FILE:
            titles = steps[data]
            offered = filter(self._wanted, overlay(self._chosen, target or path, data).diagnostics)
            edits = (one for one in offered if one.fix and one.fix.edits)
            edits = (one for one in edits if not self._objection_elsewhere(path, target, real, data, one))
            if (step := next(edits, None)) is None or step.fix is None:
                break
            data = apply_fix(data, step)
            if data in steps:  # two hosts pull in opposite ways; stop where a second run would stop too
                break
            steps[data] = (*titles, step.fix.title)
        return data, steps[data]

    def _withheld(self, path: str, target: str | None, real: str, data: bytes) -> str | None:
        """Why a fix that a host still suggests for this text is not made."""
        shown = {
            (one.host, one.code) for one in overlay(self._chosen, target or path, data).diagnostics if self._wanted(one)
        }
        hosts = {host for host, code in shown if code != "internal-error"}
        readers = (found.source for found in self._chosen.index.records[path].items if not found.is_settings)
        parsers = dict.fromkeys(source.parser for source in readers if source.host in hosts)
        suggested = (
            one for parser in parsers for one in parser(data).diagnostics if one.fix and (one.host, one.code) in shown
        )
        views = self._chosen, *self._others
        reasons = (self._objection_in(view, path, target, real, data, one) for one in suggested for view in views)
        return next(filter(None, reasons), None)

    def _objection_in(
        self, view: ViewState, path: str, target: str | None, real: str, data: bytes, diagnostic: Diagnostic
    ) -> str | None:
        candidates = view.index.candidates
        readers = (*candidates.at_path[path], *candidates.in_file(real))
        own = min(readers, key=lambda found: found.source.host != diagnostic.host, default=None)
        return view.index.fix_offers.objection_to_result(own, FixSubject(data), diagnostic, target) if own else None
