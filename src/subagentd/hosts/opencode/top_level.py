"""The configuration's top-level `tools` and `permission`, which come before every agent's own rules."""

from functools import reduce
from typing import Any

from msgspec import Struct

from subagentd import limits
from subagentd.formats import json_data
from subagentd.formats.document import Fault
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.planning.planner import Planner
from subagentd.hosts.opencode.layers import lay_over
from subagentd.hosts.opencode.tool_names import TOOLS
from subagentd.hosts.opencode_shared import rule_maps
from subagentd.hosts.opencode_shared.influences import VARIABLE, TopLevel, WrittenRule, too_many_rules, unknown_rules
from subagentd.hosts.opencode_shared.permissions import Rule, rules_of
from subagentd.hosts.opencode_shared.toolset import EDITING
from subagentd.model import Range

_KEYS = ("tools", "permission")


class Limits(Struct, frozen=True):
    """Those of one file."""

    tools: dict[str, bool] = {}
    permission: dict[str, Any] = {}
    ranges: dict[tuple[str, Rule], Range] = {}
    """By the key that a rule is under."""


def read_limits(fields: Fields) -> Limits:
    """They are checked as an agent's are."""
    rule_maps.read_permission(fields, TOOLS, is_json=True)
    if fields.report.refused:
        return Limits()
    tools, permission = fields.data.get("tools"), fields.data.get("permission", {})
    return Limits(
        {name: on for name, on in tools.items() if isinstance(on, bool)} if isinstance(tools, dict) else {},
        permission if isinstance(permission, dict) else {"*": permission},
        rule_maps.rule_ranges(fields),
    )


def merge(planner: Planner, weakest_first: list[tuple[str | None, Limits]]) -> TopLevel:
    """The `tools` of all files merge and are converted first. The merged `permission` is laid over that."""
    if (text := None if planner.spec.repository else planner.spec.raw_variable(VARIABLE)) is not None:
        given = json_data.load(text, dict[str, str | dict[str, str]])
        if isinstance(given, Fault):
            fault = Fault("syntax", f"`{VARIABLE}` is not a JSON map of rules", "Correct it")
            return unknown_rules(planner, fault, None)
        weakest_first = [*weakest_first, (None, Limits(permission=given))]
    written = [
        WrittenRule(rule, True, path, file.ranges.get((key, rule)))
        for key in _KEYS
        for path, file in weakest_first
        for rule in rules_of(_converted(file.tools) if key == "tools" else file.permission)
    ]
    if len(written) > limits.PERMISSION_RULES:
        return too_many_rules(planner, written)
    tools = _converted({name: is_on for _, file in weakest_first for name, is_on in file.tools.items()})
    permission: dict[str, Any] = reduce(lay_over, (file.permission for _, file in weakest_first), {})
    return TopLevel(tuple(rules_of(lay_over(tools, permission))), tuple(written))


def _converted(tools: dict[str, bool]) -> dict[str, str]:
    return {"edit" if name in EDITING else name: "allow" if is_on else "deny" for name, is_on in tools.items()}
