"""`default_agent`, which must name an agent that can lead a session."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from subagentd.formats.document import Fault
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.sources import Found, Source
from subagentd.hosts.opencode_shared.placeholders import has_placeholder
from subagentd.model import Range

_Combine = Callable[[list[Found], Any], list[Found]]


class Choice(Struct, frozen=True):
    """What one JSON file says."""

    name: str | None = None
    range: Range | None = None
    has_plugins: bool = False


def read_choice(file: Fields) -> Choice:
    name, has_plugins = file.data.get("default_agent"), "plugin" in file.data or "plugins" in file.data
    if not isinstance(name, str):
        return Choice(has_plugins=has_plugins)
    return Choice(name, file.report.lines.range(file.span(("default_agent",))), has_plugins)


def plan_check(planner: Planner, best_first: list[tuple[str, Source, Choice]]) -> None:
    """Only the best file's choice counts. It joins the definitions of that name, which is where it is judged."""
    has_plugins = any(choice.has_plugins for _, _, choice in best_first)
    for path, source, choice in [one for one in best_first if one[2].name is not None][:1]:
        if choice.name and not has_placeholder(choice.name):
            parsed = ParseResult(refers_to=choice.name, name_range=choice.range, details=has_plugins)
            planner.mention(source, path, parsed)


def checking(combine: _Combine, effect: str) -> _Combine:
    """Extend a host's `combine` to judge the choice. `effect` is what the host does about a bad one."""

    def combine_and_check(candidates: list[Found], details: Any) -> list[Found]:
        definitions = [found for found in candidates if found.is_agent_file]
        combined = dict(zip(definitions, combine(definitions, details), strict=True))
        return [combined.get(found) or _judged(found, list(combined.values()), effect) for found in candidates]

    return combine_and_check


def _judged(choice: Found, definitions: list[Found], effect: str) -> Found:
    agent = next((found.parsed.agent for found in definitions if found.parsed.agent and not found.inactive), None)
    may_be_a_plugins = not definitions and choice.parsed.details
    if agent is None:
        what = "no agent that loads"
        remedy = "Write a name that `subagentd list` shows" + ", unless a plugin defines this one" * may_be_a_plugins
    elif agent.mode == "subagent":
        what, remedy = "a subagent", "Give that agent `mode: primary` or `mode: all`"
    elif agent.extra.get("hidden"):
        what, remedy = "a hidden agent", "Remove that agent's `hidden`"
    else:
        return choice
    fault = Fault("invalid-field", f"`default_agent` names {what}", remedy)
    return choice.noting("info" if may_be_a_plugins else "warning", fault, effect)
