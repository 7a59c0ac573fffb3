"""Say which of the merged definitions of a name gave each field. It names keys, and never their values."""

from typing import Any

from subagentd.formats.document import cite
from subagentd.hostkit.sources import Found
from subagentd.hosts.opencode_shared.layers import AnyLayer

_MOST_FIELDS = 20


def explain(stack: dict[Found, AnyLayer], merged: AnyLayer, prompt_giver: Found | None) -> dict[Found, str]:
    """`stack` has the definitions that merge, best first."""
    (winner, *losers), layers = stack, list(stack.values())
    fields: dict[str, list[str]] = {}
    for at, found in enumerate(stack):
        own = fields.setdefault(found.place, [])
        own += layers[at].surviving_fields(layers[:at], merged)
        if found is prompt_giver:
            own.append("prompt")
    shown = {where: _listed(list(dict.fromkeys(names))) for where, names in fields.items() if names}
    parts = [f"{names} from {'this one' if where == winner.place else where}" for where, names in shown.items()]
    explanations = {winner: f"It ranks highest of {len(stack)} definitions, which merge"}
    explanations[winner] += f": {'; '.join(parts)}" if parts else ""
    for found in losers:
        names = shown.get(found.place)
        explanations[found] = f"This one gives {names}" if names else "None of this one's fields survives"
    return explanations


def survives(key: str, own: dict[str, Any], rivals: list[dict[str, Any]]) -> bool:
    """Whether any part of a key's value is left after the rivals are laid over its map."""
    value, others = own[key], [rival[key] for rival in rivals if key in rival]
    are_maps = all(isinstance(one, dict) for one in (value, *others))
    return not others or (are_maps and any(survives(inner, value, others) for inner in value))


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_FIELDS} more" if len(names) > _MOST_FIELDS else ""
    return ", ".join(map(cite, names[:_MOST_FIELDS])) + more
