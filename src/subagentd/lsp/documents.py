"""The editor's open buffers, and the daemon's validation of each."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field

from lsprotocol import types
from msgspec.structs import replace

from subagentd.client.asynchronous import AsyncClient
from subagentd.errors import InvalidParamsError, LimitError
from subagentd.lsp import positions
from subagentd.lsp.live_view import Winners
from subagentd.lsp.problems import Problems
from subagentd.lsp.workspaces import Workspace, Workspaces
from subagentd.model import Definition, Diagnostic
from subagentd.protocol.messages import Explanation, Validation


@dataclass(frozen=True)
class Buffer:
    """One version of an open file's text."""

    uri: str
    path: str
    text: str
    version: int
    language: str
    previous_text: str | None = None
    """The text before the last edit. None when it was just opened or saved."""
    edited_at: float = field(default_factory=time.monotonic)

    @property
    def syntax(self) -> positions.Syntax:
        return positions.syntax_of(self.path)

    @property
    def has_bom(self) -> bool:
        return self.text.startswith(positions.BOM)

    def name_range(self, name: str | None) -> types.Range:
        return positions.name_range(self.text, self.syntax, name)


@dataclass(frozen=True)
class Validated:
    """What the daemon says of a buffer that some host reads."""

    buffer: Buffer
    workspace: Workspace
    definitions: Sequence[Definition]
    diagnostics: Sequence[Diagnostic]
    winners: dict[str, Winners]
    """By the id of each of `definitions`."""


class Documents:
    """Keeps the open buffers, and asks the daemon about each version once. `Publisher` shows the results.

    `changed` is given the paths for which the editor may now have to show something else.
    """

    def __init__(self, client: AsyncClient, changed: Callable[[Iterable[str]], None], problems: Problems) -> None:
        self.client = client
        self.workspaces = Workspaces(client, self.invalidate, problems)
        self.buffers: dict[str, Buffer] = {}
        self._changed = changed
        self._validated: dict[str, Validated | None] = {}
        self._other_projects: dict[str, Workspace] = {}

    def set_folders(self, folders: list[str]) -> None:
        self.workspaces.folders = folders
        self._follow()

    def open(self, uri: str, path: str, text: str, version: int, language: str) -> None:
        self.workspaces.forget_file_kinds()
        self._store(Buffer(uri, path, text, version, language))

    def edit(self, path: str, text: str, version: int) -> None:
        if old := self.buffers.get(path):
            self._store(Buffer(old.uri, path, text, version, old.language, old.text))

    def save(self, path: str) -> None:
        if old := self.buffers.get(path):
            self._store(Buffer(old.uri, path, old.text, old.version, old.language))

    def close(self, path: str) -> None:
        if self.buffers.pop(path, None):
            self._validated.pop(path, None)
            self._other_projects.pop(path, None)
            self._follow()
            self._changed([path])

    def invalidate(self, paths: Iterable[str]) -> None:
        """These files changed in a view, so any buffer may have gained or lost a rival too."""
        self._validated = {}
        self.workspaces.forget_file_kinds()
        self._changed([*paths, *self.buffers])

    async def validate(self, buffer: Buffer) -> Validated | None:
        """None for a file that no host reads."""
        cache = self._validated  # an answer that is outdated when it arrives goes into the discarded map
        if buffer.path in cache and self._is_current(buffer):
            return cache[buffer.path]
        validated = await self._ask(buffer)
        if self._is_current(buffer):
            cache[buffer.path] = validated
        return validated

    def _is_current(self, buffer: Buffer) -> bool:
        return self.buffers.get(buffer.path) is buffer

    def _store(self, buffer: Buffer) -> None:
        self.buffers[buffer.path] = buffer
        self._validated.pop(buffer.path, None)
        self._changed([buffer.path])

    def _follow(self) -> None:
        self.workspaces.follow(self._other_projects.values())

    async def _ask(self, buffer: Buffer) -> Validated | None:
        async with aclosing(self.workspaces.candidates(buffer.path)) as candidates:
            async for workspace in candidates:
                try:
                    validation = await self.client.validate(buffer.path, buffer.text, workspace=workspace)
                except (InvalidParamsError, LimitError):  # its folder is gone, or the text cannot be sent
                    continue
                if validation.recognized:
                    return await self._in_context(buffer, workspace, validation)
        return None

    async def _in_context(self, buffer: Buffer, workspace: Workspace, validation: Validation) -> Validated:
        if buffer.path in self.buffers and workspace not in self.workspaces.folders:
            self._other_projects[buffer.path] = workspace
            self._follow()
        await self.workspaces.ready()
        view = self.workspaces.view(workspace)
        if view and not buffer.has_bom:
            validation = _with_encoding_faults(validation, view.diagnostics_at(buffer.path))
        winners = {one.id: view.winners(one) if view else {} for one in validation.definitions}
        # A winner may have another name, or be built in. `explain` knows those, but only for the file as it is saved.
        saved = view.mirror.definitions if view else {}
        if unresolved := [
            one for one in validation.definitions if one.id in saved and None in winners[one.id].values()
        ]:
            explanation = await self.client.explain(path=buffer.path, workspace=workspace)
            for loser in unresolved:
                by_host = winners[loser.id]
                by_host |= {host: _winner(explanation, host, loser, saved) for host in by_host if not by_host[host]}
        return Validated(buffer, workspace, validation.definitions, validation.diagnostics, winners)


def _winner(
    explanation: Explanation, host: str, loser: Definition, saved: Mapping[str, Definition]
) -> Definition | None:
    candidates = explanation.hosts[host].candidates if host in explanation.hosts else ()
    ranked = {one.definition.id: one.definition for one in candidates}
    # A host that borrows the file may give its agent another name, and so another id.
    own = ranked.get(loser.id) or next((one for one in ranked.values() if one.path == loser.path), None)
    return (ranked.get(own.shadowed_by) or saved.get(own.shadowed_by)) if own and own.shadowed_by else None


def _with_encoding_faults(validation: Validation, on_disk: Sequence[Diagnostic]) -> Validation:
    """An editor hides the encoding from the buffer, and will save the file in it again."""
    refusing = {one.host for one in on_disk if one.code == "encoding" and one.severity == "error"}
    stopped = refusing - {one.host for one in validation.diagnostics if one.code == "host-fails"}
    hidden = [one for one in on_disk if one.code == "encoding" or (one.code == "host-fails" and one.host in stopped)]
    rejected = dict.fromkeys(refusing, "rejected")
    return replace(
        validation,
        definitions=[replace(one, hosts=one.hosts | rejected) for one in validation.definitions],
        diagnostics=[*(replace(one, fix=None) for one in hidden), *validation.diagnostics],
    )
