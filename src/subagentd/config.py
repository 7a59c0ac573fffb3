"""The optional config file."""

import os
import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from subagentd import limits, ospath, system
from subagentd.catalog import HOST_NAMES, HostName
from subagentd.environment import expand_home, home, xdg_folder
from subagentd.errors import ConfigError
from subagentd.model import Directory

LogLevel = Literal["debug", "info", "warning", "error"]
LogFormat = Literal["json", "console"]
WatcherChoice = Literal["auto", "events", "hybrid", "poll"]
LONGEST_SWEEP_INTERVAL = 86_400


class Config(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    workspaces: tuple[str, ...] | None = None
    hosts: tuple[HostName, ...] | None = None
    directories: tuple[Directory, ...] = ()
    socket: str | None = None
    sweep_interval: Annotated[float, Meta(ge=0, le=LONGEST_SWEEP_INTERVAL)] | None = None
    log_level: LogLevel = "info"
    log_format: LogFormat | None = None
    log_file: str | None = None
    watcher: WatcherChoice = "auto"


def default_path() -> str:
    return ospath.join(xdg_folder("XDG_CONFIG_HOME", ".config"), "subagentd", "config.toml")


def default_log_file() -> str:
    """For a daemon whose standard error nobody reads."""
    return ospath.join(xdg_folder("XDG_STATE_HOME", ".local/state"), "subagentd", "daemon.log")


def load(path: str | None = None) -> Config:
    """A file that is named must exist; the default one need not."""
    chosen = path or default_path()
    data = _read(chosen, required=path is not None)
    try:
        config = msgspec.convert(data, Config)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{chosen}: {_describe_error(str(error))}") from None

    def absolute(key: str, value: str) -> str:
        expanded = expand_home(value, home())
        if not os.path.isabs(expanded) or "\0" in expanded:
            raise ConfigError(f"{chosen}: {key}: {value!r} must be an absolute path, or start with `~/`")
        return ospath.normpath(expanded)

    return replace(
        config,
        workspaces=config.workspaces and tuple(absolute("workspaces", one) for one in config.workspaces),
        directories=tuple(replace(one, path=absolute("directories", one.path)) for one in config.directories),
        socket=None if config.socket is None else absolute("socket", config.socket),
        log_file=None if config.log_file is None else absolute("log_file", config.log_file),
    )


def configured_socket() -> str | None:
    """Forgives every other mistake, so that a running daemon can still be reached while its config is broken."""
    try:
        value = _read(default_path(), required=False).get("socket")
    except ConfigError:
        return None
    path = expand_home(value, home()) if isinstance(value, str) else ""
    return path if os.path.isabs(path) else None


def _read(path: str, *, required: bool) -> dict[str, Any]:
    if not required and not os.path.exists(path):
        return {}
    import tomli  # most people have no config file, and commands should start fast

    try:
        with open(os.open(path, system.READ_FLAGS), "rb") as file:
            data = file.read(limits.SETTINGS_FILE_BYTES + 1) or b""
        if len(data) > limits.SETTINGS_FILE_BYTES:
            raise ConfigError(f"{path}: it is larger than the limit of 8 MiB")
        return tomli.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"{path}: it cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: it is not valid TOML: {error}") from None


_EXPECTED = {
    "workspaces": "a list of folders",
    "hosts": f"a list of any of {', '.join(HOST_NAMES)}",
    "directories": "a list of {path, host, scope} tables, where scope is managed, project, user or plugin",
    "socket": "a path",
    "sweep_interval": f"seconds, from 0 to {LONGEST_SWEEP_INTERVAL}",
    "log_level": "debug, info, warning or error",
    "log_format": "json or console",
    "log_file": "a path",
    "watcher": "auto, events, hybrid or poll",
}


def _describe_error(message: str) -> str:
    """msgspec's words, as `key: reason`."""
    if place := re.fullmatch(r"(.*) - at `\$\.((\w+).*)`", message, re.DOTALL):
        return f"{place[2]}: {place[1]}. Give {_EXPECTED[place[3]]}"
    from difflib import get_close_matches

    key = message.partition("`")[2].rstrip("`")
    near = get_close_matches(key, _EXPECTED, 1)
    return f"{key}: unknown key. " + (f"Did you mean `{near[0]}`?" if near else f"The keys are {', '.join(_EXPECTED)}")
