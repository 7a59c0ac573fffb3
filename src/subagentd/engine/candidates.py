"""Everything that one view's hosts have found, by path and by the keys on which definitions compete."""

from collections.abc import Iterable, Iterator
from itertools import chain
from math import inf

from subagentd.engine.multimap import MultiMap
from subagentd.engine.safety.lost_limits import lost_limit
from subagentd.hostkit.sources import Found
from subagentd.hosts import HOSTS

Key = tuple[str, str]
"""A host, and a name or another key of that host's."""


def name_key(host: str, name: str) -> Key:
    return host, HOSTS[host].name_key(name)


def lost_limits_key(host: str) -> Key:
    """Stands for all of a host's agents that it loads without a limit of theirs."""
    return host, "\0loses a limit"


def keys_of(found: Found) -> list[Key]:
    if not found.is_agent_file:
        return [name_key(found.source.host, found.parsed.refers_to)] if found.parsed.refers_to else []
    host = HOSTS[found.source.host]
    keys = [(host.name, key) for key in host.more_keys(found)]
    return keys if found.name is None else [(host.name, host.name_key(found.name)), *keys]


class Candidates:
    """It only looks things up. The index decides what follows from them."""

    def __init__(self) -> None:
        self.at_path: MultiMap[str | None, Found] = MultiMap()
        self.with_key: MultiMap[Key, Found] = MultiMap()
        self.losing_limits: MultiMap[Key, Found] = MultiMap()
        self.dependents: MultiMap[Key | str | None, Found] = MultiMap()
        """By a key or a path, the files whose fixes and references must be checked again when it is touched."""
        self._dependencies: dict[Found, set[Key | str]] = {}
        self._links_to: MultiMap[str | None, Found] = MultiMap()

    def put(self, found: Found, *, present: bool) -> list[Key]:
        self.at_path.put(found.path, found, present=present)
        if found.real_path and found.real_path != found.path:
            self._links_to.put(found.real_path, found, present=present)
        keys = keys_of(found)
        for key in keys:
            self.with_key.put(key, found, present=present)
        for dependency in () if present else self._dependencies.pop(found, ()):
            self.dependents.put(dependency, found, present=False)
        if lost_limit(found.source.host, found.parsed):
            self.losing_limits.put(key := lost_limits_key(found.source.host), found, present=present)
            keys.append(key)
        return keys

    def depend(self, found: Found, dependencies: Iterable[Key | str]) -> None:
        """Note what checking a fix or a reference has looked at, until its file goes."""
        for dependency in dependencies:
            self._dependencies.setdefault(found, set()).add(dependency)
            self.dependents.put(dependency, found, present=True)

    def real_path(self, path: str | None) -> str | None:
        return next(filter(None, (found.real_path for found in self.at_path[path])), None)

    def in_file(self, real_path: str | None) -> list[Found]:
        """Under every path that leads to a file."""
        return [*self.at_path[real_path], *self._links_to[real_path]] if real_path else []

    def files_among(self, real_paths: set[str | None]) -> set[str | None]:
        return self.at_path.among(real_paths) | self._links_to.among(real_paths)

    def is_linked(self, real_path: str | None) -> bool:
        return bool(real_path and self._links_to[real_path])

    def groups(self, keys: Iterable[Key], seen: set[Key] | None = None, most: float = inf) -> Iterator[list[Found]]:
        """All that share one of these keys, or a key with one that does, in groups that compete.

        Their keys are added to `seen`. A group of more than `most` is cut short, and is the last.
        """
        seen = set() if seen is None else seen
        for first in (key for key in keys if key not in seen):
            group: dict[Found, None] = {}
            seen.update(pending := [first])
            for found in chain.from_iterable(self.with_key[key] for key in pending):  # `pending` grows meanwhile
                if found in group:
                    continue
                group[found] = None
                pending += (more := [other for other in keys_of(found) if other not in seen])
                seen.update(more)
                if len(group) > most:
                    yield list(group)
                    return
            if group:
                yield list(group)
