"""What merging does to the definitions of one name, once a version has said which of them merge."""

from collections.abc import Iterator
from functools import reduce

from msgspec.structs import replace

from subagentd.formats.document import Fault
from subagentd.hostkit.powers.influences import influenced
from subagentd.hostkit.result import NO_PROMPT
from subagentd.hostkit.sources import Found
from subagentd.hosts.opencode_shared.explanation import explain
from subagentd.hosts.opencode_shared.influences import TopLevel, WrittenRule, influences_of
from subagentd.hosts.opencode_shared.layers import AnyLayer
from subagentd.vfs.parse_cache import fingerprint

_UNDESCRIBED = Fault(
    "missing-field", "No definition of this name has a `description`", "Add one that says when to use it"
)


def layers_of(candidates: list[Found], builtins: dict[str, AnyLayer]) -> dict[Found, AnyLayer]:
    """Of the definitions that load."""
    return {found: found.parsed.details or builtins[found.name or ""] for found in candidates if found.parsed.agent}


def merge(stack: dict[Found, AnyLayer], top_level: TopLevel | None) -> tuple[AnyLayer, dict[Found, Found]]:
    """`stack` is best first. Returns the merged layer, and each definition as merging and the top level leave it."""
    winner, *losers = stack
    merged = reduce(lambda lower, upper: lower.under(upper), reversed(stack.values()))
    name, top_level = winner.name or "", top_level or TopLevel()
    changed = {found: replace(found, digest=layer.digest) if layer.digest else found for found, layer in stack.items()}
    if losers:
        giver = next((found for found, layer in stack.items() if layer.sets_prompt), None)
        parsed = replace(winner.parsed, agent=merged.agent(name), prompt=giver.parsed.prompt if giver else NO_PROMPT)
        digest = fingerprint(" ".join(found.digest for found in changed.values()).encode())
        changed[winner] = replace(winner, parsed=parsed, digest=digest, draws_on=tuple(stack))
        for found, explanation in explain(stack, merged, giver).items():
            changed[found] = replace(changed[found], explanation=explanation, is_merged=found is not winner)
    if losers or top_level.rules:
        written = (*map(WrittenRule, merged.builtin_rules), *top_level.written, *_written_rules(stack))
        influences = influences_of(written, top_level.rules + merged.rules)
        changed[winner] = influenced(changed[winner], merged.agent(name, top_level.rules), influences)
    return merged, changed


def _written_rules(stack: dict[Found, AnyLayer]) -> Iterator[WrittenRule]:
    """A JSON entry that merges with others is a setting too."""
    for found, layer in reversed(stack.items()):
        if len(stack) > 1 and found.path and layer.rule_ranges:
            for rule, place in zip(layer.rules, layer.rule_ranges, strict=True):
                yield WrittenRule(rule, True, found.path, place)
        else:
            yield from map(WrittenRule, layer.rules)


def noted_undescribed(winner: Found) -> Found:
    return winner.noting("info", _UNDESCRIBED, "tells the model not to call the agent unasked")
