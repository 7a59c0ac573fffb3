"""Where Copilot CLI looks."""

from subagentd import ospath
from subagentd.catalog import CATALOG
from subagentd.hostkit.planning import git
from subagentd.hostkit.planning.gates import NameGate
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.sources import Layout, Reason
from subagentd.hosts.copilot import plugins, rules
from subagentd.hosts.copilot.settings import UserSettings, read_user_settings

LAYOUT = Layout(".md", "nested", skips=lambda name: name.startswith("."))
MARKERS = CATALOG["copilot"].markers


def plan(planner: Planner) -> None:
    spec, reader = planner.spec, planner.reader
    config = spec.folder("COPILOT_HOME", ".copilot")
    planner.own_agents(config, "user")

    walk, home = _walk(planner), reader.real(spec.home)
    for folder in walk.folders:
        for marker in MARKERS:
            planner.own_folder(ospath.join(folder, marker), "project")
        planner.folder(ospath.join(folder, ".github", "agents"), "project")
    for folder in walk.folders:
        if reader.real(folder) != home:
            planner.folder(ospath.join(folder, ".claude", "agents"), "project", origin="claude", parser=rules.borrowed)
    if not planner.is_shown:
        return

    path = ospath.join(config, "settings.json")
    settings, disabled = planner.settings(path, "user", read_user_settings) or (UserSettings(), {})
    cause, remedy = "`subagents.disabledSubagents` names this agent", "Remove it from that list"
    planner.plan.gates.append(NameGate({name: Reason(cause, remedy, path, place) for name, place in disabled.items()}))
    planner.plan.details = frozenset(disabled)
    if planner.wants("user"):
        plugins.plan(planner, config, settings, walk.root or spec.workspace)


def _walk(planner: Planner) -> git.Lineage:
    """Up to the git root, or outside a repository up to home."""
    spec, reader = planner.spec, planner.reader
    if spec.repository:
        return git.lineage(reader, spec.workspace).within(spec.root)
    home = reader.real(spec.home)
    to_home = git.lineage(reader, spec.workspace, lambda _, folder: reader.real(folder) == home).folders
    # Looking for `HEAD` watches the busy `.git` folder, so people who do not use Copilot are spared that.
    may_be_used = planner.is_shown or any(
        reader.is_folder(ospath.join(folder, marker)) for folder in to_home for marker in MARKERS
    )
    lineage = git.lineage(reader, spec.workspace, git.has_repository if may_be_used else git.has_git_entry)
    return lineage if lineage.root else git.Lineage(to_home, None)
