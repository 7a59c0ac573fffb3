"""Where OpenCode 2 looks. Every JSON file and every Markdown folder is a rank of its own."""

from subagentd.hostkit.planning import git
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.sources import Source
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.opencode2 import markdown, top_level
from subagentd.hosts.opencode2.config import read_config
from subagentd.hosts.opencode_shared.config import read_configs
from subagentd.hosts.opencode_shared.files import plan_markdown, system_folder
from subagentd.hosts.opencode_shared.json_file import JSON_FILES

_PROJECT_SWITCHES = ("OPENCODE_CONFIG_PROJECT_DISABLE", "OPENCODE_DISABLE_PROJECT_CONFIG")
_JsonFiles = list[tuple[str, Source]]


def plan(planner: Planner) -> None:
    spec, real = planner.spec, planner.reader.real
    config = spec.variable("OPENCODE_CONFIG_DIR") or normal_path(spec.folder("XDG_CONFIG_HOME", ".config"), "opencode")
    walk = _walk(planner)
    for folder in walk:
        _look_for_signs(planner, folder, _scope(planner, folder, walk))
    planner.own_folder(config, "user")
    if not planner.is_shown:  # enough to judge a first file before it is saved
        walk = walk[:1]
    switch = next(filter(None, map(spec.raw_variable, _PROJECT_SWITCHES)), "")
    projects = [] if switch.lower() in ("1", "true") or (walk and real(walk[0]) == real(config)) else walk

    # Every source is made before any file is read. So a saved JSON file moves no rank, and no folder is scanned again.
    files = _folder(planner, system_folder(planner), "managed")
    planner.cli_agents()
    for folder in projects:
        if real(own := normal_path(folder, ".opencode")) != real(config):
            files += _folder(planner, own, _scope(planner, folder, walk))
    for folder in projects:
        files += _json_in(planner, folder, _scope(planner, folder, walk))
    if named := spec.variable("OPENCODE_CONFIG"):
        files.append((named, planner.source(None, "user")))
    files += _folder(planner, config, "user")
    configs = read_configs(planner, files, read_config, walk)
    for path, source, one in configs:
        for entry in one.agents:
            planner.define(source, entry, path)
    planner.plan.details = top_level.join(planner, [(path, one.rules) for path, _, one in reversed(configs)])


def _walk(planner: Planner) -> list[str]:
    """It passes the git root. But the folders above a checked repository belong to the machine."""
    if not planner.spec.repository:
        return git.lineage(planner.reader, planner.spec.workspace, lambda _reader, _folder: False).folders
    return git.lineage(planner.reader, planner.spec.workspace).within(planner.spec.root).folders


def _look_for_signs(planner: Planner, folder: str, scope: str) -> None:
    planner.own_folder(normal_path(folder, ".opencode"), scope)
    for path in (normal_path(folder, name) for name in JSON_FILES):
        if planner.wants(scope) and planner.reader.exists(path):
            planner.mark_in_use(path)


def _scope(planner: Planner, folder: str, walk: list[str]) -> str:
    is_home = folder != walk[0] and planner.reader.real(folder) == planner.reader.real(planner.spec.home)
    return "user" if is_home else "project"


def _folder(planner: Planner, folder: str, scope: str) -> _JsonFiles:
    plan_markdown(planner, folder, scope, markdown.mode_file, spellings_tie=False)
    return _json_in(planner, folder, scope)


def _json_in(planner: Planner, folder: str, scope: str) -> _JsonFiles:
    return [(normal_path(folder, name), planner.source(None, scope)) for name in JSON_FILES]
