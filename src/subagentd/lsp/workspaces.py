"""The views that the editor needs, and which of them a file belongs to."""

import os
from collections.abc import AsyncGenerator, Callable, Iterable
from pathlib import PurePath
from typing import NamedTuple

from subagentd.client.asynchronous import AsyncClient
from subagentd.environment import home
from subagentd.errors import InvalidParamsError, LimitError
from subagentd.lsp.live_view import LiveView
from subagentd.lsp.problems import Problems
from subagentd.model import Definition

Workspace = str | None
"""None stands for the user level alone."""

_SUFFIXES_OF_OLDER_DAEMONS = (".md", ".markdown", ".mdx", ".mdc", ".txt", ".toml", ".yaml", ".yml", ".json")


class _FileKinds(NamedTuple):
    """What the daemon says that a view's hosts read. No other file's text is sent to it."""

    suffixes: tuple[str, ...]
    names: frozenset[str]
    """Of settings files. Not their paths, since an editor may reach one through a link."""

    def include(self, path: str) -> bool:
        return path.lower().endswith(self.suffixes) or os.path.basename(path) in self.names

    def resemble(self, path: str) -> bool:
        """Another workspace may have settings files of other names, but hardly of other types."""
        return self.include(path) or PurePath(path).suffix in {PurePath(name).suffix for name in self.names}


class Workspaces:
    """A live view for each of the editor's folders, and one for each other project in which a file is open."""

    def __init__(self, client: AsyncClient, changed: Callable[[Iterable[str]], None], problems: Problems) -> None:
        self.folders: list[str] = []
        self._client = client
        self._changed = changed
        self._problems = problems
        self._views: dict[Workspace, LiveView] = {}
        self._file_kinds: dict[Workspace, _FileKinds] = {}

    @property
    def _own(self) -> list[Workspace]:
        return [*self.folders] or [None]

    def follow(self, extra: Iterable[Workspace]) -> None:
        """Keep a view for each folder and each of `extra`, and no other."""
        wanted = {*self._own, *extra}
        for workspace in self._views.keys() - wanted:
            self._views.pop(workspace).close()
        for workspace in wanted - self._views.keys():
            self._views[workspace] = LiveView(self._client.mirror(workspace=workspace), self._changed, self._problems)

    async def ready(self) -> None:
        """Each view has its first snapshot, or has failed to get one."""
        for view in list(self._views.values()):
            await view.tried.wait()

    def view(self, workspace: Workspace) -> LiveView | None:
        return self._views.get(workspace)

    def definitions(self) -> Iterable[Definition]:
        views = (view for workspace, view in self._views.items() if workspace in self._own)
        return {key: one for view in views for key, one in view.mirror.definitions.items()}.values()

    def owner(self, path: str) -> LiveView | None:
        """The view of a folder whose project this file is part of. User-level and plugin files have none."""
        for folder in sorted(self.folders, key=len, reverse=True):
            view = self._views.get(folder)
            if view and (view.diagnostics_at(path) or view.definitions_at(path)) and _is_in_project(path, folder):
                return view
        return None

    async def candidates(self, path: str) -> AsyncGenerator[Workspace, None]:
        """The workspaces in which a host may read this file, likeliest first."""
        around = [folder for folder in self.folders if _contains(folder, path)]
        nearest = max(around, key=len) if around else self._own[0]
        kinds = await self._kinds_in(nearest) or await self._kinds_in(None)
        if not (kinds and kinds.resemble(path)):
            return
        folder, name = os.path.split(path)
        likely = [nearest, *_implied_projects(path)]
        if name in kinds.names and not os.path.basename(folder).startswith(".") and folder != home():
            likely.append(folder)  # a settings file that lies directly in a project's folder
        for workspace in dict.fromkeys(likely):
            if (kinds := await self._kinds_in(workspace)) and kinds.include(path):
                yield workspace

    def forget_file_kinds(self) -> None:
        self._file_kinds = {}

    async def _kinds_in(self, workspace: Workspace) -> _FileKinds | None:
        """None when its folder is missing, or the daemon is full."""
        known = self._file_kinds  # an answer that is outdated when it arrives goes into the forgotten map
        if workspace not in known:
            try:
                hosts = (await self._client.sources(workspace=workspace)).hosts.values()
            except (InvalidParamsError, LimitError):
                return None
            suffixes = tuple({suffix for host in hosts for suffix in host.suffixes}) or _SUFFIXES_OF_OLDER_DAEMONS
            # A host may search a single file, as well as a folder.
            paths = (path for host in hosts for path in (*host.settings, *(one.path for one in host.searched)))
            known[workspace] = _FileKinds(suffixes, frozenset(map(os.path.basename, paths)))
        return known[workspace]


def _implied_projects(path: str) -> list[str]:
    """Hosts keep a project's files in a hidden folder, so each such folder's parent may be a project."""
    parents = (str(folder.parent) for folder in PurePath(path).parents if folder.name.startswith("."))
    return [parent for parent in parents if parent != home()]


def _is_in_project(path: str, folder: str) -> bool:
    """Whether it is below the folder, or belongs to a project that the folder is part of."""
    if _contains(folder, path):
        return True
    return any(_contains(above, folder) for above in {os.path.dirname(path), *_implied_projects(path)} - {home()})


def _contains(folder: str, path: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")
