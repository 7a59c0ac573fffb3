"""The configuration's top-level `tools` and `permission`, which come before every agent's own rules."""

from collections.abc import Sequence
from functools import reduce
from itertools import starmap
from typing import Any

from msgspec import Struct

from subagentd.formats import json_data
from subagentd.formats.document import Fault, KeyPath
from subagentd.hostkit.planning.planner import Planner
from subagentd.hosts.opencode.layers import lay_over
from subagentd.hosts.opencode.tool_names import TOOLS
from subagentd.hosts.opencode_shared.fields import OpenCodeFields
from subagentd.hosts.opencode_shared.influences import VARIABLE, TopLevel, WrittenRule, unknown_rules, within_limit
from subagentd.hosts.opencode_shared.permissions import Rule, rules_of
from subagentd.hosts.opencode_shared.rule_maps import read_permission, switch_rule
from subagentd.model import Range


class Limits(Struct, frozen=True):
    """Those of one file."""

    tools: dict[str, bool] = {}
    permission: dict[str, Any] = {}
    ranges: dict[tuple[str, Rule], Range] = {}
    """By the key that a rule is under."""


def read_limits(fields: OpenCodeFields) -> Limits:
    """They are checked as an agent's are."""
    read_permission(fields, TOOLS)
    if fields.report.refused:
        return Limits()
    tools, permission = fields.data.get("tools"), fields.data.get("permission", {})
    switches = {name: on for name, on in tools.items() if isinstance(on, bool)} if isinstance(tools, dict) else {}
    permission = permission if isinstance(permission, dict) else {"*": permission}
    paths: dict[tuple[str, Rule], KeyPath] = {
        **{("tools", switch_rule(name, is_on)): ("tools", name) for name, is_on in switches.items()},
        **{("permission", rule): ("permission", rule.tool, rule.pattern) for rule in rules_of(permission)},
    }
    ranges = {key: fields.report.lines.range(fields.span(path, of_key=True)) for key, path in paths.items()}
    return Limits(switches, permission, ranges)


def merge(planner: Planner, weakest_first: Sequence[tuple[str | None, Limits]]) -> TopLevel:
    """The `tools` of all files merge and are converted first. The merged `permission` is laid over that."""
    if (text := None if planner.spec.repository else planner.spec.raw_variable(VARIABLE)) is not None:
        given = json_data.load(text, dict[str, str | dict[str, str]])
        if isinstance(given, Fault):
            fault = Fault("syntax", f"`{VARIABLE}` is not a JSON map of rules", "Correct it")
            return unknown_rules(planner, fault, None)
        weakest_first = [*weakest_first, (None, Limits(permission=given))]
    written = [
        WrittenRule(rule, True, path, file.ranges.get((key, rule)))
        for key in ("tools", "permission")
        for path, file in weakest_first
        for rule in rules_of(_converted(file.tools) if key == "tools" else file.permission)
    ]
    tools = _converted({name: is_on for _, file in weakest_first for name, is_on in file.tools.items()})
    permission: dict[str, Any] = reduce(lay_over, (file.permission for _, file in weakest_first), {})
    return within_limit(planner, written, rules_of(lay_over(tools, permission)))


def _converted(tools: dict[str, bool]) -> dict[str, str]:
    return {rule.tool: rule.action for rule in starmap(switch_rule, tools.items())}
