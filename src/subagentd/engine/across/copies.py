"""`access-differs`: one agent written once for each tool, where one copy can do more than another."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from subagentd.catalog import HOST_NAMES, TITLES
from subagentd.engine.borrowers import is_at_home
from subagentd.engine.multimap import MultiMap
from subagentd.engine.ranking import Standing, sort_key
from subagentd.engine.safety.boundary import Boundary
from subagentd.engine.safety.lost_limits import lost_limit
from subagentd.engine.verdicts import loads_with_consent
from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.powers.access import SESSION_TOOLS
from subagentd.hostkit.powers.tool_limit import Enforcement, Purpose, ToolLimit
from subagentd.hostkit.sources import Found
from subagentd.hosts import HOSTS
from subagentd.model import Access, Agent, Diagnostic, Verdict
from subagentd.project.ownership import package_of
from subagentd.wording import DEEDS, deeds

_WEB: tuple[Purpose, ...] = ("fetch", "search")
_ONLY_SHELL_READS = "It reads files only through its shell, so limit the session that starts it"


class _Copy(Struct, frozen=True):
    found: Found
    agent: Agent
    """As its host's settings leave it."""

    @property
    def host(self) -> str:
        return self.found.source.host

    @property
    def lacks(self) -> set[Access]:
        """What it surely cannot do. The tools that a session adds are the same for any agent, so they do not count."""
        agent = self.agent
        unknown = [tool for tool in agent.unknown_tools if tool not in SESSION_TOOLS]
        verdict = Verdict(outcome="loads", access=agent.access, programs=agent.programs, unknown_tools=unknown)
        is_accident = any(
            one.code == "unknown-tool" and one.severity != "info" for one in self.found.parsed.diagnostics
        )
        if is_accident or not verdict.is_access_known:
            return set()
        # A shell is a usual way to read. To leave out the tools that write is still a limit that someone chose.
        return {kind for kind in DEEDS if not verdict.can(kind) and not (kind == "read" and verdict.can("run"))}


class Copies:
    """Copies have one name, and are all the user's or all of one package. Elsewhere a namesake may be a stranger."""

    def __init__(self) -> None:
        self.findings: dict[Found, Diagnostic] = {}
        self._named: MultiMap[str, Found] = MultiMap()
        self._touched: set[str] = set()

    def put(self, found: Found, *, present: bool) -> None:
        if (
            (name := found.name)
            and found.path
            and is_at_home(found.source)
            and found.source.scope in ("project", "user")
        ):
            if self._named[name]:
                self._touched.add(name)
            self._named.put(name, found, present=present)
            if not present:
                self.findings.pop(found, None)

    def touch(self, found: Found) -> None:
        if found.name and len(self._named[found.name]) > 1:
            self._touched.add(found.name)

    def touch_all(self) -> None:
        self._touched.update(name for name in self._named if len(self._named[name]) > 1)

    def settle(self, standings: Mapping[Found, Standing], in_use: Collection[str], boundary: Boundary) -> list[Found]:
        """Returns those whose finding has changed."""
        changed = []
        for name in self._touched:
            named = self._named[name]
            judged = (one for one in named if _speaks_for(one, in_use) and _is_reviewed(one, boundary))
            new = dict(one for copies in _by_place(judged, standings) for one in _findings(copies))
            for found in named:
                if self.findings.pop(found, None) != new.get(found):
                    changed.append(found)
            self.findings |= new
        self._touched = set()
        return changed


def _speaks_for(found: Found, in_use: Collection[str]) -> bool:
    """A file that two hosts share is judged once, as its folder's owner reads it."""
    source = found.source
    return source.host in in_use and (source.host == source.origin or source.origin not in in_use)


def _is_reviewed(found: Found, boundary: Boundary) -> bool:
    return not boundary.is_foreign(found) and not boundary.project.excludes(found.path or "")


def _by_place(named: Iterable[Found], standings: Mapping[Found, Standing]) -> Iterator[list[_Copy]]:
    """For each place, the copy that each host loads. Trust is taken as given, so that an editor agrees with CI."""
    places: dict[str, dict[str, _Copy]] = {}
    for found in sorted(named, key=lambda one: sort_key(HOSTS[one.source.host], one)):
        standing = standings.get(found)
        place = "~" if found.source.scope == "user" else package_of(found)
        if place and standing and (agent := standing.found.parsed.agent) and loads_with_consent(standing):
            places.setdefault(place, {}).setdefault(found.source.host, _Copy(found, agent))
    return (sorted(copies.values(), key=lambda one: HOST_NAMES.index(one.host)) for copies in places.values())


def _findings(copies: list[_Copy]) -> Iterator[tuple[Found, Diagnostic]]:
    for copy in copies if len(copies) > 1 else ():
        # Only tools count: a guard hook is a program too, and no tool limit would take it away.
        has = set(copy.agent.access or ())
        narrower = [one for one in copies if one.found.real_path != copy.found.real_path and one.lacks & has]
        if narrower and not lost_limit(copy.host, copy.found.parsed):  # that has its own finding
            yield copy.found, _finding(copy, narrower)


def _finding(copy: _Copy, narrower: list[_Copy]) -> Diagnostic:
    has = set(copy.agent.access or ())
    kept = has.difference(*(one.lacks for one in narrower))
    narrowest = max(narrower, key=lambda one: len(one.lacks & has))
    cause = f"This copy can {deeds(narrowest.lacks & has)}, unlike the one for {TITLES[narrowest.host]}"
    enforcement = _enforcement(copy, kept)
    remedy = enforcement.gap or f"To narrow it, set `{enforcement.line}`"
    if not enforcement.gap and copy.agent.memory and "write" not in kept and "memory" in HOSTS[copy.host].keys.powers:
        remedy += " and remove `memory`"
    fault = Fault("access-differs", cause, remedy)
    diagnostic = diagnose(copy.host, "info" if enforcement.gap else "warning", fault, "gives the agent more access")
    related = [one.found.related(f"cannot {deeds(one.lacks & has, 'or')}") for one in narrower]
    return replace(diagnostic, range=copy.found.parsed.name_range, related=related)


def _enforcement(copy: _Copy, kept: set[Access]) -> Enforcement:
    host, listed = HOSTS[copy.host], copy.agent.tools
    enforcement = host.limit_to(kept)
    if enforcement.gap:
        return enforcement
    if host.keys.enforcer.reads_through_shell and "read" in kept and "run" not in kept:
        return Enforcement(gap=_ONLY_SHELL_READS)
    if listed is None:
        return enforcement
    # Advice to narrow a list must not add the web to it.
    unlisted = ToolLimit(denied=frozenset(one for one in _WEB if host.tools.get(one) not in listed))
    return host.keys.enforcer.enforce(ToolLimit.to_access(kept) & unlisted)
