"""Merge the definitions of one name from the weakest rank up. A disabled one removes all that came before it."""

from itertools import takewhile

from msgspec.structs import replace

from subagentd.formats.document import Fault, cite
from subagentd.hostkit.sources import Found, Reason
from subagentd.hosts.opencode2.layers import BUILTINS, Layer
from subagentd.hosts.opencode_shared.files import excuse_prompt_file
from subagentd.hosts.opencode_shared.influences import TopLevel
from subagentd.hosts.opencode_shared.merging import layers_of, merge, noted_undescribed

_NO_MODE = Fault(
    "missing-field", "No definition of this name has a `mode`", "Add `mode: subagent` or `mode: all` for that"
)


def combine(candidates: list[Found], top_level: TopLevel | None) -> list[Found]:
    layers = layers_of(candidates, BUILTINS)
    stack = dict(takewhile(lambda item: not item[1].values.get("disabled"), layers.items()))
    changed: dict[Found, Found] = {}
    if stack:
        merged, changed = merge(stack, top_level)
        winner = next(iter(stack))
        changed[winner] = _noted(changed[winner], merged)
    if removed := list(layers)[len(stack) :]:
        reason = _why_disabled(removed[0], layers[removed[0]], starts_afresh=bool(stack))
        changed |= {one: replace(one, digest=layers[one].digest or one.digest, inactive=reason) for one in removed}
    return [excuse_prompt_file(changed.get(found, found), stack) for found in candidates]


def _noted(winner: Found, merged: Layer) -> Found:
    if winner.parsed.is_bare:
        return winner
    if "mode" not in merged.values:
        return winner.noting("info", _NO_MODE, "makes it `primary`, which no agent can hand work to")
    is_undescribed = merged.values["mode"] != "primary" and "description" not in merged.values
    return noted_undescribed(winner) if is_undescribed else winner


def _why_disabled(decider: Found, layer: Layer, *, starts_afresh: bool) -> Reason:
    cause = f"{cite(decider.name or '')} is disabled by {decider.place}"
    if starts_afresh:
        cause += ", and the definition that ranks above that starts afresh, without these limits or fields"
    return Reason(cause, "Remove the switch there to use it", decider.path, layer.disable_range)
