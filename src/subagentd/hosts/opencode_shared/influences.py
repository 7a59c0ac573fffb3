"""Which of the rules in settings change what an agent may do, and in which direction."""

from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from subagentd import limits
from subagentd.formats.document import Fault, cite
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.sources import Effect, Influence
from subagentd.hosts.opencode_shared.permissions import ACTIONS, UNKNOWN, Rule, live_rules
from subagentd.model import Range

VARIABLE = "OPENCODE_PERMISSION"
_DEFAULTS = {"*": "allow", "doom_loop": "ask", "external_directory": "ask"}
_VERBS = {"allow": "allows", "ask": "asks before", "deny": "denies"}


class WrittenRule(Struct, frozen=True, gc=False):
    rule: Rule
    is_setting: bool = False
    path: str | None = None
    """None for a setting in the environment."""
    range: Range | None = None


class TopLevel(Struct, frozen=True):
    """The configuration's top-level rules, which are the plan's `details`."""

    rules: tuple[Rule, ...] = ()
    written: tuple[WrittenRule, ...] = ()
    """Weakest first, with those that merging replaces."""


def unknown_rules(planner: Planner, fault: Fault, path: str | None) -> TopLevel:
    planner.report_fault(path, "cli", "warning", fault, "may give its agents any tool")
    return TopLevel((UNKNOWN,))


def within_limit(planner: Planner, written: list[WrittenRule], merged: Iterable[Rule]) -> TopLevel:
    if len(written) <= limits.PERMISSION_RULES:
        return TopLevel(tuple(merged), tuple(written))
    cause = f"The top-level rules exceed subagentd's limit of {limits.PERMISSION_RULES:,}"
    return unknown_rules(planner, Fault("too-large", cause, "Write fewer"), written[limits.PERMISSION_RULES].path)


@lru_cache(maxsize=32)  # a save to the settings asks for every agent, and most have the same rules
def influences_of(weakest_first: tuple[WrittenRule, ...], merged: tuple[Rule, ...]) -> tuple[Influence, ...]:
    """For each setting that still applies among the `merged` rules, and differs from a rule that it overrides."""
    live = set(live_rules(merged))
    actions = {tool: {"*": action} for tool, action in _DEFAULTS.items()}
    changes: dict[Rule, Influence] = {}
    for written in weakest_first:
        rule = written.rule
        if rule.action not in ACTIONS:
            continue
        before = _override(actions, rule)
        strictness = ACTIONS.index(rule.action)
        if not written.is_setting:
            changes.pop(rule, None)
        elif rule in live and before != {rule.action}:
            effect: Effect = "widens" if strictness < max(map(ACTIONS.index, before)) else "narrows"
            changes[rule] = Influence(written.path, written.range, _phrase(written), effect, frozenset([rule.tool]))
    return tuple(changes.values())


def _override(actions: dict[str, dict[str, str]], rule: Rule) -> set[str]:
    """Lay a rule over `actions`, which are by tool and pattern. Returns the actions that it replaces."""
    own = actions.get(rule.tool, {})
    before = {own.get(rule.pattern) or own.get("*") or actions["*"]["*"]}
    if rule.pattern == "*":
        for tool in list(actions) if rule.tool == "*" else [rule.tool]:
            before.update(actions.pop(tool, {}).values())
    actions.setdefault(rule.tool, {})[rule.pattern] = rule.action
    return before


def _phrase(written: WrittenRule) -> str:
    """A pattern is left out, since it may contain anything."""
    rule = written.rule
    tool = "every tool" if rule.tool == "*" else cite(rule.tool)
    calls = tool if rule.pattern == "*" else f"some calls of {tool}"
    return f"{_VERBS[rule.action]} {calls}" + ("" if written.path else f", in `{VARIABLE}`")
