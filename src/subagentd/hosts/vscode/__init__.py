"""VS Code's own loader: it shares Copilot CLI's folders, borrows `.claude/agents`, and refuses next to nothing."""

import os

from msgspec.structs import replace

from subagentd.hostkit.host import Host
from subagentd.hostkit.powers import github_tools
from subagentd.hostkit.powers.grants import HOOKS, Grants
from subagentd.hostkit.sources import Found
from subagentd.hosts.vscode import folders, rules, settings

_STILL_LISTED = "A call by name goes to the first in VS Code's list. This one can still be picked by hand"
_APPROVALS = " ".join(f"chat.tools.{kind}.autoApprove" for kind in ("global", "terminal", "edits", "urls"))


def _combine(candidates: list[Found], switches: settings.Switches | None) -> list[Found]:
    first = next((found for found in candidates if found.parsed.agent), None)
    applied = (settings.apply(found, switches or settings.Switches()) for found in candidates)
    return [
        found if original is first else replace(found, explanation=_STILL_LISTED)
        for original, found in zip(candidates, applied, strict=True)
    ]


HOST = Host(
    name="vscode",
    plan=folders.plan,
    layout=folders.LAYOUT,
    builtins=(),
    borrows={"claude": rules.claudes, "copilot": rules.own},
    shares=("copilot",),
    keys=rules.KEYS,
    tools=github_tools.BY_PURPOSE,
    server_tools=None,
    parser=rules.own,
    place=rules.place,
    scope_order=None,
    path_order=os.fsencode,
    tie_rule="the order of the folder decides; we take the first path",
    combine=_combine,
    grants={
        ".github/hooks/*.json": HOOKS,
        ".vscode/mcp.json": Grants(servers="servers"),
        ".vscode/settings.json": Grants(other=_APPROVALS),
    },
)
