"""What takes a tool from every agent in Gemini CLI: `tools.exclude`, `tools.core`, policies and extensions."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from subagentd.formats.document import Document, Fault
from subagentd.hostkit.influences import Removal
from subagentd.hostkit.node_json import read_node_json
from subagentd.hostkit.planner import Planner
from subagentd.hostkit.report import Report, read_toml
from subagentd.hostkit.settings import SETTINGS_REFUSAL, JsonPlaces, Settings, below, range_in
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
_USER_TIER, _ADMIN_TIER = 4000, 5000
_PRIORITY_OF_LIST = {"core": 250, "allowed": 300, "confirmationRequired": 350}
"""These lists in `tools` act as rules of the user's tier, and so can outrank a policy's `deny`."""
_CONDITIONS = frozenset({"argsPattern", "commandPrefix", "commandRegex", "toolAnnotations", "interactive"})


class ToolSettings(Struct, frozen=True):
    """What one settings file says of the tools that give access."""

    excluded: dict[str, Range | None]
    lists: dict[str, frozenset[str]]
    """Those of `_PRIORITY_OF_LIST` that it sets."""
    core_range: Range | None
    moves_policies: bool


class _Rule(Struct, frozen=True):
    priority: int
    tools: frozenset[str]
    denies: bool
    range: Range | None = None


class _Manifest(Struct, rename="camel"):
    exclude_tools: Any = None


def read_tool_settings(tools: Any, places: JsonPlaces, *, moves_policies: bool) -> ToolSettings:
    lists = {key: _named(names) for key in _PRIORITY_OF_LIST if isinstance(names := below(tools, key), list)}
    core_range = places.range("tools", "core") if "core" in lists else None
    return ToolSettings(
        _excluded(places, below(tools, "exclude"), "tools", "exclude"), lists, core_range, moves_policies
    )


def _named(names: list[Any]) -> frozenset[str]:
    """Here a name with a specifier stands for the whole tool."""
    known = _TOOL_OF | _GREP_CLASSES
    return frozenset(tool for name in names if isinstance(name, str) and (tool := known.get(name.partition("(")[0])))


def _excluded(places: JsonPlaces, names: Any, *path: str) -> dict[str, Range | None]:
    return {_TOOL_OF[name]: place for name, place in places.items(names, *path, keeps=_TOOL_OF.get).items()}


def _exclusions(path: str, excluded: dict[str, Range | None]) -> list[Removal]:
    return [Removal.of([tool], path, place, f"excludes `{tool}`") for tool, place in excluded.items()]


def of_settings(planner: Planner, config: str, system: str, files: Sequence[tuple[str, ToolSettings]]) -> list[Removal]:
    """`files` are weakest first. `config` and `system` are the folders that may contain `policies`."""
    removals = [removal for path, file in files for removal in _exclusions(path, file.excluded)]
    deciding = {key: (path, file) for path, file in files for key in file.lists}
    if "core" in deciding:
        path, file = deciding["core"]
        left_out = KINDS.keys() - file.lists["core"]
        removals.append(Removal.of(left_out, path, file.core_range, "keeps only the tools that it names"))
    if any(file.moves_policies for _, file in files):  # a rule that we do not read might outrank any other
        return removals
    rules = [
        (_USER_TIER, path, _Rule(_PRIORITY_OF_LIST[key], file.lists[key], denies=False))
        for key, (path, file) in deciding.items()
    ]
    for folder, scope, tier in ((config, "user", _USER_TIER), (system, "managed", _ADMIN_TIER)):
        rules += ((tier, path, rule) for path, rule in _policies(planner, os.path.join(folder, "policies"), scope))
    rules.sort(key=lambda entry: (-entry[0] - entry[2].priority, entry[2].denies))
    for tool in KINDS:
        best = next(((path, rule) for _, path, rule in rules if tool in rule.tools), None)
        if best and best[1].denies:
            removals.append(Removal.of([tool], best[0], best[1].range, f"denies `{tool}`"))
    return removals


def of_extension(planner: Planner, manifest: str) -> list[Removal]:
    return _exclusions(manifest, planner.settings(manifest, "plugin", _read_manifest) or {})


def _read_manifest(data: bytes) -> Settings[dict[str, Range | None]]:
    """Its faults are reported where the extension is found."""
    report = Report("gemini", data)
    manifest = read_node_json(report, _Manifest) or _Manifest()
    return Settings(_excluded(JsonPlaces(report, "excludeTools"), manifest.exclude_tools, "excludeTools"))


def _policies(planner: Planner, folder: str, scope: str) -> Iterator[tuple[str, _Rule]]:
    for name in planner.reader.names(folder) if planner.wants(scope) and planner.is_shown else ():
        if name.endswith(".toml"):
            path = os.path.join(folder, name)
            yield from ((path, rule) for rule in planner.settings(path, scope, _read_policy) or ())


def _read_policy(data: bytes) -> Settings[tuple[_Rule, ...]]:
    """One rule that lacks a required key voids the file."""
    report = Report("gemini", data, SETTINGS_REFUSAL)
    document = read_toml(report) or Document()
    written = document.data.get("rule", [])
    if not (isinstance(written, list) and all(map(_is_complete, written))):
        cause = "A `rule` lacks a valid `toolName`, `decision` or `priority`"
        remedy = "Give each rule all three, with a priority from 0 to 999"
        report.refuse(Fault("invalid-field", cause, remedy, document.key_spans.get(("rule",))))
        return Settings(None, report.diagnostics())
    rules = (_rule(entry, range_in(report, document, ("rule", at, "toolName"))) for at, entry in enumerate(written))
    return Settings(tuple(rule for rule in rules if rule and rule.tools), report.diagnostics())


def _is_complete(entry: Any) -> bool:
    priority = below(entry, "priority")
    has_priority = type(priority) is int and 0 <= priority <= 999
    has_decision = below(entry, "decision") in ("allow", "ask_user", "deny")
    return has_priority and has_decision and isinstance(entry.get("toolName"), str | list)


def _rule(entry: dict[str, Any], place: Range | None) -> _Rule | None:
    """None for a rule that cannot decide what is offered. A `deny` that holds only at times is one."""
    denies = entry["decision"] == "deny"
    if "subagent" in entry or "mcpName" in entry or (denies and (entry.get("modes") or _CONDITIONS & entry.keys())):
        return None
    names = entry["toolName"] if isinstance(entry["toolName"], list) else [entry["toolName"]]
    return _Rule(entry["priority"], frozenset(tool for tool in KINDS if tool in names or "*" in names), denies, place)
