"""Turn a fault into a diagnostic: its cause, what the host does about it, and the remedy."""

from collections.abc import Callable

from msgspec.structs import asdict, replace

from subagentd.catalog import TITLES
from subagentd.formats.document import Fault, with_excerpts, without_excerpts
from subagentd.formats.text import Lines
from subagentd.model import Diagnostic, Edit, Fix, Severity

NO_START = "does not start"
_LONGEST_CLAUSE = 80


class _Quoting(Diagnostic, frozen=True, kw_only=True, gc=False):
    """A diagnostic whose message quotes its file. It never leaves the engine: `published` picks one wording."""

    marked: dict[str, str]
    """Each of its texts, with the excerpts marked."""
    variable: str | None


def diagnose(host: str, severity: Severity, fault: Fault, effect: str, lines: Lines | None = None) -> Diagnostic:
    """`effect` is what the host does about the fault, such as "ignores it"."""
    if len(fault.cause) > _LONGEST_CLAUSE or ", which " in fault.cause or ", and " in fault.cause:
        marked = f"{fault.cause}. As a result, {TITLES[host]} {effect}. {fault.remedy}."
    else:
        marked = f"{fault.cause}, so {TITLES[host]} {effect}. {fault.remedy}."
    place = lines.range(fault.span) if lines and fault.span else None
    change = fault.fix
    fix = Fix(with_excerpts(change.title), (Edit(lines.range(change.span), change.text),)) if lines and change else None
    diagnostic = Diagnostic(
        host=host,
        severity=severity,
        code=fault.code,
        message=with_excerpts(marked),
        cause=with_excerpts(fault.cause),
        effect=with_excerpts(effect),
        remedy=with_excerpts(fault.remedy),
        range=place,
        fix=fix,
    )
    if diagnostic.message == marked:
        return diagnostic
    parts = {"message": marked, "cause": fault.cause, "effect": effect, "remedy": fault.remedy}
    return _Quoting(**asdict(diagnostic), marked=parts, variable=fault.variable)


def diagnose_unread(host: str, fault: Fault, effect: str) -> Diagnostic:
    """For a file that gave no parse result. If that is our own defect, nothing is claimed of the host."""
    return internal_error(host) if fault.code == "internal-error" else diagnose(host, "error", fault, effect)


def variable_of(diagnostic: Diagnostic) -> str | None:
    """That of its fault, which always quotes it."""
    return diagnostic.variable if isinstance(diagnostic, _Quoting) else None


def as_note(diagnostic: Diagnostic) -> Diagnostic:
    return replace(diagnostic, severity="info", fix=None)


def published(diagnostic: Diagnostic, may_quote: Callable[[str], bool] = lambda _piece: False) -> Diagnostic:
    """With only those pieces of the file's text that it `may_quote`."""
    fields = asdict(diagnostic)
    fields.pop("variable", None)
    fields |= {part: without_excerpts(text, may_quote) for part, text in fields.pop("marked", {}).items()}
    return Diagnostic(**fields)


def host_fails(host: str, cause: str = "This file has an error", effect: str = NO_START) -> Diagnostic:
    return diagnose(host, "error", Fault("host-fails", cause, "Fix it, or move it away"), effect)


def internal_error(host: str, subject: str = "this file") -> Diagnostic:
    cause, remedy = f"subagentd failed on {subject}, so it cannot say what {TITLES[host]} loads", "Please report this"
    message = f"{cause}. {remedy}."
    return Diagnostic(host=host, severity="error", code="internal-error", message=message, cause=cause, remedy=remedy)
