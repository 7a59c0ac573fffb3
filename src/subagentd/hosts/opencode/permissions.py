"""From a merged `permission` map, in which the last match wins, to a definition's permissions, tools and access."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from subagentd.formats.wildcards import simple_matcher
from subagentd.hostkit.access import access_of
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


def summarize(rules: Sequence[Rule]) -> tuple[Permissions, list[str] | None, list[str]]:
    """The permissions, the only tools that the agent has, and the tools that it is denied."""
    dead = {rule for rule, _ in overridden(rules)}
    live = [rule for rule in rules if rule not in dead and rule.action in ACTIONS]
    default = next((rule.action for rule in live if rule.tool == rule.pattern == "*"), "allow")
    listed = [rule for rule in live if not rule.tool == rule.pattern == "*"]
    allow, ask, deny = ([str(rule) for rule in listed if rule.action == action] for action in ACTIONS)
    usable = dict.fromkeys(rule.tool for rule in listed if rule.action != "deny")
    denied = [rule.tool for rule in listed if rule.pattern == "*" and rule.tool not in usable]
    return Permissions(default, allow, ask, (), deny), list(usable) if default == "deny" else None, denied


def access(rules: Sequence[Rule]) -> tuple[Access, ...] | None:
    """None when a placeholder decides."""
    actions = {tool: _best_action(tool, rules) for tool in _ACCESS}
    if not all(action in ACTIONS for action in actions.values()):
        return None
    return access_of((tool for tool, action in actions.items() if action != "deny"), _ACCESS)


def _best_action(tool: str, rules: Sequence[Rule]) -> str:
    """`deny` only if every call is denied."""
    deciding = [rule for rule in rules if rule.action != "deny" or rule.pattern == "*"]
    last = simple_matcher(tuple(rule.tool for rule in deciding), "*?").last_match(tool) if deciding else -1
    return deciding[last].action if last >= 0 else "allow"
