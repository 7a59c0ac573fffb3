"""From a host's diagnostics to those that clients get: placed, redacted where need be, and with only safe fixes."""

from collections.abc import Iterable

from msgspec.structs import replace

from subagentd.engine.candidates import Candidates
from subagentd.engine.safety import quoting
from subagentd.engine.safety.boundary import Boundary
from subagentd.engine.safety.fix_offers import FixOffers
from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import diagnose, published
from subagentd.hostkit.sources import Found, stem
from subagentd.model import Diagnostic, encodable

_FOREIGN = Fault(
    "invalid-field",
    "This path leads out of the project, to a file that does not look like an agent file",
    "Point it at an agent file, or remove it",
)


def disclosed(
    found: Found, diagnostics: Iterable[Diagnostic], candidates: Candidates, boundary: Boundary, fixes: FixOffers
) -> list[Diagnostic]:
    quotable = boundary.is_quotable(found, candidates.at_path[found.path])
    # A name that was only guessed from a line of the file is its text too.
    name = boundary.served_name(found) if quotable or found.is_settings or found.parsed.agent else None
    is_foreign = boundary.is_foreign(found)
    is_users = found.source.scope in ("user", "managed")
    shown = []
    for diagnostic in diagnostics:
        if quotable:
            one = quoting.within(found.outline, diagnostic)
        else:
            one = replace(published(diagnostic), fix=None)
            one = _of_foreign_file(found, one) if is_foreign else one
        shown.append(
            replace(
                one,
                path=found.path and encodable(found.path),
                name=one.name or name,
                message=encodable(one.message),
                cause=encodable(one.cause),
                effect=encodable(one.effect),
                remedy=encodable(one.remedy),
                fix=None if one.fix is None or fixes.objection(found, diagnostic) else one.fix,
                ignored=bool(found.path and not is_users and boundary.project.ignores(found.path, one)),
            )
        )
    return shown


def _of_foreign_file(found: Found, diagnostic: Diagnostic) -> Diagnostic:
    """What the host does stays. Why it does so, and where in the file, would tell what the file contains."""
    # Any host's message may cite the name, which is the file's text unless it comes from the path.
    reveals_name = found.name and found.name != stem(found.path or "") and found.name in diagnostic.message
    if diagnostic.range is None and not reveals_name:
        return replace(diagnostic, name=None)
    effect = diagnostic.effect if found.parsed.agent is None or diagnostic.range is None else "may misread it"
    return replace(diagnose(diagnostic.host, diagnostic.severity, _FOREIGN, effect), code=diagnostic.code)
