"""Claude Code's settings files: what each says about agents and plugins, and what they say together."""

from typing import Any

from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.formats.document import Fault
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.shapes import FLAG, TEXT, Shape, choice, mismatches
from subagentd.hostkit.planning.gates import NameGate, ScopeGate
from subagentd.hostkit.planning.layers import Layers, Setting, pick
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import JsonFile, JsonPlaces, below, only
from subagentd.hostkit.sources import Influence, Reason
from subagentd.hosts.claude.names import PERMISSION_MODES, TOOL_KINDS
from subagentd.hosts.claude.session import Session
from subagentd.model import Range

_DENY_ONE = regex.deferred(r"(?:Agent|Task)\((.+)\)")
_PLUGIN_ONLY = "strictPluginOnlyCustomization"
_WHOLE_TOOLS = regex.deferred(r"([A-Za-z*]{1,40})(?:\(\*\))?")
_MEMORY, _NO_HOOKS = "autoMemoryEnabled", "disableAllHooks"
_MANAGED_RULES_ONLY = "allowManagedPermissionRulesOnly"
PLUGIN_SWITCHES, PLUGIN_FOLDERS = "enabledPlugins.*", "env.CLAUDE_CODE_PLUGIN_DIRS"

_CHECKED: dict[tuple[str, ...], Shape] = {
    ("permissions", "defaultMode"): choice(*PERMISSION_MODES),
    ("cleanupPeriodDays",): Shape("a number", (int, float)),
    ("model",): TEXT,
    (_MEMORY,): FLAG,
    (_NO_HOOKS,): FLAG,
}
"""Claude Code checks many more. These are known to void the file."""
_KEPT = {_MEMORY: FLAG, _NO_HOOKS: FLAG, _MANAGED_RULES_ONLY: FLAG, PLUGIN_FOLDERS: TEXT}
_KEYS = only(
    *("cleanupPeriodDays", "model", _MEMORY, _NO_HOOKS, _MANAGED_RULES_ONLY, _PLUGIN_ONLY),
    permissions=only("defaultMode", deny=list[Any] | None) | None,
    enabledPlugins=dict[str, Any] | None,
    env=only("CLAUDE_CODE_PLUGIN_DIRS") | None,
)


@JsonFile("claude", _KEYS).keeping
def _read(report: Report, data: dict[str, Any]) -> list[Setting]:
    """Only what decides which agents load and what they get, so that another edit to the file changes no plan."""
    for path, shape in _CHECKED.items():
        if (value := below(data, *path)) is not None:
            for mismatch in mismatches(path, value, shape):
                JsonPlaces(report, path[0]).refuse(path, mismatch.cause, mismatch.remedy)
    places = JsonPlaces(report, "permissions", _PLUGIN_ONLY, _MEMORY, _NO_HOOKS)
    settings = pick(data, _KEPT, places.range)
    for switch in pick(data, {PLUGIN_SWITCHES: None}, JsonPlaces(report, "enabledPlugins").range):
        settings.append(replace(switch, value=switch.value is True))
    if rules := places.items(data, "permissions", "deny", keeps=_matters):
        settings.append(Setting("deny", rules))
    if (locked := data.get(_PLUGIN_ONLY)) is True or (isinstance(locked, list) and "agents" in locked):
        settings.append(Setting(_PLUGIN_ONLY, True, places.range((_PLUGIN_ONLY,))))
    return settings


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


def apply_settings(planner: Planner, weakest_first: dict[str, str]) -> Layers:
    """Add the gates that the files set, and return all that they say. Each path comes with its scope."""
    layers = planner.layers(weakest_first.items(), _read)
    managed = layers.within("managed")
    for lock in managed.each(_PLUGIN_ONLY):
        cause = f"The managed setting `{_PLUGIN_ONLY}` bars user and project agents"
        reason = lock.reason(cause, "Put the agent in a plugin, or ask your administrator")
        planner.plan.gates.append(ScopeGate(reason, ("project", "user")))
    denials: list[Influence] = []
    for rules in layers.each("deny"):
        if rules.scope == "managed" or not managed.switched(_MANAGED_RULES_ONLY, on=True):
            _deny_agents(planner, rules.path, rules.value)
            denials += _tool_denials(rules.path, rules.value)
        else:
            cause = f"The managed settings have `{_MANAGED_RULES_ONLY}`"
            fault = Fault("ignored-field", cause, "Ask your administrator to set these rules")
            planner.report_fault(rules.path, rules.scope, "info", fault, "ignores this file's deny rules")
    planner.plan.details = _session(layers, denials)
    return layers


def _tool_denials(path: str, rules: dict[str, Range | None]) -> list[Influence]:
    """One for each set of tools, however many rules spell it."""
    places = {tuple(_denied_by(rule)): place for rule, place in reversed(rules.items())}
    return [
        Influence(path, place, "denies " + ", ".join(f"`{tool}`" for tool in tools), tools=frozenset(tools))
        for tools, place in reversed(places.items())
        if tools
    ]


def _session(layers: Layers, denials: list[Influence]) -> Session | None:
    no_memory, no_hooks = layers.switched(_MEMORY, on=False), layers.switched(_NO_HOOKS, on=True)
    if not (denials or no_memory or no_hooks):
        return None
    return Session(
        tuple(denials),
        no_memory.influence("turns off memory") if no_memory else None,
        no_hooks.influence("turns off hooks") if no_hooks else None,
        no_managed_hooks=no_hooks is not None and no_hooks.scope == "managed",
    )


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
