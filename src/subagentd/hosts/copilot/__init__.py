"""GitHub Copilot CLI: user beats project, it borrows `.claude/agents`, and both ids and names decide who answers."""

import os

from subagentd.hostkit.access import FULL_ACCESS
from subagentd.hostkit.host import Host
from subagentd.hosts.copilot import folders, identity, plugins, rules, tools
from subagentd.model import Agent

HOST = Host(
    name="copilot",
    plan=folders.plan,
    layout=folders.LAYOUT,
    builtins=(
        Agent(name="explore", description="Searches and reads the code"),
        Agent(name="task", description="Runs builds and tests, and reports briefly"),
        Agent(name="general-purpose", description="Takes tasks of several steps", access=FULL_ACCESS),
        Agent(name="code-review", description="Reviews a change"),
        Agent(name="research", description="Researches a question in depth"),
        Agent(name="security-review", description="Looks for security faults in a change"),
        Agent(name="rubber-duck", description="Not always on offer, but its name is reserved"),
        Agent(name="rem-agent", description="Not always on offer, but its name is reserved"),
    ),
    borrows={"claude": rules.borrowed},
    project_markers=folders.MARKERS,
    manifests=(*plugins.OWN_MANIFESTS, plugins.MARKETPLACE),
    plan_bundle=plugins.plan_bundle,
    keys=rules.KEYS,
    tools=tools.BY_PURPOSE,
    parser=rules.own,
    place=identity.place,
    scope_order=("builtin", "managed", "cli", "user", "project", "plugin"),
    path_order=os.fsencode,
    tie_rule="the first path in byte order wins",
    more_keys=identity.keys,
    combine=identity.combine,
    winners=identity.winners,
)
