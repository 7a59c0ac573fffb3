"""From a host's diagnostics to those that clients get: placed, redacted where need be, and with only safe fixes."""

from collections.abc import Iterable

from msgspec.structs import replace

from subagentd.engine.candidates import Candidates
from subagentd.engine.safety.boundary import Boundary
from subagentd.engine.safety.fix_offers import FixOffers
from subagentd.hostkit.diagnostics import published
from subagentd.hostkit.sources import Found
from subagentd.model import Diagnostic, encodable


class Disclosure:
    def __init__(self, candidates: Candidates, boundary: Boundary, fixes: FixOffers) -> None:
        self._candidates = candidates
        self._boundary = boundary
        self._fixes = fixes

    def publish(self, found: Found, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        boundary = self._boundary
        quotable = boundary.is_quotable(found, self._candidates.at_path[found.path])
        # A name that was only guessed from a line of the file is its text too.
        name = found.name if quotable or found.is_settings or found.parsed.agent else None
        quotable &= not found.parsed.has_credentials
        is_users = found.source.scope in ("user", "managed")
        shown = []
        for diagnostic in diagnostics:
            one = published(diagnostic, quotable=quotable)
            shown.append(
                replace(
                    one,
                    path=found.path and encodable(found.path),
                    name=one.name or name,
                    severity="info" if found.source.notes_only else one.severity,
                    message=encodable(one.message),
                    cause=encodable(one.cause),
                    effect=encodable(one.effect),
                    remedy=encodable(one.remedy),
                    fix=None if one.fix is None or self._fixes.objection(found, one) else one.fix,
                    ignored=bool(found.path and not is_users and boundary.project.ignores(found.path, one)),
                )
            )
        return shown
