"""Which fixes are offered in one view, and why the others are withheld."""

from collections.abc import Collection

from subagentd.defects import Defects
from subagentd.engine.candidates import Candidates, name_key
from subagentd.engine.safety import fix_vetting
from subagentd.engine.safety.boundary import Boundary
from subagentd.hostkit.result import FixSubject
from subagentd.hostkit.sources import Found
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
        if found.parsed.has_credentials:
            return "it contains credentials"
        subject = found.parsed.fix_subject
        if subject is None or not self._boundary.is_quotable(found, self._candidates.at_path[found.path]):
            return f"its real path, {encodable(found.real_path or '')}, is not an agent file"
        try:
            if diagnostic.fix and diagnostic.fix.move_to:
                return self._objection_to_move(found, subject, diagnostic.fix.move_to)
            return self.objection_to_edit(found, subject, diagnostic)
        except Exception as error:  # the trials run hosts' parsers
            self._defects.record(error, stage="fix", host=found.source.host, path=encodable(found.path or ""))
            return "subagentd failed while it tried the fix"

    def objection_to_edit(self, found: Found, subject: FixSubject, diagnostic: Diagnostic) -> str | None:
        origins = dict.fromkeys(one.source.origin for one in (found, *self._sharing(found)))
        hosts = dict.fromkeys(host for origin in origins for host in fix_vetting.possible_readers(origin))
        return fix_vetting.objection_to_edit(subject, diagnostic, self._readers(found, subject), tuple(hosts))

    def _objection_to_move(self, found: Found, subject: FixSubject, target: str) -> str | None:
        if reason := self._boundary.objection_to_target(found, target):
            return reason
        if self._candidates.at_path[target]:
            return f"{target} exists already"
        rivals = self._candidates.with_key[name_key(found.source.host, found.name or "")]
        if any(rival.parsed.agent and target.startswith(f"{rival.source.path}/") for rival in rivals):
            return "once moved, it would collide with another agent of its name"
        return fix_vetting.objection_to_move(subject, self._readers(found, subject))

    def _sharing(self, found: Found) -> list[Found]:
        sharing = (one for one in self._candidates.in_file(found.real_path) if not one.is_settings)
        return sorted(sharing, key=lambda one: (one.source.host, one.source.order))

    def _readers(self, found: Found, subject: FixSubject) -> fix_vetting.Readers:
        readers: fix_vetting.Readers = {}
        for one in (found, *self._sharing(found)):
            if one is found or self._in_use is None or one.source.host in self._in_use:
                # The subject may be other text than was parsed: unsaved, or partly fixed.
                is_current = one.is_agent_file and one.digest == found.digest and subject is found.parsed.fix_subject
                readers.setdefault(one.source.parser, one.parse.value if is_current and one.parse else None)
        if self._in_use is None and found.source.plugin is None:
            for parser in fix_vetting.possible_readers(found.source.origin).values():
                readers.setdefault(parser, None)
        return readers
