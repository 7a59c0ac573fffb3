"""Which is in use, of hosts that are versions of one tool: those named, else those installed, else the files say."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from subagentd.catalog import CATALOG, versions_of
from subagentd.engine.multimap import MultiMap
from subagentd.hostkit.planning.installs import Finder
from subagentd.hostkit.planning.planner import Plan
from subagentd.hostkit.sources import Found
from subagentd.protocol.messages import ChosenBy

Family = tuple[str, ...]
"""Oldest first."""


class Choice(Struct, frozen=True):
    hosts: tuple[str, ...]
    by: ChosenBy
    path: str | None = None
    """Of a file with keys that only this version has."""

    @property
    def is_assumed(self) -> bool:
        return self.by in ("keys", "default")


def families_in(hosts: Collection[str]) -> list[Family]:
    return list(dict.fromkeys(versions_of(host) for host in hosts if CATALOG[host].family))


def installed_versions(families: Sequence[Family], finder: Finder) -> tuple[str, ...]:
    return tuple(host for family in families for host in family if (one := finder.find(host)) and one.is_certain)


def settle(plans: Mapping[str, Plan], installed: Collection[str], *, only_named: bool) -> dict[Family, Choice]:
    """The choices that the files have no say in."""
    settled = {}
    for family in families_in(plans):
        named = [host for host in family if host in plans and plans[host].is_named]
        present = tuple(host for host in family if host in named or host in installed)
        if only_named or present:
            settled[family] = Choice(present, "installed" if set(family) & set(installed) else "named")
    return settled


class Versions:
    """The oldest version is assumed, unless it meets a key that only the newest has.

    The project's files decide, so that every clone agrees. Where it has none, the user's do.
    """

    def __init__(self) -> None:
        self.settled: dict[Family, Choice] = {}
        self._project_files: Counter[str] = Counter()
        self._newer: MultiMap[tuple[str, bool], Found] = MultiMap()
        """The files with such a key, by host and by whether they are the project's."""

    def put(self, found: Found, *, present: bool) -> None:
        host, in_project = found.source.host, found.source.scope == "project"
        if CATALOG[host].family and found.path:
            self._project_files[host] += in_project if present else -in_project
            if found.parsed.newer_key:
                self._newer.put((host, in_project), found, present=present)

    def choice(self, family: Family) -> Choice:
        if family in self.settled:
            return self.settled[family]
        if newer := self._newer[family[0], bool(self._project_files[family[0]])]:
            return Choice(family[-1:], "keys", min(found.path or "" for found in newer))
        return Choice(family[:1], "default")

    def chosen_among(self, hosts: tuple[str, ...]) -> tuple[str, ...]:
        passed_over = {host for family in families_in(hosts) for host in set(family) - set(self.choice(family).hosts)}
        return tuple(host for host in hosts if host not in passed_over)

    def rules_out(self, host: str) -> bool:
        """Whatever the files say, so that they need not be read for it."""
        choice = self.settled.get(versions_of(host))
        return choice is not None and bool(choice.hosts) and host not in choice.hosts
