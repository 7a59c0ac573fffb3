"""Merge the definitions of one name from the weakest rank up. A disabled one removes all that came before it."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from msgspec.structs import replace

from subagentd.formats.document import Fault, cite
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.powers.influences import influenced
from subagentd.hostkit.result import with_diagnostics
from subagentd.hostkit.sources import Found, Reason
from subagentd.hosts.opencode2.layers import Layer, layer_of, merged
from subagentd.hosts.opencode_shared.explanation import explain, place_of, survives
from subagentd.hosts.opencode_shared.files import excuse_prompt_file
from subagentd.hosts.opencode_shared.influences import TopLevel, WrittenRule, influences_of
from subagentd.hosts.opencode_shared.layers import as_merged, digest_of, noted_undescribed
from subagentd.hosts.opencode_shared.permissions import Rule, live_rules

_NO_MODE = diagnose(
    "opencode2",
    "info",
    Fault("missing-field", "No definition of this name has a `mode`", "Add `mode: subagent` or `mode: all` for that"),
    "makes it `primary`, which no agent can hand work to",
)


def combine(candidates: list[Found], top_level: TopLevel | None) -> list[Found]:
    valid = [found for found in candidates if found.parsed.agent]
    stack = list(takewhile(lambda found: not layer_of(found).values.get("disabled"), valid))
    changed: dict[Found, Found] = {}
    if removed := valid[len(stack) :]:
        reason = _why_disabled(removed[0], starts_afresh=bool(stack))
        changed |= {found: replace(found, digest=digest_of(found), inactive=reason) for found in removed}
    if stack:
        layer = merged([layer_of(found) for found in reversed(stack)])
        changed[stack[0]] = _winner(stack, layer, top_level or TopLevel())
    if stack[1:]:
        explanations = explain(stack, partial(_surviving_fields, set(live_rules(layer.rules))))
        changed[stack[0]] = replace(changed[stack[0]], explanation=explanations[stack[0]], draws_on=tuple(stack))
        for found in stack[1:]:
            changed[found] = replace(found, digest=digest_of(found), explanation=explanations[found], is_merged=True)
    return [excuse_prompt_file(changed.get(found, found), stack) for found in candidates]


def _winner(stack: list[Found], layer: Layer, top_level: TopLevel) -> Found:
    winner = stack[0]
    parsed, digest, name = winner.parsed, digest_of(winner), winner.name or ""
    if stack[1:]:
        parsed, digest = as_merged(stack, layer.agent(name))
    if not parsed.is_bare:
        if "mode" not in layer.values:
            parsed = with_diagnostics(parsed, replace(_NO_MODE, range=parsed.name_range))
        elif layer.values["mode"] != "primary" and "description" not in layer.values:
            parsed = noted_undescribed("opencode2", parsed)
    if parsed is not winner.parsed or digest != winner.digest:
        winner = replace(winner, parsed=parsed, digest=digest)
    if not (stack[1:] or top_level.rules):
        return winner
    written = (*map(WrittenRule, layer.builtin_rules), *top_level.written, *_written_rules(stack))
    return influenced(winner, layer.agent(name, top_level.rules), influences_of(written, top_level.rules + layer.rules))


def _written_rules(stack: list[Found]) -> Iterator[WrittenRule]:
    """A JSON entry that merges with others is a setting too."""
    for found in reversed(stack):
        layer = layer_of(found)
        if stack[1:] and found.path and layer.rule_ranges:
            for rule, place in zip(layer.rules, layer.rule_ranges, strict=True):
                yield WrittenRule(rule, True, found.path, place)
        else:
            yield from map(WrittenRule, layer.rules)


def _surviving_fields(live: set[Rule], found: Found, better: list[Found]) -> Iterator[str]:
    layer, above = layer_of(found), [layer_of(one) for one in better]
    for key, value in layer.values.items():
        if survives(value, [one.values[key] for one in above if key in one.values]):
            yield key
    own = live.difference(*(one.rules for one in above))
    yield from (f"permissions.{rule.tool}" for rule in layer.rules if rule in own)


def _why_disabled(decider: Found, *, starts_afresh: bool) -> Reason:
    cause = f"{cite(decider.name or '')} is disabled by {place_of(decider)}"
    if starts_afresh:
        cause += ", and the definition that ranks above that starts afresh, without these limits or fields"
    return Reason(cause, "Remove the switch there to use it", decider.path, layer_of(decider).disable_range)
