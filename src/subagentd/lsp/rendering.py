"""Converts the daemon's diagnostics, fixes and definitions to LSP's types."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from lsprotocol import types

from subagentd import manual
from subagentd.lsp import positions, wording
from subagentd.lsp.documents import Buffer
from subagentd.lsp.positions import to_lsp, uri_of
from subagentd.model import Definition, Diagnostic, Fix
from subagentd.protocol.messages import Effect

SOURCE = "subagentd"
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
}
_code_url = lru_cache(manual.code_url)  # it looks at the disk


def is_shown(diagnostic: Diagnostic) -> bool:
    """Not what the project ignores, and not the remark that a README among the agents is no agent."""
    return not (diagnostic.ignored or (diagnostic.severity == "info" and diagnostic.code == "no-frontmatter"))


def diagnostics(found: Iterable[Diagnostic], *, bom: bool) -> list[types.Diagnostic]:
    return [_diagnostic(one, bom=bom) for one in found if is_shown(one)]


def _diagnostic(one: Diagnostic, *, bom: bool) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(types.Location(uri_of(other.path), to_lsp(other.range)), other.message)
        for other in one.related
        if other.path
    ]
    return types.Diagnostic(
        to_lsp(one.range, after_bom=bom and one.code != "encoding"),
        one.message,
        _SEVERITIES["info" if one.needs_consent else one.severity],  # as `check .` finds no fault there
        one.code,
        code_description=types.CodeDescription(_code_url(one.code)),
        source=SOURCE,
        related_information=related or None,
    )


def _location(path: str, name: str) -> types.Location:
    return types.Location(uri_of(path), positions.name_range_on_disk(path, name))


def winners(loser: Definition) -> list[types.Location]:
    """The files that hosts take in its place, once each."""
    paths = dict.fromkeys(one.decided_by for one in loser.verdicts.values() if one.winner)
    return [_location(path, loser.name) for path in paths if path]


def shadow_hints(definitions: Iterable[Definition], name_range: Callable[[str], types.Range]) -> list[types.Diagnostic]:
    return [
        types.Diagnostic(
            name_range(loser.name),
            message,
            types.DiagnosticSeverity.Hint,
            "shadowed",
            source=SOURCE,
            related_information=[types.DiagnosticRelatedInformation(one, "wins") for one in winners(loser)] or None,
        )
        for loser in definitions
        if (message := wording.shadow_hint(loser))
    ]


def marks(effects: Iterable[Effect], *, bom: bool) -> list[types.Diagnostic]:
    """They are no faults, so `check` does not have them."""
    note = types.DiagnosticSeverity.Information
    return [
        types.Diagnostic(to_lsp(one.range, after_bom=bom), wording.effect(one), note, one.kind, source=SOURCE)
        for one in effects
        if one.kind != "narrows"
    ]


def quick_fix(buffer: Buffer, fix: Fix, fixed: list[Diagnostic]) -> types.CodeAction:
    if fix.move_to:
        edit = types.WorkspaceEdit(document_changes=[types.RenameFile(buffer.uri, uri_of(fix.move_to))])
    else:
        after_bom = buffer.has_bom and fixed[0].code != "encoding"
        edits = [types.TextEdit(to_lsp(one.range, after_bom=after_bom), one.new_text) for one in fix.edits]
        edit = types.WorkspaceEdit(changes={buffer.uri: edits})
    shown = diagnostics(fixed, bom=buffer.has_bom)
    return types.CodeAction(fix.title, types.CodeActionKind.QuickFix, shown, is_preferred=True, edit=edit)


def symbols(definitions: Iterable[Definition]) -> list[types.SymbolInformation]:
    return [
        types.SymbolInformation(
            _location(one.path, one.name), one.name, types.SymbolKind.Object, container_name=wording.summary(one)
        )
        for one in definitions
        if one.path
    ]
