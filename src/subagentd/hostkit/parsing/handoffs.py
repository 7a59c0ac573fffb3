"""`handoffs`, VS Code's buttons that pass a chat on to another agent."""

from collections.abc import Callable

from subagentd.hostkit.parsing.fields import Fields

_BUILT_IN = frozenset({"agent", "ask", "edit", "plan"})


def note_handoffs(fields: Fields, other_keys: Callable[[str], tuple[str, ...]] = lambda _name: ()) -> None:
    handoffs = fields.data.get("handoffs")
    for at, handoff in enumerate(handoffs if isinstance(handoffs, list) else ()):
        name = handoff.get("agent") if isinstance(handoff, dict) else None
        if isinstance(name, str) and name and name.lower() not in _BUILT_IN:
            span, effect = fields.span(("handoffs", at, "agent")), "cannot hand over to it"
            # VS Code's extensions contribute agents too.
            fields.report.refer("agent", name, effect, span, other_keys=other_keys(name), may_be_unseen=True)
