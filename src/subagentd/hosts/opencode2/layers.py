"""OpenCode 2's layers, and those of its built-in agents."""

from collections.abc import Iterator
from typing import Self

from subagentd.hosts.opencode2.rules import TOOLS
from subagentd.hosts.opencode_shared.explanation import survives
from subagentd.hosts.opencode_shared.layers import NO_TOOLS, BaseLayer
from subagentd.hosts.opencode_shared.permissions import Rule, live_rules
from subagentd.model import Agent


class Layer(BaseLayer, frozen=True):
    """Its values are by the keys of the new shape, with the variant in `model`."""

    def agent(self, name: str, top_level: tuple[Rule, ...] = ()) -> Agent:
        values = self.values
        model, _, variant = values.get("model", "").partition("#")
        effort = values.get("request", {}).get("body", {}).get("reasoningEffort")
        extra = {key: values[key] for key in ("hidden", "request") if key in values}
        return self._agent(
            TOOLS,
            top_level,
            name=name,
            mode=values.get("mode", "primary"),
            model=model or None,
            reasoning_effort=effort if isinstance(effort, str) else None,
            extra=extra | ({"variant": variant} if variant else {}),
        )

    def under(self, upper: Self) -> Self:
        """A value replaces, but the two maps in `request` merge by key, and rules are appended."""
        values, lower = self.values | upper.values, self.values.get("request", {})
        if "request" in upper.values:
            values["request"] = lower | {key: lower.get(key, {}) | part for key, part in values["request"].items()}
        return type(self)(values, self.rules + upper.rules, self.builtin_rules)

    def surviving_fields(self, better: list[Self], merged: Self) -> Iterator[str]:
        yield from (key for key in self.values if survives(key, self.values, [one.values for one in better]))
        own = set(live_rules(merged.rules)).difference(*(one.rules for one in better))
        yield from (f"permissions.{rule.tool}" for rule in self.rules if rule in own)


BUILTINS = Layer.builtins(
    plan={"edit": {"*": "deny", "~/.opencode/plan/*": "allow"}},
    general={"subagent": "deny"},
    explore=NO_TOOLS | dict.fromkeys(("read", "grep", "glob", "shell", "webfetch", "websearch"), "allow"),
    **dict.fromkeys(("summary", "title"), NO_TOOLS),
)
