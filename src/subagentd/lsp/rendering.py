"""The daemon's answers in LSP's terms."""

import re
from collections.abc import Iterable, Sequence

from lsprotocol import types

from subagentd.catalog import TITLES
from subagentd.lsp import positions
from subagentd.lsp.positions import Slot, to_lsp, uri_of
from subagentd.model import Definition, Diagnostic, Fix, Key

SOURCE = "subagentd"
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
}


def is_shown(diagnostic: Diagnostic) -> bool:
    """A note among the agents is not an agent file."""
    return not (diagnostic.severity == "info" and diagnostic.code == "no-frontmatter")


def diagnostic(one: Diagnostic, *, bom: bool = False) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(types.Location(uri_of(other.path), positions.START), other.message)
        for other in one.related
        if other.path
    ]
    return types.Diagnostic(
        to_lsp(one.range, after_bom=bom and one.code != "encoding"),
        one.message,
        _SEVERITIES[one.severity],
        one.code,
        source=SOURCE,
        related_information=related or None,
    )


def location(definition: Definition) -> types.Location:
    path = definition.path or ""
    return types.Location(uri_of(path), positions.name_range_on_disk(path))


def shadow_hint(place: types.Range, winners: dict[str, Definition]) -> types.Diagnostic:
    """`winners` holds, for each host in which the definition is shadowed, the one that it loads."""
    by_id = {winner.id: winner for winner in winners.values()}
    message = " ".join(f"{TITLES.get(host, host)} loads {winner.path} instead." for host, winner in winners.items())
    return types.Diagnostic(
        place,
        f"This definition is shadowed. {message}",
        types.DiagnosticSeverity.Hint,
        "shadowed",
        source=SOURCE,
        related_information=[
            types.DiagnosticRelatedInformation(location(one), "is effective") for one in by_id.values()
        ],
    )


def quick_fix(uri: str, fix: Fix, fixed: list[Diagnostic], *, bom: bool) -> types.CodeAction:
    if fix.move_to:
        edit = types.WorkspaceEdit(document_changes=[types.RenameFile(uri, uri_of(fix.move_to))])
    else:
        after_bom = bom and fixed[0].code != "encoding"
        edits = [types.TextEdit(to_lsp(one.range, after_bom=after_bom), one.new_text) for one in fix.edits]
        edit = types.WorkspaceEdit(changes={uri: edits})
    diagnostics = [diagnostic(one, bom=bom) for one in fixed]
    return types.CodeAction(fix.title, types.CodeActionKind.QuickFix, diagnostics, is_preferred=True, edit=edit)


def verdicts(definition: Definition | None, diagnostics: Iterable[Diagnostic], winners: dict[str, Definition]) -> str:
    """Markdown, with a line for each host."""
    reasons: dict[str, str] = {}
    for one in diagnostics:
        if one.severity == "error" or one.code in ("inactive", "misplaced"):
            reasons.setdefault(one.host, one.message)
    states = {**dict.fromkeys(reasons, "rejected"), **(definition.hosts if definition else {})}
    lines = [f"**{_escaped(definition.name)}** ({definition.scope})", ""] if definition else []
    for host, state in states.items():
        detail = f" by {winners[host].path}" if state == "shadowed" and host in winners else ""
        detail = f". {reasons[host]}" if state in ("rejected", "inactive") and host in reasons else detail
        lines.append(f"- {TITLES.get(host, host)} (`{host}`): **{state}**{_escaped(detail)}")
    return "\n".join(lines)


def _escaped(text: str) -> str:
    """No link, image or tag from a file may take effect."""
    return re.sub(r"[\\\[\]<>*]", r"\\\g<0>", " ".join(text.splitlines()))


def completions(keys: Sequence[Key], slot: Slot, *, is_toml: bool) -> list[types.CompletionItem]:
    if slot.key is None:
        return [
            types.CompletionItem(
                key.name,
                kind=types.CompletionItemKind.Property,
                detail=key.summary,
                insert_text=f"{key.name} = " if is_toml else f"{key.name}: ",
                sort_text=f"{at:03}",
            )
            for at, key in enumerate(keys)
            if slot.keys_present.isdisjoint((key.name, *key.spellings))
        ]
    quote = '"' if is_toml and slot.typed.strip()[:1] not in ("'", '"') else ""
    space = "" if slot.typed else " "
    return [
        types.CompletionItem(
            value, kind=types.CompletionItemKind.EnumMember, insert_text=f"{space}{quote}{value}{quote}"
        )
        for key in keys
        if slot.key in (key.name, *key.spellings)
        for value in key.values
    ]


def symbol(definition: Definition) -> types.SymbolInformation:
    return types.SymbolInformation(
        location=location(definition),
        name=definition.name,
        kind=types.SymbolKind.Object,
        container_name=f"{definition.origin} {definition.scope}, {definition.state}",
    )
