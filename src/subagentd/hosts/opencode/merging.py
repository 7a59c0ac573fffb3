"""Merge the definitions of one name from the weakest rank up."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

from msgspec.structs import replace

from subagentd.formats.document import Fault, cite
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.powers.influences import influenced
from subagentd.hostkit.result import ParseResult, with_diagnostics
from subagentd.hostkit.sources import Found, Reason
from subagentd.hosts.opencode.layers import Layer, lay_over, layer_of
from subagentd.hosts.opencode_shared.explanation import explain, place_of, survives
from subagentd.hosts.opencode_shared.files import excuse_prompt_file
from subagentd.hosts.opencode_shared.influences import TopLevel, WrittenRule, influences_of
from subagentd.hosts.opencode_shared.layers import as_merged, digest_of, noted_undescribed
from subagentd.hosts.opencode_shared.permissions import live_rules, overridden, rules_of
from subagentd.model import Diagnostic


def combine(candidates: list[Found], top_level: TopLevel | None) -> list[Found]:
    by_rank: dict[object, Found] = {}
    for found in candidates:
        if found.parsed.agent:
            by_rank.setdefault(found.source.rank, found)
    if not by_rank:
        return candidates
    stack = list(by_rank.values())
    winner, disabled = stack[0], _why_disabled(stack)
    model_giver = next((found for found in stack if "model" in layer_of(found).values), None)
    values = reduce(lay_over, (layer_of(found).values for found in reversed(stack)))
    explanations = explain(stack, partial(_surviving_fields, _live_tools(values))) if stack[1:] else {}

    def combined(found: Found) -> Found:
        if found.parsed.agent is None:
            return found
        parsed, digest = _merged(stack, values) if found is winner else (found.parsed, digest_of(found))
        if parsed.diagnostics and (disabled or found is not model_giver):  # its model is never used
            parsed = replace(parsed, diagnostics=tuple(one for one in parsed.diagnostics if one.code != "cannot-start"))
        explanation = explanations.get(found)
        if by_rank[found.source.rank] is not found:
            explanation = "Both have the same rank, so they do not merge"
        elif stack[1:] and (warning := _reordered_rule(found, values.get("permission", {}))):
            parsed = with_diagnostics(parsed, warning)
        if parsed is found.parsed and digest == found.digest and not (explanation or disabled):
            return found
        is_merged = found in stack[1:]
        return replace(
            found,
            parsed=parsed,
            digest=digest,
            inactive=disabled,
            explanation=explanation,
            is_merged=is_merged,
            draws_on=tuple(stack) if found is winner and stack[1:] else (),
        )

    results = list(map(combined, candidates))
    if stack[1:] or (top_level and top_level.rules):
        at = candidates.index(winner)
        results[at] = _with_settings(results[at], stack, values, top_level or TopLevel())
    return _with_unlisted_diagnostics([excuse_prompt_file(found, stack) for found in results])


def _live_tools(values: dict[str, Any]) -> set[str]:
    return {rule.tool for rule in live_rules(rules_of(values.get("permission", {})))}


def _surviving_fields(live_tools: set[str], found: Found, better: list[Found]) -> Iterator[str]:
    layer, above = layer_of(found), [layer_of(one) for one in better]
    for key, value in layer.values.items():
        rivals = [one.values[key] for one in above if key in one.values]
        if key == "permission":
            for tool, rules in value.items():
                if tool in live_tools and survives(rules, [rival[tool] for rival in rivals if tool in rival]):
                    yield f"permission.{tool}"
        elif survives(value, rivals):
            yield key


def _merged(stack: list[Found], values: dict[str, Any]) -> tuple[ParseResult, str]:
    """The winner's parse result and digest. `stack` has one definition for each rank, best first."""
    winner = stack[0]
    parsed, digest = winner.parsed, digest_of(winner)
    if len(stack) > 1:
        layer = Layer(values, builtin_permission=layer_of(stack[-1]).builtin_permission)
        parsed, digest = as_merged(stack, layer.agent(winner.name or ""))
    is_offered = values.get("mode") != "primary" and not values.get("disable")
    is_explained = parsed.is_bare or any("`description`" in one.message for one in parsed.diagnostics)
    if is_offered and not values.get("description") and not is_explained:
        parsed = noted_undescribed("opencode", parsed)
    return parsed, digest


def _with_settings(winner: Found, stack: list[Found], values: dict[str, Any], top_level: TopLevel) -> Found:
    """Put the top-level rules before the winner's own. A JSON entry that merges with others is a setting too."""
    layer = Layer(values, builtin_permission=layer_of(stack[-1]).builtin_permission)
    written = [*map(WrittenRule, rules_of(layer.builtin_permission)), *top_level.written]
    for found in reversed(stack):
        ranges = layer_of(found).rule_ranges if stack[1:] else {}
        for rule in rules_of(layer_of(found).values.get("permission", {})):
            place = ranges.get(("permission", rule)) or ranges.get(("tools", rule))
            written.append(WrittenRule(rule, True, found.path, place) if place and found.path else WrittenRule(rule))
    merged = (*top_level.rules, *rules_of(values.get("permission", {})))
    return influenced(winner, layer.agent(winner.name or "", top_level.rules), influences_of(tuple(written), merged))


def _reordered_rule(found: Found, merged: dict[str, Any]) -> Diagnostic | None:
    """For an exception that follows its `*` in this definition, and comes before it once merged."""
    rules = rules_of(layer_of(found).values.get("permission", {}))
    own = set(rules).difference(rule for rule, _ in overridden(rules))
    for rule, later in overridden(rules_of(merged)):
        if rule in own and later in own and rule.action != later.action:
            cause = f"A weaker definition has this rule for {cite(rule.tool)} too, which moves it above the `*`"
            remedy = "Remove the rule there, or add a `*` above it there"
            warning = diagnose("opencode", "warning", Fault("ignored-field", cause, remedy), "ignores the rule")
            return replace(warning, range=found.parsed.name_range)
    return None


def _why_disabled(stack: list[Found]) -> Reason | None:
    decider = next((found for found in stack if "disable" in layer_of(found).values), None)
    if decider is None or not layer_of(decider).values["disable"]:
        return None
    cause = f"{cite(decider.name or '')} is disabled by {place_of(decider)}"
    return Reason(
        cause,
        "Remove `disable` there, or set it to `false` at a better rank",
        decider.path,
        layer_of(decider).disable_range,
    )


def _with_unlisted_diagnostics(combined: list[Found]) -> list[Found]:
    """Of one JSON file's definitions only the best is listed, so it reports for the others too."""
    first: dict[str | None, int] = {}
    for at, found in enumerate(combined):
        if found.path and (listed := first.setdefault(found.path, at)) != at:
            parsed = with_diagnostics(combined[listed].parsed, *found.parsed.diagnostics)
            combined[listed] = replace(combined[listed], parsed=parsed)
    return combined
