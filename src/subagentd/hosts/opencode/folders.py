"""Where OpenCode looks. Every JSON file and every folder is a rank of its own, and rank does not follow scope."""

import os

from msgspec import Struct
from msgspec.structs import replace

from subagentd import ospath
from subagentd.hostkit.planning import git
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.opencode import markdown, top_level
from subagentd.hosts.opencode.config import read_config
from subagentd.hosts.opencode.values import DOES_NOT_START
from subagentd.hosts.opencode_shared.config import read_configs
from subagentd.hosts.opencode_shared.files import plan_markdown, system_folder
from subagentd.hosts.opencode_shared.json_file import JSON_FILES


class _Place(Struct, frozen=True):
    """A JSON file, or a folder that contains the Markdown folders."""

    path: str
    scope: str
    is_json: bool = True


def plan(planner: Planner) -> None:
    lineage = git.lineage(planner.reader, planner.spec.workspace)
    walk = (lineage.within(planner.spec.root) if planner.spec.repository else lineage).folders
    managed = _json_in(system_folder(planner), "managed")
    places = _places(planner, walk)

    # Every source is made before any file is read. So a saved JSON file moves no rank, and no folder is scanned again.
    files = [place for place in (*managed, *places) if place.is_json]
    mode_sources = [planner.source(None, place.scope) for place in files]
    agent_sources = [planner.source(None, place.scope) for place in managed]
    planner.cli_agents()
    for place in places:
        if place.is_json:
            agent_sources.append(planner.source(None, place.scope))
        else:
            plan_markdown(planner, place.path, place.scope, markdown.mode_file, spellings_tie=True)
    modes_of = dict(zip(agent_sources, mode_sources, strict=True))
    best_first = [(place.path, source) for place, source in zip(files, agent_sources, strict=True)]
    configs = read_configs(planner, best_first, read_config, walk, DOES_NOT_START)
    for path, agents, config in configs:
        for source, entries in ((modes_of[agents], config.modes), (agents, config.agents)):
            for entry in entries:
                parsed = replace(entry, agent=None, details=None, meant=entry.agent) if config.is_refused else entry
                # One file can give a name at several ranks. With a part for each, all of them are merged.
                planner.define(source, parsed, path, part=len(planner.plan.given))
    if planner.is_shown:
        weakest_first = [(path, config.rules) for path, _, config in reversed(configs) if not config.is_refused]
        planner.plan.details = top_level.merge(planner, weakest_first)


def _places(planner: Planner, walk: list[str]) -> list[_Place]:
    """All that ranks below the command line, best first."""
    spec = planner.spec
    config = normal_path(spec.folder("XDG_CONFIG_HOME", ".config"), "opencode")
    home, extra = normal_path(spec.home, ".opencode"), spec.variable("OPENCODE_CONFIG_DIR")
    planner.own_folder(config, "user")
    planner.own_folder(home, "user")
    on_walk = [normal_path(folder, ".opencode") for folder in walk]
    if not planner.wants("user"):
        on_walk[1:] = [folder for folder in on_walk[1:] if _identity(planner, folder) != _identity(planner, home)]
    project_json = [place for folder in walk for place in _json_in(folder, "project")]
    files = (one.path for one in project_json if planner.reader.exists(one.path))
    if sign := next(filter(planner.reader.is_folder, on_walk), None) or next(files, None):
        planner.mark_in_use(sign)
    if (spec.raw_variable("OPENCODE_DISABLE_PROJECT_CONFIG") or "").lower() in ("1", "true"):
        on_walk, project_json = [], []

    weakest_first = [(config, "user"), *((folder, "project") for folder in on_walk), (home, "user")]
    folders: dict[str, tuple[str, str]] = {}
    for folder, scope in (*weakest_first, *([(extra, "user")] if extra else ())):
        if planner.wants(scope):
            folders.setdefault(_identity(planner, folder), (folder, scope))
    places: list[_Place] = []
    for folder, scope in reversed(folders.values()):
        places.append(_Place(folder, scope, is_json=False))
        if folder != config or extra == config:
            places += _json_in(folder, scope)
    named = [_Place(file, "user")] if (file := spec.variable("OPENCODE_CONFIG")) else []
    return [*places, *project_json, *named, *_json_in(config, "user", (*JSON_FILES, "config.json"))]


def _identity(planner: Planner, folder: str) -> str:
    """OpenCode walks real folders, but a `.opencode` that links to another is still a place of its own."""
    parent, name = os.path.split(folder)
    return ospath.join(planner.reader.real(parent), name)


def _json_in(folder: str, scope: str, names: tuple[str, ...] = JSON_FILES) -> list[_Place]:
    return [_Place(normal_path(folder, name), scope) for name in names]
