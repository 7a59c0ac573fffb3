"""OpenCode 2's names for its tools, and its `permissions`: a list of rules, of which the last match wins."""

from typing import Any

from subagentd.formats.document import KeyPath
from subagentd.hostkit.parsing.shapes import TEXT, Shape, choice, label, mismatches, record
from subagentd.hostkit.powers.tool_limit import Enforcement, Purpose, ToolLimit
from subagentd.hosts.opencode_shared.fields import OpenCodeFields
from subagentd.hosts.opencode_shared.permissions import ACTIONS, UNKNOWN, Rule
from subagentd.hosts.opencode_shared.rule_checks import Placed, check_rules
from subagentd.hosts.opencode_shared.toolset import BY_PURPOSE, Toolset

_RENAMED_TOOLS: dict[Purpose, str] = {"shell": "shell", "agent": "subagent"}
TOOLS = Toolset(
    "opencode2",
    {purpose: name for purpose, name in (BY_PURPOSE | _RENAMED_TOOLS).items() if purpose != "list"},
    others=("patch", "execute", "external_directory", "doom_loop"),
    without_patterns=("question", "websearch", "doom_loop"),
    renamed={"bash": "shell", "task": "subagent", **dict.fromkeys(("write", "patch", "apply_patch"), "edit")},
)
EFFECT = choice(*ACTIONS)
LIST = Shape("a list of rules, each with `action`, `resource` and `effect`", (list,))
_RULE = record({"action": TEXT, "resource": TEXT, "effect": EFFECT})


def enforce(limit: ToolLimit) -> Enforcement:
    actions = TOOLS.actions_for(limit).items()
    items = ", ".join(f"{{action: {tool}, resource: *, effect: {action}}}" for tool, action in actions)
    return Enforcement(f"permissions: [{items}]".replace("*", '"*"'))


def read_rules(fields: OpenCodeFields) -> list[Placed]:
    """A definition's. One bad rule refuses it."""
    items = fields.data.get("permissions", [])
    if not isinstance(items, list):
        fields.require(("permissions",), items, LIST)
        return []
    placed = valid_rules(fields, items, refuses=True)
    if not fields.report.refused:
        check_rules(fields.report, TOOLS, placed)
    return placed


def valid_rules(fields: OpenCodeFields, items: list[Any], *, refuses: bool) -> list[Placed]:
    placed = []
    for at, item in enumerate(items):
        path = "permissions", at
        if isinstance(item, dict) and any(fields.is_placeholder(item.get(key)) for key in ("action", "effect")):
            rule = UNKNOWN
        elif mismatch := next(mismatches(path, item, _RULE, _label), None):
            fields.reject(mismatch, "error" if refuses else "warning")
            continue
        else:
            rule = Rule(item["action"], item["resource"], item["effect"])
        tool = *path, "action"
        placed.append(Placed(rule, fields.span(path), fields.span(tool), fields.written(tool) is not None))
    return placed


def _label(path: KeyPath) -> str:
    return f"A rule's {label(path[2:])}" if path[2:] else "This rule"
