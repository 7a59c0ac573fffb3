"""deepagents builds every subagent's model at launch, so one with no provider stops the tool."""

import re

from subagentd.formats import regex
from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import host_fails
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.models import IS_CLAUDE_ALIAS, is_claude_alias
from subagentd.hostkit.result import ParseResult, with_diagnostics
from subagentd.hostkit.sources import Found
from subagentd.hosts.deepagents.config import is_remote

_HAS_PROVIDER = regex.deferred(
    r"""[\w-]+:
    | gpt- | o[134] | chatgpt | text-davinci | claude | gemini | command | mi[sx]tral | deepseek | grok | so[nl]ar
    | nemotron | nvidia/ | accounts/fireworks
    | [a-z0-9]+\.  # a vendor on Bedrock""",
    re.IGNORECASE | re.VERBOSE,
)
_STOPS = host_fails("deepagents", "This agent's model cannot be built")


def _lacks_provider(model: str | None) -> bool:
    return bool(model and not _HAS_PROVIDER.match(model))


def check_model(fields: Fields, model: str | None) -> None:
    if _lacks_provider(model):
        cause = IS_CLAUDE_ALIAS if is_claude_alias(model) else "`model` names no provider"
        remedy = "Write it as `provider:model`, or remove it to use the session's model"
        fields.report.add("error", Fault("cannot-start", cause, remedy, fields.span(("model",))), "cannot build it")


def stopping(parsed: ParseResult) -> ParseResult:
    """As if it won, so that no fix makes a file into one that stops the tool."""
    return with_diagnostics(parsed, _STOPS) if parsed.agent and _lacks_provider(parsed.agent.model) else parsed


def excuse_losers(candidates: list[Found], _details: object) -> list[Found]:
    """Only the definition that wins is built."""
    best = next((found for found in candidates if found.parsed.agent and not is_remote(found)), None)
    return [found.without("host-fails") if found.parsed.agent and found is not best else found for found in candidates]
