"""Codex's layers: where they are, which are trusted, and what their config files decide together."""

import os
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd import ospath
from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import diagnose, host_fails
from subagentd.hostkit.planning import git
from subagentd.hostkit.planning.gates import ScopeGate
from subagentd.hostkit.planning.layers import Layers, Setting
from subagentd.hostkit.planning.planner import Planner, Reader
from subagentd.hostkit.powers.access import with_session_tools
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.sources import Reason
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.codex import roles
from subagentd.hosts.codex.config import TOOL_FEATURES, CodexConfig, Table, read_config, read_project_config

_CONFIG = "config.toml"
_STOPS_CODEX = host_fails("codex", "This config file is not valid")


class _Layer(Struct, frozen=True):
    path: str
    """Of its config file, which need not exist."""
    scope: str
    config: CodexConfig
    untrusted: Reason | None


def plan(planner: Planner) -> None:
    home = planner.spec.folder("CODEX_HOME", ".codex")
    system = planner.system_folder("/etc/codex", on_windows="/ProgramData/OpenAI/Codex")
    planner.own_folder(home, "user")
    layers: list[_Layer] = []
    _read_layer(planner, layers, ospath.join(system, _CONFIG), "managed")
    _read_layer(planner, layers, ospath.join(home, _CONFIG), "user")
    for folder, untrusted in reversed(_project_folders(planner, *layers)):
        planner.own_folder(folder, "project")
        _read_layer(planner, layers, ospath.join(folder, _CONFIG), "project", untrusted)
    _read_layer(planner, layers, ospath.join(system, "managed_config.toml"), "managed")

    managed, *middle, weakest = layers
    _add_roles(planner, managed, has_folder=False)
    for layer in middle:
        _add_roles(planner, layer)
    _add_roles(planner, weakest, tier="user")  # unlike other hosts' system folders, this one ranks last
    _apply_switches(planner, _settings([one for one in layers if not one.untrusted and planner.wants(one.scope)]))


def _settings(best_first: list[_Layer]) -> Layers:
    return Layers((layer.path, layer.scope, layer.config.settings) for layer in reversed(best_first))


def _read_layer(planner: Planner, layers: list[_Layer], path: str, scope: str, untrusted: Reason | None = None) -> None:
    """Puts it first in `layers`, which are best first. A file that stops Codex counts as empty."""
    parser = read_project_config if scope == "project" else read_config
    config = planner.settings(path, scope, parser)
    if config is None:
        loaded = planner.reader.load(path, parser) if planner.wants(scope) else None
        config = CodexConfig(is_invalid=isinstance(loaded, Fault) and loaded.code == "unreadable")
    if not planner.spec.repository:  # there, the user's config file may complete a server
        defined = {name for layer in layers for name in layer.config.servers}
        if errors := [error for name, error in config.servers.items() if error and name not in defined]:
            planner.report(path, scope, errors[0])
            config = CodexConfig(is_invalid=True)
    if config.is_invalid and not untrusted:
        planner.report(path, scope, _STOPS_CODEX)
    layers.insert(0, _Layer(path, scope, config, untrusted))


def _project_folders(planner: Planner, user: _Layer, system: _Layer) -> list[tuple[str, Reason | None]]:
    """Each `.codex` from the workspace up to the project root, with the reason if it is not trusted."""
    spec, reader = planner.spec, planner.reader
    settings = _settings([user, system])
    repository = git.lineage(reader, spec.workspace)
    if planner.is_shown or any(reader.is_folder(ospath.join(folder, ".codex")) for folder in repository.folders):
        # Looking for `HEAD` watches the busy `.git` folder, so people who do not use Codex are spared that.
        repository = git.lineage(reader, spec.workspace, git.has_repository)
    project = repository
    if markers := settings.deciding("project_root_markers"):
        project = git.lineage(reader, spec.workspace, lambda _, folder: _has_marker(reader, folder, markers.value))
    roots = [project.root, repository.root, repository.root and git.main_checkout(reader, repository.root)]
    levels = settings.by_name("projects.*.trust_level")
    found: list[tuple[str, Reason | None]] = []
    for folder in project.folders if project.root else project.folders[:1]:
        own = ospath.join(folder, ".codex")
        if spec.repository:
            found.append((own, None))
        elif reader.real(own) != reader.real(os.path.dirname(user.path)):
            spellings = (path for one in (folder, *roots) if one for path in (one, reader.real(one)))
            level = next((levels[path] for path in spellings if path in levels), None)
            is_trusted = spec.is_trusted or (level and level.value == "trusted")
            found.append((own, None if is_trusted else _why_untrusted(user, project.root or folder, level)))
    return found


def _why_untrusted(user: _Layer, root: str, level: Setting | None) -> Reason:
    if user.config.is_invalid:
        return Reason("The config file that could trust this project is not valid", f"Fix {user.path}", user.path)
    remedy = f'Set `trust_level = "trusted"` under `[projects."{root}"]` in {user.path}'
    place = level.range if level and level.scope == "user" else None
    return Reason("This project is not trusted", remedy, user.path, place, needs_consent=True)


def _has_marker(reader: Reader, folder: str, markers: list[str]) -> bool:
    return any(
        git.has_repository(reader, folder) if marker == ".git" else reader.exists(normal_path(folder, marker))
        for marker in markers
    )


def _apply_switches(planner: Planner, settings: Layers) -> None:
    off = settings.switched("agents.enabled", on=False)
    if off and not settings.switched("features.multi_agent_v2", on=True):
        reason = off.reason("`agents.enabled` is false", f"Remove that setting from {off.path}")
        planner.plan.gates.append(ScopeGate(reason))
    planner.plan.details = tuple(
        off.influence("turns off the shell" if name == "shell_tool" else f"turns off `{name}`", [name])
        for name in TOOL_FEATURES
        if (off := settings.switched(f"features.{name}", on=False))
    )


def _add_roles(planner: Planner, layer: _Layer, *, has_folder: bool = True, tier: str = "") -> None:
    if not planner.wants(layer.scope):
        return
    more: dict[str, Any] = {"rank": layer.path, "tier": tier, "inactive": layer.untrusted}
    declared = set()
    for table in layer.config.tables:
        if table.config_file is None:
            source = planner.source(None, layer.scope, details=table.declaration, **more)
            planner.define(source, _role_without_file(table), layer.path)
        elif path := _declared_file(planner, layer, table, table.config_file):
            declared.add(planner.reader.real(path))
            planner.file(path, layer.scope, parser=roles.declared, details=table.declaration, **more)
    if has_folder:
        folder = ospath.join(os.path.dirname(layer.path), "agents")
        planner.folder(folder, layer.scope, excluded=frozenset(declared), **more)


def _declared_file(planner: Planner, layer: _Layer, table: Table, written: str) -> str | None:
    in_home = written.startswith("~/")
    if planner.spec.repository and (in_home or os.path.isabs(written)):  # it depends on the user's machine
        return None
    path = normal_path(planner.spec.home, written[2:]) if in_home else normal_path(os.path.dirname(layer.path), written)
    if planner.reader.exists(path) and not planner.reader.is_folder(path):
        return path
    fault = Fault(
        "invalid-field", "`config_file` does not name a file", "Correct the path; it is relative to this file"
    )
    error = diagnose("codex", "error", fault, "does not load this role")
    planner.report(layer.path, layer.scope, replace(error, name=table.declaration.name, range=table.range))
    return None


def _role_without_file(table: Table) -> ParseResult:
    role = table.declaration
    agent = with_session_tools(role.name, role.description, nickname_candidates=role.nicknames)
    details = None if role.description else roles.lacks_description(table.range)
    return ParseResult(agent, name=role.name, name_range=table.range, details=details)
