"""Say which of the merged definitions of a name gave each field. It names keys, and never their values."""

from collections.abc import Iterator
from typing import Any

from subagentd.formats.document import cite
from subagentd.hostkit.sources import Found
from subagentd.hosts.opencode.layers import layer_of
from subagentd.hosts.opencode.permissions import PermissionMap, overridden, rules_of
from subagentd.model import encodable

_MOST_FIELDS = 20


def explain(stack: list[Found], permission: PermissionMap) -> dict[Found, str]:
    """`stack` has the definitions that merge, best first, and `permission` is their merged map."""
    rules = rules_of(permission)
    live_tools = {rule.tool for rule in set(rules).difference(rule for rule, _ in overridden(rules))}
    fields: dict[str, list[str]] = {}
    for at, found in enumerate(stack):
        fields.setdefault(place_of(found), []).extend(_surviving_fields(found, stack[:at], live_tools))
    shown = {where: _listed(list(dict.fromkeys(names))) for where, names in fields.items() if names}
    winner = place_of(stack[0])
    parts = [f"{names} from {'this one' if where == winner else where}" for where, names in shown.items()]
    explanations = {stack[0]: f"It ranks highest of {len(stack)} definitions, which merge"}
    explanations[stack[0]] += f": {'; '.join(parts)}" if parts else ""
    for found in stack[1:]:
        names = shown.get(place_of(found))
        explanations[found] = f"This one gives {names}" if names else "None of this one's fields survives"
    return explanations


def _surviving_fields(found: Found, better: list[Found], live_tools: set[str]) -> Iterator[str]:
    layer, above = layer_of(found), [layer_of(one) for one in better]
    for key, value in layer.values.items():
        rivals = [one.values[key] for one in above if key in one.values]
        if key == "permission":
            for tool, rules in value.items():
                if tool in live_tools and _survives(rules, [rival[tool] for rival in rivals if tool in rival]):
                    yield f"permission.{tool}"
        elif _survives(value, rivals):
            yield key
    if layer.sets_prompt and not any(one.sets_prompt for one in above):
        yield "prompt"


def _survives(value: Any, rivals: list[Any]) -> bool:
    """Whether any part of a value is left after the rivals are laid over it."""
    if not rivals:
        return True
    if not all(isinstance(one, dict) for one in (value, *rivals)):
        return False
    return any(_survives(item, [rival[key] for rival in rivals if key in rival]) for key, item in value.items())


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_FIELDS} more" if len(names) > _MOST_FIELDS else ""
    return ", ".join(map(cite, names[:_MOST_FIELDS])) + more


def place_of(found: Found) -> str:
    if found.path:
        return encodable(found.path)
    return "the built-in agent" if found.source.scope == "builtin" else "the command-line definition"
