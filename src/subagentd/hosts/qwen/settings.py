"""The settings that give tools to every agent of Qwen Code, or take them. The rest may be secret, and is not kept."""

import os
from typing import Any

from msgspec import UNSET, Struct, field
from msgspec.structs import replace

from subagentd import ospath
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, JsonPlaces, Settings, below, read_json
from subagentd.hostkit.powers.influences import Removal, influenced, narrowed
from subagentd.hostkit.sources import Found, Influence
from subagentd.hosts.qwen.tools import KINDS, OF_BUILTIN, OPT_IN, offered
from subagentd.hosts.qwen.trust import is_trusted
from subagentd.model import Range

_SPELLINGS = {
    "read_file": "Read ReadFile ReadFileTool",
    "zoom_image": "ZoomImage ZoomImageTool",
    "grep_search": "Grep GrepTool SearchFiles search_file_content",
    "glob": "Glob GlobTool FindFiles",
    "list_directory": "ListFiles ListFilesTool ReadFolder",
    "write_file": "Write WriteFile WriteFileTool",
    "edit": "Edit EditTool replace",
    "notebook_edit": "NotebookEdit NotebookEditTool",
    "run_shell_command": "Bash Shell ShellTool",
    "monitor": "Monitor MonitorTool",
}
_TOOL_OF = {name: tool for tool, names in _SPELLINGS.items() for name in (tool, *names.split())}
"""A rule takes more names than an agent's `tools` does."""
_WHOLE_KIND = ("read_file", "edit", "run_shell_command")
"""To deny one of these is to deny every tool of its kind."""


class _File(Struct, rename="camel"):
    permissions: Any = None
    tools: Any = None
    security: Any = None
    version: Any = field(default=None, name="$version")
    exclude_tools: Any = UNSET
    core_tools: Any = UNSET
    folder_trust: Any = UNSET

    def setting(self, flat: Any, old_key: str, section: str, *keys: str) -> tuple[Any, tuple[str, ...]]:
        """A value and its path. Before version 2 of the format, an old flat key replaces the nested one."""
        is_old = not isinstance(self.version, int | float) or self.version < 2
        if is_old and flat is not UNSET and not isinstance(flat, dict):
            return flat, (old_key,)
        return below(getattr(self, section), *keys), (section, *keys)


class _Content(Struct, frozen=True):
    denied: dict[str, Range | None]
    disabled: dict[str, Range | None]
    core: tuple[frozenset[str] | None, Range | None] | None
    """An empty list sets no limit, and still replaces a weaker file's."""
    lists_folders: tuple[bool, Range | None] | None
    checks_trust: bool | None


class Tools(Struct, frozen=True):
    removals: tuple[Removal, ...] = ()
    opt_in: Influence | None = None
    """The setting that adds `list_directory`."""


def _read(data: bytes) -> Settings[_Content]:
    report = Report("qwen", data, SETTINGS_REFUSAL)
    if (file := read_json(report, _File, comments=True)) is None:
        return Settings(None, report.diagnostics())
    places = JsonPlaces(report, "permissions", "tools", "excludeTools", "coreTools")
    excluded, excluded_at = file.setting(file.exclude_tools, "excludeTools", "tools", "exclude")
    rules = places.items(excluded, *excluded_at, keeps=_tool_of)
    rules |= places.items(below(file.permissions, "deny"), "permissions", "deny", keeps=_tool_of)
    core, core_at = file.setting(file.core_tools, "coreTools", "tools", "core")
    lists = below(file.tools, "listDirectory", "enabled")
    checks_trust, _ = file.setting(file.folder_trust, "folderTrust", "security", "folderTrust", "enabled")
    content = _Content(
        denied={_tool_of(rule): place for rule, place in rules.items()},
        disabled=places.items(below(file.tools, "disabled"), "tools", "disabled", keeps=KINDS.get),
        core=(_kept(core), places.range(*core_at)) if isinstance(core, list) else None,
        lists_folders=(lists, places.range("tools", "listDirectory", "enabled")) if isinstance(lists, bool) else None,
        checks_trust=None if checks_trust is None else bool(checks_trust),
    )
    return Settings(content, report.diagnostics())


def _tool_of(rule: str) -> str:
    """Empty for a rule with a specifier, which removes no tool."""
    return _TOOL_OF.get(rule.strip(), "")


def _kept(core: list[Any]) -> frozenset[str] | None:
    return frozenset(_tool_of(rule.partition("(")[0]) for rule in core if isinstance(rule, str)) or None


def read_tools(planner: Planner, config: str, project: str | None) -> Tools:
    spec = planner.spec
    folder = planner.system_folder(
        "/etc/qwen-code", on_macos="/Library/Application Support/QwenCode", on_windows="/ProgramData/qwen-code"
    )
    system = spec.variable("QWEN_CODE_SYSTEM_SETTINGS_PATH") or ospath.join(folder, "settings.json")
    beside_system = ospath.join(os.path.dirname(system), "system-defaults.json")
    weakest_first = [
        (spec.variable("QWEN_CODE_SYSTEM_DEFAULTS_PATH") or beside_system, "managed"),
        (ospath.join(config, "settings.json"), "user"),
        *([(ospath.join(project, "settings.json"), "project")] if project else ()),
        (system, "managed"),
    ]
    files = [(path, scope, one) for path, scope in weakest_first if (one := planner.settings(path, scope, _read))]
    outer = [(path, scope, one) for path, scope, one in files if scope != "project"]
    checks_trust = next((one.checks_trust for *_, one in reversed(outer) if one.checks_trust is not None), False)
    if checks_trust and spec.workspace and not (spec.is_trusted or is_trusted(planner, config, spec.workspace)):
        files = outer
    return _combined([(path, one) for path, _, one in files])


def _combined(files: list[tuple[str, _Content]]) -> Tools:
    """Denials add up. For `core` and `listDirectory`, the strongest file decides."""
    removals = []
    for path, file in files:
        for tool, place in file.denied.items():
            tools = [one for one in KINDS if KINDS[one] == KINDS[tool]] if tool in _WHOLE_KIND else [tool]
            removals.append(Removal.of(tools, path, place, f"denies `{tool}`"))
        removals += (Removal.of([tool], path, place, f"disables `{tool}`") for tool, place in file.disabled.items())
    opt_in = None
    for path, (is_on, place) in [(path, file.lists_folders) for path, file in files if file.lists_folders][-1:]:
        opt_in = Influence(path, place, f"enables `{OPT_IN}`", "widens") if is_on else None
    for path, (kept, place) in [(path, file.core) for path, file in files if file.core][-1:]:
        if kept:
            removals.append(Removal.of(KINDS.keys() - kept, path, place, "keeps only the tools that it names"))
        if kept and OPT_IN in kept:
            opt_in = opt_in or Influence(path, place, f"enables `{OPT_IN}`", "widens")
    return Tools(tuple(removals), opt_in)


def apply(found: Found, settings: Tools) -> Found:
    agent = found.parsed.agent
    if agent is None or agent.access is None:
        return found
    listed = OF_BUILTIN.get(agent.name) if found.source.scope == "builtin" else agent.tools
    tools = offered(listed, agent.disallowed_tools)
    if not settings.opt_in:
        tools.discard(OPT_IN)
    elif OPT_IN in tools and "read" not in agent.access and not any(OPT_IN in one.tools for one in settings.removals):
        found = influenced(found, replace(agent, access=("read", *agent.access)), [settings.opt_in])
    return narrowed(found, tools, KINDS, settings.removals)
