"""Which fixes are offered in one view, and why the others are withheld.

The index asks this of every fix, so `list`, `validate` and `--fix` agree.
"""

import os
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from subagentd.defects import Defects
from subagentd.engine.candidates import Candidates
from subagentd.engine.safety import fix_outcomes, fix_vetting, quoting
from subagentd.engine.safety.boundary import Boundary
from subagentd.engine.safety.fix_outcomes import Outcome
from subagentd.hostkit import misplaced
from subagentd.hostkit.result import FixSubject, ParseResult
from subagentd.hostkit.sources import Found, Location, Source
from subagentd.hosts import HOSTS
from subagentd.model import Diagnostic, encodable


class FixOffers:
    """`in_use` is None in one host's view, which does not know who else is in use, and so protects all who might be."""

    def __init__(
        self, candidates: Candidates, boundary: Boundary, in_use: Collection[str] | None, defects: Defects
    ) -> None:
        self._candidates = candidates
        self._boundary = boundary
        self._in_use = in_use
        self._defects = defects

    def objection(self, found: Found, diagnostic: Diagnostic) -> str | None:
        """Why a diagnostic's fix is not offered."""
        if reason := self._boundary.objection_to_writing(found):
            return reason
        if diagnostic.fix and quoting.fix_within(found.outline, diagnostic.fix) is None:
            return "the fix would rewrite lines that may contain secrets"
        subject = found.parsed.fix_subject
        if subject is None or not self._boundary.is_quotable(found, self._candidates.at_path[found.path]):
            return f"its real path, {encodable(found.real_path or '')}, is not an agent file"
        try:
            target = diagnostic.fix.move_to if diagnostic.fix else None
            reason = self._objection_to_target(found, target) if target else None
            return reason or self.objection_to_result(found, subject, diagnostic)
        except Exception as error:  # the trials run hosts' parsers
            self._defects.record(error, stage="fix", host=found.source.host, path=encodable(found.path or ""))
            return "subagentd failed while it tried the fix"

    def objection_to_result(
        self, found: Found, subject: FixSubject, diagnostic: Diagnostic, moved_to: str | None = None
    ) -> str | None:
        """By what every tool would make of the fixed file. `moved_to` is where an earlier fix has put it."""
        target = diagnostic.fix.move_to if diagnostic.fix else None
        sharing = _moved(self._sharing(found), moved_to)
        own = sharing[0]
        readers = [self._as_read(one, own, subject) for one in sharing if one is own or self._is_in_use(one.source)]
        readers += self._unseen_readers(own, subject, sharing)
        if not target:
            readers = [one for one in readers if one.is_agent_file]
            known = {one.source.parser: one.parsed for one in readers}
            origins = tuple(dict.fromkeys(one.source.origin for one in sharing))
            if reason := fix_vetting.objection_to_edit(subject, diagnostic, known, origins):
                return reason
            readers = [one for one in readers if not fix_vetting.stays_refused(one.parsed, diagnostic)]
            is_plain = fix_vetting.only_describes(subject, diagnostic, [one.name for one in readers])
            is_plain &= not any(HOSTS[one.source.host].fails_on_values for one in readers)
            if not readers or (is_plain and fix_outcomes.affects_no_other(found, readers, self._candidates)):
                return None
        outcomes = [
            Outcome(before, _placed(after, fix_vetting.trial(subject, diagnostic, after.source.parser)))
            for before, after in zip(readers, _moved(readers, target), strict=True)
            if after.is_agent_file
        ]
        only_reads = any(one.changes_agent for one in outcomes) and fix_vetting.lists_only_readers(subject)
        return fix_outcomes.objection(found, outcomes, self._candidates, only_reads=only_reads)

    def _objection_to_target(self, found: Found, target: str) -> str | None:
        if reason := self._boundary.objection_to_target(found, target):
            return reason
        *folders, name = Location(found.source, found.path or "", "").steps
        for step in (*folders, *name.split(".")[1:-1]):
            if misplaced.MAYBE_PARKED.search(step):
                return f"`{step}` in its path suggests that it was put aside on purpose"
        self._candidates.depend(found, [target])
        return f"{target} exists already" if self._candidates.at_path[target] else None

    def _is_in_use(self, source: Source) -> bool:
        return self._in_use is None or source.host in self._in_use

    def _sharing(self, found: Found) -> list[Found]:
        """It comes first."""
        others = (one for one in self._candidates.in_file(found.real_path) if one is not found and not one.is_settings)
        return [found, *sorted(others, key=lambda one: (one.source.host, one.source.order, one.path or ""))]

    def _as_read(self, one: Found, found: Found, subject: FixSubject) -> Found:
        """The subject may be other text than was parsed: unsaved, or partly fixed."""
        if not one.is_agent_file or (one.digest == found.digest and subject is found.parsed.fix_subject):
            return one
        return _placed(one, fix_vetting.reading(subject, one.source.parser))

    def _unseen_readers(self, found: Found, subject: FixSubject, sharing: list[Found]) -> Iterator[Found]:
        """Those that one host's view does not ask."""
        source = found.source
        if source.plugin is not None or self._in_use is not None:
            return
        seen = {one.source.host for one in sharing}
        for host, parser in fix_vetting.possible_readers(source.origin).items():
            if host not in seen and not HOSTS[host].spared_only_in_use:
                theirs = replace(source, host=host, parser=parser)
                before = fix_vetting.reading(subject, parser) if found.is_agent_file else ParseResult()
                yield _placed(replace(found, source=theirs), before)


def _moved(readers: list[Found], target: str | None) -> list[Found]:
    """With the first one's path changed, for it and for every other host that has the file by that path."""
    if target is None:
        return readers
    first = readers[0]
    return [
        replace(one, path=target, is_agent_file=one is first or misplaced.classify(one.source, target, ()) is True)
        if one.path == first.path
        else one
        for one in readers
    ]


def _placed(found: Found, parsed: ParseResult) -> Found:
    source, path = found.source, found.path or ""
    if source.not_searched:  # it is moving to the folder that is searched
        source = replace(source, path=source.not_searched.path or os.path.dirname(path), not_searched=None)
    placed = HOSTS[source.host].place(Location(source, path, found.real_path or path), parsed)
    return replace(found, source=source, parsed=placed)
