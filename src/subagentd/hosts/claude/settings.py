"""Claude Code's settings files: what each says about agents and plugins, and what they say together."""

import re
from typing import Any

from msgspec import Struct, field

from subagentd.formats import json_spans
from subagentd.formats.document import Document, Fault, KeyPath, Span
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.gates import NameGate, ScopeGate
from subagentd.hostkit.planner import Planner
from subagentd.hostkit.report import Report
from subagentd.hostkit.settings import SETTINGS_REFUSAL, JsonPlaces, Settings, read_json
from subagentd.hostkit.sources import Reason
from subagentd.hostkit.spelling import one_of
from subagentd.hosts.claude.names import PERMISSION_MODES
from subagentd.model import Range

_DENY_ONE = re.compile(r"(?:Agent|Task)\((.+)\)")
_PLUGIN_ONLY = "strictPluginOnlyCustomization"
_DENY_ALL = ("Agent", "Task", "Agent(*)")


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
    cleanup_period_days: Any = None
    strict_plugin_only_customization: Any = None
    allow_managed_permission_rules_only: Any = None


class _Content(Struct, frozen=True):
    """Only what decides which agents load, so that another edit to the file changes no plan."""

    deny_rules: dict[str, Range | None]
    plugins: dict[str, tuple[bool, Range | None]]
    plugin_dirs: str
    plugin_agents_only: bool
    plugin_only_range: Range | None
    managed_rules_only: bool | None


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


def locate(report: Report, *keys: str) -> Document:
    """The spans at and below some keys of valid JSON. A file with too many to record has none."""
    document = json_spans.scan(report.text, keys)
    return document if isinstance(document, Document) else Document()


def _parse(data: bytes) -> Settings[_Content]:
    report = Report("claude", data, SETTINGS_REFUSAL)
    if shape := read_json(report, _Shape):
        for path, wanted in _invalid_values(shape):
            span = locate(report, str(path[0])).value_spans.get(path)
            report.refuse(Fault("invalid-field", f"`{'.'.join(map(str, path))}` is not {wanted}", "Correct it", span))
    return Settings(_content(report, shape) if shape and not report.refused else None, report.diagnostics())


def _invalid_values(shape: _Shape) -> list[tuple[KeyPath, str]]:
    """Claude Code checks many more. These are known to void the file."""
    mode = shape.permissions and shape.permissions.default_mode
    checks: list[tuple[bool, KeyPath, str]] = [
        (mode in (None, *PERMISSION_MODES), ("permissions", "defaultMode"), one_of(PERMISSION_MODES)),
        (type(shape.cleanup_period_days) in (int, float, type(None)), ("cleanupPeriodDays",), "a number"),
        (isinstance(shape.model, str | None), ("model",), "text"),
    ]
    return [(path, wanted) for is_valid, path, wanted in checks if not is_valid]


def _content(report: Report, shape: _Shape) -> _Content:
    rules = (shape.permissions and shape.permissions.deny) or []
    spans: dict[KeyPath, Span] = locate(report, "enabledPlugins").key_spans if shape.enabled_plugins else {}
    plugins = {}
    for plugin, switch in (shape.enabled_plugins or {}).items():
        span = spans.get(("enabledPlugins", plugin))
        plugins[plugin] = switch is True, report.lines.range(span) if span else None
    folders = shape.env and shape.env.plugin_dirs
    locked, managed_only = shape.strict_plugin_only_customization, shape.allow_managed_permission_rules_only
    places = JsonPlaces(report, "permissions", _PLUGIN_ONLY)
    return _Content(
        deny_rules=places.items(rules, "permissions", "deny", keeps=_denies_agents),
        plugin_only_range=places.range(_PLUGIN_ONLY) if locked else None,
        plugins=plugins,
        plugin_dirs=folders if isinstance(folders, str) else "",
        plugin_agents_only=locked is True or (isinstance(locked, list) and "agents" in locked),
        managed_rules_only=managed_only if isinstance(managed_only, bool) else None,
    )


def _denies_agents(rule: str) -> bool:
    return rule in _DENY_ALL or _DENY_ONE.fullmatch(rule) is not None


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
    for file, content in files:
        if content.deny_rules and (file.scope == "managed" or not managed_rules_only):
            _deny(planner, file.path, content.deny_rules)
        elif content.deny_rules:
            cause = "The managed settings have `allowManagedPermissionRulesOnly`"
            fault = Fault("ignored-field", cause, "Ask your administrator to deny the agents")
            planner.report(file.path, file.scope, diagnose("claude", "info", fault, "ignores this file's deny rules"))
    return _merge_plugins(files)


def _deny(planner: Planner, path: str, rules: dict[str, Range | None]) -> None:
    remedy = "Remove that rule, if it should be offered"
    if every := next((rule for rule in rules if rule in _DENY_ALL), None):
        reason = Reason("A rule in `permissions.deny` denies every agent", remedy, path, rules[every])
        planner.plan.gates.append(ScopeGate(reason))
    else:
        words = "A rule in `permissions.deny` names this agent", remedy
        reasons = {rule.partition("(")[2][:-1]: Reason(*words, path, place) for rule, place in rules.items()}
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
