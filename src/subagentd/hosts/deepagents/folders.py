"""Where deepagents looks, and the places where people expect it to."""

import os

from subagentd import ospath
from subagentd.hostkit.planning import git
from subagentd.hostkit.planning.planner import Planner, Reader
from subagentd.hostkit.sources import Reason
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.deepagents.config import Config, read_config

_DEFAULT_PROFILE = "agent"
_NOT_PROFILES = ("bin", "conversation_history", "plugins")
"""The tool's own folders, which are beside the profiles."""


def plan(planner: Planner) -> None:
    spec = planner.spec
    home = spec.folder("DEEPAGENTS_HOME", ".deepagents")
    root = git.lineage(planner.reader, spec.workspace).root
    project = ospath.join(root, ".deepagents", "agents") if root and _is_project_root(planner.reader, root) else None
    if project:
        planner.own_agents(os.path.dirname(project), "project")
    if planner.wants("user"):
        _plan_user(planner, home, project)

    local = spec.workspace and ospath.join(spec.workspace, ".deepagents", "agents")
    if local and local not in (project, ospath.join(home, "agents")):
        if project:
            reason = Reason("This `.deepagents` folder is not at the git root", "Move the agent there", project)
        elif root:
            reason = Reason("The project's `.git` file leads to no git folder", "Repair it: `git worktree repair`")
        else:
            reason = Reason("This workspace is in no git repository", "Run `git init`, or move the agent to user level")
        planner.own_agents(os.path.dirname(local), "project", not_searched=reason)


def _is_project_root(reader: Reader, root: str) -> bool:
    """A broken `.git` file ends the search: deepagents does not go on to a repository further up."""
    return reader.is_folder(git.git_folder(reader, root) or ospath.join(root, ".git"))


def _plan_user(planner: Planner, home: str, project: str | None) -> None:
    planner.own_folder(home, "user")
    config_path = ospath.join(home, "config.toml")
    config = planner.settings(config_path, "user", read_config) or Config()
    stored = (name for name in config.profiles if name not in _NOT_PROFILES)
    existing = (name for name in stored if planner.reader.is_folder(normal_path(home, name)))
    user = normal_path(home, planner.spec.profile or next(existing, _DEFAULT_PROFILE), "agents")
    planner.folder(user, "user")
    remote = planner.source(None, "user")
    for parsed in config.remote:
        planner.define(remote, parsed, config_path)

    without_profile = ospath.join(home, "agents")
    if without_profile not in (project, user):
        reason = Reason("This path lacks the profile's folder", f"Move it below `{ospath.relpath(user, home)}`", user)
        planner.folder(without_profile, "user", not_searched=reason)
