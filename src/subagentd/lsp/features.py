"""The answers to the editor's requests."""

from contextlib import suppress

from lsprotocol import types
from pygls.uris import to_fs_path

from subagentd.errors import SubagentdError
from subagentd.lsp import completion, positions, rendering, slots, wording
from subagentd.lsp.documents import Documents, Validated
from subagentd.model import Definition, Diagnostic, Fix

_MOST_SYMBOLS = 1000


async def _validated(documents: Documents, uri: str) -> Validated | None:
    """None for anything that is not an open agent or settings file, and while the daemon is away."""
    if buffer := documents.buffers.get(to_fs_path(uri) or ""):
        with suppress(SubagentdError):
            return await documents.validate(buffer)
    return None


def _named_at(validated: Validated, position: types.Position) -> tuple[Definition, types.Range] | None:
    """The definition whose name is on this line, and that name's range."""
    places = [(one, validated.buffer.name_range(one.name)) for one in validated.definitions]
    on_line = [(one, place) for one, place in places if place.start.line == position.line]
    return min(on_line, key=lambda item: abs(item[1].start.character - position.character), default=None)


async def quick_fixes(documents: Documents, uri: str, lines: range, *, can_move: bool) -> list[types.CodeAction]:
    """Only what `validate` offers, since the daemon has vetted that."""
    if not (validated := await _validated(documents, uri)):
        return []
    fixes: dict[str, tuple[Fix, list[Diagnostic]]] = {}
    for one in filter(rendering.is_shown, validated.diagnostics):
        near = not one.range or (one.range.start.line < lines.stop and lines.start <= one.range.end.line)
        if one.fix and near and (can_move or not one.fix.move_to):
            fixes.setdefault(repr(one.fix), (one.fix, []))[1].append(one)  # hosts often agree on a fix
    return [rendering.quick_fix(validated.buffer, fix, fixed) for fix, fixed in fixes.values()]


async def hover(documents: Documents, params: types.HoverParams, kind: types.MarkupKind) -> types.Hover | None:
    validated = await _validated(documents, params.text_document.uri)
    if not (validated and (named := _named_at(validated, params.position))):
        return None
    own, place = named
    text = wording.hover(own, markdown=kind == types.MarkupKind.Markdown)
    return types.Hover(types.MarkupContent(kind, text), None if place is positions.START else place)


async def definition(documents: Documents, params: types.DefinitionParams) -> list[types.Location] | None:
    """The effective file. Two hosts can each have their own."""
    validated = await _validated(documents, params.text_document.uri)
    if not (validated and (named := _named_at(validated, params.position))):
        return None
    own, place = named
    wins = any(verdict.wins for verdict in own.verdicts.values())
    return rendering.winners(own) or ([types.Location(validated.buffer.uri, place)] if wins else None)


async def completions(
    documents: Documents, params: types.CompletionParams, *, snippets: bool
) -> types.CompletionList | None:
    if not (validated := await _validated(documents, params.text_document.uri)):
        return None
    buffer = validated.buffer
    if not (slot := slots.slot_at(buffer.text, params.position, buffer.syntax)):
        return None
    taken = completion.offered_by_editor(buffer.language, buffer.path, slot)
    items = completion.items(validated.place.keys, slot, buffer.syntax, snippets=snippets, but=taken)
    return types.CompletionList(completion.was_asked_for(slot, params.context), items)


async def symbols(documents: Documents, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    await documents.workspaces.ready()
    matching = [
        one for one in documents.workspaces.definitions() if one.path and _is_subsequence(params.query, one.name)
    ]
    matching.sort(key=lambda one: (one.name, one.state))
    return rendering.symbols(matching[:_MOST_SYMBOLS])


def _is_subsequence(query: str, name: str) -> bool:
    letters = iter(name.lower())
    return all(letter in letters for letter in query.lower())
