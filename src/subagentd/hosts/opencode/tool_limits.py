"""Check one definition's `tools` and `permission`, and make one map of the two."""

import re
from itertools import islice
from typing import Any

from subagentd import limits
from subagentd.formats.document import Fault, KeyPath, Replacement, cite
from subagentd.formats.plain import kind_of
from subagentd.formats.text import line_span, newline_of
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.shapes import FLAG, Shape, choice
from subagentd.hostkit.tool_limit import Enforcement, ToolLimit
from subagentd.hostkit.written_limits import how_to_rewrite
from subagentd.hosts.opencode import tool_names
from subagentd.hosts.opencode.permissions import ACTIONS, Rule, overridden, rules_of
from subagentd.hosts.opencode.placeholders import has_placeholder
from subagentd.hosts.opencode.refusals import label, require
from subagentd.hosts.opencode.tool_names import EDITING, Meant
from subagentd.model import Code, Range

_LISTED_NAME = re.compile(r"[^\s,]+")
_HARMLESS = frozenset({"read", "grep", "glob", "list", "todowrite", "question"})


def enforce(limit: ToolLimit) -> Enforcement:
    """`allow` would lift a prompt that the user's configuration asks for, so only harmless tools get it."""
    names = tool_names.BY_PURPOSE | {"write": "edit"}
    rules = {names[purpose]: "deny" for purpose in names if purpose in limit.denied}
    if limit.allowed is not None:
        kept = (names[purpose] for purpose in limit.kept if names[purpose] not in rules)
        rules = {'"*"': "deny"} | {tool: "allow" if tool in _HARMLESS else "ask" for tool in kept}
    return Enforcement(f"permission: {{{', '.join(f'{tool}: {action}' for tool, action in rules.items())}}}")


def read_permission(fields: Fields, *, is_json: bool) -> dict[str, Any]:
    """`tools` is converted first, and `permission` is laid over it."""
    if "tools" not in fields.data and "permission" not in fields.data:
        return {}
    paths: dict[str, KeyPath] = {}
    permission = _from_tools(fields, paths, is_json) | _from_permission(fields, paths, is_json)
    if not fields.report.refused:
        _check_names(fields, permission, paths)
        _check_order(fields, rules_of(permission), paths)
    return permission


def rule_ranges(fields: Fields) -> dict[tuple[str, Rule], Range]:
    """Where each rule stands, by the key that it is under. The values must have passed `read_permission`."""
    tools, permission = fields.data.get("tools"), fields.data.get("permission", {})
    paths: dict[tuple[str, Rule], KeyPath] = {
        ("tools", Rule("edit" if name in EDITING else name, "*", "allow" if is_on else "deny")): ("tools", name)
        for name, is_on in (tools.items() if isinstance(tools, dict) else ())
    }
    for rule in rules_of(permission if isinstance(permission, dict) else {"*": permission}):
        paths["permission", rule] = "permission", rule.tool, rule.pattern
    return {key: fields.report.lines.range(fields.span(path, of_key=True)) for key, path in paths.items()}


def _from_tools(fields: Fields, paths: dict[str, KeyPath], is_json: bool) -> dict[str, Any]:
    tools = fields.data.get("tools", {})
    if not isinstance(tools, dict):
        if not (is_json and has_placeholder(tools)):
            _refuse_tools(fields, tools)
        return {}
    permission: dict[str, Any] = {}
    for name, is_on in tools.items():
        if isinstance(is_on, bool):
            tool = "edit" if name in EDITING else name
            permission[tool], paths[tool] = "allow" if is_on else "deny", ("tools", name)
        elif not (is_json and has_placeholder(is_on)):
            require(fields, ("tools", name), is_on, FLAG)
    editing = [name for name in tools if name in EDITING and isinstance(tools[name], bool)]
    if loser := next((name for name in editing if tools[name] != tools[editing[-1]]), None):
        cause = f"`{loser}` and `{editing[-1]}` disagree, and are one permission"
        effect = (
            f"follows `{editing[-1]}`, the later one, and {'allows' if tools[editing[-1]] else 'denies'} all editing"
        )
        code: Code = "unrestricted-tools" if tools[editing[-1]] else "ignored-field"
        fields.warn_key(("tools", loser), code, cause, effect, "Give them the same value")
    return permission


def _refuse_tools(fields: Fields, tools: Any) -> None:
    """Most other hosts take a list of names, so say how the same limit is written here."""
    names = _LISTED_NAME.findall(tools) if isinstance(tools, str) and not tools.startswith("{") else tools
    if not (names and isinstance(names, list) and all(isinstance(name, str) for name in names)):
        wanted = 'a map from tool to `true` or `false`, in which `"*": false` takes away every tool'
        require(fields, ("tools",), tools, Shape(wanted, (dict,)))
        return
    meanings = [Meant(name) if name in tool_names.KNOWN else tool_names.meant_by(name) for name in names[:99]]
    own = list(dict.fromkeys(meant.tool for meant in meanings if meant))
    owner = next((meant.owner for meant in meanings if meant and meant.owner), None)
    cause = f"`tools` is {kind_of(tools)}" + (f" with {owner}'s tool names" if owner else "") + ", not a map"
    entries = ['"*": false', *(f"{tool}: true" for tool in own or ["read"])]
    is_complete = all(meanings) and len(meanings) == len(names)
    remedy = f"Make it a map with the entries {', '.join(f'`{entry}`' for entry in entries)}"
    fix, text = None, fields.report.text
    key, value = fields.document.key_spans.get(("tools",)), fields.document.value_spans.get(("tools",))
    # `true` also lifts a prompt that the user's configuration asks for, so it is advised only for reading.
    if is_complete and _HARMLESS.issuperset(own) and key and value and line_span(text, key[0])[0] == key[0]:
        block = "".join(f"{newline_of(text)}  {entry}" for entry in entries)
        fix = Replacement("Write `tools` as a map", (key[1], value[1]), f":{block}")
    if not (is_complete and _HARMLESS.issuperset(own)):
        remedy = how_to_rewrite(fields, "tools")
    fields.report.refuse(Fault("invalid-field", cause, remedy, fields.span(("tools",)), fix))


def _from_permission(fields: Fields, paths: dict[str, KeyPath], is_json: bool) -> dict[str, Any]:
    def check(path: KeyPath, action: Any) -> None:
        if action not in ACTIONS and not (is_json and has_placeholder(action)):
            require(fields, path, action, choice(*ACTIONS))

    permission = fields.data.get("permission", {})
    if not isinstance(permission, dict):
        if isinstance(permission, str):
            check(("permission",), permission)
        else:
            fields.wrong_type("permission", "an action, or a map from tool to action", "error")
        paths["*"] = ("permission",)
        return {"*": permission}
    for tool, value in permission.items():
        path = paths[tool] = ("permission", tool)
        if not isinstance(value, dict):
            check(path, value)
        elif tool in tool_names.WITHOUT_PATTERNS:
            fields.refuse(path, f"{label(path)} takes no patterns", "Give it one action: `allow`, `ask` or `deny`")
        else:
            for pattern, action in value.items():
                check((*path, pattern), action)
    return permission


def _check_names(fields: Fields, permission: dict[str, Any], paths: dict[str, KeyPath]) -> None:
    for name, value in islice(permission.items(), limits.DIAGNOSTICS_PER_FILE):
        meant = Meant("edit") if name in EDITING and name != "edit" else tool_names.meant_by(name)
        if meant is None:
            continue
        path, tool = paths[name], "edit" if meant.tool in EDITING else meant.tool
        cause = f"{cite(name)} is {meant.owner}'s name" if meant.owner else f"{label(path)} matches no tool"
        span = fields.span(path, of_key=True)
        is_limit = any(rule.action != "allow" for rule in rules_of({name: value}))
        if permission.get(tool, permission.get("*", "allow")) == value:
            fault = Fault("unknown-tool", cause, f"Remove it: the rule for `{tool}` is the same already", span)
            fields.report.add("info", fault, "ignores this rule")
            continue
        is_free = is_limit and tool not in permission and path in fields.document.key_spans
        fix = Replacement(f"Write `{tool}`", span, tool) if is_free else None
        remedy = f"OpenCode calls it `{tool}`" if meant.owner else f"Write the rule under `{tool}`, if you meant that"
        fault = Fault("unrestricted-tools" if is_limit else "unknown-tool", cause, remedy, span, fix)
        fields.report.warn(fault, "ignores this rule")


def _check_order(fields: Fields, rules: list[Rule], paths: dict[str, KeyPath]) -> None:
    victims: dict[Rule, list[Rule]] = {}
    for rule, later in overridden(rules):
        victims.setdefault(later, []).append(rule)
    for later, lost in victims.items():
        changed = [rule for rule in lost if rule.action != later.action]
        first = (changed or lost)[-1]
        more = f" and {len(lost) - 1} more" if lost[1:] else ""
        cause = f"The last match wins, and this `*` comes after a rule for {cite(first.tool)}{more}"
        span = fields.span((*paths[later.tool], "*"), of_key=True)
        fault = Fault("ignored-field", cause, "Move the `*` above the rules that are exceptions to it", span)
        fields.report.add("warning" if changed else "info", fault, f"ignores {'those' if more else 'that rule'}")
