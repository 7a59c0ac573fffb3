"""The one list of hosts: their names, titles, versions and environment variables.

It contains no rules, so clients can import it. The rules are in `hosts/`, in one module for each name.
"""

from typing import Literal, get_args

from msgspec import Struct

HostName = Literal["vtcode", "claude", "codex", "deepagents", "gemini", "qwen", "opencode", "copilot", "cursor"]
Evidence = Literal["run", "source", "docs"]


class CatalogEntry(Struct, frozen=True):
    title: str
    version: str
    """The release that the rules were taken from, or the date of the documentation."""
    evidence: Evidence
    """Whether that release was run, or only its source or its documentation was read."""
    variables: tuple[str, ...] = ()
    """The environment variables that change what it loads."""
    merges: bool = False
    """Whether definitions of one name can merge."""


CATALOG: dict[str, CatalogEntry] = {
    "vtcode": CatalogEntry(
        "VT Code",
        "0.147",
        "source",
        ("VTCODE_CONFIG", "VTCODE_DATA", "VTCODE_HOME", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    ),
    "claude": CatalogEntry("Claude Code", "2.1.358", "run", ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SIMPLE")),
    "codex": CatalogEntry("Codex", "0.177.3", "run", ("CODEX_HOME",)),
    "deepagents": CatalogEntry("deepagents", "0.1.88", "run", ("DEEPAGENTS_HOME",)),
    "gemini": CatalogEntry(
        "Gemini CLI",
        "0.72.0",
        "run",
        (
            "GEMINI_CLI_HOME",
            "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
            "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
            "GEMINI_CLI_TRUSTED_FOLDERS_PATH",
            "GEMINI_CLI_TRUST_WORKSPACE",
            "GEMINI_RESTRICTED_MODE",
        ),
    ),
    "qwen": CatalogEntry(
        "Qwen Code",
        "0.24.4",
        "run",
        (
            "QWEN_HOME",
            "QWEN_CODE_SAFE_MODE",
            "QWEN_CODE_SIMPLE",
            "QWEN_CODE_SYSTEM_DEFAULTS_PATH",
            "QWEN_CODE_SYSTEM_SETTINGS_PATH",
        ),
    ),
    "opencode": CatalogEntry(
        "OpenCode 1",
        "1.19.5",
        "run",
        (
            "OPENCODE_CONFIG",
            "OPENCODE_CONFIG_DIR",
            "OPENCODE_DISABLE_PROJECT_CONFIG",
            "OPENCODE_PERMISSION",
            "XDG_CONFIG_HOME",
        ),
        merges=True,
    ),
    "copilot": CatalogEntry("Copilot CLI", "1.0.102", "run", ("COPILOT_HOME",)),
    "cursor": CatalogEntry("Cursor", "2026-10", "docs"),
}

HOST_NAMES: tuple[HostName, ...] = get_args(HostName)
"""In the order in which the merged view ranks them."""
TITLES = {name: entry.title for name, entry in CATALOG.items()}
HOST_VARIABLES = tuple(sorted({"HOME", *(name for entry in CATALOG.values() for name in entry.variables)}))
