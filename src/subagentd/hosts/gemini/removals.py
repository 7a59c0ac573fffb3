"""What takes a tool from every agent in Gemini CLI: `tools.exclude`, `tools.core` and extensions."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from subagentd import ospath
from subagentd.environment import expand_home
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import JsonPlaces, Settings, below, read_node_json
from subagentd.hostkit.powers.influences import Removal
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.gemini.policies import Placed, Rule, rules_at
from subagentd.hosts.gemini.tools import KINDS, RENAMED
from subagentd.model import Range

_CLASSES = {
    "ReadFileTool": "read_file",
    "LSTool": "list_directory",
    "GlobTool": "glob",
    "WriteFileTool": "write_file",
    "EditTool": "replace",
    "ShellTool": "run_shell_command",
}
_TOOL_OF = {name: name for name in KINDS} | RENAMED | _CLASSES
_GREP_CLASSES = dict.fromkeys(("GrepTool", "RipGrepTool"), "grep_search")
"""The machine decides which of them is in use, so either may keep the tool, and neither surely removes it."""
_MOST_PATHS = 100
_PRIORITY_OF_CORE_DENIAL = 240
_PRIORITY_OF_LIST = {"core": 250, "allowed": 300, "confirmationRequired": 350}
"""These lists in `tools` act as rules of the user's tier, and so can outrank a policy's `deny`."""


class ToolSettings(Struct, frozen=True):
    """What one settings file says of the tools that give access."""

    excluded: dict[str, Range | None]
    lists: dict[str, frozenset[str]]
    """Those of `_PRIORITY_OF_LIST` that it sets."""
    core: frozenset[str]
    core_range: Range | None
    policy_paths: tuple[str, ...]
    admin_policy_paths: tuple[str, ...]


_Files = Sequence[tuple[str, ToolSettings]]
"""Weakest first."""


class _Manifest(Struct, rename="camel"):
    exclude_tools: Any = None


def read_tool_settings(tools: Any, places: JsonPlaces, policy_paths: Any, admin_policy_paths: Any) -> ToolSettings:
    lists = {key: _ruled(names) for key in _PRIORITY_OF_LIST if isinstance(names := below(tools, key), list)}
    core_range = places.range("tools", "core") if "core" in lists else None
    excluded = _excluded(places, below(tools, "exclude"), "tools", "exclude")
    core = _named(tools["core"] if "core" in lists else [])
    return ToolSettings(excluded, lists, core, core_range, _paths(policy_paths), _paths(admin_policy_paths))


def _paths(value: Any) -> tuple[str, ...]:
    listed = value[:_MOST_PATHS] if isinstance(value, list) else ()
    return tuple(path for path in listed if isinstance(path, str) and path and path.isprintable())


def _named(names: list[Any]) -> frozenset[str]:
    """Here a name with a specifier stands for the whole tool."""
    known = _TOOL_OF | _GREP_CLASSES
    return frozenset(tool for name in names if isinstance(name, str) and (tool := known.get(name.partition("(")[0])))


def _ruled(names: list[Any]) -> frozenset[str]:
    """As rules, they match no class name but the shell's."""
    bare = {name.partition("(")[0] for name in names if isinstance(name, str)}
    return frozenset(KINDS) if "*" in bare else _named([*bare & {*KINDS, *RENAMED, "ShellTool"}])


def _excluded(places: JsonPlaces, names: Any, *path: str) -> dict[str, Range | None]:
    return {_TOOL_OF[name]: place for name, place in places.items(names, *path, keeps=_TOOL_OF.get).items()}


def _exclusions(path: str, excluded: dict[str, Range | None]) -> list[Removal]:
    return [Removal.of([tool], path, place, f"excludes `{tool}`") for tool, place in excluded.items()]


def of_settings(files: _Files) -> list[Removal]:
    removals = [removal for path, file in files for removal in _exclusions(path, file.excluded)]
    for path, file in [(path, file) for path, file in files if "core" in file.lists][-1:]:
        left_out = KINDS.keys() - file.core
        removals.append(Removal.of(left_out, path, file.core_range, "keeps only the tools that it names"))
    return removals


def policy_rules(planner: Planner, config: str, system: str, files: _Files) -> Iterator[Placed]:
    """`config` and `system` are the folders that may contain `policies`."""
    strongest = {key: (path, tools) for path, file in files for key, tools in file.lists.items()}
    for key, (path, tools) in strongest.items():
        yield Placed("user", path, Rule(_PRIORITY_OF_LIST[key], tools, "allow"))
    for path, file in [(path, file) for path, file in files if "core" in file.lists][-1:]:
        yield Placed("user", path, Rule(_PRIORITY_OF_CORE_DENIAL, file.core, "deny", file.core_range))
    users = [place for _, file in files for place in file.policy_paths] or [ospath.join(config, "policies")]
    admins = [ospath.join(system, "policies")]
    reads_system = planner.wants("managed") and planner.is_shown
    if reads_system and not any(name.endswith(".toml") for name in planner.reader.names(admins[0])):
        admins = [place for _, file in files for place in file.admin_policy_paths]
    spec = planner.spec
    for scope, places in (("user", users), ("managed", admins)):
        for place in dict.fromkeys(places):
            yield from rules_at(planner, normal_path(spec.workspace or spec.home, expand_home(place, spec.home)), scope)


def of_extension(planner: Planner, manifest: str) -> list[Removal]:
    return _exclusions(manifest, planner.settings(manifest, "plugin", _read_manifest) or {})


def _read_manifest(data: bytes) -> Settings[dict[str, Range | None]]:
    """Its faults are reported where the extension is found."""
    report = Report("gemini", data)
    manifest = read_node_json(report, _Manifest) or _Manifest()
    return Settings(_excluded(JsonPlaces(report, "excludeTools"), manifest.exclude_tools, "excludeTools"))
