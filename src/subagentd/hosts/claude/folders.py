"""Where Claude Code looks for agents and settings."""

from subagentd import ospath
from subagentd.hostkit.planning import git
from subagentd.hostkit.planning.gates import ScopeGate
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.sources import Layout, Reason
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.claude.installed import plan_plugins
from subagentd.hosts.claude.settings import apply_settings

LAYOUT = Layout(".md", "nested", skips=lambda name: name == "node_modules")
_SIMPLE_MODE = ScopeGate(
    Reason("`CLAUDE_CODE_SIMPLE` is set in the environment", "Unset it"), ("managed", "project", "user", "plugin")
)


def plan(planner: Planner) -> None:
    spec, reader = planner.spec, planner.reader
    moved = spec.raw_variable("CLAUDE_CONFIG_DIR")  # a `~` in it is not expanded
    config = normal_path(spec.workspace or spec.home, moved) if moved else normal_path(spec.home, ".claude")
    managed = planner.system_folder(
        "/etc/claude-code", on_macos="/Library/Application Support/ClaudeCode", on_windows="/Program Files/ClaudeCode"
    )
    lineage = git.lineage(reader, spec.workspace)
    root = lineage.root
    main = git.main_checkout(reader, root) if root and git.is_registered_worktree(reader, root) else None

    planner.folder(ospath.join(managed, ".claude", "agents"), "managed")
    projects = [(ospath.join(project, ".claude"), "project") for project in _projects(planner, lineage, main)]
    for folder, scope in [*projects, (config, "user")]:
        planner.own_agents(folder, scope)
    if spec.is_switched_on("CLAUDE_CODE_SIMPLE"):
        planner.plan.gates.append(_SIMPLE_MODE)

    weakest_first = {ospath.join(config, "settings.json"): "user"}
    if spec.workspace:
        weakest_first.setdefault(ospath.join(spec.workspace, ".claude", "settings.json"), "project")
    for folder in filter(None, (spec.workspace, root, main)):
        weakest_first[ospath.join(folder, ".claude", "settings.local.json")] = "project"
    weakest_first |= dict.fromkeys(_managed_settings(planner, managed), "managed")
    layers = apply_settings(planner, weakest_first)
    if not spec.repository:  # what is installed differs from one machine to the next
        folders = filter(None, (*lineage.folders, main) if root else (spec.workspace,))
        plan_plugins(planner, config, layers, set(map(reader.real, folders)))


def _projects(planner: Planner, lineage: git.Lineage, main: str | None) -> list[str]:
    """The folders whose `.claude/agents` it reads, nearest first. `main` is a linked worktree's main checkout."""
    reader = planner.reader
    home = reader.real(planner.spec.home)
    folders: list[str] = []
    for folder in lineage.folders:
        if reader.real(folder) == home:
            return folders
        folders.append(folder)
    if main and not reader.is_folder(ospath.join(folders[-1], ".claude", "agents")):
        folders.append(main)
    return folders


def _managed_settings(planner: Planner, managed: str) -> list[str]:
    if not planner.wants("managed"):
        return []
    drop_ins = ospath.join(managed, "managed-settings.d")
    names = (name for name in planner.reader.names(drop_ins) if name.endswith(".json") and not name.startswith("."))
    return [ospath.join(managed, "managed-settings.json"), *(ospath.join(drop_ins, name) for name in names)]
