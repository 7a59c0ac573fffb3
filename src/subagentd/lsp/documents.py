"""The open buffers, what the daemon says of them, and the diagnostics that the editor has been shown."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from lsprotocol import types
from msgspec.structs import replace

from subagentd.client.asynchronous import AsyncClient
from subagentd.errors import InvalidParamsError, LimitError, SubagentdError
from subagentd.lsp import positions, rendering
from subagentd.lsp.workspaces import Workspace, Workspaces, definitions_at, winners
from subagentd.model import Definition, Diagnostic
from subagentd.protocol.messages import Validation

# No other buffer's text is sent to the daemon.
_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc", ".txt", ".toml", ".yaml", ".yml", ".json")
_RETRY_SECONDS = 1
_NOTHING = Validation(recognized=False, definitions=(), diagnostics=())


@dataclass
class Buffer:
    uri: str
    path: str
    text: str
    version: int
    workspace: Workspace = None
    verdict: Validation | None = None
    """None until the daemon has judged this very text."""

    @property
    def is_toml(self) -> bool:
        return self.path.endswith(".toml")

    @property
    def has_bom(self) -> bool:
        return self.text.startswith(positions.BOM)

    @property
    def name_range(self) -> types.Range | None:
        return positions.name_range(self.text, is_toml=self.is_toml)


class Documents:
    def __init__(
        self,
        client: AsyncClient,
        publish: Callable[[types.PublishDiagnosticsParams], None],
        warn: Callable[[str], None],
    ) -> None:
        self.client = client
        self.workspaces = Workspaces(client, self._disk_changed, warn)
        self.buffers: dict[str, Buffer] = {}
        self._publish = publish
        self._shown: dict[str, tuple[str, list[types.Diagnostic]]] = {}
        self._stale: set[str] = set()
        self._dirty = asyncio.Event()
        self._elsewhere: dict[str, Workspace] = {}

    def set_folders(self, folders: list[str]) -> None:
        self.workspaces.folders = folders
        self.workspaces.follow(self._elsewhere.values())
        self._disk_changed(self._shown)

    def edit(self, uri: str, path: str, text: str, version: int) -> None:
        if path.lower().endswith(_SUFFIXES):
            self.buffers[path] = Buffer(uri, path, text, version)
            self._touch([path])

    def close(self, path: str) -> None:
        if self.buffers.pop(path, None):
            self._elsewhere.pop(path, None)
            self.workspaces.follow(self._elsewhere.values())
            self._touch([path])

    async def judge(self, buffer: Buffer) -> Validation:
        if buffer.verdict is not None:
            return buffer.verdict
        verdict = _NOTHING
        for workspace in self.workspaces.candidates(buffer.path):
            try:
                verdict = await self.client.validate(buffer.path, buffer.text, workspace=workspace)
            except (InvalidParamsError, LimitError):  # its folder is gone, or the text cannot be sent
                continue
            if verdict.recognized:
                buffer.workspace = workspace
                if buffer.path in self.buffers and self.workspaces.mirror(workspace) is None:
                    self._elsewhere[buffer.path] = workspace
                    self.workspaces.follow(self._elsewhere.values())
                break
        await self.workspaces.settled()
        mirror = self.workspaces.mirror(buffer.workspace)
        on_disk = mirror.diagnostics_by_path.get(buffer.path, ()) if mirror and not buffer.has_bom else ()
        return _with_encoding_faults(verdict, on_disk)

    def winners(self, buffer: Buffer, definition: Definition) -> dict[str, Definition]:
        return winners(self.workspaces.mirror(buffer.workspace), definition)

    async def keep_showing(self) -> None:
        """One path at a time, and only its newest text, so that diagnostics never arrive out of order."""
        while True:
            await self._dirty.wait()
            self._dirty.clear()
            while self._stale:
                path = self._stale.pop()
                try:
                    await self._refresh(path)
                except SubagentdError:
                    self._stale.add(path)
                    await asyncio.sleep(_RETRY_SECONDS)

    def _disk_changed(self, paths: Iterable[str]) -> None:
        for buffer in self.buffers.values():  # any of them may have gained or lost a rival
            buffer.verdict = None
        self._touch([*paths, *self.buffers])

    def _touch(self, paths: Iterable[str]) -> None:
        self._stale.update(paths)
        self._dirty.set()

    async def _refresh(self, path: str) -> None:
        buffer = self.buffers.get(path)
        verdict = await self.judge(buffer) if buffer else _NOTHING
        if path in self._stale:  # it changed while the daemon was asked
            return
        if buffer:
            buffer.verdict = verdict
        shown = self._of_buffer(buffer, verdict) if buffer and verdict.recognized else self._of_file(path)
        uri, before = self._shown.pop(path, (positions.uri_of(path), []))
        uri = buffer.uri if buffer else uri
        if shown:
            self._shown[path] = uri, shown
        if shown != before or (buffer and verdict.recognized):
            self._publish(types.PublishDiagnosticsParams(uri, shown, buffer.version if buffer else None))

    def _of_buffer(self, buffer: Buffer, verdict: Validation) -> list[types.Diagnostic]:
        shown = _rendered(verdict.diagnostics, bom=buffer.has_bom)
        for definition in verdict.definitions:
            if beaten_by := self.winners(buffer, definition):
                shown.append(rendering.shadow_hint(buffer.name_range or positions.START, beaten_by))
        return shown

    def _of_file(self, path: str) -> list[types.Diagnostic]:
        if not (mirror := self.workspaces.owner(path)):
            return []
        shown = _rendered(mirror.diagnostics_by_path.get(path, ()), bom=False)
        for definition in definitions_at(mirror, path):
            if beaten_by := winners(mirror, definition):
                shown.append(rendering.shadow_hint(positions.name_range_on_disk(path), beaten_by))
        return shown


def _with_encoding_faults(verdict: Validation, on_disk: Sequence[Diagnostic]) -> Validation:
    """An editor hides the encoding from the buffer, and will save the file in it again."""
    refusing = {one.host for one in on_disk if one.code == "encoding" and one.severity == "error"}
    stopped = refusing - {one.host for one in verdict.diagnostics if one.code == "host-fails"}
    hidden = [one for one in on_disk if one.code == "encoding" or (one.code == "host-fails" and one.host in stopped)]
    definitions = [replace(one, hosts=one.hosts | dict.fromkeys(refusing, "rejected")) for one in verdict.definitions]
    return Validation(
        verdict.recognized, definitions, [*(replace(one, fix=None) for one in hidden), *verdict.diagnostics]
    )


def _rendered(diagnostics: Sequence[Diagnostic], *, bom: bool) -> list[types.Diagnostic]:
    return [rendering.diagnostic(one, bom=bom) for one in diagnostics if rendering.is_shown(one)]
