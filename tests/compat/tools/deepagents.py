"""deepagents. Only its loader is run: its graph needs some 300 MB of packages, too much for the rig's quick tool."""

import json
import sys
from pathlib import Path

from tests.compat.install import PyPI
from tests.compat.tools.base import Tool, maybe

# The module is run by its path, since its package imports much that the loader does not need.
_SCRIPT = """
import json, pathlib, runpy, sys
module, user, project = sys.argv[1:]
folders = {"user_agents_dir": pathlib.Path(user), "project_agents_dir": pathlib.Path(project) if project else None}
print(json.dumps(runpy.run_path(module)["list_subagents"](**folders), default=str))
"""


class Deepagents(Tool):
    name = "deepagents"
    package = PyPI("deepagents-code")
    path = "home/.deepagents/agent/agents/{}/AGENTS.md"

    def stops_at(self, listing):
        """A model that stops the launch does so after the loader has run."""
        later = {str(one.path) for one in listing.diagnostics if one.code == "cannot-start"}
        return [path for path in super().stops_at(listing) if path not in later]

    def load(self, tree):
        # The loader is told its folders, so these two rules are ours and not the tool's.
        home = Path(tree.env.get("DEEPAGENTS_HOME", self.sandbox.home / ".deepagents"))
        roots = (folder for folder in (tree.workspace, *tree.workspace.parents) if (folder / ".git").exists())
        project = next((root / ".deepagents/agents" for root in roots), "")
        user = home / tree.params.get("profile", "agent") / "agents"
        command = [sys.executable, "-I", "-c", _SCRIPT, self.folder / "deepagents_code/subagents.py", user, project]
        with self.sandbox.run(command, tree.workspace, tree.env, talk=True) as process:
            output = process.stdout.read()
        if not output:
            return None
        return {
            one["name"]: {"description": one["description"], "prompt": one["system_prompt"], "model": one["model"]}
            for one in json.loads(output)
        }

    def fields(self, random):
        return maybe(random, 0.3, {"model": "anthropic:claude-haiku-4-5", "tools": ["read_file", "grep"]})
