"""The parameters that identify a view, and the daemon's options that apply to every view."""

from msgspec import Struct

from subagentd import ospath
from subagentd.environment import expand_home
from subagentd.model import Directory, PluginFile


class Bundle(Struct, frozen=True):
    """The source folder of a plugin, a marketplace or an extension."""

    host: str
    root: str


class ViewSpec(Struct, frozen=True, kw_only=True, cache_hash=True):
    """Checked and normalised, so that equal specs share one view."""

    host: str = "all"
    also_hosts: tuple[str, ...] = ()
    workspace: str | None = None
    env: tuple[tuple[str, str], ...]
    include_user: bool = True
    include_defaults: bool = True
    profile: str | None = None
    """None leaves the choice to the host."""
    directories: tuple[Directory, ...] = ()
    cli_agents: bytes | None = None
    """JSON, because a map cannot be hashed."""
    plugin_files: tuple[PluginFile, ...] = ()
    assume_trust: bool = False
    search_path: tuple[str, ...] = ()
    """The folders of the client's PATH that decide which version of a tool it runs."""
    repository: bool = False
    """For `check PATH`: no user-level or system file is read, and trust and approval are assumed."""
    bundles: tuple[Bundle, ...] = ()
    project: bool = False
    """The whole project around the workspace, with a view of its own for each package, plugin and collection."""
    paths: tuple[str, ...] = ()
    """Those that `check PATH` names. They are looked at even if git ignores them."""
    root: str | None = None
    """For one unit of a project: the project's root, which outside git nothing on the disk shows."""
    only_hosts: tuple[str, ...] | None = None
    """For one unit of a project: no other host is even asked."""

    @property
    def home(self) -> str:
        return dict(self.env)["HOME"]

    @property
    def is_trusted(self) -> bool:
        """Whether the user's trust in the workspace, and approval of its agents, are taken as given."""
        return self.assume_trust or self.repository

    def raw_variable(self, name: str) -> str | None:
        """As it is written. None when it is unset or empty."""
        return dict(self.env).get(name)

    def is_switched_on(self, variable: str) -> bool:
        return (self.raw_variable(variable) or "").strip().lower() in ("1", "true", "yes", "on")

    def variable(self, name: str) -> str | None:
        """The folder that a variable names, as a host started in the workspace would take it."""
        value = self.raw_variable(name)
        if value is None:
            return None
        return normal_path(self.workspace or self.home, expand_home(value, self.home))

    def folder(self, variable: str, below_home: str) -> str:
        return self.variable(variable) or normal_path(self.home, below_home)


NOWHERE = "/nonexistent"
"""Stands for the home and system folders where nothing of this machine may be read."""
ANY_CLONE = ViewSpec(env=(("HOME", NOWHERE),), include_user=False, repository=True)


class DaemonOptions(Struct, frozen=True):
    """What the daemon's own settings add to every view."""

    hosts: tuple[str, ...] | None = None
    directories: tuple[Directory, ...] = ()
    system_root: str = "/"


def normal_path(*parts: str) -> str:
    return ospath.normpath(ospath.join(*parts))
