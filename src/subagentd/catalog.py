"""The one list of hosts: their names, titles, versions and environment variables.

It contains no rules, so clients can import it. The rules are in `hosts/`, in one module for each name.
"""

from typing import Literal, get_args

from msgspec import Struct

HostName = Literal["vtcode", "claude", "codex", "deepagents"]
Evidence = Literal["run", "source", "docs"]


class CatalogEntry(Struct, frozen=True):
    title: str
    version: str
    """The release that the rules were taken from."""
    evidence: Evidence
    """Whether that release was run, or only its source or its documentation was read."""
    variables: tuple[str, ...] = ()
    """The environment variables that change what it loads."""
    merges: bool = False
    """Whether a shadowed definition still counts, because its fields are merged into the winner."""


CATALOG: dict[str, CatalogEntry] = {
    "vtcode": CatalogEntry(
        "VT Code",
        "0.147",
        "source",
        ("VTCODE_CONFIG", "VTCODE_DATA", "VTCODE_HOME", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    ),
    "claude": CatalogEntry("Claude Code", "2.1.358", "run", ("CLAUDE_CONFIG_DIR",)),
    "codex": CatalogEntry("Codex", "0.177.3", "run", ("CODEX_HOME",)),
    "deepagents": CatalogEntry("deepagents", "0.1.88", "run", ("DEEPAGENTS_HOME",)),
}

HOST_NAMES: tuple[HostName, ...] = get_args(HostName)
"""In the order in which the merged view ranks them."""
TITLES = {name: entry.title for name, entry in CATALOG.items()}
HOST_VARIABLES = tuple(sorted({"HOME", *(name for entry in CATALOG.values() for name in entry.variables)}))
