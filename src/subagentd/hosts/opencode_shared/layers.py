"""A layer is what one definition contributes to its name. Layers merge first, and become an agent afterwards."""

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.result import NO_PROMPT, ParseResult, with_diagnostics
from subagentd.hostkit.sources import Found
from subagentd.model import Agent, Range
from subagentd.vfs.parse_cache import fingerprint

_UNDESCRIBED = Fault(
    "missing-field", "No definition of this name has a `description`", "Add one that says when to use it"
)


class BaseLayer(Struct, frozen=True, kw_only=True):
    """A definition's `details`, which a built-in lacks. Each version adds the values and rules."""

    sets_prompt: bool = True
    digest: str = ""
    """Of a JSON entry."""
    disable_range: Range | None = None


def digest_of(found: Found) -> str:
    layer: BaseLayer | None = found.parsed.details
    return (layer and layer.digest) or found.digest


def prompt_giver(stack: list[Found]) -> Found | None:
    return next((found for found in stack if found.parsed.details and found.parsed.details.sets_prompt), None)


def as_merged(stack: list[Found], agent: Agent) -> tuple[ParseResult, str]:
    """The winner's parse result and digest. `stack` has the definitions that merge into `agent`, best first."""
    prompt = giver.parsed.prompt if (giver := prompt_giver(stack)) else NO_PROMPT
    return replace(stack[0].parsed, agent=agent, prompt=prompt), fingerprint(" ".join(map(digest_of, stack)).encode())


def noted_undescribed(host: str, parsed: ParseResult) -> ParseResult:
    note = diagnose(host, "info", _UNDESCRIBED, "tells the model not to call the agent unasked")
    return with_diagnostics(parsed, replace(note, range=parsed.name_range))
