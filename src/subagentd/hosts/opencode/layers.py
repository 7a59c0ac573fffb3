"""OpenCode 1's layers, and those of its built-in agents."""

from collections.abc import Iterator
from typing import Any, Self

from msgspec.structs import replace

from subagentd.hosts.opencode.tool_names import TOOLS
from subagentd.hosts.opencode_shared.explanation import survives
from subagentd.hosts.opencode_shared.layers import NO_TOOLS, BaseLayer
from subagentd.hosts.opencode_shared.permissions import Rule, live_rules, rules_of
from subagentd.hosts.opencode_shared.placeholders import has_placeholder
from subagentd.model import Agent

_NOT_EXTRA = frozenset({"description", "mode", "model", "steps", "color", "disable", "permission", "reasoningEffort"})


class Layer(BaseLayer, frozen=True):
    """Its values are by OpenCode's keys, with `tools` and `maxSteps` converted. Its rules are those of `permission`."""

    def agent(self, name: str, top_level: tuple[Rule, ...] = ()) -> Agent:
        values, model = self.values, self.values.get("model") or None
        mode, effort = values.get("mode", "all"), values.get("reasoningEffort")
        extra = {key: value for key, value in values.items() if key not in _NOT_EXTRA}
        agent = self._agent(TOOLS, top_level, name=name, mode=mode, model=model, reasoning_effort=effort, extra=extra)
        return agent if model is None or is_usable_model(model) else replace(agent, access=(), unknown_tools=())

    def under(self, upper: Self) -> Self:
        values = lay_over(self.values, upper.values)
        return type(self)(values, tuple(rules_of(values.get("permission", {}))), self.builtin_rules)

    def surviving_fields(self, better: list[Self], merged: Self) -> Iterator[str]:
        for key, value in self.values.items():
            if key == "permission":
                live = {rule.tool for rule in live_rules(merged.rules)}
                rivals = [one.values.get(key, {}) for one in better]
                yield from (f"permission.{tool}" for tool in value if tool in live and survives(tool, value, rivals))
            elif survives(key, self.values, [one.values for one in better]):
                yield key


def lay_over(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    """Maps merge at every depth, and a key keeps the position that it first had."""
    merged = lower | upper
    for key in lower.keys() & upper.keys():
        if isinstance(lower[key], dict) and isinstance(upper[key], dict):
            merged[key] = lay_over(lower[key], upper[key])
    return merged


def is_usable_model(model: str) -> bool:
    return "/" in model or has_placeholder(model)


BUILTINS = Layer.builtins(
    plan={"edit": {"*": "deny", ".opencode/plans/*.md": "allow"}},
    explore=NO_TOOLS | dict.fromkeys(("read", "grep", "glob", "list", "bash", "webfetch", "websearch"), "allow"),
    **dict.fromkeys(("compaction", "summary", "title"), NO_TOOLS),
)
