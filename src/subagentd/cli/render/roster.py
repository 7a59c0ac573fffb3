"""A listing as people think of it: one entry for each name, with what each host in use does with that name.

The merged view's `state` ranks the copies for different tools against each other, which no tool does. So everything
here goes by each definition's `hosts`.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from subagentd.model import Definition, Diagnostic, access_by_host
from subagentd.protocol.messages import Listing, Sources

_BEST_FIRST = ("effective", "shadowed", "inactive", "rejected")


@dataclass
class Entry:
    name: str
    loaded: list[Definition] = field(default_factory=list)
    """Those that some host takes, best first."""
    shadowed: list[Definition] = field(default_factory=list)
    """Those that some host shadows."""
    unloaded: dict[str | None, str] = field(default_factory=dict)
    """The files that no host loads, each with the code that says why."""
    states: dict[str, str] = field(default_factory=dict)
    """Each host's best state among all of those."""

    @property
    def accesses(self) -> list[Sequence[str] | None]:
        """Of each loaded copy, in each host that loads it."""
        return [access for one in self.loaded for access in access_by_host(one).values()]

    @property
    def access(self) -> set[str] | None:
        """What it can do in any host. None when that is known of none."""
        known = [set[str](access) for access in self.accesses if access is not None]
        return set.union(*known) if known else None

    def add_state(self, host: str, state: str) -> None:
        self.states[host] = min(state, self.states.get(host, state), key=_BEST_FIRST.index)


def entries(listing: Listing, sources: Sources) -> list[Entry]:
    """Sorted by name."""
    by_name: dict[str, Entry] = {}
    active = set()
    definitions = (*listing.effective, *listing.shadowed)
    for definition in definitions:
        entry = by_name.setdefault(definition.name, Entry(definition.name))
        for host, state in definition.hosts.items():
            entry.add_state(host, state)
        for state, copies in (("effective", entry.loaded), ("shadowed", entry.shadowed)):
            if state in definition.hosts.values():
                copies.append(definition)
                active.add((definition.path, definition.name))
    for entry in by_name.values():  # a link to a file that loads is not another copy
        entry.shadowed = [one for one in entry.shadowed if not _loses_only_to_itself(one, entry.loaded)]
    active_paths = {path for path, _ in active if path}
    settings = _settings(sources)
    for one in _refusals(listing.diagnostics, settings):
        # A config file can declare several agents, and lose only some.
        is_active = (one.path, one.name) in active or (one.path in active_paths and one.path not in settings)
        if not is_active:
            name = one.name or os.path.basename(one.path or "")
            entry = by_name.setdefault(name, Entry(name))
            entry.unloaded.setdefault(one.path, one.code)
            entry.add_state(one.host, "inactive" if one.code == "inactive" else "rejected")
    for definition in definitions:
        if not (entry := by_name[definition.name]).loaded:
            entry.unloaded.setdefault(definition.path, "" if definition.hosts else "no tool in use reads it")
    return [by_name[name] for name in sorted(by_name)]


def _loses_only_to_itself(definition: Definition, loaded: Sequence[Definition]) -> bool:
    same_file = (one for one in loaded if definition.real_path and one.real_path == definition.real_path)
    served = {host for one in same_file for host, state in one.hosts.items() if state == "effective"}
    return all(host in served for host, state in definition.hosts.items() if state == "shadowed")


def hosts_in_use(sources: Sources) -> list[str]:
    """The only host of a view counts, whether or not its folders exist."""
    return [name for name, host in sources.hosts.items() if host.in_use or len(sources.hosts) == 1]


def failing_hosts(diagnostics: Iterable[Diagnostic]) -> list[str]:
    return list(dict.fromkeys(one.host for one in diagnostics if one.code == "host-fails"))


def files_read(listing: Listing, sources: Sources) -> int:
    """How many agent files a host in use gave a verdict on."""
    accepted = {one.path for one in (*listing.effective, *listing.shadowed) if one.hosts}
    refused = {one.path for one in _refusals(listing.diagnostics, _settings(sources)) if one.code != "misplaced"}
    return len((accepted | refused) - {None})


def _settings(sources: Sources) -> set[str]:
    return {path for host in sources.hosts.values() for path in host.settings}


def _refusals(diagnostics: Sequence[Diagnostic], settings: Collection[str]) -> Iterator[Diagnostic]:
    """Those that say why a host does not load what was meant as an agent."""
    for one in diagnostics:
        refuses = one.severity == "error" or one.code in ("inactive", "misplaced")
        is_file = one.path and one.path not in settings and not os.path.basename(one.path).startswith(".")
        if refuses and one.code != "host-fails" and (one.name or (is_file and not os.path.isdir(one.path or ""))):
            yield one
