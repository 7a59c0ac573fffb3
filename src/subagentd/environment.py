"""The environment variables that move the hosts' folders, and our own."""

import os
from collections.abc import Mapping

from subagentd.catalog import HOST_VARIABLES


def host_variables(environment: Mapping[str, str | None] = os.environ) -> dict[str, str]:
    """The part of an environment that a view depends on. Nothing else is ever sent or kept."""
    return {name: value for name in HOST_VARIABLES if (value := environment.get(name))}


def home() -> str:
    """Never raises: a container's uid may have neither HOME nor a passwd entry."""
    folder = os.path.expanduser("~")
    return folder if os.path.isabs(folder) else "/"


def own_variables() -> dict[str, str]:
    return host_variables() | {"HOME": home()}


def expand_home(path: str, folder: str) -> str:
    return folder + path[1:] if path == "~" or path.startswith("~/") else path


def xdg_folder(variable: str, below_home: str) -> str:
    folder = os.environ.get(variable, "")
    return folder if os.path.isabs(folder) else os.path.join(home(), below_home)
