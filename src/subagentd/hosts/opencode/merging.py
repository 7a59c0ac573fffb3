"""Merge the definitions of one name from the weakest rank up."""

from msgspec.structs import replace

from subagentd.formats.document import Fault, cite
from subagentd.hostkit.parsing.spelling import letters
from subagentd.hostkit.result import with_diagnostics
from subagentd.hostkit.sources import Found, Reason
from subagentd.hosts.opencode.keys import KEYS
from subagentd.hosts.opencode.layers import BUILTINS, Layer
from subagentd.hosts.opencode_shared.files import excuse_prompt_file
from subagentd.hosts.opencode_shared.influences import TopLevel
from subagentd.hosts.opencode_shared.merging import layers_of, merge, noted_undescribed
from subagentd.hosts.opencode_shared.permissions import overridden


def combine(candidates: list[Found], top_level: TopLevel | None) -> list[Found]:
    layers = layers_of(candidates, BUILTINS)
    by_rank = {found.source.rank: found for found in reversed(layers)}
    stack = {found: layer for found, layer in layers.items() if by_rank[found.source.rank] is found}
    if not stack:
        return candidates
    merged, changed = merge(stack, top_level)
    winner = next(iter(stack))
    if _lacks_description(merged) and not (winner.parsed.is_bare or _misspells_description(stack[winner])):
        changed[winner] = noted_undescribed(changed[winner])
    disabled = _why_disabled(stack)
    model_giver = next((found for found, layer in stack.items() if "model" in layer.values), None)
    for found, layer in layers.items():
        one = changed.get(found) or replace(found, explanation="Both have the same rank, so they do not merge")
        if found in stack and len(stack) > 1 and (fault := _reordered_rule(layer, merged)):
            one = one.noting("warning", fault, "ignores the rule")
        if one.parsed.diagnostics and (disabled or found is not model_giver):  # its model is never used
            one = one.without("cannot-start")
        changed[found] = replace(one, inactive=disabled) if disabled else one
    return _with_unlisted_diagnostics([excuse_prompt_file(changed.get(found, found), stack) for found in candidates])


def _lacks_description(merged: Layer) -> bool:
    is_offered = merged.values.get("mode") != "primary" and not merged.values.get("disable")
    return is_offered and not merged.values.get("description")


def _misspells_description(layer: Layer) -> bool:
    """Such a key has a warning of its own. Beside the right key, only one in another style has."""
    meant_by = letters if "description" in layer.values else KEYS.suggest
    return any(meant_by(key) == "description" for key in layer.values if key != "description")


def _reordered_rule(layer: Layer, merged: Layer) -> Fault | None:
    """For an exception that follows its `*` in this definition, and comes before it once merged."""
    own = set(layer.rules).difference(rule for rule, _ in overridden(layer.rules))
    for rule, later in overridden(merged.rules):
        if rule in own and later in own and rule.action != later.action:
            cause = f"A weaker definition has this rule for {cite(rule.tool)} too, which moves it above the `*`"
            return Fault("ignored-field", cause, "Remove the rule there, or add a `*` above it there")
    return None


def _why_disabled(stack: dict[Found, Layer]) -> Reason | None:
    decider = next((found for found, layer in stack.items() if "disable" in layer.values), None)
    if decider is None or not stack[decider].values["disable"]:
        return None
    cause = f"{cite(decider.name or '')} is disabled by {decider.place}"
    remedy = "Remove `disable` there, or set it to `false` at a better rank"
    return Reason(cause, remedy, decider.path, stack[decider].disable_range)


def _with_unlisted_diagnostics(combined: list[Found]) -> list[Found]:
    """Of one JSON file's definitions only the best is listed, so it reports for the others too."""
    first: dict[str | None, int] = {}
    for at, found in enumerate(combined):
        if found.path and (listed := first.setdefault(found.path, at)) != at:
            parsed = with_diagnostics(combined[listed].parsed, *found.parsed.diagnostics)
            combined[listed] = replace(combined[listed], parsed=parsed)
    return combined
