"""The configuration's top-level rules, which come before every agent's own. A bad one costs only itself."""

from collections.abc import Iterator

from subagentd.formats.document import KeyPath
from subagentd.hostkit.parsing.shapes import FLAG, MAP
from subagentd.hostkit.planning.planner import Planner
from subagentd.hosts.opencode2 import rules
from subagentd.hosts.opencode_shared.fields import OpenCodeFields, label
from subagentd.hosts.opencode_shared.influences import TopLevel, WrittenRule, within_limit
from subagentd.hosts.opencode_shared.permissions import Rule
from subagentd.hosts.opencode_shared.placeholders import has_placeholder
from subagentd.hosts.opencode_shared.rule_checks import check_rules
from subagentd.hosts.opencode_shared.rule_maps import placed_rule
from subagentd.model import Range

FileRules = tuple[tuple[Rule, Range], ...]


def read_rules(fields: OpenCodeFields) -> FileRules:
    placed = [placed_rule(fields, rules.TOOLS, rule, path) for path, rule in _old_rules(fields)]
    if fields.check(("permissions",), items := fields.data.get("permissions", []), rules.LIST, label=label):
        placed += rules.valid_rules(fields, items, refuses=False)
    check_rules(fields.report, rules.TOOLS, placed)
    return tuple((one.rule, fields.report.lines.range(one.span)) for one in placed)


def _old_rules(fields: OpenCodeFields) -> Iterator[tuple[KeyPath, Rule]]:
    """Unlike a definition's, the two maps do not merge: one's rules follow the other's."""
    if fields.check(("tools",), tools := fields.data.get("tools", {}), MAP, label=label):
        for tool, is_on in tools.items():
            if fields.check(("tools", tool), is_on, FLAG, label=label):
                yield ("tools", tool), Rule(tool, "*", "allow" if is_on else "deny")
    permission = fields.data.get("permission", {})
    for tool, value in permission.items() if isinstance(permission, dict) else [("*", permission)]:
        path: KeyPath = ("permission", tool) if isinstance(permission, dict) else ("permission",)
        for pattern, action in value.items() if isinstance(value, dict) else [("*", value)]:
            place = (*path, pattern) if isinstance(value, dict) else path
            if has_placeholder(action) or fields.check(place, action, rules.EFFECT, label=label):
                yield path, Rule(tool, pattern, action)


def join(planner: Planner, weakest_first: list[tuple[str, FileRules]]) -> TopLevel:
    written = [WrittenRule(rule, True, path, place) for path, found in weakest_first for rule, place in found]
    return within_limit(planner, written, (one.rule for one in written))
