"""OpenCode 1's layers, and those of its built-in agents."""

from typing import Any

from msgspec import field
from msgspec.structs import replace

from subagentd.hostkit.sources import Found
from subagentd.hosts.opencode.tool_names import TOOLS
from subagentd.hosts.opencode_shared.layers import BaseLayer
from subagentd.hosts.opencode_shared.permissions import Rule, rules_of, with_rules
from subagentd.hosts.opencode_shared.placeholders import has_placeholder
from subagentd.model import Agent, Range

_NOT_EXTRA = frozenset({"description", "mode", "model", "steps", "color", "disable", "permission", "reasoningEffort"})


class Layer(BaseLayer, frozen=True):
    values: dict[str, Any]
    """By OpenCode's keys, with `tools` and `maxSteps` converted. They are shared, so nothing may change them."""
    builtin_permission: dict[str, Any] = field(default_factory=dict)
    """A built-in's own rules. They come before all others, and are not shown in `permissions`."""
    rule_ranges: dict[tuple[str, Rule], Range] = field(default_factory=dict)
    """Of a JSON entry's rules, by the key that each is under."""

    def agent(self, name: str, top_level: tuple[Rule, ...] = ()) -> Agent:
        values = self.values
        own, builtin = (tuple(rules_of(one)) for one in (values.get("permission", {}), self.builtin_permission))
        model = values.get("model") or None
        agent = Agent(
            name=name,
            description=values.get("description", ""),
            mode=values.get("mode", "all"),
            model=model,
            max_turns=int(values["steps"]) if "steps" in values else None,
            color=values.get("color"),
            reasoning_effort=values.get("reasoningEffort"),
            extra={key: value for key, value in values.items() if key not in _NOT_EXTRA},
        )
        agent = with_rules(agent, TOOLS, builtin, top_level + own)
        return agent if model is None or is_usable_model(model) else replace(agent, access=(), unknown_tools=())


def lay_over(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    """Maps merge at every depth, and a key keeps the position that it first had."""
    merged = lower | upper
    for key in lower.keys() & upper.keys():
        if isinstance(lower[key], dict) and isinstance(upper[key], dict):
            merged[key] = lay_over(lower[key], upper[key])
    return merged


def is_usable_model(model: str) -> bool:
    return "/" in model or has_placeholder(model)


def _builtin(description: str, mode: str, permission: dict[str, Any] | None = None, **more: Any) -> Layer:
    values = {"description": description, "mode": mode, **more}
    return Layer(values, builtin_permission=permission or {})


_NO_TOOLS = {"*": "deny"}
_EXPLORING = _NO_TOOLS | dict.fromkeys(("read", "grep", "glob", "list", "bash", "webfetch", "websearch"), "allow")
_PLANNING = {"edit": {"*": "deny", ".opencode/plans/*.md": "allow"}}
BUILTINS = {
    "build": _builtin("Leads a session, with every tool", "primary"),
    "plan": _builtin("Leads a session that plans, and edits only plan files", "primary", _PLANNING),
    "general": _builtin("Takes research and tasks of several steps", "subagent"),
    "explore": _builtin("Searches and reads the code", "subagent", _EXPLORING),
    "compaction": _builtin("Shortens a long conversation", "primary", _NO_TOOLS, hidden=True),
    "summary": _builtin("Summarises a session", "primary", _NO_TOOLS, hidden=True),
    "title": _builtin("Gives a session its title", "primary", _NO_TOOLS, hidden=True),
}


def layer_of(found: Found) -> Layer:
    """Of a definition that loads."""
    layer: Layer = found.parsed.details or BUILTINS[found.name or ""]
    return layer
