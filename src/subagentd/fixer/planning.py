"""Work out each file's fixed text in memory. The engine decides which fixes are safe; this applies them."""

import os
from collections.abc import Callable, Iterator

from msgspec import Struct

from subagentd import limits
from subagentd.answers.validation import overlay
from subagentd.engine.index import PathRecord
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


class Skipped(Struct, frozen=True):
    path: str
    reason: str


class FixPlanner:
    def __init__(
        self,
        chosen: ViewState,
        widest: ViewState,
        *,
        user_files: bool,
        wanted: Callable[[Diagnostic], bool] = lambda one: not one.ignored,
    ) -> None:
        """Fixes come from the `chosen` view. `widest` shows who else a link leads to, whatever the flags."""
        self._chosen = chosen
        self._widest = widest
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
            shown = {(one.host, one.code) for one in record.diagnostics if self._wanted(one)}
            suggested = [
                (found, one)
                for found in record.items
                for one in found.parsed.diagnostics
                if one.fix and not found.is_settings and (one.host, one.code) in shown
            ]
            if not suggested or (real := suggested[0][0].real_path or path) in self._planned:
                continue
            outcome = self._objection_to_file(real) or self._plan(path, real, record)
            if isinstance(outcome, FileFix):
                self._planned.add(real)  # another link may lead to it
                yield outcome
            elif reason := outcome or next(filter(None, (index.fix_offers.objection(*one) for one in suggested)), None):
                skipped.append((real, Skipped(path, reason)))
        yield from (one for real, one in skipped if real not in self._planned)

    def _sharing(self, real: str) -> list[Found]:
        return [found for view in (self._chosen, self._widest) for found in view.index.candidates.in_file(real)]

    def _objection_to_file(self, real: str) -> str | None:
        """A file that is also a plugin's or the user's is treated as theirs, by whichever path it was reached."""
        boundary = self._chosen.index.boundary
        for found in self._sharing(real):
            if found.source.scope in ("plugin", "managed") and (reason := boundary.objection_to_writing(found)):
                return reason
        if not self._user_files and any(found.source.scope == "user" for found in self._sharing(real)):
            return f"{encodable(real)} is a user-level file, which needs --fix-user"
        return None

    def _plan(self, path: str, real: str, record: PathRecord) -> FileFix | str | None:
        """None when the engine offers no fix."""
        offered = [one.fix for one in record.diagnostics if one.fix and self._wanted(one)]
        if not offered:
            return None
        data = syscalls.read(real, limits.AGENT_FILE_BYTES)
        if not isinstance(data, bytes):
            return "it changed meanwhile"
        if path != encodable(path) or data.decode(errors="replace").encode() != data:
            return "its name or its text is not UTF-8"
        if not os.access(real, os.W_OK) or not os.stat(real).st_mode & 0o222:  # root may write to anything
            return f"{real} is read-only"
        move = next((fix for fix in offered if fix.move_to), None)
        if move is None or move.move_to is None:
            after, titles = self._apply_fixes(path, real, data)
            return FileFix(path, real, data, after, titles) if after != data else "another tool would lose by the fix"
        after, titles = self._apply_fixes(move.move_to, real, data)
        names = {one.name for one in overlay(self._chosen, move.move_to, after).definitions}
        claims = {("path", move.move_to), *((name, record.items[0].source.path) for name in names)}
        if claims & self._claimed:
            return "another file is being moved to that place, or has that name"
        self._claimed |= claims
        return FileFix(path, real, data, after, (move.title, *titles), move.move_to)

    def _apply_fixes(self, path: str, real: str, data: bytes) -> tuple[bytes, tuple[str, ...]]:
        """One fix at a time, since each moves the ranges of the rest."""
        steps: dict[bytes, tuple[str, ...]] = {data: ()}
        while len(steps) <= 4 * limits.DIAGNOSTICS_PER_FILE:
            titles = steps[data]
            offered = filter(self._wanted, overlay(self._chosen, path, data).diagnostics)
            step = next((one for one in offered if one.fix and one.fix.edits and self._is_safe(real, data, one)), None)
            if step is None or step.fix is None:
                break
            data = apply_fix(data, step)
            if data in steps:  # two hosts pull in opposite ways; stop where a second run would stop too
                break
            steps[data] = (*titles, step.fix.title)
        return data, steps[data]

    def _is_safe(self, real: str, data: bytes, diagnostic: Diagnostic) -> bool:
        """For the hosts that only the widest view knows of."""
        index = self._widest.index
        readers = () if self._widest is self._chosen else index.candidates.in_file(real)
        own = next((found for found in readers if found.source.host == diagnostic.host), None)
        return not (own and index.fix_offers.objection_to_edit(own, FixSubject(data), diagnostic))
