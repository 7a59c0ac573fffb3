"""Merge the definitions of one name from the weakest rank up, and say which of them gave each field."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from subagentd.formats.document import Fault, cite
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.result import NO_PROMPT, ParseResult, with_diagnostics
from subagentd.hostkit.sources import Found, Reason
from subagentd.hosts.opencode.layers import BUILTINS, Layer
from subagentd.model import encodable
from subagentd.vfs.parse_cache import fingerprint

_MOST_FIELDS = 20
_UNDESCRIBED = diagnose(
    "opencode",
    "info",
    Fault("missing-field", "No definition of this name has a `description`", "Add one that says when to use it"),
    "tells the model not to call the agent unasked",
)


def combine(candidates: list[Found], _details: Any) -> list[Found]:
    by_rank: dict[object, Found] = {}
    for found in candidates:
        if found.parsed.agent:
            by_rank.setdefault(found.source.rank, found)
    if not by_rank:
        return candidates
    stack = list(by_rank.values())
    winner, disabled = stack[0], _why_disabled(stack)
    model_giver = next((found for found in stack if "model" in _layer(found).values), None)
    explanations = _explanations(stack) if len(candidates) > 1 else {}

    def combined(found: Found) -> Found:
        if found.parsed.agent is None:
            return found
        parsed, digest = _merged(stack) if found is winner else (found.parsed, _digest(found))
        if parsed.diagnostics and (disabled or found is not model_giver):  # its model is never used
            parsed = replace(parsed, diagnostics=tuple(one for one in parsed.diagnostics if one.code != "cannot-start"))
        explanation = explanations.get(found)
        if (rival := by_rank[found.source.rank]) is not found:
            explanation = f"Replaced by {_where(rival)}: both have the same rank, so they do not merge"
        if parsed is found.parsed and digest == found.digest and not (explanation or disabled):
            return found
        return replace(found, parsed=parsed, digest=digest, inactive=disabled, explanation=explanation)

    return _with_unlisted_diagnostics(list(map(combined, candidates)))


def _layer(found: Found) -> Layer:
    layer: Layer = found.parsed.details or BUILTINS[found.name or ""]
    return layer


def _digest(found: Found) -> str:
    return _layer(found).digest or found.digest


def _merged(stack: list[Found]) -> tuple[ParseResult, str]:
    """The winner's parse result and digest. `stack` has one definition for each rank, best first."""
    winner = stack[0]
    parsed, digest = winner.parsed, _digest(winner)
    values = _layer(winner).values
    if len(stack) > 1:
        values = {}
        for found in reversed(stack):
            values = _lay_over(values, _layer(found).values)
        layer = Layer(values, builtin_permission=_layer(stack[-1]).builtin_permission)
        prompt = next((found.parsed.prompt for found in stack if _layer(found).sets_prompt), NO_PROMPT)
        parsed = replace(parsed, agent=layer.agent(winner.name or ""), prompt=prompt)
        digest = fingerprint(" ".join(map(_digest, stack)).encode())
    is_offered = values.get("mode") != "primary" and not values.get("disable")
    is_explained = parsed.is_bare or any("`description`" in one.message for one in parsed.diagnostics)
    if is_offered and not values.get("description") and not is_explained:
        parsed = with_diagnostics(parsed, replace(_UNDESCRIBED, range=parsed.name_range))
    return parsed, digest


def _lay_over(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    """Maps merge at every depth, and a key keeps the position that it first had."""
    merged = lower | upper
    for key in lower.keys() & upper.keys():
        if isinstance(lower[key], dict) and isinstance(upper[key], dict):
            merged[key] = _lay_over(lower[key], upper[key])
    return merged


def _why_disabled(stack: list[Found]) -> Reason | None:
    decider = next((found for found in stack if "disable" in _layer(found).values), None)
    if decider is None or not _layer(decider).values["disable"]:
        return None
    cause = f"{cite(decider.name or '')} is disabled by {_where(decider)}"
    return Reason(cause, "Remove `disable` there, or set it to `false` at a better rank", decider.path)


def _with_unlisted_diagnostics(combined: list[Found]) -> list[Found]:
    """Of one JSON file's definitions only the best is listed, so it reports for the others too."""
    first: dict[str | None, int] = {}
    for at, found in enumerate(combined):
        if found.path and (listed := first.setdefault(found.path, at)) != at:
            parsed = with_diagnostics(combined[listed].parsed, *found.parsed.diagnostics)
            combined[listed] = replace(combined[listed], parsed=parsed)
    return combined


def _explanations(stack: list[Found]) -> dict[Found, str]:
    if len(stack) == 1:
        return {}
    fields: dict[str, list[str]] = {}
    for at, found in enumerate(stack):
        fields.setdefault(_where(found), []).extend(_surviving_fields(found, stack[:at]))
    shown = {where: _listed(list(dict.fromkeys(names))) for where, names in fields.items() if names}
    winner = _where(stack[0])
    parts = [f"{names} from {'this one' if where == winner else where}" for where, names in shown.items()]
    explanations = {stack[0]: f"It ranks highest of {len(stack)} definitions, which merge"}
    explanations[stack[0]] += f": {'; '.join(parts)}" if parts else ""
    for found in stack[1:]:
        names = shown.get(_where(found))
        outcome = f"which takes {names} from this one" if names else "which keeps none of this one's fields"
        explanations[found] = f"Merged into {winner}, {outcome}"
    return explanations


def _surviving_fields(found: Found, better: list[Found]) -> Iterator[str]:
    layer, above = _layer(found), [_layer(one) for one in better]
    for key, value in layer.values.items():
        rivals = [one.values[key] for one in above if key in one.values]
        if key == "permission":
            for tool, rules in value.items():
                if _survives(rules, [rival[tool] for rival in rivals if tool in rival]):
                    yield f"permission.{tool}"
        elif _survives(value, rivals):
            yield key
    if layer.has_secret_options:
        yield "options"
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


def _where(found: Found) -> str:
    if found.path:
        return encodable(found.path)
    return "the built-in agent" if found.source.scope == "builtin" else "the command-line definition"
