"""The answers to the editor's requests."""

from contextlib import suppress

from lsprotocol import types
from pygls.uris import to_fs_path

from subagentd.errors import SubagentdError
from subagentd.lsp import positions, rendering
from subagentd.lsp.documents import Buffer, Documents
from subagentd.model import Diagnostic, Fix
from subagentd.protocol.messages import Validation

_MOST_SYMBOLS = 1000


async def _judged(documents: Documents, uri: str) -> tuple[Buffer, Validation] | None:
    """None for anything that is not an open agent file, and while the daemon is away."""
    if buffer := documents.buffers.get(to_fs_path(uri) or ""):
        with suppress(SubagentdError):
            verdict = await documents.judge(buffer)
            return (buffer, verdict) if verdict.recognized else None
    return None


async def _on_name(documents: Documents, uri: str, position: types.Position) -> tuple[Buffer, Validation] | None:
    judged = await _judged(documents, uri)
    place = judged and judged[0].name_range
    return judged if place and place.start.line == position.line else None


async def code_actions(
    documents: Documents, params: types.CodeActionParams, *, can_move: bool
) -> list[types.CodeAction]:
    if not (judged := await _judged(documents, params.text_document.uri)):
        return []
    buffer, verdict = judged
    fixes: dict[str, tuple[Fix, list[Diagnostic]]] = {}
    for one in verdict.diagnostics:
        near = not one.range or (
            one.range.start.line <= params.range.end.line and params.range.start.line <= one.range.end.line
        )
        if one.fix and near and (can_move or not one.fix.move_to):
            fixes.setdefault(repr(one.fix), (one.fix, []))[1].append(one)  # hosts often agree on a fix
    return [rendering.quick_fix(buffer.uri, fix, fixed, bom=buffer.has_bom) for fix, fixed in fixes.values()]


async def hover(documents: Documents, params: types.HoverParams) -> types.Hover | None:
    if not (judged := await _on_name(documents, params.text_document.uri, params.position)):
        return None
    buffer, verdict = judged
    own = next(iter(verdict.definitions), None)
    text = rendering.verdicts(own, verdict.diagnostics, documents.winners(buffer, own) if own else {})
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), buffer.name_range) if text else None


async def definition(documents: Documents, params: types.DefinitionParams) -> list[types.Location] | None:
    """The effective file. Two hosts can each have their own."""
    if not (judged := await _on_name(documents, params.text_document.uri, params.position)):
        return None
    buffer, verdict = judged
    winners = {one.id: one for own in verdict.definitions for one in documents.winners(buffer, own).values()}
    if winners:
        return [rendering.location(winner) for winner in winners.values()]
    if any("effective" in own.hosts.values() for own in verdict.definitions):
        return [types.Location(buffer.uri, buffer.name_range or positions.START)]
    # This file does not load, so another of its name may stand in for it.
    names = {one.name for one in verdict.diagnostics}
    mirror = documents.workspaces.mirror(buffer.workspace)
    return [rendering.location(one) for one in (mirror.effective if mirror else ()) if one.name in names] or None


async def completion(documents: Documents, params: types.CompletionParams) -> list[types.CompletionItem] | None:
    if not (judged := await _judged(documents, params.text_document.uri)):
        return None
    buffer = judged[0]
    if slot := positions.slot_at(buffer.text, params.position, is_toml=buffer.is_toml):
        with suppress(SubagentdError):
            known = await documents.client.fields(buffer.path, workspace=buffer.workspace)
            return rendering.completions(known.keys, slot, is_toml=buffer.is_toml)
    return None


async def symbols(documents: Documents, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    await documents.workspaces.settled()
    matching = [
        one for one in documents.workspaces.definitions() if one.path and _is_subsequence(params.query, one.name)
    ]
    matching.sort(key=lambda one: (one.name, one.state))
    return [rendering.symbol(one) for one in matching[:_MOST_SYMBOLS]]


def _is_subsequence(query: str, name: str) -> bool:
    letters = iter(name.lower())
    return all(letter in letters for letter in query.lower())
