"""The environment variables that move the hosts' folders, and our own."""

import os
from collections.abc import Mapping

from subagentd import ospath
from subagentd.catalog import HOST_VARIABLES, SEARCH_VARIABLES

SENT_VARIABLES = tuple(sorted((*HOST_VARIABLES, *SEARCH_VARIABLES)))
"""Nothing else of an environment is ever sent or kept."""


def host_variables(environment: Mapping[str, str | None] = os.environ) -> dict[str, str]:
    """The part of an environment that a view depends on."""
    return {name: value for name in HOST_VARIABLES if (value := environment.get(name))}


def search_variables(environment: Mapping[str, str | None] = os.environ) -> dict[str, str]:
    """The part that says where tools are installed, less the folders that JSON cannot name."""
    values = {name: value.split(":") for name in SEARCH_VARIABLES if (value := environment.get(name))}
    return {name: kept for name, folders in values.items() if (kept := ":".join(filter(str.isprintable, folders)))}


def home() -> str:
    """Never raises: a container's uid may have neither HOME nor a passwd entry."""
    folder = ospath.expanduser("~")
    return folder if os.path.isabs(folder) else "/"


def own_variables() -> dict[str, str]:
    return host_variables() | {"HOME": home()}


def expand_home(path: str, folder: str) -> str:
    return folder + path[1:] if path == "~" or path.startswith("~/") else path


def xdg_folder(variable: str, below_home: str) -> str:
    folder = os.environ.get(variable, "")
    return folder if os.path.isabs(folder) else ospath.join(home(), below_home)
