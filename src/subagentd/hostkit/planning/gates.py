"""Gates: settings that switch valid agents off.

Plans are compared, so a gate is a frozen struct and not a closure. A host may define its own.
"""

from collections.abc import Callable

from msgspec import Struct

from subagentd.hostkit.sources import Found, Reason
from subagentd.model import SCOPES

Gate = Callable[[Found], Reason | None]
"""Why a definition is inactive, if it is."""


class NameGate(Struct, frozen=True):
    reasons: dict[str, Reason]

    def __call__(self, found: Found) -> Reason | None:
        return self.reasons.get(found.name or "")


class ScopeGate(Struct, frozen=True):
    reason: Reason
    scopes: tuple[str, ...] = SCOPES
    spares_main_agents: bool = False
    """Whether it leaves alone the agents that can be the main one."""

    def __call__(self, found: Found) -> Reason | None:
        is_spared = self.spares_main_agents and not (found.parsed.agent and found.parsed.agent.mode == "subagent")
        return self.reason if found.source.scope in self.scopes and not is_spared else None
