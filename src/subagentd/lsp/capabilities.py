"""What the editor said that it supports, as far as it changes an answer."""

from lsprotocol import types


def hover_kind(editor: types.ClientCapabilities) -> types.MarkupKind:
    """Its first choice. A hover was Markdown before LSP let an editor choose."""
    hover = editor.text_document and editor.text_document.hover
    kinds = hover.content_format if hover else None
    return types.MarkupKind(kinds[0]) if kinds else types.MarkupKind.Markdown


def takes_code_actions(editor: types.ClientCapabilities) -> bool:
    """Otherwise a quick fix has to be a command."""
    actions = editor.text_document and editor.text_document.code_action
    return bool(actions and actions.code_action_literal_support)


def applies_edits(editor: types.ClientCapabilities) -> bool:
    return bool(editor.workspace and editor.workspace.apply_edit)


def moves_files(editor: types.ClientCapabilities) -> bool:
    """In LSP, `resourceOperations` implies `documentChanges` unless that is denied. Neovim relies on it."""
    edits = editor.workspace and editor.workspace.workspace_edit
    if not edits or edits.document_changes is False:
        return False
    return types.ResourceOperationKind.Rename in (edits.resource_operations or ())
