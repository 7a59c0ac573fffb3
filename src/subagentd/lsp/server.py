"""Joins pygls to the desk and the features."""

import asyncio
import os
import warnings
from collections.abc import Generator
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.uris import to_fs_path

from subagentd.client.asynchronous import AsyncClient
from subagentd.lsp import features
from subagentd.lsp.documents import Documents
from subagentd.lsp.positions import uri_of
from subagentd.version import __version__


class _Utf16Protocol(LanguageServerProtocol):
    """The daemon's ranges are in UTF-16, which every editor must support; pygls would take the editor's favourite."""

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        if params.capabilities.general:
            params.capabilities.general.position_encodings = None
        return (yield from super().lsp_initialize(params))


class _Server(LanguageServer):
    def __init__(self, socket: str | None) -> None:
        # Whole texts, because pygls splits lines at characters where LSP does not.
        super().__init__("subagentd", __version__, types.TextDocumentSyncKind.Full, protocol_cls=_Utf16Protocol)
        self.documents = Documents(AsyncClient(socket, start=True), self.text_document_publish_diagnostics, self.warn)
        self.showing: asyncio.Task[None] | None = None

    def warn(self, message: object, *_: object, **__: object) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"subagentd: {message}"))

    def take_folders(self, uris: list[str]) -> None:
        self.documents.set_folders([os.path.normpath(path) for uri in uris if (path := to_fs_path(uri))])

    def take_text(self, uri: str, version: int) -> None:
        if uri.startswith("file:") and (path := to_fs_path(uri)):
            self.documents.edit(uri, path, self.workspace.get_text_document(uri).source, version)

    @property
    def can_move_files(self) -> bool:
        edits = self.client_capabilities.workspace and self.client_capabilities.workspace.workspace_edit
        return bool(edits and types.ResourceOperationKind.Rename in (edits.resource_operations or ()))


def serve(socket: str | None) -> None:
    server = _Server(socket)
    warnings.showwarning = server.warn
    _follow_editor(server)
    _answer_requests(server)
    server.start_io()


def _follow_editor(server: _Server) -> None:
    @server.feature(types.INITIALIZED)
    def initialized(_params: types.InitializedParams) -> None:
        root = server.workspace.root_uri
        server.take_folders(list(server.workspace.folders) or ([root] if root else []))
        server.showing = asyncio.create_task(server.documents.keep_showing())

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(params: types.DidChangeWorkspaceFoldersParams) -> None:
        removed = {os.path.normpath(to_fs_path(folder.uri) or "") for folder in params.event.removed}
        kept = [uri_of(folder) for folder in server.documents.workspaces.folders if folder not in removed]
        server.take_folders(kept + [folder.uri for folder in params.event.added])

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        server.take_text(params.text_document.uri, params.text_document.version)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        server.take_text(params.text_document.uri, params.text_document.version)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.documents.close(to_fs_path(params.text_document.uri) or "")


def _answer_requests(server: _Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        return await features.code_actions(server.documents, params, can_move=server.can_move_files)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        return await features.hover(server.documents, params)

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    async def definition(params: types.DefinitionParams) -> list[types.Location] | None:
        return await features.definition(server.documents, params)

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions([":", " "]))
    async def completion(params: types.CompletionParams) -> list[types.CompletionItem] | None:
        return await features.completion(server.documents, params)

    @server.feature(types.WORKSPACE_SYMBOL)
    async def symbols(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        return await features.symbols(server.documents, params)
