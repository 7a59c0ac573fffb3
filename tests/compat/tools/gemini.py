"""Gemini CLI."""

import json
import re
from pathlib import Path

from tests.compat.apis import GenerateContent
from tests.compat.install import Npm
from tests.compat.standin import PROMPT, StandIn
from tests.compat.tools.base import Tool, listed, maybe, some

_OWN = "read_file read_many_files list_directory glob grep_search write_file replace run_shell_command web_fetch"
_QUIET = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "model": {"disableLoopDetection": True},
}
_LIST = re.compile(r"(\n- \S+ -> .*?)\n\nRemember that the closest", re.DOTALL)
_ENTRY = re.compile(r"\n- (\S+) -> ")


class Gemini(Tool):
    name = "gemini"
    package = Npm("@google/gemini-cli")
    kinds = {
        "read": ("read_file", "read_many_files", "list_directory", "glob", "grep_search"),
        "write": ("write_file", "replace"),
        "run": ("run_shell_command",),
    }
    builtins = ("codebase_investigator", "cli_help", "generalist")
    path = "home/.gemini/agents/{}.md"
    files = {"home/.gemini/trustedFolders.json": '{"{root}/ws": "TRUST_FOLDER"}'}

    def _ask(self, tree, names=(), *, terminal):
        def call(name, task):
            return "invoke_agent", {"agent_name": name, "prompt": task}

        _add_settings(Path(tree.env.get("GEMINI_CLI_HOME", self.sandbox.home), ".gemini/settings.json"))
        with StandIn(GenerateContent(), names, call, farewell=("complete_task", {"result": "Done."})) as model:
            env = {"GOOGLE_GEMINI_BASE_URL": model.url, "GEMINI_API_KEY": "stand-in", "GEMINI_CLI_NO_RELAUNCH": "1"}
            command = [self.command("gemini"), "-m", "gemini-2.5-flash", "-i" if terminal else "-p", PROMPT]
            with self.sandbox.run(command, tree.workspace, env | tree.env, terminal=terminal) as process:
                model.wait(process)
        return model

    def load(self, tree):
        # An untrusted folder starts only on a terminal, which is slower.
        if not (request := self._ask(tree, terminal=False).request or self._ask(tree, terminal=True).request):
            return None
        return listed(request, _LIST, _ENTRY)

    def start(self, tree, names):
        return self._ask(tree, names, terminal=True).offered  # `-p` hides the tools that would ask

    def fields(self, random):
        return maybe(random, 0.3, {"model": "inherit", "kind": "local", "max_turns": 5, "temperature": 0.2})

    def limits(self, random):
        names = f"{_OWN} {_OWN} search_file_content write_todos mcp_db_query mcp_* *"
        return maybe(random, 0.8, {"tools": some(random, names) if random.random() < 0.95 else []})

    def settings(self, random):
        names = f"{_OWN} ShellTool WriteFileTool ReadFile WRITE_FILE list_* run_shell_command(git)"
        rule = {"toolName": some(random, _OWN, 3), "decision": "deny", "priority": 100}
        rule |= maybe(random, 0.2, {"argsPattern": "secret"})
        above = {"toolName": some(random, _OWN, 3), "decision": random.choice(("allow", "ask_user")), "priority": 200}
        extension = {"name": "kit", "version": "1.0.0", "excludeTools": some(random, names, 3)}
        options = [
            ("home/.gemini/settings.json", {"tools": {"exclude": some(random, names)}}),
            ("home/.gemini/settings.json", {"tools": {"core": [*some(random, names, 6), "invoke_agent"]}}),
            ("ws/.gemini/settings.json", {"tools": {"exclude": some(random, names)}}),
            ("home/.gemini/policies/rules.toml", {"rule": [rule, above][: random.randint(1, 2)]}),
            ("home/.gemini/extensions/kit/gemini-extension.json", extension),
        ]
        chosen = dict(some(random, options, 2))
        if options[-1][0] in chosen:
            chosen |= maybe(random, 0.5, {"home/.gemini/extensions/kit/policies/rules.toml": {"rule": [rule, above]}})
        return chosen


def _add_settings(path):
    """To the user's own, since it reads no system file from a scratch folder. A file with comments keeps them."""
    text = path.read_text() if path.exists() else "{}"
    try:
        theirs = json.loads(text)
        text = json.dumps(theirs | {key: value | theirs.get(key, {}) for key, value in _QUIET.items()})
    except (ValueError, TypeError):
        text = text.replace("{", json.dumps(_QUIET)[:-1] + ",", 1)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
