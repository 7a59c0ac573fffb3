"""What the editor said that it supports, as far as it changes an answer."""

from lsprotocol import types


def hover_kind(editor: types.ClientCapabilities) -> types.MarkupKind:
    """Its first choice. A hover was Markdown before LSP let an editor choose."""
    hover = editor.text_document and editor.text_document.hover
    kinds = (hover and hover.content_format) or ()
    return next((kind for kind in kinds if isinstance(kind, types.MarkupKind)), types.MarkupKind.Markdown)


def takes_snippets(editor: types.ClientCapabilities) -> bool:
    completion = editor.text_document and editor.text_document.completion
    return bool(completion and completion.completion_item and completion.completion_item.snippet_support)


def takes_code_actions(editor: types.ClientCapabilities) -> bool:
    """Otherwise a quick fix has to be a command."""
    actions = editor.text_document and editor.text_document.code_action
    return bool(actions and actions.code_action_literal_support)


def applies_edits(editor: types.ClientCapabilities) -> bool:
    return bool(editor.workspace and editor.workspace.apply_edit)


def watches_files(editor: types.ClientCapabilities) -> bool:
    watching = editor.workspace and editor.workspace.did_change_watched_files
    return bool(watching and watching.dynamic_registration)


def moves_files(editor: types.ClientCapabilities) -> bool:
    """In LSP, `resourceOperations` implies `documentChanges` unless that is denied. Neovim relies on it."""
    edits = editor.workspace and editor.workspace.workspace_edit
    if not edits or edits.document_changes is False:
        return False
    return types.ResourceOperationKind.Rename in (edits.resource_operations or ())
