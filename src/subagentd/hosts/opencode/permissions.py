"""From a merged `permission` map, in which the last match wins, to a definition's permissions, tools and access."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from subagentd.formats.wildcards import simple_matcher
from subagentd.hostkit.access import access_of
from subagentd.hosts.opencode.tool_names import has_unknown_powers
from subagentd.model import Access, Permissions

PermissionMap = Mapping[str, str | Mapping[str, str]]
"""From a tool or a wildcard to an action, or to a map from pattern to action."""

ACTIONS = ("allow", "ask", "deny")
_ACCESS: dict[str, Access] = {"read": "read", "grep": "read", "glob": "read", "edit": "write", "bash": "run"}


class Rule(Struct, frozen=True):
    tool: str
    pattern: str
    action: str

    def __str__(self) -> str:
        return self.tool if self.pattern == "*" else f"{self.tool}({self.pattern})"


def rules_of(permission: PermissionMap) -> list[Rule]:
    return [
        Rule(tool, pattern, action)
        for tool, value in permission.items()
        for pattern, action in ({"*": value} if isinstance(value, str) else value).items()
    ]


def overridden(rules: Sequence[Rule]) -> Iterator[tuple[Rule, Rule]]:
    """Each rule that can never be the last match, from the last to the first, with the rule that overrides it."""
    catch_alls: dict[str, Rule] = {}
    for rule in reversed(rules):
        if later := catch_alls.get("*") or catch_alls.get(rule.tool):
            yield rule, later
        elif rule.pattern == "*":
            catch_alls[rule.tool] = rule


def live_rules(rules: Sequence[Rule]) -> list[Rule]:
    """Those that can be the last match. The top level and an agent may both have a rule for one pattern."""
    last: dict[tuple[str, str], Rule] = {}
    for rule in reversed(rules):
        last.setdefault((rule.tool, rule.pattern), rule)
    distinct = list(reversed(last.values()))
    dead = {rule for rule, _ in overridden(distinct)}
    return [rule for rule in distinct if rule not in dead and rule.action in ACTIONS]


def summarize(rules: Sequence[Rule]) -> tuple[Permissions, list[str] | None, list[str]]:
    """The permissions, the only tools that the agent has, and the tools that it is denied."""
    live = live_rules(rules)
    default = next((rule.action for rule in live if rule.tool == rule.pattern == "*"), "allow")
    listed = [rule for rule in live if not rule.tool == rule.pattern == "*"]
    allow, ask, deny = ([str(rule) for rule in listed if rule.action == action] for action in ACTIONS)
    usable = dict.fromkeys(rule.tool for rule in listed if rule.action != "deny")
    denied = [rule.tool for rule in listed if rule.pattern == "*" and rule.tool not in usable]
    return Permissions(default, allow, ask, (), deny), list(usable) if default == "deny" else None, denied


def access(rules: Sequence[Rule]) -> tuple[Access, ...] | None:
    """None when a placeholder decides."""
    matcher = simple_matcher(tuple(rule.tool for rule in rules), "*?")
    is_offered = {tool: (last := matcher.last_match(tool)) < 0 or _offers(rules[last]) for tool in _ACCESS}
    return None if None in is_offered.values() else access_of(filter(is_offered.get, _ACCESS), _ACCESS)


def _offers(rule: Rule) -> bool | None:
    """The last rule for the tool decides, whatever its pattern. So a narrow denial brings back a denied tool."""
    if rule.pattern != "*":
        return True
    return rule.action != "deny" if rule.action in ACTIONS else None


def unknown_tools(rules: Sequence[Rule]) -> tuple[str, ...]:
    """Unless `*` is denied, an agent has the session's MCP tools and plugins' tools, and perhaps `task`."""
    is_offered = {"*": True}
    for rule in rules:
        if (is_denied := rule.pattern == "*" and rule.action == "deny") and rule.tool == "*":
            is_offered.clear()
        is_offered[rule.tool] = not is_denied
    return tuple(tool for tool, offered in is_offered.items() if offered and has_unknown_powers(tool))
