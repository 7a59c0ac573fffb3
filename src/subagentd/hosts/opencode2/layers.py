"""OpenCode 2's layers, and those of its built-in agents."""

from typing import Any

from subagentd.hostkit.sources import Found
from subagentd.hosts.opencode2.rules import TOOLS
from subagentd.hosts.opencode_shared.layers import BaseLayer
from subagentd.hosts.opencode_shared.permissions import Rule, rules_of, with_rules
from subagentd.model import Agent, Range


class Layer(BaseLayer, frozen=True):
    values: dict[str, Any]
    """By the keys of the new shape, with the variant in `model`. They are shared, so nothing may change them."""
    rules: tuple[Rule, ...] = ()
    builtin_rules: tuple[Rule, ...] = ()
    rule_ranges: tuple[Range, ...] = ()
    """Of a JSON entry's rules."""

    def agent(self, name: str, top_level: tuple[Rule, ...] = ()) -> Agent:
        values = self.values
        model, _, variant = values.get("model", "").partition("#")
        effort = values.get("request", {}).get("body", {}).get("reasoningEffort")
        extra = {key: values[key] for key in ("hidden", "request") if key in values}
        agent = Agent(
            name=name,
            description=values.get("description", ""),
            mode=values.get("mode", "primary"),
            model=model or None,
            max_turns=int(values["steps"]) if "steps" in values else None,
            color=values.get("color"),
            reasoning_effort=effort if isinstance(effort, str) else None,
            extra=extra | ({"variant": variant} if variant else {}),
        )
        return with_rules(agent, TOOLS, self.builtin_rules, top_level + self.rules)


def merged(weakest_first: list[Layer]) -> Layer:
    """A value replaces, but the two maps in `request` merge by key, and rules are appended."""
    values: dict[str, Any] = {}
    for layer in weakest_first:
        lower = values.get("request", {})
        values |= layer.values
        if "request" in layer.values:
            values["request"] = lower | {key: lower.get(key, {}) | part for key, part in values["request"].items()}
    rules = tuple(rule for layer in weakest_first for rule in layer.rules)
    return Layer(values, rules, builtin_rules=weakest_first[0].builtin_rules)


def _builtin(description: str, mode: str, permission: dict[str, Any], **more: Any) -> Layer:
    values = {"description": description, "mode": mode, **more}
    return Layer(values, builtin_rules=tuple(rules_of(permission)))


_NO_TOOLS = {"*": "deny"}
_EXPLORING = _NO_TOOLS | dict.fromkeys(("read", "grep", "glob", "shell", "webfetch", "websearch"), "allow")
_PLANNING = {"edit": {"*": "deny", "~/.opencode/plan/*": "allow"}}
BUILTINS = {
    "build": _builtin("Leads a session, with every tool", "primary", {}),
    "plan": _builtin("Leads a session that plans, and edits only plan files", "primary", _PLANNING),
    "general": _builtin("Takes research and tasks of several steps", "subagent", {"subagent": "deny"}),
    "explore": _builtin("Searches and reads the code", "subagent", _EXPLORING),
    "compaction": _builtin("Shortens a long conversation", "primary", {}, hidden=True),
    "summary": _builtin("Summarises a session", "primary", _NO_TOOLS, hidden=True),
    "title": _builtin("Gives a session its title", "primary", _NO_TOOLS, hidden=True),
}


def layer_of(found: Found) -> Layer:
    """Of a definition that loads."""
    layer: Layer = found.parsed.details or BUILTINS[found.name or ""]
    return layer
