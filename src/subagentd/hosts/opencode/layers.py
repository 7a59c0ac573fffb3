"""A layer is what one definition contributes to its name. Layers merge first, and become an agent afterwards."""

from typing import Any

from msgspec import Struct

from subagentd.hostkit.access import FULL_ACCESS
from subagentd.hostkit.sources import Found
from subagentd.hosts.opencode import permissions
from subagentd.hosts.opencode.placeholders import has_placeholder
from subagentd.model import Agent

_NOT_EXTRA = frozenset({"description", "mode", "model", "steps", "color", "disable", "permission", "reasoningEffort"})


class Layer(Struct, frozen=True):
    values: dict[str, Any]
    """By OpenCode's keys, with `tools` and `maxSteps` converted. They are shared, so nothing may change them."""
    sets_prompt: bool = True
    digest: str = ""
    """Of a JSON entry."""
    builtin_permission: dict[str, Any] = {}
    """A built-in's own rules. They come before all others, and count only for `access`."""

    def agent(self, name: str) -> Agent:
        values = self.values
        rules, own = permissions.rules_of(values.get("permission", {})), permissions.rules_of(self.builtin_permission)
        summary, tools, denied = permissions.summarize(rules) if rules else (None, None, [])
        access = permissions.access([*own, *rules]) if own or rules else FULL_ACCESS
        model = values.get("model") or None
        return Agent(
            name=name,
            description=values.get("description", ""),
            mode=values.get("mode", "all"),
            model=model,
            max_turns=int(values["steps"]) if "steps" in values else None,
            color=values.get("color"),
            reasoning_effort=values.get("reasoningEffort"),
            permissions=summary,
            tools=tools,
            disallowed_tools=denied or (),
            access=access if model is None or is_usable_model(model) else (),
            extra={key: value for key, value in values.items() if key not in _NOT_EXTRA},
        )


def is_usable_model(model: str) -> bool:
    return "/" in model or has_placeholder(model)


def _builtin(description: str, mode: str, permission: dict[str, Any] | None = None, **more: Any) -> Layer:
    values = {"description": description, "mode": mode, **more}
    return Layer(values, sets_prompt=False, builtin_permission=permission or {})


_NO_TOOLS = {"*": "deny"}
BUILTINS = {
    "build": _builtin("Leads a session, with every tool", "primary"),
    "plan": _builtin("Leads a session that plans, and edits only plan files", "primary"),
    "general": _builtin("Takes research and tasks of several steps", "subagent"),
    "explore": _builtin("Searches and reads the code", "subagent", {"edit": "deny"}),
    "compaction": _builtin("Shortens a long conversation", "primary", _NO_TOOLS, hidden=True),
    "summary": _builtin("Summarises a session", "primary", _NO_TOOLS, hidden=True),
    "title": _builtin("Gives a session its title", "primary", _NO_TOOLS, hidden=True),
}


def layer_of(found: Found) -> Layer:
    """Of a definition that loads."""
    layer: Layer = found.parsed.details or BUILTINS[found.name or ""]
    return layer
