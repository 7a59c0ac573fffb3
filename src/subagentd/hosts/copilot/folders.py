"""Where Copilot CLI looks."""

import os

from subagentd.hostkit import git
from subagentd.hostkit.gates import NameGate
from subagentd.hostkit.planner import Planner
from subagentd.hostkit.sources import Layout, Reason
from subagentd.hosts.copilot import plugins, rules
from subagentd.hosts.copilot.settings import UserSettings, read_user_settings

LAYOUT = Layout(".md", "nested", skips=lambda name: name.startswith("."))


def plan(planner: Planner) -> None:
    spec, reader = planner.spec, planner.reader
    config = spec.folder("COPILOT_HOME", ".copilot")
    planner.own_folder(config, "user")
    planner.folder(os.path.join(config, "agents"), "user")

    lineage, home = git.lineage(reader, spec.workspace, git.has_repository), reader.real(spec.home)
    walk = []
    for folder in lineage.folders:
        walk.append(folder)
        if lineage.root is None and reader.real(folder) == home:
            break
    for folder in walk:
        planner.own_folder(os.path.join(folder, ".github", "agents"), "project")
        planner.own_folder(os.path.join(folder, ".github", "copilot"), "project")
        planner.folder(os.path.join(folder, ".github", "agents"), "project")
    for folder in walk:
        if reader.real(folder) != home:
            planner.folder(os.path.join(folder, ".claude", "agents"), "project", origin="claude", parser=rules.borrowed)
    if not planner.is_shown:
        return

    path = os.path.join(config, "settings.json")
    settings = planner.settings(path, "user", read_user_settings) or UserSettings()
    disabled = frozenset(settings.subagents.disabled_subagents if settings.subagents else ())
    reason = Reason("`subagents.disabledSubagents` names this agent", "Remove it from that list", path)
    planner.plan.gates.append(NameGate(dict.fromkeys(disabled, reason)))
    planner.plan.details = disabled
    if planner.wants("user"):
        plugins.plan(planner, config, settings, lineage.root or spec.workspace)
