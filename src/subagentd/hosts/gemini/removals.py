"""What takes a tool from every agent in Gemini CLI: `tools.exclude`, `tools.core` and extensions."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from subagentd import ospath
from subagentd.environment import expand_home
from subagentd.hostkit.planning.layers import Layers, Setting
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import JsonPlaces, below
from subagentd.hostkit.sources import Influence
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.gemini.policies import Rule, rules_at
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


def tool_settings(data: dict[str, Any], places: JsonPlaces) -> Iterator[Setting]:
    """What one settings file says of the tools that give access."""
    yield Setting("exclude", excluded_tools(places, data, "tools", "exclude"))
    for key, priority in _PRIORITY_OF_LIST.items():
        if isinstance(names := below(data, "tools", key), list):
            yield Setting("rule", Rule(priority, _ruled(names), "allow"), name=key)
    if isinstance(names := below(data, "tools", "core"), list):
        core, place = _named(names), places.range(("tools", "core"))
        yield Setting("core", core, place)
        yield Setting("rule", Rule(_PRIORITY_OF_CORE_DENIAL, core, "deny"), place, name="core denial")
    for key in ("policyPaths", "adminPolicyPaths"):
        yield from (Setting(key, path) for path in _paths(data.get(key)))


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


def excluded_tools(places: JsonPlaces, data: Any, *path: str) -> dict[str, Range | None]:
    return {_TOOL_OF[name]: place for name, place in places.items(data, *path, keeps=_TOOL_OF.get).items()}


def exclusions(path: str, excluded: dict[str, Range | None]) -> list[Influence]:
    return [Influence(path, place, f"excludes `{tool}`", tools=frozenset([tool])) for tool, place in excluded.items()]


def of_settings(layers: Layers) -> Iterator[Influence]:
    for one in layers.each("exclude"):
        yield from exclusions(one.path, one.value)
    if core := layers.deciding("core"):
        yield core.influence("keeps only the tools that it names", KINDS.keys() - core.value)


def policy_rules(planner: Planner, config: str, system: str, layers: Layers) -> Iterator[Setting]:
    """`config` and `system` are the folders that may contain `policies`."""
    yield from (replace(one, scope="user") for one in layers.by_name("rule").values())
    users = [one.value for one in layers.each("policyPaths")] or [ospath.join(config, "policies")]
    admins = [ospath.join(system, "policies")]
    reads_system = planner.wants("managed") and planner.is_shown
    if reads_system and not any(name.endswith(".toml") for name in planner.reader.names(admins[0])):
        admins = [one.value for one in layers.each("adminPolicyPaths")]
    spec = planner.spec
    for scope, places in (("user", users), ("managed", admins)):
        for place in dict.fromkeys(places):
            yield from rules_at(planner, normal_path(spec.workspace or spec.home, expand_home(place, spec.home)), scope)
