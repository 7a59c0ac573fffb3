"""The one list of hosts: their names, titles, versions, environment variables, commands and signs in a repository.

It contains no rules, so clients can import it. The rules are in `hosts/`, in one module for each name.
"""

from typing import TYPE_CHECKING, Literal

from msgspec import Struct

Evidence = Literal["run", "source", "sdk"]


class Install(Struct, frozen=True):
    """How to find a tool's version without running it. With no commands, it is not looked for."""

    commands: tuple[str, ...] = ()
    package: str = ""
    """The `name` in the nearest `package.json` above its program: for most, its name in npm."""
    distribution: str = ""
    """Its name in PyPI, as its `dist-info` folder spells it."""
    manifest: str = ""
    """A JSON file with its `version`, in a folder above its native program."""
    stamp: str = ""
    """A regular expression that matches near the end of its native program, with `{}` for the version."""
    folders: tuple[str, ...] = ()
    """Where its own installer puts the command."""
    updates: tuple[tuple[str, str, str], ...] = ()
    """Newer releases that it starts instead: a variable, its default below the home folder, and a pattern below that.

    A match is named for its version, or is a JSON file that has one. `{launcher}` is a hash of the command's real path.
    """


class CatalogEntry(Struct, frozen=True):
    title: str
    version: str
    """The release that the rules were taken from."""
    evidence: Evidence
    """Whether that release was run, or only its source was read, or they are those of its makers' SDK."""
    variables: tuple[str, ...] = ()
    """The environment variables that change what it loads."""
    merges: bool = False
    """Whether definitions of one name can merge."""
    install: Install = Install()
    family: str = ""
    """The tool's name, where several hosts are versions of it. They are listed oldest first."""
    short: str = ""
    """Its header in a narrow table, where the first three letters of its name would not be distinct."""
    markers: tuple[str, ...] = ()
    """Relative paths, any of which makes a folder a package that uses this host."""
    companion_markers: tuple[str, ...] = ()
    """All of these must be there too, where its marker is also another host's."""
    manifests: tuple[str, ...] = ()
    """Relative paths, any of which makes a folder a bundle: a plugin, a marketplace or an extension."""


CATALOG: dict[str, CatalogEntry] = {
    "vtcode": CatalogEntry(
        "VT Code",
        "0.147",
        "source",
        ("VTCODE_CONFIG", "VTCODE_DATA", "VTCODE_HOME", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
        install=Install(("vtcode",), folders=("~/.cargo/bin",)),
        markers=(".vtcode",),
        manifests=(".vtcode-plugin/plugin.json",),
    ),
    "claude": CatalogEntry(
        "Claude Code",
        "2.1.358",
        "run",
        ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SIMPLE"),
        install=Install(("claude",), "@anthropic-ai/claude-code"),
        markers=(".claude",),
        manifests=(".claude-plugin/plugin.json", ".claude-plugin/marketplace.json"),
    ),
    "codex": CatalogEntry(
        "Codex",
        "0.177.3",
        "run",
        ("CODEX_HOME",),
        install=Install(("codex",), "@openai/codex", manifest="codex-package.json"),
        markers=(".codex",),
    ),
    "deepagents": CatalogEntry(
        "deepagents",
        "0.1.88",
        "run",
        ("DEEPAGENTS_HOME",),
        install=Install(("dcode", "deepagents-code"), distribution="deepagents_code"),
        markers=(".deepagents",),
    ),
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
        install=Install(("gemini",), "@google/gemini-cli"),
        markers=(".gemini",),
        manifests=("gemini-extension.json",),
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
            "QWEN_CODE_TRUSTED_FOLDERS_PATH",
            "QWEN_CODE_SYSTEM_SETTINGS_PATH",
        ),
        install=Install(
            ("qwen",), "@qwen-code/qwen-code", updates=(("QWEN_HOME", ".qwen", "updates/npm/{launcher}/active.json"),)
        ),
        markers=(".qwen",),
        manifests=("qwen-extension.json",),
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
        install=Install(("opencode",), "opencode-ai", stamp="--user-agent=opencode/{} ", folders=("~/.opencode/bin",)),
        family="OpenCode",
        short="OC1",
        markers=(".opencode", "opencode.jsonc", "opencode.json"),
    ),
    "opencode2": CatalogEntry(
        "OpenCode 2",
        "2.2.5",
        "run",
        (
            "OPENCODE_CONFIG",
            "OPENCODE_CONFIG_DIR",
            "OPENCODE_CONFIG_PROJECT_DISABLE",
            "OPENCODE_DISABLE_PROJECT_CONFIG",
            "XDG_CONFIG_HOME",
        ),
        merges=True,
        install=Install(
            ("opencode", "opencode2"),
            "@opencode/cli",
            stamp="--user-agent=opencode/[a-z]+/{}/cli",
            folders=("~/.opencode/bin",),
        ),
        family="OpenCode",
        short="OC2",
        markers=(".opencode", "opencode.jsonc", "opencode.json"),
    ),
    "copilot": CatalogEntry(
        "Copilot CLI",
        "1.0.102",
        "run",
        ("COPILOT_HOME",),
        install=Install(
            ("copilot",),
            "@github/copilot",
            updates=(
                ("XDG_CACHE_HOME", ".cache", "copilot/pkg/*/*"),
                ("HOME", "", "Library/Caches/copilot/pkg/*/*"),
                ("COPILOT_HOME", ".copilot", "pkg/*/*"),
            ),
        ),
        markers=(".github/agents", ".github/copilot"),
        manifests=(
            ".plugin/plugin.json",
            "plugin.json",
            ".github/plugin/plugin.json",
            ".github/plugin/marketplace.json",
        ),
    ),
    "vscode": CatalogEntry(
        "VS Code",
        "1.114",
        "run",
        ("XDG_CONFIG_HOME",),
        install=Install(("code",), "Code", manifest="resources/app/package.json"),
        markers=(".github/agents",),
        companion_markers=(".vscode",),
    ),
    "cursor": CatalogEntry(
        "Cursor",
        "SDK 1.5.3",
        "sdk",
        install=Install(("cursor", "cursor-agent")),
        markers=(".cursor",),
        manifests=(".cursor-plugin/plugin.json",),
    ),
}

HOST_NAMES = tuple(CATALOG)
"""In the order in which the merged view ranks them."""
if TYPE_CHECKING:
    HostName = str
    HostOrAll = str
else:  # so that msgspec refuses other names, and the schema lists these
    HostName = Literal[HOST_NAMES]
    HostOrAll = Literal["all", HostName]
TITLES = {name: entry.title for name, entry in CATALOG.items()}
HOST_VARIABLES = tuple(sorted({"HOME", *(name for entry in CATALOG.values() for name in entry.variables)}))
SEARCH_VARIABLES = ("PATH", "XDG_CACHE_HOME")
"""They say only where the tools are installed."""


def versions_of(host: str) -> tuple[str, ...]:
    """The hosts that are versions of the same tool, itself included, oldest first."""
    family = CATALOG[host].family
    return tuple(name for name in HOST_NAMES if CATALOG[name].family == family) if family else (host,)
