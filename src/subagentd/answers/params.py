"""Check parameters, and reduce those of a view to a spec."""

import os
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from subagentd import limits, ospath
from subagentd.config import Config
from subagentd.environment import host_variables
from subagentd.errors import InvalidParamsError, LimitError
from subagentd.formats.document import excess
from subagentd.hostkit.parsing.spelling import one_of
from subagentd.hostkit.planning.cli_agents import read_cli_agents
from subagentd.hostkit.spec import ANY_CLONE, DaemonOptions, ViewSpec, normal_path
from subagentd.hosts import HOSTS
from subagentd.model import encodable
from subagentd.protocol.messages import CheckParams, ViewParams

_MOST_EXTRA_SOURCES = 10_000


def options_of(settings: Config) -> DaemonOptions:
    return DaemonOptions(
        settings.hosts,
        settings.directories,
        ospath.abspath(os.environ.get("SUBAGENTD_SYSTEM_ROOT") or os.environ.get("SYSTEMDRIVE", "") + "/"),
    )


def absolute(parameter: str, path: str) -> str:
    if not os.path.isabs(path) or "\0" in path or len(path) > limits.PATH_CHARACTERS:
        raise InvalidParamsError(f"{parameter}: it must be an absolute path")
    return normal_path(path)


def exactly_one(**choices: str | None) -> None:
    if sum(value is not None for value in choices.values()) != 1:
        raise InvalidParamsError(f"{' or '.join(choices)}: give exactly one of them")


def spec_of(params: ViewParams, own: Mapping[str, str]) -> ViewSpec:
    """Touches no disk. `own` is the environment to use where the parameters give none."""
    profile = params.profile if isinstance(params.profile, str) else None
    if profile is not None and (profile in ("", ".", "..") or "/" in profile or "\0" in profile or profile[255:]):
        raise InvalidParamsError("profile: it must be the name of one folder")
    if params.plugin_files:
        _require_host("plugin_files", params.host, [name for name, host in HOSTS.items() if host.takes_plugin_files])
    if params.cli_agents is not None:
        _require_host("cli_agents", params.host, [name for name, host in HOSTS.items() if host.cli_parser])
    if len(params.directories) + len(params.plugin_files) > _MOST_EXTRA_SOURCES:
        raise LimitError(f"directories, plugin_files: together they are limited to {_MOST_EXTRA_SOURCES:,} entries")
    spec = ViewSpec(
        host=params.host,
        also_hosts=tuple(sorted(set(params.also_hosts))),
        workspace=None if params.workspace is None else absolute("workspace", params.workspace),
        env=_variables(own if params.env is None else params.env, own["HOME"]),
        include_user=params.include_user,
        include_defaults=params.include_defaults,
        assume_trust=params.assume_trust,
        profile=profile,
        directories=tuple(replace(one, path=absolute("directories", one.path)) for one in params.directories),
        cli_agents=_bounded_json(params.cli_agents) if params.cli_agents else None,
        plugin_files=tuple(replace(one, path=absolute("plugin_files", one.path)) for one in params.plugin_files),
        project=params.project or isinstance(params, CheckParams),
    )
    if not (isinstance(params, CheckParams) and params.paths):
        return spec
    if spec.workspace is None or spec.cli_agents or spec.plugin_files or not spec.include_defaults:
        raise InvalidParamsError("paths: they need `workspace`, and cannot go with parameters that replace its folders")
    paths = tuple(absolute("paths", path) for path in params.paths)
    return replace(
        ANY_CLONE, host=spec.host, workspace=spec.workspace, directories=spec.directories, project=True, paths=paths
    )


def _require_host(parameter: str, host: str, allowed: list[str]) -> None:
    if host not in allowed:
        raise InvalidParamsError(f"{parameter}: `host` must be {one_of(allowed)} to use this parameter")


def check_openable(spec: ViewSpec) -> None:
    """The checks that are slow, or need the disk. They are made once, before a view is opened."""
    if spec.workspace and not os.path.isdir(spec.workspace):
        raise InvalidParamsError(f"workspace: {encodable(spec.workspace)} is not an existing folder")
    if spec.cli_agents:
        read_cli_agents(HOSTS[spec.host], msgspec.json.decode(spec.cli_agents))


def _variables(given: Mapping[str, str | None], default_home: str) -> tuple[tuple[str, str], ...]:
    variables = host_variables(given)
    for name, value in variables.items():
        if "\0" in value or len(value) > limits.PATH_CHARACTERS:
            raise InvalidParamsError(f"env: {name} is too long, or contains a NUL")
    variables["HOME"] = absolute("env: HOME", variables.get("HOME", default_home))
    return tuple(sorted(variables.items()))


def _bounded_json(agents: dict[str, Any]) -> bytes:
    if fault := excess(agents, limits.DATA_DEPTH + 1):
        raise LimitError(f"cli_agents: {fault.cause}")
    return msgspec.json.encode(agents)
