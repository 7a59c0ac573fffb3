"""One project's view, followed in the background and indexed by path for the editor."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from subagentd.client.asynchronous import AsyncClient
from subagentd.client.calls import View
from subagentd.lsp.problems import Problems
from subagentd.model import Definition, Diagnostic
from subagentd.protocol.events import DefinitionEvent, Event
from subagentd.protocol.messages import Sources

_FIRST_RETRY, _LONGEST_RETRY = 1, 5


class LiveView:
    """A mirror, and the task that keeps it current.

    `changed` is given the paths for which the editor may now have to show something else.
    """

    def __init__(
        self, client: AsyncClient, view: View, changed: Callable[[Iterable[str]], None], problems: Problems
    ) -> None:
        self.mirror = client.mirror(**view)
        self.sources = Sources({})
        """As of the last subscription."""
        self.tried = asyncio.Event()
        """Set once the first subscription has succeeded or failed."""
        self._client = client
        self._view = view
        self._changed = changed
        self._problems = problems
        self._by_path: dict[str | None, dict[str, Definition]] = {}
        self._task = asyncio.create_task(self._keep_following())

    def close(self) -> None:
        self._task.cancel()
        self.tried.set()
        self._changed(self._paths())

    def definitions_at(self, path: str) -> list[Definition]:
        return [*self._by_path.get(path, {}).values(), *self.mirror.unloaded_by_path.get(path, ())]

    def diagnostics_at(self, path: str) -> Sequence[Diagnostic]:
        return self.mirror.diagnostics_by_path.get(path, ())

    async def _keep_following(self) -> None:
        pause = _FIRST_RETRY
        while True:
            try:
                await self._follow()
                pause = _FIRST_RETRY
            except Exception as error:
                self._problems.report(error)
            self.tried.set()
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_RETRY)

    async def _follow(self) -> None:
        """Returns when the mirror has failed to reconnect for a while. Opening it again then raises the cause."""
        before = self._paths()
        async with self.mirror as mirror:
            self.sources = await self._client.sources(**self._view)
            self._by_path = {}
            for definition in mirror.definitions.values():
                self._index(definition, exists=True)
            self.tried.set()
            self._changed(before | self._paths())
            was_connected = True
            while was_connected or mirror.connected:
                was_connected = mirror.connected
                if events := await mirror.wait(_LONGEST_RETRY):
                    self._changed([path for event in events if (path := self._apply(event))])
                    self._problems.reset()

    def _apply(self, event: Event) -> str | None:
        if not isinstance(event, DefinitionEvent):
            return event.path
        self._index(event.definition, exists=event.type != "removed")
        return event.definition.path

    def _index(self, definition: Definition, *, exists: bool) -> None:
        group = self._by_path.setdefault(definition.path, {})
        group[definition.id] = definition
        if not exists:
            del group[definition.id]
        if not group:
            del self._by_path[definition.path]

    def _paths(self) -> set[str]:
        return set(filter(None, [*self.mirror.diagnostics_by_path, *self._by_path]))
