"""Qwen Code."""

import json
import re

from tests.compat.apis import ChatCompletions
from tests.compat.install import Npm
from tests.compat.standin import PROMPT, StandIn
from tests.compat.tools.base import Tool, listed, maybe, some

_NAMES = """read_file list_directory glob grep_search zoom_image write_file edit notebook_edit run_shell_command monitor
    web_fetch ReadFile ListFiles Grep Glob WriteFile Edit Shell Read Write Bash replace search_file_content
    ZoomImage NotebookEdit Monitor SearchFiles FindFiles ReadFolder"""
_QUIET = {
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "tools": {"approvalMode": "default"},
    "permissions": {"allow": ["agent"]},
    "model": {"skipLoopDetection": True},
}
_LIST = re.compile(r"Available agent types[^\n]*(.*?)\n\nWhen using the Agent tool", re.DOTALL)
_ENTRY = re.compile(r"\n- \*\*([^*]+)\*\*: ")


class Qwen(Tool):
    name = "qwen"
    package = Npm("@qwen-code/qwen-code")
    kinds = {
        "read": ("read_file", "list_directory", "glob", "grep_search", "zoom_image"),
        "write": ("write_file", "edit", "notebook_edit"),
        "run": ("run_shell_command", "monitor"),
    }
    builtins = ("general-purpose", "Explore", "statusline-setup", "review-agent")  # the others start another tool
    path = "home/.qwen/agents/{}.md"

    def _ask(self, tree, names=(), *, terminal):
        def call(name, task):
            return "agent", {"subagent_type": name, "prompt": task, "description": "Look", "run_in_background": False}

        defaults = self.sandbox.own / "defaults.json"
        defaults.write_text(json.dumps(_QUIET))
        with StandIn(ChatCompletions(), names, call) as model:
            env = {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "stand-in", "OPENAI_MODEL": "stand-in"}
            env |= {"QWEN_CODE_NO_RELAUNCH": "1", "QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(defaults)}
            command = [self.command("qwen"), "--auth-type", "openai", "-i" if terminal else "-p", PROMPT]
            with self.sandbox.run(command, tree.workspace, env | tree.env, terminal=terminal) as process:
                model.wait(process)
        return model

    def load(self, tree):
        if not (request := self._ask(tree, terminal=False).request):
            return None
        return listed(request, _LIST, _ENTRY)

    def start(self, tree, names):
        return self._ask(tree, names, terminal=True).offered  # `-p` hides the tools that would ask

    def fields(self, random):
        return maybe(random, 0.3, {"model": "inherit", "color": "blue", "maxTurns": 5, "approvalMode": "default"})

    def limits(self, random):
        tools = some(random, f"{_NAMES} mcp__db__query *") if random.random() < 0.95 else []
        return maybe(random, 0.7, {"tools": tools}) | maybe(random, 0.4, {"disallowedTools": some(random, _NAMES)})

    def settings(self, random):
        rules = f"{_NAMES} Bash(rm) read_file(./secret/**)"
        options = [
            {"permissions": {"deny": some(random, rules)}},
            {"tools": {"exclude": some(random, rules)}},
            {"tools": {"disabled": some(random, _NAMES)}},
            {"tools": {"core": some(random, rules, 6)}},
            {"tools": {"listDirectory": {"enabled": True}}},
        ]
        paths = some(random, "home/.qwen/settings.json ws/.qwen/settings.json")
        return {path: random.choice(options) for path in paths}
