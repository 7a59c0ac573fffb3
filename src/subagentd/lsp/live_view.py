"""One workspace's merged view, followed in the background and indexed for the editor."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from subagentd.client.asynchronous import AsyncMirror
from subagentd.lsp.problems import Problems
from subagentd.model import Definition, Diagnostic
from subagentd.protocol.events import DefinitionEvent, Event

_FIRST_RETRY, _LONGEST_RETRY = 1, 5

Winners = dict[str, Definition | None]
"""For each host that shadows a definition, the one that it loads. None where the view does not show which."""


class _Groups(dict[object, dict[str, Definition]]):
    """Definitions by some key, and then by id."""

    def put(self, key: object, definition: Definition, *, belongs: bool) -> bool:
        """Returns whether it joined or left the group."""
        group = self.setdefault(key, {})
        was_there = group.pop(definition.id, None) is not None
        if belongs:
            group[definition.id] = definition
        elif not group:
            del self[key]
        return was_there != belongs

    def members(self, key: object) -> list[Definition]:
        return list(self.get(key, {}).values())


class LiveView:
    """A mirror, the task that keeps it current, and indexes that make a change cost only what it touches.

    `changed` is given the paths for which the editor may now have to show something else.
    """

    def __init__(self, mirror: AsyncMirror, changed: Callable[[Iterable[str]], None], problems: Problems) -> None:
        self.mirror = mirror
        self.tried = asyncio.Event()
        """Set once the first subscription has succeeded or failed."""
        self._changed = changed
        self._problems = problems
        self._by_path, self._effective, self._shadowed = _Groups(), _Groups(), _Groups()
        self._task = asyncio.create_task(self._keep_following())

    def close(self) -> None:
        self._task.cancel()
        self.tried.set()
        self._changed(self._paths_to_show())

    def definitions_at(self, path: str) -> list[Definition]:
        return self._by_path.members(path)

    def diagnostics_at(self, path: str) -> Sequence[Diagnostic]:
        return self.mirror.diagnostics_by_path.get(path, ())

    def effective_named(self, name: str) -> list[Definition]:
        """Those that some host loads under this name, in any case. Its own spelling comes first."""
        return sorted(self._effective.members(name.casefold()), key=lambda one: one.name != name)

    def winners(self, definition: Definition) -> Winners:
        hosts = [host for host, state in definition.hosts.items() if state == "shadowed"]
        rivals = [one for one in self.effective_named(definition.name) if one.id != definition.id] if hosts else []
        return {host: next((one for one in rivals if one.hosts.get(host) == "effective"), None) for host in hosts}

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
        before = self._paths_to_show()
        async with self.mirror as mirror:
            self._by_path, self._effective, self._shadowed = _Groups(), _Groups(), _Groups()
            for definition in mirror.definitions.values():
                self._index(definition, exists=True)
            self.tried.set()
            self._changed(before | self._paths_to_show())
            was_connected = True
            while was_connected or mirror.connected:
                was_connected = mirror.connected
                if events := await mirror.wait(_LONGEST_RETRY):
                    self._changed(self._apply(events))
                    self._problems.reset()

    def _apply(self, events: Iterable[Event]) -> set[str]:
        paths: set[str | None] = set()
        new_winners: set[str] = set()
        for event in events:
            if not isinstance(event, DefinitionEvent):
                paths.add(event.path)
                continue
            paths.add(event.definition.path)
            if self._index(event.definition, exists=event.type != "removed") or "hosts" in event.fields:
                new_winners.add(event.definition.name.casefold())
        paths.update(loser.path for name in new_winners for loser in self._shadowed.members(name))
        return set(filter(None, paths))

    def _index(self, definition: Definition, *, exists: bool) -> bool:
        """Returns whether it became effective in some host, or ceased to be in all."""
        name, states = definition.name.casefold(), definition.hosts.values() if exists else ()
        self._by_path.put(definition.path, definition, belongs=exists)
        self._shadowed.put(name, definition, belongs="shadowed" in states)
        return self._effective.put(name, definition, belongs="effective" in states)

    def _paths_to_show(self) -> set[str]:
        shadowed = (one.path for group in self._shadowed.values() for one in group.values())
        return set(filter(None, [*self.mirror.diagnostics_by_path, *shadowed]))
