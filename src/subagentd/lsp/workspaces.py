"""The views that the editor needs. The daemon says which of them a file belongs to."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from subagentd.client.asynchronous import AsyncClient
from subagentd.client.calls import View
from subagentd.errors import InvalidParamsError, LimitError, SubagentdError
from subagentd.lsp.live_view import LiveView
from subagentd.lsp.problems import Problems
from subagentd.model import Definition, Key
from subagentd.ospath import is_below

Workspace = str | None
"""None stands for the user level alone."""


class Place(NamedTuple):
    """The view in which a file matters, and the keys of its host there."""

    workspace: Workspace
    keys: Sequence[Key]


class Workspaces:
    """A whole project's view for each of the editor's folders, and for each other project in which a file is open."""

    def __init__(self, client: AsyncClient, changed: Callable[[Iterable[str]], None], problems: Problems) -> None:
        self.folders: list[str] = []
        self.also_hosts: Sequence[str] = ()
        self.markers: Sequence[str] = ()
        self.has_markers = asyncio.Event()
        self._client = client
        self._changed = changed
        self._problems = problems
        self._views: dict[Workspace, LiveView] = {}
        self._places: dict[str, Place | None] = {}
        self._syncing = asyncio.Lock()
        self._is_sync_waiting = False

    @property
    def _own(self) -> list[Workspace]:
        return [*self.folders] or [None]

    def params(self, workspace: Workspace) -> View:
        return View(workspace=workspace, project=workspace is not None, also_hosts=self.also_hosts)

    def follow(self, extra: Iterable[Workspace]) -> None:
        """Keep a view for each folder and each of `extra`, and no other."""
        wanted = {*self._own, *extra}
        for workspace in self._views.keys() - wanted:
            self._views.pop(workspace).close()
        for workspace in wanted - self._views.keys():
            self._views[workspace] = LiveView(self._client, self.params(workspace), self._note_change, self._problems)

    async def ready(self) -> None:
        """Each view has its first snapshot, or has failed to get one."""
        for view in list(self._views.values()):
            await view.tried.wait()

    async def look_for_packages(self) -> None:
        """The daemon watches only those that it knows. A burst of calls costs two walks."""
        if self._is_sync_waiting:
            return
        self._is_sync_waiting = True
        async with self._syncing:
            self._is_sync_waiting = False
            for folder in self.folders:
                with suppress(SubagentdError):  # its view reports that
                    await self._client.sources(**self.params(folder) | View(sync=True))

    def view(self, workspace: Workspace) -> LiveView | None:
        return self._views.get(workspace)

    def definitions(self) -> Iterable[Definition]:
        mirrors = (view.mirror for workspace, view in self._views.items() if workspace in self._own)
        every = (one for mirror in mirrors for one in (*mirror.definitions.values(), *mirror.unloaded))
        return {one.id: one for one in every}.values()

    def owner(self, path: str) -> LiveView | None:
        """The view of a folder whose project contains this file. The user's own files have none."""
        for view in filter(None, map(self._views.get, self._nearest_first(path))):
            is_inside = any(is_below(path, root.path) for root in view.sources.units[:1])
            if is_inside and (view.diagnostics_at(path) or view.definitions_at(path)):
                return view
        return None

    async def place_of(self, path: str) -> Place | None:
        """None for a file that matters to no host, whose text is then never sent."""
        known = self._places  # an answer that is outdated when it arrives goes into the forgotten map
        if path not in known:
            known[path] = await self._ask(path)
        return known[path]

    def forget_places(self) -> None:
        self._places = {}

    def _note_change(self, paths: Iterable[str]) -> None:
        if markers := next((view.sources.markers for view in self._views.values() if view.sources.markers), None):
            self.markers = markers
            self.has_markers.set()
        self._changed(paths)

    async def _ask(self, path: str) -> Place | None:
        pending = [*self._nearest_first(path), None]
        for workspace in pending:
            with suppress(InvalidParamsError, LimitError):  # its folder is missing, or the daemon is full
                answer = await self._client.fields(path, **self.params(workspace))
                if answer.matters:
                    return Place(workspace, answer.keys)
                if answer.workspace is None:
                    return None
                if answer.workspace not in pending:
                    pending.append(answer.workspace)
        return None

    def _nearest_first(self, path: str) -> list[str]:
        return sorted(self.folders, key=lambda folder: (not is_below(path, folder), -len(folder)))
