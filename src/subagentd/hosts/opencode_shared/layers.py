"""A layer is what one definition contributes to its name. Layers merge first, and become an agent afterwards."""

from collections.abc import Iterator
from typing import Any, Self, TypeVar

from msgspec import Struct

from subagentd.formats.plain import plain
from subagentd.hostkit.planning.settings import range_in
from subagentd.hosts.opencode_shared.fields import OpenCodeFields
from subagentd.hosts.opencode_shared.permissions import PermissionMap, Rule, rules_of, with_rules
from subagentd.hosts.opencode_shared.rule_checks import Placed
from subagentd.hosts.opencode_shared.toolset import Toolset
from subagentd.model import Agent, Range

AnyLayer = TypeVar("AnyLayer", bound="BaseLayer")

NO_TOOLS = {"*": "deny"}
_BUILTINS: dict[str, dict[str, Any]] = {
    "build": {"description": "Leads a session, with every tool", "mode": "primary"},
    "plan": {"description": "Leads a session that plans, and edits only plan files", "mode": "primary"},
    "general": {"description": "Takes research and tasks of several steps", "mode": "subagent"},
    "explore": {"description": "Searches and reads the code", "mode": "subagent"},
    "compaction": {"description": "Shortens a long conversation", "mode": "primary", "hidden": True},
    "summary": {"description": "Summarises a session", "mode": "primary", "hidden": True},
    "title": {"description": "Gives a session its title", "mode": "primary", "hidden": True},
}


class BaseLayer(Struct, frozen=True):
    """A definition's `details`, which a built-in lacks. Each version says how layers merge, and what they mean."""

    values: dict[str, Any]
    """They are shared, so nothing may change them."""
    rules: tuple[Rule, ...] = ()
    builtin_rules: tuple[Rule, ...] = ()
    """They come before all others, and are not shown in `permissions`."""
    rule_ranges: tuple[Range, ...] = ()
    """Of a JSON entry's rules."""
    sets_prompt: bool = False
    digest: str = ""
    """Of a JSON entry."""
    disable_range: Range | None = None

    @classmethod
    def builtins(cls, **own: PermissionMap) -> dict[str, Self]:
        """Given the rules of each that has any."""
        return {name: cls(values, (), tuple(rules_of(own.get(name, {})))) for name, values in _BUILTINS.items()}

    @classmethod
    def read(cls, fields: OpenCodeFields, values: dict[str, Any], placed: list[Placed], *, is_old: bool) -> Self:
        """Of a definition that is not refused. `is_old` is for version 1's shape."""
        return cls(
            plain(values),
            tuple(one.rule for one in placed),
            rule_ranges=tuple(fields.report.lines.range(one.span) for one in placed) if fields.is_json else (),
            sets_prompt=not fields.is_json or ("prompt" if is_old else "system") in fields.data,
            disable_range=range_in(fields.report, fields.document, ("disable" if is_old else "disabled",)),
        )

    def agent(self, name: str, top_level: tuple[Rule, ...] = ()) -> Agent:
        raise NotImplementedError

    def under(self, upper: Self) -> Self:
        """Merged with a better definition's."""
        raise NotImplementedError

    def surviving_fields(self, better: list[Self], merged: Self) -> Iterator[str]:
        raise NotImplementedError

    def _agent(self, tools: Toolset, top_level: tuple[Rule, ...], **own_fields: Any) -> Agent:
        values = self.values
        steps = int(values["steps"]) if "steps" in values else None
        agent = Agent(
            description=values.get("description", ""), max_turns=steps, color=values.get("color"), **own_fields
        )
        return with_rules(agent, tools, self.builtin_rules, top_level + self.rules)
