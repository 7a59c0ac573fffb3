"""The configuration's top-level rules, which come before every agent's own. A bad one costs only itself."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from subagentd import limits
from subagentd.formats.document import Fault, KeyPath
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.planner import Planner
from subagentd.hostkit.shapes import FLAG, MAP, Shape
from subagentd.hosts.opencode2 import rules
from subagentd.hosts.opencode_shared.influences import WrittenRule
from subagentd.hosts.opencode_shared.permissions import UNKNOWN, Rule
from subagentd.hosts.opencode_shared.placeholders import has_placeholder
from subagentd.hosts.opencode_shared.refusals import label
from subagentd.hosts.opencode_shared.rule_checks import check_rules
from subagentd.hosts.opencode_shared.rule_maps import placed_rule
from subagentd.model import Range

FileRules = tuple[tuple[Rule, Range], ...]


class TopLevel(Struct, frozen=True):
    """The plan's `details`."""

    rules: tuple[Rule, ...] = ()
    written: tuple[WrittenRule, ...] = ()


def read_rules(fields: Fields) -> FileRules:
    placed = [placed_rule(fields, rules.TOOLS, rule, path) for path, rule in _old_rules(fields)]
    if _is(fields, ("permissions",), items := fields.data.get("permissions", []), rules.LIST):
        placed += rules.valid_rules(fields, items, is_json=True, refuses=False)
    check_rules(fields.report, rules.TOOLS, placed)
    return tuple((one.rule, fields.report.lines.range(one.span)) for one in placed)


def _old_rules(fields: Fields) -> Iterator[tuple[KeyPath, Rule]]:
    """Unlike a definition's, the two maps do not merge: one's rules follow the other's."""
    if _is(fields, ("tools",), tools := fields.data.get("tools", {}), MAP):
        for tool, is_on in tools.items():
            if _is(fields, ("tools", tool), is_on, FLAG):
                yield ("tools", tool), Rule(tool, "*", "allow" if is_on else "deny")
    permission = fields.data.get("permission", {})
    for tool, value in permission.items() if isinstance(permission, dict) else [("*", permission)]:
        path: KeyPath = ("permission", tool) if isinstance(permission, dict) else ("permission",)
        for pattern, action in value.items() if isinstance(value, dict) else [("*", value)]:
            place = (*path, pattern) if isinstance(value, dict) else path
            if has_placeholder(action) or _is(fields, place, action, rules.EFFECT):
                yield path, Rule(tool, pattern, action)


def _is(fields: Fields, path: KeyPath, value: Any, shape: Shape) -> bool:
    return fields.check(path, value, shape, "warning", label)


def join(planner: Planner, weakest_first: list[tuple[str, FileRules]]) -> TopLevel:
    written = [WrittenRule(rule, True, path, place) for path, found in weakest_first for rule, place in found]
    if len(written) > limits.PERMISSION_RULES:
        cause = f"The top-level rules exceed subagentd's limit of {limits.PERMISSION_RULES:,}"
        warning = diagnose(
            "opencode2", "warning", Fault("too-large", cause, "Write fewer"), "may give its agents any tool"
        )
        planner.report(written[limits.PERMISSION_RULES].path, "cli", warning)
        return TopLevel((UNKNOWN,))
    return TopLevel(tuple(one.rule for one in written), tuple(written))
