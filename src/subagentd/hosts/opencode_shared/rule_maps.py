"""Check one definition's `tools` and `permission`, and make one map of the two."""

from itertools import islice
from typing import Any

from subagentd import limits
from subagentd.formats import regex
from subagentd.formats.document import Fault, KeyPath, Replacement, cite
from subagentd.formats.plain import is_texts, kind_of
from subagentd.formats.text import line_span, newline_of
from subagentd.hostkit.parsing.shapes import FLAG, Shape, choice
from subagentd.hostkit.powers.written_limits import how_to_rewrite
from subagentd.hosts.opencode_shared.fields import OpenCodeFields, label
from subagentd.hosts.opencode_shared.permissions import ACTIONS, Rule, rules_of
from subagentd.hosts.opencode_shared.rule_checks import Placed, check_rules
from subagentd.hosts.opencode_shared.toolset import EDITING, HARMLESS, Meant, Toolset
from subagentd.model import Code

_LISTED_NAME = regex.deferred(r"[^\s,]+")


def read_permission(fields: OpenCodeFields, tools: Toolset) -> tuple[dict[str, Any], list[Placed]]:
    """`tools` is converted first, and `permission` is laid over it. Also gives the rules, unless it is refused."""
    if "tools" not in fields.data and "permission" not in fields.data:
        return {}, []
    paths: dict[str, KeyPath] = {}
    converted = _from_tools(fields, tools, paths)
    permission = converted | _from_permission(fields, tools, paths)
    if fields.report.refused:
        return permission, []
    placed = [placed_rule(fields, tools, rule, paths[rule.tool]) for rule in rules_of(permission)]
    check_rules(fields.report, tools, placed)
    _check_lifted(fields, converted, permission)
    return permission, placed


def placed_rule(fields: OpenCodeFields, tools: Toolset, rule: Rule, path: KeyPath) -> Placed:
    """`path` leads to the rule's tool."""
    span, tool_span = fields.span((*path, rule.pattern), of_key=True), fields.span(path, of_key=True)
    renamed = Rule(tools.renamed.get(rule.tool, rule.tool), rule.pattern, rule.action)
    return Placed(renamed, span, tool_span, path in fields.document.key_spans)


def switch_rule(name: str, is_on: bool) -> Rule:
    """What an entry of `tools` stands for."""
    return Rule("edit" if name in EDITING else name, "*", "allow" if is_on else "deny")


def _from_tools(fields: OpenCodeFields, toolset: Toolset, paths: dict[str, KeyPath]) -> dict[str, Any]:
    tools = fields.data.get("tools", {})
    if not isinstance(tools, dict):
        if not fields.is_placeholder(tools):
            _refuse_tools(fields, toolset, tools)
        return {}
    permission: dict[str, Any] = {}
    for name, is_on in tools.items():
        if isinstance(is_on, bool):
            rule = switch_rule(name, is_on)
            permission[rule.tool], paths[rule.tool] = rule.action, ("tools", name)
        elif not fields.is_placeholder(is_on):
            fields.require(("tools", name), is_on, FLAG)
    editing = [name for name in tools if name in EDITING and isinstance(tools[name], bool)]
    if loser := next((name for name in editing if tools[name] != tools[editing[-1]]), None):
        last = editing[-1]
        cause = f"`{loser}` and `{last}` disagree, and are one permission"
        effect = f"follows `{last}`, the later one, and {'allows' if tools[last] else 'denies'} all editing"
        code: Code = "unrestricted-tools" if tools[last] else "ignored-field"
        fields.warn_key(("tools", loser), code, cause, effect, "Give them the same value")
    return permission


def _refuse_tools(fields: OpenCodeFields, toolset: Toolset, tools: Any) -> None:
    """Most other hosts take a list of names, so say how the same limit is written here."""
    names = _LISTED_NAME.findall(tools) if isinstance(tools, str) and not tools.startswith("{") else tools
    if not (names and is_texts(names)):
        wanted = 'a map from tool to `true` or `false`, in which `"*": false` takes away every tool'
        fields.require(("tools",), tools, Shape(wanted, (dict,)))
        return
    meanings = [Meant(name) if name in toolset.known else toolset.meant_by(name) for name in names[:99]]
    own = list(dict.fromkeys(meant.tool for meant in meanings if meant))
    owner = next((meant.owner for meant in meanings if meant and meant.owner), None)
    cause = f"`tools` is {kind_of(tools)}" + (f" with {owner}'s tool names" if owner else "") + ", not a map"
    entries = ['"*": false', *(f"{tool}: true" for tool in own or ["read"])]
    # `true` also lifts a prompt that the user's configuration asks for, so it is advised only for reading.
    if not (all(meanings) and len(meanings) == len(names) and HARMLESS.issuperset(own)):
        fields.refuse(("tools",), cause, how_to_rewrite(fields, "tools"))
        return
    remedy = f"Make it a map with the entries {', '.join(f'`{entry}`' for entry in entries)}"
    fix, text = None, fields.report.text
    key, value = fields.document.key_spans.get(("tools",)), fields.document.value_spans.get(("tools",))
    if key and value and line_span(text, key[0])[0] == key[0]:
        block = "".join(f"{newline_of(text)}  {entry}" for entry in entries)
        fix = Replacement("Write `tools` as a map", (key[1], value[1]), f":{block}")
    fields.report.refuse(Fault("invalid-field", cause, remedy, fields.span(("tools",)), fix))


def _from_permission(fields: OpenCodeFields, tools: Toolset, paths: dict[str, KeyPath]) -> dict[str, Any]:
    def check(path: KeyPath, action: Any) -> None:
        if action not in ACTIONS and not fields.is_placeholder(action):
            fields.require(path, action, choice(*ACTIONS))

    permission = fields.data.get("permission", {})
    if not isinstance(permission, dict):
        if isinstance(permission, str):
            check(("permission",), permission)
        else:
            fields.require(("permission",), permission, Shape("an action, or a map from tool to action", (dict,)))
        paths["*"] = ("permission",)
        return {"*": permission}
    for tool, value in permission.items():
        path = paths[tool] = ("permission", tool)
        if not isinstance(value, dict):
            check(path, value)
        elif tool in tools.without_patterns:
            fields.refuse(path, f"{label(path)} takes no patterns", "Give it one action: `allow`, `ask` or `deny`")
        else:
            for pattern, action in value.items():
                check((*path, pattern), action)
    return permission


def _check_lifted(fields: OpenCodeFields, converted: dict[str, Any], permission: dict[str, Any]) -> None:
    """An entry of `permission` replaces that of `tools` whole, so a map of patterns keeps no denial as its default."""
    for tool, action in islice(converted.items(), limits.DIAGNOSTICS_PER_FILE):
        value = permission[tool]
        if action == "deny" and (value.get("*") if isinstance(value, dict) else value) != "deny":
            cause = f"`tools` switches {cite(tool)} off, and this entry replaces that"
            remedy = 'Start it with `"*": deny`' if isinstance(value, dict) else "Remove the one that you do not mean"
            fields.warn_key(("permission", tool), "unrestricted-tools", cause, "offers the tool", remedy)
