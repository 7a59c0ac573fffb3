"""Who answers in Copilot CLI: files compete first by id, which comes from the path, and then by name."""

from functools import lru_cache

from msgspec.structs import replace

from subagentd.formats.document import Fault, cite
from subagentd.hostkit.diagnostics import as_note, diagnose
from subagentd.hostkit.result import ParseResult, named
from subagentd.hostkit.sources import Found, Location, Reason, Source
from subagentd.hosts.copilot.builtins import narrowed_by
from subagentd.hosts.copilot.rules import FOR_VSCODE
from subagentd.model import Diagnostic, Severity, encodable

_RESERVED = "general-purpose"
_PREFERRED_SUFFIX = ".agent.md"


@lru_cache(maxsize=16)  # ranking asks several times running
def _id(source: Source, path: str) -> str:
    steps = Location(source, path, path).steps
    name = steps[-1]
    steps[-1] = name.removesuffix(_PREFERRED_SUFFIX if name.endswith(_PREFERRED_SUFFIX) else ".md")
    return "--".join(steps) if source.plugin is None else f"{source.plugin}:{steps[-1]}"


def _id_of(found: Found) -> str | None:
    return found.path and _id(found.source, found.path)


def place(at: Location, parsed: ParseResult) -> ParseResult:
    if parsed.agent is None and at.path.upper().endswith("/README.MD"):
        return ParseResult(diagnostics=tuple(map(_as_readme, parsed.diagnostics)))
    # In a plugin, `name` is only a label.
    return parsed if parsed.name and at.source.plugin is None else named(parsed, _id(at.source, at.path))


def _as_readme(diagnostic: Diagnostic) -> Diagnostic:
    """Giving it frontmatter would make it an agent."""
    if diagnostic.severity != "info" or diagnostic.code != "no-frontmatter":
        return as_note(diagnostic)
    fault = Fault(
        "no-frontmatter", diagnostic.cause, "That does no harm. To end it, move the README out of this folder"
    )
    return replace(diagnose("copilot", "info", fault, diagnostic.effect), range=diagnostic.range)


def keys(found: Found) -> tuple[str, ...]:
    """The second is for links: of several paths to one file in an agents folder, one counts."""
    if not found.path:  # a file with a built-in's name for its id can narrow that built-in
        return (f"\0id {found.name}",)
    return f"\0id {_id_of(found)}", f"\0file {found.source.order} {found.real_path or found.path}"


def combine(candidates: list[Found], disabled: frozenset[str] | None) -> list[Found]:
    paths = {found.path for found in candidates}
    first_paths: dict[object, Found] = {}
    holders: dict[str, Found] = {}
    combined = []
    for found in candidates:
        if found.path:
            first = first_paths.setdefault((found.source, found.real_path or found.path), found)
            found = _hidden(found, paths) or (found if first is found else _second_path(found, first))
        if found.parsed.agent and (own_id := _id_of(found)):
            holder = holders.setdefault(own_id, found)
            found = _reserved(found, own_id) if holder is found else _displaced(found, holder, own_id, disabled)
        combined.append(found)
    return [_as_files_leave_it(one, holders) if one.source.scope == "builtin" else one for one in combined]


def _as_files_leave_it(builtin: Found, by_id: dict[str, Found]) -> Found:
    """The best ranked file with its name, or with that for its id, decides. A disabled one does too."""
    files = (one for own_id, one in by_id.items() if _RESERVED not in (own_id, one.name))
    file = next((one for one in files if builtin.name in (_id_of(one), one.name)), None)
    return narrowed_by(builtin, file) if file else builtin


def winners(active: list[Found]) -> list[Found]:
    by_id: dict[object, Found] = {}
    by_name: dict[str | None, Found] = {}
    holders = [by_id.setdefault(_id_of(found) or found, found) for found in active]
    for holder in by_id.values():
        by_name.setdefault(holder.name, holder)
    return [by_name[one.name] if one.name == found.name else one for found, one in zip(active, holders, strict=True)]


def _refused(found: Found, severity: Severity, fault: Fault, effect: str) -> Found:
    return replace(found, parsed=ParseResult(name=found.name, diagnostics=(found.diagnose(severity, fault, effect),)))


def _hidden(found: Found, paths: set[str | None]) -> Found | None:
    """`a.agent.md` hides `a.md` before either is read."""
    path = found.path or ""
    preferred = path.removesuffix(".md") + _PREFERRED_SUFFIX
    if path.endswith(_PREFERRED_SUFFIX) or preferred not in paths:
        return None
    cause = f"{cite(encodable(preferred.rpartition('/')[2]))} in this folder has the same id"
    return _refused(found, "warning", Fault("name-collision", cause, "Rename or remove one"), "never reads this file")


def _second_path(found: Found, first: Found) -> Found:
    cause = f"This is a second path to {cite(encodable((first.path or '').rpartition('/')[2]))} in one agents folder"
    fault = Fault("name-collision", cause, "Remove one, since the order of the folder decides which")
    return _refused(found, "info", fault, "loads only one of them")


def _reserved(found: Found, own_id: str) -> Found:
    if _RESERVED not in (own_id, found.name):
        return found
    what, remedy = ("name", "Choose another") if found.name == _RESERVED else ("id", "Rename the file")
    fault = Fault("invalid-field", f"The {what} `{_RESERVED}` is reserved", remedy)
    if found.parsed.agent and found.parsed.agent.extra.get("target") == "vscode":
        return _refused(found, "info", fault, FOR_VSCODE)
    return _refused(found, "error", fault, "does not load this file")


def _displaced(found: Found, holder: Found, own_id: str, disabled: frozenset[str] | None) -> Found:
    """A better ranked file has its id. It vanishes, even if that file then does not answer."""
    cause = f"A file that ranks higher has the same id, {cite(own_id)}"
    if _RESERVED in (own_id, holder.name) or holder.name in (disabled or ()):
        return replace(found, inactive=Reason(cause, "Rename one of the files", holder.path))
    if holder.name == found.name:
        return found
    fault = Fault("name-collision", cause, "Rename one of the files")
    found = found.noting(
        "warning", fault, "drops this agent although its name differs", holder.related("has the same id")
    )
    return replace(found, explanation=f"Both have the id {cite(own_id)}, and that one ranks higher")
