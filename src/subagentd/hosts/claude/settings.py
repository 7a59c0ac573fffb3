"""Claude Code's settings files: what each says about agents and plugins, and what they say together."""

from typing import Any

from msgspec import Struct, field

from subagentd.formats import regex
from subagentd.formats.document import Fault, KeyPath
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.spelling import one_of
from subagentd.hostkit.planning.gates import NameGate, ScopeGate
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, JsonPlaces, Settings, read_json
from subagentd.hostkit.powers.influences import Removal
from subagentd.hostkit.sources import Influence, Reason
from subagentd.hosts.claude.names import PERMISSION_MODES, TOOL_KINDS
from subagentd.hosts.claude.session import Session
from subagentd.model import Range

_DENY_ONE = regex.deferred(r"(?:Agent|Task)\((.+)\)")
_PLUGIN_ONLY = "strictPluginOnlyCustomization"
_WHOLE_TOOLS = regex.deferred(r"([A-Za-z*]{1,40})(?:\(\*\))?")
_MEMORY, _NO_HOOKS = "autoMemoryEnabled", "disableAllHooks"


class _Permissions(Struct, rename="camel"):
    deny: list[Any] | None = None
    default_mode: Any = None


class _Environment(Struct):
    plugin_dirs: Any = field(default=None, name="CLAUDE_CODE_PLUGIN_DIRS")


class _Shape(Struct, rename="camel"):
    permissions: _Permissions | None = None
    enabled_plugins: dict[str, Any] | None = None
    env: _Environment | None = None
    model: Any = None
    auto_memory_enabled: Any = None
    disable_all_hooks: Any = None
    cleanup_period_days: Any = None
    strict_plugin_only_customization: Any = None
    allow_managed_permission_rules_only: Any = None


class _Content(Struct, frozen=True):
    """Only what decides which agents load and what they get, so that another edit to the file changes no plan."""

    deny_rules: dict[str, Range | None]
    plugins: dict[str, tuple[bool, Range | None]]
    plugin_dirs: str
    plugin_agents_only: bool
    plugin_only_range: Range | None
    managed_rules_only: bool | None
    switches: dict[str, tuple[bool, Range | None]]


class Mention(Struct, frozen=True):
    """Where a setting or a manifest asks for a plugin, and so where to say that it does not load."""

    path: str
    scope: str
    range: Range | None = None


class PluginSettings(Struct):
    enabled: dict[str, Mention] = {}
    """By id, `name@marketplace`."""
    disabled: set[str] = set()
    folders: dict[str, Mention] = {}
    """Those in `CLAUDE_CODE_PLUGIN_DIRS`, as they are written."""


def _parse(data: bytes) -> Settings[_Content]:
    report = Report("claude", data, SETTINGS_REFUSAL)
    if shape := read_json(report, _Shape):
        for path, wanted in _invalid_values(shape):
            span = JsonPlaces(report, str(path[0])).value_span(*path)
            report.refuse(Fault("invalid-field", f"`{'.'.join(map(str, path))}` is not {wanted}", "Correct it", span))
    return Settings(_content(report, shape) if shape and not report.refused else None, report.diagnostics())


def _invalid_values(shape: _Shape) -> list[tuple[KeyPath, str]]:
    """Claude Code checks many more. These are known to void the file."""
    mode = shape.permissions and shape.permissions.default_mode
    checks: list[tuple[bool, KeyPath, str]] = [
        (mode in (None, *PERMISSION_MODES), ("permissions", "defaultMode"), one_of(PERMISSION_MODES)),
        (type(shape.cleanup_period_days) in (int, float, type(None)), ("cleanupPeriodDays",), "a number"),
        (isinstance(shape.model, str | None), ("model",), "text"),
        (isinstance(shape.auto_memory_enabled, bool | None), (_MEMORY,), "`true` or `false`"),
        (isinstance(shape.disable_all_hooks, bool | None), (_NO_HOOKS,), "`true` or `false`"),
    ]
    return [(path, wanted) for is_valid, path, wanted in checks if not is_valid]


def _content(report: Report, shape: _Shape) -> _Content:
    rules = (shape.permissions and shape.permissions.deny) or []
    enabled, listed = shape.enabled_plugins or {}, JsonPlaces(report, "enabledPlugins")
    plugins = {plugin: (switch is True, listed.range("enabledPlugins", plugin)) for plugin, switch in enabled.items()}
    folders = shape.env and shape.env.plugin_dirs
    locked, managed_only = shape.strict_plugin_only_customization, shape.allow_managed_permission_rules_only
    places = JsonPlaces(report, "permissions", _PLUGIN_ONLY, _MEMORY, _NO_HOOKS)
    switches = {_MEMORY: shape.auto_memory_enabled, _NO_HOOKS: shape.disable_all_hooks}
    return _Content(
        deny_rules=places.items(rules, "permissions", "deny", keeps=_matters),
        switches={key: (value, places.range(key)) for key, value in switches.items() if value is not None},
        plugin_only_range=places.range(_PLUGIN_ONLY) if locked else None,
        plugins=plugins,
        plugin_dirs=folders if isinstance(folders, str) else "",
        plugin_agents_only=locked is True or (isinstance(locked, list) and "agents" in locked),
        managed_rules_only=managed_only if isinstance(managed_only, bool) else None,
    )


def _denied_by(rule: str) -> list[str]:
    """Of the tools that we follow. A rule with a pattern in parentheses takes none away."""
    whole = _WHOLE_TOOLS.fullmatch(rule)
    name = whole and ("Agent" if whole[1] == "Task" else whole[1])
    return [tool for tool in ("Agent", *TOOL_KINDS) if _matches(name, tool)] if name else []


def _matches(pattern: str, tool: str) -> bool:
    """`*` is any text. Compiling each pattern would let a long list of rules stall the scan."""
    left = f"^{tool}$"
    for part in filter(None, f"^{pattern}$".split("*")):
        _, has_part, left = left.partition(part)
        if not has_part:
            return False
    return True


def _matters(rule: str) -> bool:
    return bool(_denied_by(rule) or _DENY_ONE.fullmatch(rule))


def apply_settings(planner: Planner, weakest_first: dict[str, str]) -> PluginSettings:
    """Add the gates that the files set, and return what they say about plugins. Each path comes with its scope."""
    files = [
        (Mention(path, scope), content)
        for path, scope in weakest_first.items()
        if (content := planner.settings(path, scope, _parse))
    ]
    managed_rules_only = False
    for file, content in files:
        if file.scope == "managed" and content.managed_rules_only is not None:
            managed_rules_only = content.managed_rules_only
        if file.scope == "managed" and content.plugin_agents_only:
            cause = "The managed setting `strictPluginOnlyCustomization` bars user and project agents"
            reason = Reason(
                cause, "Put the agent in a plugin, or ask your administrator", file.path, content.plugin_only_range
            )
            planner.plan.gates.append(ScopeGate(reason, ("project", "user")))
    denials: list[Removal] = []
    for file, content in files:
        if content.deny_rules and (file.scope == "managed" or not managed_rules_only):
            _deny_agents(planner, file.path, content.deny_rules)
            denials += _tool_denials(file.path, content.deny_rules)
        elif content.deny_rules:
            cause = "The managed settings have `allowManagedPermissionRulesOnly`"
            fault = Fault("ignored-field", cause, "Ask your administrator to set these rules")
            planner.report(file.path, file.scope, diagnose("claude", "info", fault, "ignores this file's deny rules"))
    planner.plan.details = _session(files, denials)
    return _merge_plugins(files)


def _tool_denials(path: str, rules: dict[str, Range | None]) -> list[Removal]:
    """One for each set of tools, however many rules spell it."""
    places = {tuple(_denied_by(rule)): place for rule, place in reversed(rules.items())}
    return [
        Removal.of(tools, path, place, "denies " + ", ".join(f"`{tool}`" for tool in tools))
        for tools, place in reversed(places.items())
        if tools
    ]


def _session(files: list[tuple[Mention, _Content]], denials: list[Removal]) -> Session | None:
    """For each switch, the strongest file decides."""
    switches = {key: (file, *switch) for file, content in files for key, switch in content.switches.items()}

    def influence(key: str, value: bool, phrase: str) -> Influence | None:
        file, written, place = switches.get(key, (None, None, None))
        return Influence(file.path, place, phrase, "narrows") if file and written is value else None

    no_memory, no_hooks = influence(_MEMORY, False, "turns off memory"), influence(_NO_HOOKS, True, "turns off hooks")
    is_managed = no_hooks is not None and switches[_NO_HOOKS][0].scope == "managed"
    return Session(tuple(denials), no_memory, no_hooks, is_managed) if denials or no_memory or no_hooks else None


def _deny_agents(planner: Planner, path: str, rules: dict[str, Range | None]) -> None:
    remedy = "Remove that rule, if it should be offered"
    if every := next((rule for rule in rules if "Agent" in _denied_by(rule)), None):
        reason = Reason("A rule in `permissions.deny` denies every agent", remedy, path, rules[every])
        planner.plan.gates.append(ScopeGate(reason))
    else:
        words = "A rule in `permissions.deny` names this agent", remedy
        reasons = {
            named[1]: Reason(*words, path, place)
            for rule, place in rules.items()
            if (named := _DENY_ONE.fullmatch(rule)) and not _denied_by(rule)
        }
        if reasons:
            planner.plan.gates.append(NameGate(reasons))


def _merge_plugins(files: list[tuple[Mention, _Content]]) -> PluginSettings:
    merged = PluginSettings()
    for file, content in files:
        for plugin, (is_on, place) in content.plugins.items():
            if is_on:
                merged.enabled[plugin] = Mention(file.path, file.scope, place)
                merged.disabled.discard(plugin)
            else:
                merged.enabled.pop(plugin, None)
                merged.disabled.add(plugin)
        if file.scope == "user":
            merged.folders = dict.fromkeys(filter(None, content.plugin_dirs.split(":")), file)
    return merged
