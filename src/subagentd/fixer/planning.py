"""Work out each file's fixed text in memory. The engine decides which fixes are safe; this applies them."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import starmap

from msgspec import Struct

from subagentd import limits
from subagentd.answers.check import Scope
from subagentd.answers.validation import overlay
from subagentd.engine.project_snapshot import readers_of, speaks_for
from subagentd.engine.project_view import ProjectView
from subagentd.engine.view import ViewState
from subagentd.hostkit.fixes import apply_fix
from subagentd.hostkit.result import FixSubject, ParseResult
from subagentd.model import Diagnostic, encodable
from subagentd.vfs import syscalls

_Claim = tuple[str, str | None]
"""What a move takes for its file: a path, or a name in one host."""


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
    """One for each file where a host in the `chosen` view suggests a fix. `widest` shows who else reads the file."""
    scope = Scope(chosen)
    files = [
        (view, path, real)
        for unit, view in chosen.views.items()
        for path in sorted(filter(None, view.index.records))
        if speaks_for(unit, view, path) and scope.covers(path, real := view.index.candidates.real_path(path) or path)
    ]
    readers = readers_of(widest.views, {real for _, _, real in files})
    planned: dict[str, FileFix | Skipped] = {}
    claimed: dict[ViewState, set[_Claim]] = {view: set() for view in chosen.parts}
    for view, path, real in files:
        if isinstance(planned.get(real), FileFix):  # another link leads to it
            continue
        others = [one for one in readers[real] if one is not view]
        outcome = _FilePlanner(view, others, path, real, wanted).plan(claimed[view], user_files=user_files)
        if isinstance(outcome, FileFix):
            planned[real] = outcome
        elif outcome:
            planned.setdefault(real, Skipped(path, outcome))
    return list(planned.values())


@dataclass
class _FilePlanner:
    view: ViewState
    others: Collection[ViewState]
    """They may know of more hosts, and of more agents."""
    path: str
    real: str
    wanted: Callable[[Diagnostic], bool]
    target: str | None = None
    """Where it is moving to."""

    def plan(self, claimed: set[_Claim], *, user_files: bool) -> FileFix | str | None:
        """Or else why it is skipped. None if no host suggests a fix."""
        index = self.view.index
        record = index.records[self.path]
        shown = self._wanted_codes(record.diagnostics)
        items = (found for found in record.items if not found.is_settings)
        suggested = [(found, one) for found in items for one in _with_fixes(found.parsed, shown)]
        if not suggested:
            return None
        if reason := self._objection_to_file(user_files=user_files):
            return reason
        if offered := [one for one in record.diagnostics if one.fix and self.wanted(one)]:
            return self._fixed(offered, claimed)
        return next(filter(None, starmap(index.fix_offers.objection, suggested)), None)

    def _wanted_codes(self, diagnostics: Sequence[Diagnostic]) -> set[tuple[str, str]]:
        return {(one.host, one.code) for one in diagnostics if self.wanted(one)}

    def _objection_to_file(self, *, user_files: bool) -> str | None:
        """A file that is also a plugin's or the user's is treated as theirs, by whichever path it was reached."""
        indexes = (view.index for view in (self.view, *self.others))
        sharing = [(index.boundary, found) for index in indexes for found in index.candidates.in_file(self.real)]
        for boundary, found in sharing:
            if found.source.scope in ("plugin", "managed") and (reason := boundary.objection_to_writing(found)):
                return reason
        if not user_files and any(found.source.scope == "user" for _, found in sharing):
            return f"{encodable(self.real)} is a user-level file, which needs --fix-user"
        return None

    def _fixed(self, offered: list[Diagnostic], claimed: set[_Claim]) -> FileFix | str:
        path, real = self.path, self.real
        data = syscalls.read(real, limits.AGENT_FILE_BYTES)
        if not isinstance(data, bytes):
            return "it changed meanwhile"
        if path != encodable(path) or data.decode(errors="replace").encode() != data:
            return "its name or its text is not UTF-8"
        if not os.access(real, os.W_OK) or not os.stat(real).st_mode & 0o222:  # root may write to anything
            return f"{real} is read-only"
        titles: tuple[str, ...] = ()
        move = next((one for one in offered if one.fix and one.fix.move_to), None)
        if move and move.fix:
            if reason := self._objection(self.others, data, move):
                return reason
            self.target, titles = move.fix.move_to, (move.fix.title,)
        after, titles = self._edited(data, titles)
        result = overlay(self.view, self.target or path, after)
        if move:
            claims = {("path", self.target), *((one.name, move.host) for one in result.definitions)}
            if claims & claimed:
                return "another file is being moved to that place, or has that name"
            claimed |= claims
        withheld = self._withheld(after, self._wanted_codes(result.diagnostics))
        if after == data and not move:
            return withheld or "another tool would lose by the fix"
        return FileFix(path, real, data, after, titles, self.target, withheld)

    def _edited(self, data: bytes, titles: tuple[str, ...]) -> tuple[bytes, tuple[str, ...]]:
        """One fix at a time, since each moves the ranges of the rest."""
        steps = {data: titles}
        while len(steps) <= 4 * limits.DIAGNOSTICS_PER_FILE:
            titles = steps[data]
            offered = filter(self.wanted, overlay(self.view, self.target or self.path, data).diagnostics)
            edits = (one for one in offered if one.fix and one.fix.edits)
            step = next((one for one in edits if not self._objection(self.others, data, one)), None)
            if step is None or step.fix is None:
                break
            data = apply_fix(data, step)
            if data in steps:  # two hosts pull in opposite ways; stop where a second run would stop too
                break
            steps[data] = (*titles, step.fix.title)
        return data, steps[data]

    def _withheld(self, data: bytes, shown: set[tuple[str, str]]) -> str | None:
        """Why a fix that a host still suggests for this text is not made."""
        hosts = {host for host, code in shown if code != "internal-error"}
        readers = (found.source for found in self.view.index.records[self.path].items if not found.is_settings)
        parsers = dict.fromkeys(source.parser for source in readers if source.host in hosts)
        suggested = (one for parser in parsers for one in _with_fixes(parser(data), shown))
        return next(filter(None, (self._objection([self.view, *self.others], data, one) for one in suggested)), None)

    def _objection(self, views: Collection[ViewState], data: bytes, diagnostic: Diagnostic) -> str | None:
        for index in (view.index for view in views):
            readers = (*index.candidates.at_path[self.path], *index.candidates.in_file(self.real))
            own = min(readers, key=lambda found: found.source.host != diagnostic.host, default=None)
            if reason := own and index.fix_offers.objection_to_result(own, FixSubject(data), diagnostic, self.target):
                return reason
        return None


def _with_fixes(parsed: ParseResult, codes: set[tuple[str, str]]) -> list[Diagnostic]:
    return [one for one in parsed.diagnostics if one.fix and (one.host, one.code) in codes]
