"""What Qwen Code has kept of Gemini CLI, besides extensions: its folders, settings files and rules of trust."""

import os

from subagentd import ospath
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.spec import normal_path

TRUST_LEVELS = ("TRUST_FOLDER", "TRUST_PARENT", "DO_NOT_TRUST")


def plan_folders(planner: Planner, name: str, home: str, config: str) -> str | None:
    """Adds the agents folders. Returns the project's own folder `name`, of which the home folder has none."""
    spec, project = planner.spec, None
    if spec.workspace and (spec.repository or planner.reader.real(spec.workspace) != planner.reader.real(home)):
        project = ospath.join(spec.workspace, name)
        planner.own_agents(project, "project")
    planner.own_agents(config, "user")
    return project


def settings_files(
    planner: Planner, prefix: str, system: str, config: str, project: str | None
) -> list[tuple[str, str]]:
    """Weakest first, each with its scope. `prefix` starts the names of the host's variables."""
    managed = planner.spec.variable(f"{prefix}_SYSTEM_SETTINGS_PATH") or ospath.join(system, "settings.json")
    beside_managed = ospath.join(os.path.dirname(managed), "system-defaults.json")
    return [
        (planner.spec.variable(f"{prefix}_SYSTEM_DEFAULTS_PATH") or beside_managed, "managed"),
        (ospath.join(config, "settings.json"), "user"),
        *([(ospath.join(project, "settings.json"), "project")] if project else ()),
        (managed, "managed"),
    ]


def trust_file(planner: Planner, prefix: str, config: str) -> str:
    return planner.spec.variable(f"{prefix}_TRUSTED_FOLDERS_PATH") or ospath.join(config, "trustedFolders.json")


def ruled_folder(planner: Planner, workspace: str, written: str, level: str) -> str:
    """The real path of the folder to which a rule of trust applies."""
    path = normal_path(workspace, written)
    return planner.reader.real(os.path.dirname(path) if level == "TRUST_PARENT" else path)
