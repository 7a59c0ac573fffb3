"""`explain`: for each host the winner, each loser and why, and the diagnostics of files meant to have that name."""

import os
from itertools import chain

from msgspec.structs import replace

from subagentd.answers.listing import near_names
from subagentd.answers.locations import searched, spellings, unit_info
from subagentd.answers.params import absolute, exactly_one
from subagentd.engine import merging
from subagentd.engine.candidates import Key, name_key
from subagentd.engine.definitions import definition_of
from subagentd.engine.index import Index, distinct
from subagentd.engine.merging import Row
from subagentd.engine.project_view import AnyView, ProjectView
from subagentd.engine.view import ViewState
from subagentd.hostkit.host import Host
from subagentd.hostkit.parsing.spelling import letters
from subagentd.hostkit.sources import Found, stem
from subagentd.hosts import HOSTS
from subagentd.model import Diagnostic, Related, encodable
from subagentd.protocol.messages import Candidate, ExplainParams, Explanation, HostExplanation

_MOST_OBSTACLES = 20


def explain(view: AnyView, params: ExplainParams) -> Explanation:
    exactly_one(name=params.name, path=params.path)
    path = _first_file_called(view, params.name) if params.path is None else absolute("path", params.path)
    with view.unit_of(path) as (unit, chosen):
        unchecked = (one for one in view.snapshot.diagnostics.get(encodable(path)) or () if one.code == "unchecked")
        return replace(_explain(chosen, params), unit=unit and unit_info(unit), unchecked=next(unchecked, None))


def _first_file_called(view: AnyView, name: str | None) -> str:
    """It picks the unit, in a whole project's view. A plugin's agent is found without its prefix too."""
    entries = view.snapshot.entries() if isinstance(view, ProjectView) else ()
    called = (one.definition for one in entries if name in (one.definition.name, one.definition.name.split(":")[-1]))
    return next((one.path for one in called if one.path), "/")


def _explain(view: ViewState, params: ExplainParams) -> Explanation:
    index = view.index
    items = [
        found for path in sorted(index.records, key=lambda path: path or "") for found in index.records[path].items
    ]
    paths = [] if params.path is None else spellings(view, absolute("path", params.path))
    names = sorted({found.name for found in items if found.path in paths and found.name})
    hosts = {}
    for host in [host for host in view.plans if host in index.in_use or not index.in_use]:
        own = [found for found in items if found.source.host == host]
        if params.name is None:
            meant = [found for found in own if found.path in paths or found.name in names]
        else:
            names = _matching_names(HOSTS[host], own, params.name)
            meant = [found for found in own if found.name in names or _was_meant(found, params.name)]
        hosts[host] = _for_host(view, host, own, names, meant, paths)
    explanation = Explanation(hosts)
    if params.name is None or any(host.candidates for host in hosts.values()):
        return explanation
    accepted = [found for found in items if found.parsed.agent and found.source.host in hosts]
    loaded = {name for found in accepted if (name := index.boundary.served_name(found))}
    by_file = [index.boundary.served_name(found) for found in accepted if _was_meant(found, params.name)]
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
    view: ViewState, host: str, own: list[Found], names: list[str], meant: list[Found], paths: list[str]
) -> HostExplanation:
    index = view.index
    seen: set[Key] = set()
    rivals = chain(*index.candidates.groups((name_key(host, name) for name in names), seen))
    readings = (index.reading_of(found, index.diagnostics_of(found)) for found in dict.fromkeys([*meant, *rivals]))
    rows = sorted((merging.row_of([reading]) for reading in readings if reading), key=merging.host_order)
    rows = [row for row in rows if row.state == "unloaded" or name_key(row.found.source.host, row.name) in seen]
    definitions = {row: definition_of(row, index.blockers()).definition for row in rows}
    chosen = set(meant)
    elsewhere = [one for found in own if found not in chosen for one in _obstacles(index, found)]
    return HostExplanation(
        [
            Candidate(one, _reason(row, rows), _influences(row))
            for row, one in definitions.items()
            if one.state != "unloaded"
        ],
        distinct([one for found in meant for one in index.diagnostics_of(found)]),
        searched(view, host),
        distinct(elsewhere)[:_MOST_OBSTACLES],
        [one for one in definitions.values() if one.state == "unloaded"],
        is_settings=any(path in view.plans[host].reader.once_parsed for path in paths),
    )


def _influences(row: Row) -> list[Related]:
    return [Related(one.path and encodable(one.path), one.phrase, one.range) for one in row.found.influences]


def _obstacles(index: Index, found: Found) -> list[Diagnostic]:
    errors = [one for one in index.diagnostics_of(found) if one.severity == "error"]
    return [one for one in errors if one.code == "host-fails" or not (found.is_agent_file or one.name)]


def _reason(row: Row, rows: list[Row]) -> str:
    """The verdict's reason, in a sentence that stands alone."""
    found, winner = row.found, row.winner
    verdict = row.verdicts[found.source.host]
    if winner:
        fate = "Merged into" if verdict.outcome == "merged" else "Shadowed by"
        return f"{fate} {winner.place}: {verdict.reason[:1].lower()}{verdict.reason[1:]}"
    if found.explanation:
        return found.explanation
    losers = [other.found for other in rows if other.winner and other.winner.identifier() == found.identifier()]
    if not losers:
        is_builtin = found.source.scope == "builtin"
        return "It is built in, and nothing overrides it" if is_builtin else "No other definition has this name"
    overrides = ", and overrides the built-in agent" if losers[-1].source.scope == "builtin" else ""
    return f"It ranks highest of {len(losers) + 1} definitions{overrides}"
