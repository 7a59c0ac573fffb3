"""The entry point. It routes the editor's notifications to `Documents`, and its requests to `features`."""

import asyncio
import json
import os
import sys
import warnings

from lsprotocol import types
from pygls.exceptions import JsonRpcException, PyglsError
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from subagentd.catalog import HOST_NAMES
from subagentd.client.asynchronous import AsyncClient
from subagentd.lsp import capabilities, features
from subagentd.lsp.lifecycle import Protocol, converter
from subagentd.lsp.positions import uri_of
from subagentd.lsp.problems import Problems
from subagentd.lsp.publisher import Publisher
from subagentd.version import __version__

_APPLY_FIX = "subagentd.applyFix"


class _Server(LanguageServer):
    protocol: Protocol

    def __init__(self, socket: str | None) -> None:
        # Whole texts, because pygls splits lines at characters where LSP does not.
        whole_texts = types.TextDocumentSyncKind.Full
        super().__init__("subagentd", __version__, whole_texts, protocol_cls=Protocol, converter_factory=converter)
        self.problems = Problems(self.window_show_message)
        client = AsyncClient(socket, start=True)
        self.publisher = Publisher(client, self.text_document_publish_diagnostics, self.problems)
        self.documents = self.publisher.documents
        self.tasks: list[asyncio.Task[None]] = []

    def report_server_error(self, error: Exception, source: type[PyglsError | JsonRpcException]) -> None:
        if source is JsonRpcException and isinstance(error, json.JSONDecodeError | UnicodeDecodeError):
            self.protocol.refuse_unreadable(types.ErrorCodes.ParseError, "The message is not JSON.")
        else:
            super().report_server_error(error, source)

    def set_folders(self, uris: list[str]) -> None:
        self.publisher.set_folders([os.path.normpath(path) for uri in uris if (path := to_fs_path(uri))])

    async def watch_for_packages(self) -> None:
        """The editor watches the whole folder anyway, and the daemon does not."""
        if not capabilities.watches_files(self.client_capabilities):
            return
        await self.documents.workspaces.has_markers.wait()
        kinds = types.WatchKind.Create | types.WatchKind.Delete
        patterns = (
            f"**/{marker}{below}" for marker in self.documents.workspaces.markers for below in ("", "/*", "/*/*")
        )
        options = types.DidChangeWatchedFilesRegistrationOptions(
            [types.FileSystemWatcher(one, kinds) for one in patterns]
        )
        watch = types.Registration("markers", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        self.client_register_capability(types.RegistrationParams([watch]))

    async def quick_fixes(self, uri: str, first_line: int, last_line: int) -> list[types.CodeAction]:
        can_move = capabilities.moves_files(self.client_capabilities)
        return await features.quick_fixes(self.documents, uri, range(first_line, last_line + 1), can_move=can_move)


def serve(socket: str | None) -> None:
    """Runs until the editor sends `exit` or closes standard input, and then ends the process."""
    server = _Server(socket)
    warnings.showwarning = lambda message, *_, **__: server.problems.warn(message)
    _follow_editor(server)
    _offer_fixes(server)
    _answer_queries(server)
    server.protocol.exit_when_input_closes()
    server.start_io()
    sys.exit(server.protocol.exit_status)


def _also_hosts(options: object) -> list[str]:
    """A newer editor may name a host that this version lacks."""
    asked = options.get("alsoHosts") if isinstance(options, dict) else None
    return [name for name in HOST_NAMES if name in asked] if isinstance(asked, list) else []


def _follow_editor(server: _Server) -> None:
    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        server.documents.workspaces.also_hosts = _also_hosts(params.initialization_options)

    @server.feature(types.INITIALIZED)
    def initialized(_params: types.InitializedParams) -> None:
        root = server.workspace.root_uri
        server.set_folders(list(server.workspace.folders) or ([root] if root else []))
        chores = server.publisher.run, server.watch_for_packages, server.documents.recheck_unsaved
        server.tasks = server.tasks or [asyncio.create_task(chore()) for chore in chores]

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    async def markers_changed(_params: types.DidChangeWatchedFilesParams) -> None:
        await server.documents.workspaces.look_for_packages()

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(params: types.DidChangeWorkspaceFoldersParams) -> None:
        removed = {os.path.normpath(to_fs_path(folder.uri) or "") for folder in params.event.removed}
        kept = [uri_of(folder) for folder in server.documents.workspaces.folders if folder not in removed]
        server.set_folders(kept + [folder.uri for folder in params.event.added])

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        if path := to_fs_path(document.uri):
            server.documents.open(document.uri, path, document.text, document.version, document.language_id)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        uri, version = params.text_document.uri, params.text_document.version
        if path := to_fs_path(uri):
            server.documents.edit(path, server.workspace.get_text_document(uri).source, version)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    async def saved(params: types.DidSaveTextDocumentParams) -> None:
        path, workspaces = to_fs_path(params.text_document.uri) or "", server.documents.workspaces
        server.documents.save(path)
        if not workspaces.owner(path) and any(f"/{marker}/" in f"{path}/" for marker in workspaces.markers):
            await workspaces.look_for_packages()  # not every editor watches files

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.documents.close(to_fs_path(params.text_document.uri) or "")


def _offer_fixes(server: _Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction] | list[types.Command]:
        kinds = params.context.only or [types.CodeActionKind.QuickFix]
        if not any(kind in (types.CodeActionKind.Empty, types.CodeActionKind.QuickFix) for kind in kinds):
            return []
        place = params.text_document.uri, params.range.start.line, params.range.end.line
        fixes = await server.quick_fixes(*place)
        if capabilities.takes_code_actions(server.client_capabilities):
            return fixes
        commands = [types.Command(fix.title, _APPLY_FIX, arguments=[*place, fix.title]) for fix in fixes]
        return commands if capabilities.applies_edits(server.client_capabilities) else []

    @server.command(_APPLY_FIX)
    async def apply_fix(uri: str, first_line: int, last_line: int, title: str) -> None:
        """The fix is looked up again, since the text may have changed since it was offered."""
        fixes = await server.quick_fixes(uri, first_line, last_line)
        if edit := next((fix.edit for fix in fixes if fix.title == title), None):
            await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, title))


def _answer_queries(server: _Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        return await features.hover(server.documents, params, capabilities.hover_kind(server.client_capabilities))

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    async def definition(params: types.DefinitionParams) -> list[types.Location] | None:
        return await features.definition(server.documents, params)

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions())
    async def completion(params: types.CompletionParams) -> types.CompletionList | None:
        snippets = capabilities.takes_snippets(server.client_capabilities)
        return await features.completions(server.documents, params, snippets=snippets)

    @server.feature(types.WORKSPACE_SYMBOL)
    async def symbols(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        return await features.symbols(server.documents, params)
