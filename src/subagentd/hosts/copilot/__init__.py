"""GitHub Copilot CLI: user beats project, it borrows `.claude/agents`, and both ids and names decide who answers."""

import os

from subagentd.hostkit.host import Host
from subagentd.hostkit.powers import github_tools
from subagentd.hostkit.powers.grants import HOOKS, MANIFEST, MARKETPLACE, SERVERS, WHOLE_FILE, Grants
from subagentd.hosts.copilot import folders, identity, plugins, rules
from subagentd.hosts.copilot.builtins import BUILTINS

HOST = Host(
    name="copilot",
    plan=folders.plan,
    layout=folders.LAYOUT,
    builtins=BUILTINS,
    borrows={"claude": rules.borrowed},
    plan_bundle=plugins.plan_bundle,
    keys=rules.KEYS,
    tools=github_tools.BY_PURPOSE,
    server_tools="{}/*",
    parser=rules.own,
    place=identity.place,
    scope_order=("builtin", "managed", "cli", "user", "project", "plugin"),
    path_order=os.fsencode,
    tie_rule="the first path in byte order wins",
    more_keys=identity.keys,
    combine=identity.combine,
    winners=identity.winners,
    grants={
        ".github/copilot/settings*.json": Grants(hooks="hooks", other="disableAllHooks enabledPlugins"),
        ".github/hooks/*.json": HOOKS,
        ".github/mcp.json": SERVERS,
        ".mcp.json": SERVERS,
    },
    bundle_grants={
        **dict.fromkeys(plugins.OWN_MANIFESTS, MANIFEST),
        plugins.MARKETPLACE: MARKETPLACE,
        **dict.fromkeys(("hooks.json", "hooks/hooks.json"), HOOKS),
        **dict.fromkeys((".mcp.json", ".github/mcp.json"), WHOLE_FILE),
    },
)
