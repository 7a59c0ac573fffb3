"""What a role takes from the roles of its name in lower layers, and from the session that starts it."""

from itertools import groupby

from msgspec.structs import replace

from subagentd.formats.document import cite
from subagentd.hostkit.powers.influences import narrowed
from subagentd.hostkit.sources import Found, Influence
from subagentd.hosts.codex.config import TOOL_FEATURES
from subagentd.model import Access
from subagentd.vfs.parse_cache import fingerprint

_KINDS: dict[str, Access] = {**TOOL_FEATURES, "apply_patch": "write"}


def inherit(candidates: list[Found], removals: tuple[Influence, ...] | None) -> list[Found]:
    """Weakest layer first, each role fills its gaps from the best role below it. `removals` apply to all."""
    layers = [list(layer) for _, layer in groupby(candidates, key=lambda found: found.source.rank)]
    below: Found | None = None
    below_and_trusted: Found | None = None
    for layer in reversed(layers):
        source = layer[0].source
        layer[:] = _completed_layer(layer, below if source.inactive else below_and_trusted)
        best = next((found for found in layer if found.parsed.agent), None)
        if best and source.scope != "builtin":
            below = best
            below_and_trusted = below_and_trusted if source.inactive else best
    completed = [found for layer in layers for found in layer]
    return [narrowed(found, _KINDS, _KINDS, removals) for found in completed] if removals else completed


def _completed_layer(layer: list[Found], below: Found | None) -> list[Found]:
    """Codex keeps a layer's first role of a name before it asks for a description, so no later one can stand in."""
    completed = [_completed(found, below) for found in layer]
    first = next((at for at, found in enumerate(layer) if found.parsed.agent), None)
    if first is None or completed[first].parsed.agent:
        return completed
    return [_skipped(found, completed[first]) if found.parsed.agent else found for found in completed]


def _skipped(found: Found, first: Found) -> Found:
    cause = f"An earlier role in this layer has the name {cite(found.name or '')}, and no description"
    found = found.colliding(first, "error", cause, "loads neither", "Rename or remove one")
    return replace(found, parsed=replace(found.parsed, agent=None))


def _completed(found: Found, below: Found | None) -> Found:
    parsed, lower = found.parsed, below.parsed.agent if below else None
    if parsed.details and lower is None:
        diagnostics = (*parsed.diagnostics, parsed.details)
        return replace(found, parsed=replace(parsed, agent=None, diagnostics=diagnostics))
    if parsed.agent is None or below is None or lower is None:
        return found
    has_file = found.source.path is not None
    agent = replace(
        parsed.agent if has_file else lower,
        description=parsed.agent.description or lower.description,
        nickname_candidates=parsed.agent.nickname_candidates or lower.nickname_candidates,
    )
    if has_file and agent == parsed.agent:
        return found
    parsed = replace(parsed, agent=agent, prompt=parsed.prompt if has_file else below.parsed.prompt)
    digest = fingerprint(f"{found.digest} {below.digest}".encode())
    return replace(found, parsed=parsed, digest=digest, draws_on=(found, *(below.draws_on or [below])))
