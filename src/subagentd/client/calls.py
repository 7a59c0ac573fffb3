"""From keyword arguments to parameters, and from raw results to typed ones."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, TypeVar

import msgspec

from subagentd.environment import home, host_variables
from subagentd.errors import InvalidParamsError, ProtocolError

T = TypeVar("T")

PathLike = str | os.PathLike[str]


class View(TypedDict, total=False):
    """The parameters that choose a view. `env` defaults to this process's own."""

    workspace: PathLike | None
    host: str
    env: Mapping[str, str] | None
    include_user: bool
    include_defaults: bool
    profile: str
    directories: Sequence[Mapping[str, PathLike]]
    cli_agents: Mapping[str, Any] | None
    plugin_files: Sequence[Mapping[str, PathLike]]
    sync: bool


def view_params(view: Mapping[str, Any], **own: object) -> dict[str, Any]:
    """Paths are made absolute here, since the daemon has another current folder."""
    params = {name: value for name, value in {**view, **own}.items() if value is not None}
    for name in params.keys() & {"workspace", "path"}:
        params[name] = _absolute(params[name])
    for name in params.keys() & {"directories", "plugin_files"}:
        params[name] = [{**entry, "path": _absolute(entry.get("path"))} for entry in params[name]]
    params["env"] = host_variables(params["env"]) if "env" in params else host_variables() | {"HOME": home()}
    return params


def _absolute(path: object) -> object:
    return os.path.abspath(path) if isinstance(path, str | os.PathLike) else path


def encode(message: object) -> bytes:
    try:
        return msgspec.json.encode(message, enc_hook=_plain)
    except (TypeError, UnicodeEncodeError, RecursionError) as error:
        raise InvalidParamsError(f"params: they cannot be sent as JSON in UTF-8: {error}") from None


def _plain(value: object) -> object:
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
