"""From a list of rules, in which the last match wins, to a definition's permissions, tools and access."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec import UNSET, Struct
from msgspec.structs import replace

from subagentd.formats.wildcards import simple_matcher
from subagentd.hostkit.powers.access import FULL_ACCESS, SESSION_TOOLS, access_of
from subagentd.hosts.opencode_shared.toolset import Toolset
from subagentd.model import Access, Agent, Permissions
from subagentd.widening import contested

PermissionMap = Mapping[str, str | Mapping[str, str]]
"""From a tool or a wildcard to an action, or to a map from pattern to action."""

ACTIONS = ("allow", "ask", "deny")
_Outcome = tuple[Permissions | None, list[str] | None, list[str], tuple[Access, ...] | None, tuple[str, ...]]


class Rule(Struct, frozen=True):
    tool: str
    pattern: str
    action: str

    def __str__(self) -> str:
        return self.tool if self.pattern == "*" else f"{self.tool}({self.pattern})"


UNKNOWN = Rule("*", "*", "unknown")
"""Stands for rules that we cannot follow, so that an agent's `access` is unknown unless later rules settle it."""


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


def with_rules(agent: Agent, tools: Toolset, builtin: tuple[Rule, ...], rules: tuple[Rule, ...]) -> Agent:
    """A built-in's own rules come first. They count towards access, and are not shown."""
    summary, only, denied, access, unknown = _outcome(tools, builtin, rules)
    return replace(
        agent, permissions=summary, tools=only, disallowed_tools=denied or (), access=access, unknown_tools=unknown
    )


@lru_cache(maxsize=32)  # the top-level rules may be many, and most agents add the same few
def _outcome(tools: Toolset, builtin: tuple[Rule, ...], rules: tuple[Rule, ...]) -> _Outcome:
    if not (builtin or rules):
        return None, None, [], FULL_ACCESS, SESSION_TOOLS
    summary, only, denied = _summarize(rules) if rules else (None, None, [])
    return summary, only, denied, _access(builtin + rules, tools.kinds), _unknown_tools(builtin + rules, tools)


def _summarize(rules: Sequence[Rule]) -> tuple[Permissions, list[str] | None, list[str]]:
    """The permissions, the only tools that the agent has, and the tools that it is denied."""
    live = live_rules(rules)
    default = next((rule.action for rule in live if rule.tool == rule.pattern == "*"), "allow")
    listed = [rule for rule in live if not rule.tool == rule.pattern == "*"]
    allow, ask, deny = ([str(rule) for rule in listed if rule.action == action] for action in ACTIONS)
    usable = dict.fromkeys(rule.tool for rule in listed if rule.action != "deny")
    denied = [rule.tool for rule in listed if rule.pattern == "*" and rule.tool not in usable]
    order = contested([(str(rule), rule.action) for rule in listed]) or UNSET
    return Permissions(default, allow, ask, (), deny, order), list(usable) if default == "deny" else None, denied


def _access(rules: Sequence[Rule], kinds: Mapping[str, Access]) -> tuple[Access, ...] | None:
    """None when a placeholder decides."""
    matcher = simple_matcher(tuple(rule.tool for rule in rules), "*?")
    is_offered = {tool: (last := matcher.last_match(tool)) < 0 or _offers(rules[last]) for tool in kinds}
    return None if None in is_offered.values() else access_of(filter(is_offered.get, kinds), kinds)


def _offers(rule: Rule) -> bool | None:
    """The last rule for the tool decides, whatever its pattern. So a narrow denial brings back a denied tool."""
    if rule.pattern != "*":
        return True
    return rule.action != "deny" if rule.action in ACTIONS else None


def _unknown_tools(rules: Sequence[Rule], tools: Toolset) -> tuple[str, ...]:
    """Unless `*` is denied, an agent has the session's MCP tools and plugins' tools, and may start others."""
    is_offered = {"*": True}
    for rule in rules:
        if (is_denied := rule.pattern == "*" and rule.action == "deny") and rule.tool == "*":
            is_offered.clear()
        is_offered[rule.tool] = not is_denied
    return tuple(tool for tool, offered in is_offered.items() if offered and tools.has_unknown_powers(tool))
