"""Name collisions that only a host can see. The engine reports those within one rank by itself."""

from collections.abc import Iterable
from itertools import islice

from msgspec.structs import replace

from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.result import with_diagnostics
from subagentd.hostkit.sources import Found
from subagentd.model import Severity

MOST_RELATED = 5


def colliding(
    found: Found, rivals: Iterable[Found], cause: str, effect: str, remedy: str, severity: Severity = "warning"
) -> Found:
    """For a host's `combine`: the definition, with a `name-collision` that points to its rivals."""
    diagnostic = diagnose(found.source.host, severity, Fault("name-collision", cause, remedy), effect)
    related = [rival.related("has the same name") for rival in islice(rivals, MOST_RELATED)]
    diagnostic = replace(diagnostic, range=found.parsed.name_range, related=related)
    return replace(found, parsed=with_diagnostics(found.parsed, diagnostic))
