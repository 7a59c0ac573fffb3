"""What the settings in one file do to agents, so that an editor can mark their lines."""

from collections.abc import Iterator

from subagentd.engine.index import Index
from subagentd.engine.ranking import reasons_against, resolve
from subagentd.hostkit.host import Host
from subagentd.hostkit.planning.planner import Plan
from subagentd.hostkit.sources import Found
from subagentd.model import Range, encodable
from subagentd.protocol.messages import Effect, EffectKind

_Setting = tuple[Range, EffectKind, str]


def effects(index: Index, host: Host, plan: Plan, path: str) -> list[Effect]:
    """`plan` is the host's with the file's unsaved text in place."""
    agents: dict[_Setting, set[str]] = {}
    for group in index.candidates.groups(key for key in index.candidates.with_key if key[0] == host.name):
        for standing in resolve(host, group, plan).values():
            if standing.state != "rejected" and (name := index.boundary.served_name(standing.found)):
                for setting in _settings(standing.found, plan, path):
                    agents.setdefault(setting, set()).add(encodable(name))
    return [Effect(host.name, *setting, sorted(names)) for setting, names in sorted(agents.items())]


def _settings(found: Found, plan: Plan, path: str) -> Iterator[_Setting]:
    for reason in reasons_against(found, plan):
        if reason.path == path and reason.range:
            yield reason.range, "turns-off", ""
    for influence in found.influences:
        if influence.path == path and influence.range:
            yield influence.range, influence.effect, influence.phrase
