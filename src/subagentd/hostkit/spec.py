"""What a view is a view of."""

import os

from msgspec import Struct

from subagentd.environment import expand_home
from subagentd.model import Directory, PluginFile


class ViewSpec(Struct, frozen=True, kw_only=True, cache_hash=True):
    """Checked and normalised, so that equal specs share one view."""

    host: str = "all"
    workspace: str | None = None
    env: tuple[tuple[str, str], ...]
    include_user: bool = True
    include_defaults: bool = True
    profile: str = "agent"
    directories: tuple[Directory, ...] = ()
    cli_agents: bytes | None = None
    """JSON, because a map cannot be hashed."""
    plugin_files: tuple[PluginFile, ...] = ()

    @property
    def home(self) -> str:
        return dict(self.env)["HOME"]

    def variable(self, name: str) -> str | None:
        """The folder that a variable names, as a host started in the workspace would take it."""
        value = dict(self.env).get(name)
        if value is None:
            return None
        return normal_path(self.workspace or self.home, expand_home(value, self.home))

    def folder(self, variable: str, below_home: str) -> str:
        return self.variable(variable) or normal_path(self.home, below_home)


class DaemonOptions(Struct, frozen=True):
    """What the daemon's own settings add to every view."""

    hosts: tuple[str, ...] | None = None
    directories: tuple[Directory, ...] = ()
    system_root: str = "/"


def normal_path(*parts: str) -> str:
    """Join onto an absolute path. `normpath` alone would keep two leading slashes."""
    return "/" + os.path.normpath(os.path.join(*parts)).lstrip("/")
