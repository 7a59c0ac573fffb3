"""Say which of the merged definitions of a name gave each field. It names keys, and never their values."""

from collections.abc import Callable, Iterable
from typing import Any

from subagentd.formats.document import cite
from subagentd.hostkit.sources import Found
from subagentd.hosts.opencode_shared.layers import prompt_giver
from subagentd.model import encodable

_MOST_FIELDS = 20


def explain(stack: list[Found], surviving: Callable[[Found, list[Found]], Iterable[str]]) -> dict[Found, str]:
    """`stack` has the definitions that merge, best first. `surviving` names the fields that the better ones leave."""
    fields: dict[str, list[str]] = {}
    for at, found in enumerate(stack):
        own = fields.setdefault(place_of(found), [])
        own += surviving(found, stack[:at])
        if found is prompt_giver(stack):
            own.append("prompt")
    shown = {where: _listed(list(dict.fromkeys(names))) for where, names in fields.items() if names}
    winner = place_of(stack[0])
    parts = [f"{names} from {'this one' if where == winner else where}" for where, names in shown.items()]
    explanations = {stack[0]: f"It ranks highest of {len(stack)} definitions, which merge"}
    explanations[stack[0]] += f": {'; '.join(parts)}" if parts else ""
    for found in stack[1:]:
        names = shown.get(place_of(found))
        explanations[found] = f"This one gives {names}" if names else "None of this one's fields survives"
    return explanations


def survives(value: Any, rivals: list[Any]) -> bool:
    """Whether any part of a value is left after the rivals are laid over it."""
    if not rivals:
        return True
    if not all(isinstance(one, dict) for one in (value, *rivals)):
        return False
    return any(survives(item, [rival[key] for rival in rivals if key in rival]) for key, item in value.items())


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_FIELDS} more" if len(names) > _MOST_FIELDS else ""
    return ", ".join(map(cite, names[:_MOST_FIELDS])) + more


def place_of(found: Found) -> str:
    if found.path:
        return encodable(found.path)
    return "the built-in agent" if found.source.scope == "builtin" else "the command-line definition"
