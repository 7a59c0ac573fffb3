"""The views that the editor needs: one for each of its folders, and one for any agent file that lies outside them."""

import asyncio
import os
import re
from collections.abc import Callable, Iterable, Iterator

from subagentd.client.asynchronous import AsyncClient, AsyncMirror
from subagentd.environment import home
from subagentd.errors import SubagentdError
from subagentd.model import Definition
from subagentd.protocol.events import DiagnosticsEvent

_TOOL_FOLDER = re.compile(r"(.*)/\.[^/]+/agents/")
_RETRY_SECONDS = 5

Workspace = str | None
"""None stands for the user level alone."""


def implied_workspace(path: str) -> Workspace:
    """The folder that holds `.tool/agents`, unless that is the home folder."""
    match = _TOOL_FOLDER.match(path)
    return (match[1] or "/") if match and match[1] != home() else None


def _contains(folder: str, path: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


class Workspaces:
    def __init__(
        self, client: AsyncClient, changed: Callable[[Iterable[str]], None], failed: Callable[[str], None]
    ) -> None:
        """`changed` is given the paths whose standing may be different."""
        self.folders: list[str] = []
        self._client = client
        self._changed = changed
        self._failed = failed
        self._mirrors: dict[Workspace, AsyncMirror] = {}
        self._followers: dict[Workspace, asyncio.Task[None]] = {}
        self._first_tries: dict[Workspace, asyncio.Event] = {}

    @property
    def _own(self) -> list[Workspace]:
        return [*self.folders] or [None]

    def follow(self, extra: Iterable[Workspace]) -> None:
        """Keep a mirror for each folder and each of `extra`, and no other."""
        wanted = {*self._own, *extra}
        for workspace in self._mirrors.keys() - wanted:
            self._followers.pop(workspace).cancel()
            self._first_tries.pop(workspace).set()
            self._changed(_paths(self._mirrors.pop(workspace)))
        for workspace in wanted - self._mirrors.keys():
            mirror = self._mirrors[workspace] = self._client.mirror(workspace=workspace)
            tried = self._first_tries[workspace] = asyncio.Event()
            self._followers[workspace] = asyncio.create_task(self._keep_up(mirror, tried))

    async def settled(self) -> None:
        """Each mirror has its first snapshot, or has failed to get one."""
        for tried in list(self._first_tries.values()):
            await tried.wait()

    def candidates(self, path: str) -> list[Workspace]:
        """Where a file may belong, likeliest first."""
        around = sorted((folder for folder in self.folders if _contains(folder, path)), key=len, reverse=True)
        first: Workspace = next(iter(around or self.folders), None)
        implied = implied_workspace(path)
        return [first, implied] if implied and implied != first and os.path.isdir(implied) else [first]

    def owner(self, path: str) -> AsyncMirror | None:
        """The mirror of a folder whose own agent file this is. User-level and plugin files have none."""
        implied = implied_workspace(path)
        for folder in sorted(self.folders, key=len, reverse=True):
            mirror = self._mirrors.get(folder)
            is_its_own = _contains(folder, path) or (implied and _contains(implied, folder))
            if mirror and is_its_own and (path in mirror.diagnostics_by_path or definitions_at(mirror, path)):
                return mirror
        return None

    def mirror(self, workspace: Workspace) -> AsyncMirror | None:
        return self._mirrors.get(workspace)

    def definitions(self) -> Iterator[Definition]:
        mirrors = (mirror for workspace, mirror in self._mirrors.items() if workspace in self._own)
        return iter({key: one for mirror in mirrors for key, one in mirror.definitions.items()}.values())

    async def _keep_up(self, mirror: AsyncMirror, tried: asyncio.Event) -> None:
        try:
            while not mirror.connected:
                try:
                    await mirror
                except SubagentdError as error:
                    if not tried.is_set():
                        self._failed(str(error))
                    tried.set()
                    await asyncio.sleep(_RETRY_SECONDS)
            tried.set()
            self._changed(_paths(mirror))
            while True:
                was_connected = mirror.connected
                events = await mirror.wait(_RETRY_SECONDS if was_connected else 1)
                if events or (mirror.connected and not was_connected):
                    names = {event.definition.name for event in events if not isinstance(event, DiagnosticsEvent)}
                    rivals = [one.path for one in mirror.definitions.values() if one.name in names]
                    direct = [
                        event.path if isinstance(event, DiagnosticsEvent) else event.definition.path for event in events
                    ]
                    self._changed(filter(None, direct + rivals))
        except SubagentdError as error:
            self._failed(str(error))
        finally:
            await mirror.aclose()


def _paths(mirror: AsyncMirror) -> list[str]:
    """Those that have anything to show."""
    shadowed = (one.path for one in mirror.definitions.values() if "shadowed" in one.hosts.values())
    return list(filter(None, [*mirror.diagnostics_by_path, *shadowed]))


def definitions_at(mirror: AsyncMirror, path: str) -> list[Definition]:
    return [one for one in mirror.definitions.values() if one.path == path]


def winners(mirror: AsyncMirror | None, definition: Definition) -> dict[str, Definition]:
    """For each host in which a definition is shadowed, the one that the daemon calls effective there."""
    hosts = [host for host, state in definition.hosts.items() if state == "shadowed"]
    if not hosts or mirror is None:
        return {}
    rivals = [one for one in mirror.definitions.values() if one.name == definition.name and one.id != definition.id]
    return {host: one for host in hosts for one in rivals if one.hosts.get(host) == "effective"}
