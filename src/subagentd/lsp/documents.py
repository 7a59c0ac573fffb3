"""The editor's open buffers, and the daemon's validation of each."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from lsprotocol import types
from msgspec.structs import replace

from subagentd.client.asynchronous import AsyncClient
from subagentd.errors import InvalidParamsError, LimitError, SubagentdError
from subagentd.lsp import positions
from subagentd.lsp.problems import Problems
from subagentd.lsp.workspaces import Place, Workspace, Workspaces
from subagentd.model import Definition, Diagnostic
from subagentd.protocol.messages import Effect

_RECHECK_SECONDS = 2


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
    place: Place
    definitions: Sequence[Definition]
    """Those that no host loads too."""
    diagnostics: Sequence[Diagnostic]
    effects: Sequence[Effect]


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
        self.workspaces.forget_places()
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
        self.workspaces.forget_places()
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

    async def recheck_unsaved(self) -> None:
        """Unsaved text may depend on a setting or a script that no saved file does, so no event tells of a change."""
        while True:
            await asyncio.sleep(_RECHECK_SECONDS)
            for known in [one for one in self._validated.values() if one and not self._is_saved(one)]:
                with suppress(SubagentdError):  # the live views report it
                    if await self._ask(known.buffer) != known:
                        self.invalidate([])

    def _is_saved(self, known: Validated) -> bool:
        view = self.workspaces.view(known.place.workspace)
        on_disk = {one.digest for one in view.definitions_at(known.buffer.path)} if view else set()
        return known.buffer.previous_text is None and on_disk >= {one.digest for one in known.definitions}

    def _is_current(self, buffer: Buffer) -> bool:
        return self.buffers.get(buffer.path) is buffer

    def _store(self, buffer: Buffer) -> None:
        self.buffers[buffer.path] = buffer
        self._validated.pop(buffer.path, None)
        self._changed([buffer.path])

    def _follow(self) -> None:
        self.workspaces.follow(self._other_projects.values())

    async def _ask(self, buffer: Buffer) -> Validated | None:
        if not (place := await self.workspaces.place_of(buffer.path)):
            return None
        try:
            answer = await self.client.validate(buffer.path, buffer.text, **self.workspaces.params(place.workspace))
        except (InvalidParamsError, LimitError):  # its folder is gone, or the text cannot be sent
            return None
        if not answer.recognized:
            return None
        if buffer.path in self.buffers and place.workspace not in self.workspaces.folders:
            self._other_projects[buffer.path] = place.workspace
            self._follow()
        await self.workspaces.ready()
        definitions, diagnostics = [*answer.definitions, *answer.unloaded], answer.diagnostics
        if not buffer.has_bom and (view := self.workspaces.view(place.workspace)):
            # An editor hides the encoding from the buffer, and will save the file in it again.
            saved = (item for one in view.definitions_at(buffer.path) for item in one.verdicts.items())
            refusals = {host: verdict for host, verdict in saved if verdict.code == "encoding"}
            definitions = [replace(one, verdicts=one.verdicts | refusals) for one in definitions]
            diagnostics = [*_encoding_faults(view.diagnostics_at(buffer.path), diagnostics), *diagnostics]
        return Validated(buffer, place, definitions, diagnostics, answer.effects)


def _encoding_faults(on_disk: Sequence[Diagnostic], in_buffer: Sequence[Diagnostic]) -> list[Diagnostic]:
    refusing = {one.host for one in on_disk if one.code == "encoding" and one.severity == "error"}
    stopped = refusing - {one.host for one in in_buffer if one.code == "host-fails"}
    hidden = (one for one in on_disk if one.code == "encoding" or (one.code == "host-fails" and one.host in stopped))
    return [replace(one, fix=None) for one in hidden]
