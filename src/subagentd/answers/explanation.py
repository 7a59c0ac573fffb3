"""`explain`: for each host the winner, each loser and why, and the diagnostics of files meant to have that name."""

import os

from msgspec.structs import replace

from subagentd.answers.listing import near_names
from subagentd.answers.locations import searched, spellings
from subagentd.answers.params import absolute, exactly_one
from subagentd.engine import merging
from subagentd.engine.definitions import ranked_definitions
from subagentd.engine.index import Index, distinct
from subagentd.engine.merging import Row
from subagentd.engine.ranking import tie_rule
from subagentd.engine.scanning.host_scan import HostScan
from subagentd.engine.view import ViewState
from subagentd.hostkit.host import Host
from subagentd.hostkit.sources import Found, stem
from subagentd.hostkit.spelling import letters
from subagentd.model import Diagnostic, encodable
from subagentd.protocol.messages import Candidate, ExplainParams, Explanation, HostExplanation

_MOST_OBSTACLES = 20
_SCOPE_WORDS = {"cli": "command-line", "builtin": "built-in"}


def explain(view: ViewState, params: ExplainParams) -> Explanation:
    exactly_one(name=params.name, path=params.path)
    index = view.index
    items = [
        found for path in sorted(index.records, key=lambda path: path or "") for found in index.records[path].items
    ]
    paths = [] if params.path is None else spellings(view, absolute("path", params.path))
    names = sorted({found.name for found in items if found.path in paths and found.name})
    hosts = {}
    for host_scan in view.host_scans:
        if host_scan.host.name in index.in_use or not index.in_use:
            own = [found for found in items if found.source.host == host_scan.host.name]
            if params.name is None:
                meant = [found for found in own if found.path in paths or found.name in names]
            else:
                names = _matching_names(host_scan.host, own, params.name)
                meant = [found for found in own if found.name in names or _was_meant(found, params.name)]
            hosts[host_scan.host.name] = _for_host(index, host_scan, own, names, meant)
    explanation = Explanation(hosts)
    if params.name is None or any(host.candidates for host in hosts.values()):
        return explanation
    loaded = {found.name for found in items if found.name and found.parsed.agent and found.source.host in hosts}
    by_file = [found.name for found in items if found.name in loaded and _was_meant(found, params.name)]
    suggestions = dict.fromkeys([*by_file, *near_names(params.name, loaded)])
    return Explanation(hosts, [name for name in suggestions if name and name != params.name])


def _matching_names(host: Host, items: list[Found], name: str) -> list[str]:
    """The exact name; else those that the host would match; else those of plugins' agents, less their prefix."""
    agents = [found.parsed.agent for found in items if found.parsed.agent]
    if any(agent.name == name for agent in agents):
        return [name]
    loose = {
        agent.name
        for agent in agents
        if host.loose_names and name.lower() in map(str.lower, (agent.name, *agent.aliases))
    }
    prefixed = {one.name for one in items if one.source.plugin and one.name and one.name.endswith(f":{name}")}
    return sorted(loose or prefixed) or [name]


def _was_meant(found: Found, name: str) -> bool:
    """Whether the file's own name, or its folder's where that names agents, points to this agent."""
    if found.path is None:
        return False
    layout = found.source.layout
    folder = os.path.dirname(found.path)
    by_folder = layout and layout.shape == "folder-each" and folder != found.source.path
    label = encodable(os.path.basename(folder)) if by_folder else stem(found.path)
    return (letters(name) or name) in (letters(label), letters(found.name or ""))


def _for_host(
    index: Index, host_scan: HostScan, own: list[Found], names: list[str], meant: list[Found]
) -> HostExplanation:
    host = host_scan.host
    candidates: dict[str, Candidate] = {}
    for name in names:
        rows = merging.host_rows(host.name, index.verdicts(host.name, name))
        rows = [replace(row, found=index.boundary.served(row.found)) for row in sorted(rows, key=merging.host_order)]
        for row, entry in zip(rows, ranked_definitions(rows, merged=False), strict=True):
            candidates[entry.definition.id] = Candidate(entry.definition, _reason(host, row, rows))
    diagnostics = distinct([one for found in meant for one in index.diagnostics_of(found)])
    chosen = set(meant)
    elsewhere = [one for found in own if found not in chosen for one in _obstacles(index, found)]
    return HostExplanation(
        list(candidates.values()), diagnostics, searched(host_scan), distinct(elsewhere)[:_MOST_OBSTACLES]
    )


def _obstacles(index: Index, found: Found) -> list[Diagnostic]:
    errors = [one for one in index.diagnostics_of(found) if one.severity == "error"]
    return [one for one in errors if one.code == "host-fails" or not (found.is_agent_file or one.name)]


def _reason(host: Host, row: Row, rows: list[Row]) -> str:
    found, winner = row.found, row.winner
    if found.explanation:
        return found.explanation
    if winner is None:
        losers = [other.found for other in rows if other.winner and other.winner.identifier() == found.identifier()]
        if not losers:
            is_builtin = found.source.scope == "builtin"
            return "It is built in, and nothing overrides it" if is_builtin else "No other definition has this name"
        overrides = ", and overrides the built-in agent" if losers[-1].source.scope == "builtin" else ""
        return f"It ranks highest of {len(losers) + 1} definitions{overrides}"
    where = encodable(winner.path) if winner.path else f"the {_scope(winner)} definition"
    if found.source.rank == winner.source.rank:
        why = f"both have the same rank, and {tie_rule(host, winner, found)}"
    elif found.source.scope == winner.source.scope:
        why = f"{host.title} ranks that {_scope(winner)} folder above this one"
    else:
        why = f"{host.title} ranks {_scope(winner)} agents above {_scope(found)} ones"
    return f"Shadowed by {where}: {why}"


def _scope(found: Found) -> str:
    return _SCOPE_WORDS.get(found.source.scope, found.source.scope)
