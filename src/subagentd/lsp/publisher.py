"""Keeps the diagnostics that the editor shows equal to what the daemon says."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

from lsprotocol import types

from subagentd.client.asynchronous import AsyncClient
from subagentd.errors import RequestError, SubagentdError, UnavailableError
from subagentd.lsp import positions, rendering
from subagentd.lsp.documents import Buffer, Documents, Validated
from subagentd.lsp.problems import Problems

_RETRY_SECONDS = 1
_TYPING_SECONDS = 3


class Publisher:
    """Publishes one dirty path at a time, and only its newest text, so that diagnostics never arrive out of order.

    An open file's diagnostics come from its buffer, and any other file's from its workspace's live view.
    """

    def __init__(
        self, client: AsyncClient, publish: Callable[[types.PublishDiagnosticsParams], None], problems: Problems
    ) -> None:
        self.documents = Documents(client, self._mark_dirty, problems)
        self._publish = publish
        self._problems = problems
        self._shown: dict[str, tuple[str, list[types.Diagnostic]]] = {}
        self._dirty_buffers: set[str] = set()
        self._dirty_files: set[str] = set()
        self._has_work = asyncio.Event()
        self._timers: dict[str, asyncio.TimerHandle] = {}

    def set_folders(self, folders: list[str]) -> None:
        self.documents.set_folders(folders)
        self.documents.invalidate(self._shown)

    async def run(self) -> None:
        """A failure costs only the path that met it."""
        while True:
            await self._has_work.wait()
            self._has_work.clear()
            while dirty := self._dirty_buffers or self._dirty_files:  # someone is looking at the buffers
                path = dirty.pop()
                try:
                    await self._refresh(path)
                except UnavailableError:  # usually a restart; the live views report it if it lasts
                    self._mark_dirty_later(path, _RETRY_SECONDS)
                except SubagentdError as error:
                    self._problems.report(error)
                    self._mark_dirty_later(path, _RETRY_SECONDS)
                except Exception as error:
                    self._problems.report(error)
                await asyncio.sleep(0)  # requests need not wait for thousands of files

    def _mark_dirty(self, paths: Iterable[str]) -> None:
        for path in paths:
            (self._dirty_buffers if path in self.documents.buffers else self._dirty_files).add(path)
        self._has_work.set()

    def _mark_dirty_later(self, path: str, seconds: float) -> None:
        self._timers[path] = asyncio.get_running_loop().call_later(seconds, self._mark_dirty, [path])

    async def _refresh(self, path: str) -> None:
        if timer := self._timers.pop(path, None):
            timer.cancel()
        buffer = self.documents.buffers.get(path)
        validated = await self._validate(buffer) if buffer else None
        if path in self._dirty_buffers or self.documents.buffers.get(path) is not buffer:
            return  # it changed while the daemon was asked
        shown = _of_buffer(validated) if validated else self._of_file(path)
        uri, before = self._shown.get(path) or (positions.uri_of(path), [])
        if buffer and _has_new_findings(before, shown) and (delay := _typing_delay(buffer)) > 0:
            self._mark_dirty_later(path, delay)
            return
        uri = buffer.uri if buffer else uri
        self._shown.pop(path, None)
        if shown:
            self._shown[path] = uri, shown
        if shown != before or validated:
            self._publish(types.PublishDiagnosticsParams(uri, shown, buffer.version if buffer else None))

    async def _validate(self, buffer: Buffer) -> Validated | None:
        try:
            return await self.documents.validate(buffer)
        except RequestError as error:  # the daemon failed on this text, and would again
            self._problems.warn(f"{buffer.path} could not be checked: {error}")
            return None

    def _of_file(self, path: str) -> list[types.Diagnostic]:
        if not (view := self.documents.workspaces.owner(path)):
            return []
        hints = rendering.shadow_hints(view.definitions_at(path), partial(positions.name_range_on_disk, path))
        return rendering.diagnostics(view.diagnostics_at(path), bom=False) + hints


def _of_buffer(validated: Validated) -> list[types.Diagnostic]:
    buffer = validated.buffer
    return [
        *rendering.diagnostics(validated.diagnostics, bom=buffer.has_bom),
        *rendering.shadow_hints(validated.definitions, buffer.name_range),
        *rendering.marks(validated.effects, bom=buffer.has_bom),
    ]


def _has_new_findings(before: list[types.Diagnostic], now: list[types.Diagnostic]) -> bool:
    old, new = (Counter((one.code, one.severity) for one in shown) for shown in (before, now))
    return bool(new - old)


def _typing_delay(buffer: Buffer) -> float:
    """A half-typed key breaks the file. That is worth saying only once its author has stopped, moved on or saved."""
    if buffer.previous_text is None or not positions.edit_ends_in_key(buffer.previous_text, buffer.text):
        return 0
    return buffer.edited_at + _TYPING_SECONDS - time.monotonic()
