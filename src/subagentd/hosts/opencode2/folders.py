"""Where OpenCode 2 looks. Every JSON file and every Markdown folder is a rank of its own."""

from subagentd.hostkit.planning import git
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.sources import Source
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.opencode2 import markdown, top_level
from subagentd.hosts.opencode2.config import Config, read_config
from subagentd.hosts.opencode_shared import default_agent, placeholders
from subagentd.hosts.opencode_shared.files import MODES_LAYOUT, system_folder
from subagentd.hosts.opencode_shared.json_file import JSON_FILES
from subagentd.hosts.opencode_shared.new_keys import note_new_key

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
    repository = walk[-1] if spec.repository and walk else None
    switch = next(filter(None, map(spec.raw_variable, _PROJECT_SWITCHES)), "")
    if switch.lower() in ("1", "true") or (walk and real(walk[0]) == real(config)):
        walk = []

    # Every source is made before any file is read. So a saved JSON file moves no rank, and no folder is scanned again.
    files = _folder(
        planner,
        system_folder(planner),
        "managed",
    )
    planner.cli_agents()
    for folder in walk:
        if real(own := normal_path(folder, ".opencode")) != real(config):
            files += _folder(planner, own, _scope(planner, folder, walk))
    for folder in walk:
        files += _json_in(planner, folder, _scope(planner, folder, walk))
    if named := spec.variable("OPENCODE_CONFIG"):
        files.append((named, planner.source(None, "user")))
    files += _folder(planner, config, "user")
    read = [(path, source, one) for path, source in files if (one := _plan_json(planner, path, source, repository))]
    default_agent.plan_check(planner, [(path, source, one.default) for path, source, one in read])
    planner.plan.details = top_level.join(planner, [(path, one.rules) for path, _, one in reversed(read)])


def _walk(planner: Planner) -> list[str]:
    """It passes the git root. But the folders above a checked repository belong to the machine."""
    if not planner.spec.repository:
        return git.lineage(planner.reader, planner.spec.workspace, lambda _reader, _folder: False).folders
    lineage = git.lineage(planner.reader, planner.spec.workspace)
    return lineage.within(planner.spec.root).folders


def _look_for_signs(planner: Planner, folder: str, scope: str) -> None:
    planner.own_folder(normal_path(folder, ".opencode"), scope)
    for path in (normal_path(folder, name) for name in JSON_FILES):
        if planner.wants(scope) and planner.reader.exists(path):
            planner.mark_in_use(path)


def _scope(planner: Planner, folder: str, walk: list[str]) -> str:
    is_home = folder != walk[0] and planner.reader.real(folder) == planner.reader.real(planner.spec.home)
    return "user" if is_home else "project"


def _folder(planner: Planner, folder: str, scope: str) -> _JsonFiles:
    for name in ("modes", "mode"):
        planner.folder(normal_path(folder, name), scope, layout=MODES_LAYOUT, parser=markdown.mode_file)
    for name in ("agents", "agent"):
        planner.folder(normal_path(folder, name), scope)
    return _json_in(planner, folder, scope)


def _json_in(planner: Planner, folder: str, scope: str) -> _JsonFiles:
    return [(normal_path(folder, name), planner.source(None, scope)) for name in JSON_FILES]


def _plan_json(planner: Planner, path: str, source: Source, repository: str | None) -> Config | None:
    """Adds the file's agents."""
    config = planner.settings(path, source.scope, read_config) if planner.wants(source.scope) else None
    if config is None:
        return None
    note_new_key(planner, source, path, config.newer_key)
    missing = placeholders.missing_files(planner, path, config.references, repository, is_fatal=False)
    planner.report(path, source.scope, *missing)
    for entry in config.agents:
        planner.define(source, entry, path)
    return config
