"""The settings that give tools to every agent of Qwen Code, or take them. The rest may be secret, and is not kept."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd import ospath
from subagentd.hostkit.diagnostics import NO_START
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.shapes import FLAG
from subagentd.hostkit.planning.gemini_family import TRUST_LEVELS, ruled_folder, settings_files, trust_file
from subagentd.hostkit.planning.layers import Layers, Setting, pick
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import JsonFile, JsonPlaces, below, only
from subagentd.hostkit.powers.influences import influenced, narrowed
from subagentd.hostkit.sources import Found, Influence
from subagentd.hosts.qwen.tools import KINDS, OF_BUILTIN, OPT_IN, offered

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
_KEYS = only("permissions", "tools", "security", "$version", "excludeTools", "coreTools", "folderTrust")
_LISTS_FOLDERS = "tools.listDirectory.enabled"
_read_trusted_folders = JsonFile("qwen", dict[str, Any], comments=True)


class Session(Struct, frozen=True):
    """The plan's `details`."""

    removals: tuple[Influence, ...] = ()
    opt_in: Influence | None = None
    """The setting that adds `list_directory`."""
    unread_scopes: tuple[str, ...] = ()


@JsonFile("qwen", _KEYS, comments=True).keeping
def _read(report: Report, data: dict[str, Any]) -> list[Setting]:
    places = JsonPlaces(report, "permissions", "tools", "excludeTools", "coreTools")
    rules = places.items(data, *_path(data, "excludeTools", "tools", "exclude"), keeps=_tool_of)
    rules |= places.items(data, "permissions", "deny", keeps=_tool_of)
    settings = pick(data, {_LISTS_FOLDERS: FLAG}, places.range)
    for tool, place in {_tool_of(rule): place for rule, place in rules.items()}.items():
        tools = [one for one in KINDS if KINDS[one] == KINDS[tool]] if tool in _WHOLE_KIND else [tool]
        settings.append(Setting("removal", (f"denies `{tool}`", tools), place))
    for tool, place in places.items(data, "tools", "disabled", keeps=KINDS.get).items():
        settings.append(Setting("removal", (f"disables `{tool}`", [tool]), place))
    core_at = _path(data, "coreTools", "tools", "core")
    if isinstance(core := below(data, *core_at), list):  # an empty one sets no limit, and still replaces a weaker one
        kept = {_tool_of(rule.partition("(")[0]) for rule in core if isinstance(rule, str)}
        settings.append(Setting("core", kept, places.range(core_at)))
    if (checks_trust := below(data, *_path(data, "folderTrust", "security", "folderTrust", "enabled"))) is not None:
        settings.append(Setting("folderTrust", bool(checks_trust)))
    return settings


def _path(data: dict[str, Any], old_key: str, *nested: str) -> tuple[str, ...]:
    """Where a setting stands. Before version 2 of the format, an old flat key replaces the nested one."""
    version = data.get("$version")
    is_old = not isinstance(version, int | float) or version < 2
    return (old_key,) if is_old and not isinstance(data.get(old_key, {}), dict) else nested


def _tool_of(rule: str) -> str:
    """Empty for a rule with a specifier, which removes no tool."""
    return _TOOL_OF.get(rule.strip(), "")


def read_tools(planner: Planner, config: str, project: str | None) -> Session:
    spec = planner.spec
    folder = planner.system_folder(
        "/etc/qwen-code", on_macos="/Library/Application Support/QwenCode", on_windows="/ProgramData/qwen-code"
    )
    layers = planner.layers(settings_files(planner, "QWEN_CODE", folder, config, project), _read, NO_START)
    outer = layers.within("managed", "user")
    checks_trust = outer.switched("folderTrust", on=True) and not spec.is_trusted
    return _combined(
        outer if checks_trust and spec.workspace and not _trusts(planner, config, spec.workspace) else layers
    )


def _trusts(planner: Planner, config: str, workspace: str) -> bool:
    """The deepest rule that covers it decides, and of two the one that denies. With none, it is untrusted."""
    covering = []
    rules = planner.settings(trust_file(planner, "QWEN_CODE", config), "user", _read_trusted_folders) or {}
    for written, level in rules.items():
        if level in TRUST_LEVELS and written.isprintable():
            folder = ruled_folder(planner, workspace, written, level)
            if ospath.is_below(planner.reader.real(workspace), folder):
                covering.append((len(folder), level == "DO_NOT_TRUST"))
    return bool(covering) and not max(covering)[1]


def _combined(layers: Layers) -> Session:
    """Denials add up. For `core` and `listDirectory`, the strongest file decides."""
    removals = [one.influence(*one.value) for one in layers.each("removal")]
    opt_in = layers.switched(_LISTS_FOLDERS, on=True)
    if core := layers.switched("core", on=True):
        removals.append(core.influence("keeps only the tools that it names", KINDS.keys() - core.value))
        if OPT_IN in core.value:
            opt_in = opt_in or core
    return Session(tuple(removals), opt_in.influence(f"enables `{OPT_IN}`", [OPT_IN], widens=True) if opt_in else None)


def apply(found: Found, session: Session) -> Found:
    agent = found.parsed.agent
    if agent is None or agent.access is None:
        return found
    listed = OF_BUILTIN.get(agent.name) if found.source.scope == "builtin" else agent.tools
    tools = offered(listed, agent.disallowed_tools)
    if not session.opt_in:
        tools.discard(OPT_IN)
    elif OPT_IN in tools and "read" not in agent.access and not any(OPT_IN in one.tools for one in session.removals):
        found = influenced(found, replace(agent, access=("read", *agent.access)), [session.opt_in])
    return narrowed(found, tools, KINDS, session.removals)
