"""Converts keyword arguments to request parameters, and raw results to typed ones."""

import os
import time
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, TypeVar

import msgspec

from subagentd import ospath
from subagentd.environment import host_variables, own_variables, search_variables
from subagentd.errors import InvalidParamsError, ProtocolError

T = TypeVar("T")

PathLike = str | os.PathLike[str]


class View(TypedDict, total=False):
    """The parameters that choose a view. `env` defaults to this process's own."""

    workspace: PathLike | None
    host: str
    also_hosts: Sequence[str]
    env: Mapping[str, str] | None
    include_user: bool
    include_defaults: bool
    profile: str
    directories: Sequence[Mapping[str, PathLike]]
    cli_agents: Mapping[str, Any] | None
    plugin_files: Sequence[Mapping[str, PathLike]]
    project: bool
    assume_trust: bool
    sync: bool


def view_params(view: Mapping[str, Any], variables: Sequence[str] = (), /, **own: object) -> dict[str, Any]:
    """Paths are made absolute here, since the daemon has another current folder.

    `variables` are those that the daemon asked for. They are sent along with the catalogue's.
    """
    params = {name: value for name, value in {**view, **own}.items() if value is not None}
    for name in params.keys() & {"workspace", "path"}:
        params[name] = _absolute(params[name])
    if "paths" in params:
        params["paths"] = list(map(_absolute, params["paths"]))
    for name in params.keys() & {"directories", "plugin_files"}:
        params[name] = [_with_absolute_path(entry) for entry in params[name]]
    environment = params.get("env", os.environ)
    asked_for = {name: value for name in variables if (value := environment.get(name))}
    asked_for |= search_variables(environment)
    params["env"] = asked_for | (host_variables(environment) if "env" in params else own_variables())
    return params


def deadline_in(timeout: float | None) -> float | None:
    return None if timeout is None else time.monotonic() + timeout


def time_left(deadline: float | None, *, default: T) -> float | T:
    return default if deadline is None else max(deadline - time.monotonic(), 0)


def _with_absolute_path(entry: object) -> object:
    return {**entry, "path": _absolute(entry.get("path"))} if isinstance(entry, Mapping) else entry


def _absolute(path: object) -> object:
    return ospath.abspath(path) if isinstance(path, str | os.PathLike) else path


def encode(message: object) -> bytes:
    try:
        return msgspec.json.encode(message, enc_hook=plain_value)
    except (TypeError, UnicodeEncodeError, RecursionError) as error:
        raise InvalidParamsError(f"params: they cannot be sent as JSON in UTF-8: {error}") from None


def plain_value(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"{type(value).__name__} is not supported")


def decode(raw: bytes | msgspec.Raw, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(raw, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ProtocolError(f"The daemon sent something that this client cannot read: {error}") from None
