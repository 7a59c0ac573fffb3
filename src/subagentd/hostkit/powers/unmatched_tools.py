"""For a host that does not check the names in `tools`: one that matches nothing gives no tool, without a word."""

from collections.abc import Sequence
from functools import cache

from subagentd.formats.document import Fault, excerpt
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.powers.tool_spelling import advise, unknown_tools
from subagentd.hostkit.vocabulary import all_hosts
from subagentd.model import joined

_MOST_NAMED = 3


@cache
def built_in_names() -> frozenset[str]:
    """Of the usual tools in every host. Whoever writes one does not mean an MCP server's tool."""
    return frozenset(name for host in all_hosts() for name in host.tools.values())


def report_unmatched(fields: Fields, names: Sequence[str], remedy: str | None = None, *, leaves_none: bool) -> None:
    """One finding for all of `names`. It is only a note while others match, since such lists serve several tools."""
    if not (names := list(dict.fromkeys(names))):
        return
    shown = [*map(excerpt, names[:_MOST_NAMED]), *([f"{len(names) - _MOST_NAMED} more"] * (len(names) > _MOST_NAMED))]
    cause = f"{joined(shown)} {'match' if shown[1:] else 'matches'} no tool"
    key = fields.table.by_name["tools"]
    remedy = remedy or advise(fields.report.host, names[0], (*key.values, *key.other_values))[0]
    first = next(unknown_tools(fields, "tools", lambda name: name != names[0]), None)
    fault = Fault("unknown-tool", cause, remedy, first.span if first else fields.span(("tools",)))
    if leaves_none:
        fields.report.warn(fault, "gives the agent no tools at all")
    else:
        fields.report.add("info", fault, f"gives the agent nothing for {'them' if shown[1:] else 'it'}")
