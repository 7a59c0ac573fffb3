"""OpenCode 1. A start is slow, so one server answers for as many trees as it safely can."""

import itertools
import json
import re
import socket
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlencode

from tests.compat.apis import ChatCompletions
from tests.compat.install import Npm
from tests.compat.sandbox import PATIENCE
from tests.compat.standin import PROMPT, StandIn
from tests.compat.tools.base import Tool, maybe, some

_PARENT = "compat-main"
_PLAIN = re.compile(r"---\n(\w+: [\w ]+\n)+---\n[^-]*")
_MODEL = re.compile(r"""model"?: *["']?([\w-]+)/([\w.-]+)""")
_ACTIONS = ("allow", "ask", "deny", "deny")


class OpenCode(Tool):
    name = "opencode"
    package = Npm("opencode-ai")
    kinds = {"read": ("read", "grep", "glob", "list"), "write": ("edit", "write", "apply_patch"), "run": ("bash",)}
    builtins = ("general", "explore")
    path = "ws/.opencode/agents/{}.md"
    sound = {"description": "Finds files", "mode": "subagent"}
    distinct = True  # or the server must restart
    batch = 500

    switches = {
        f"OPENCODE_DISABLE_{name}": "true" for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    }
    serve, run = ("serve", "--pure"), ("run", "--pure")
    headers = {}

    def __init__(self, folder, sandbox):
        super().__init__(folder, sandbox)
        self._server, self._numbers = ExitStack(), itertools.count()
        self._started_with, self._seen, self._port = None, set(), None

    def close(self):
        self._server.close()
        self._started_with, self._seen = None, set()

    def environment(self, tree, config):
        folders = {f"XDG_{kind}_HOME": str(self.sandbox.own / kind.lower()) for kind in ("DATA", "STATE", "CACHE")}
        env = self.switches | folders | {"npm_config_offline": "true", "OPENCODE_DB": ":memory:"}
        if "cli_agents" in tree.params:
            config = config | {"agent": config.get("agent", {}) | tree.params["cli_agents"]}
        return env | ({"OPENCODE_CONFIG_CONTENT": json.dumps(config)} if config else {}) | tree.env

    def load(self, tree):
        """A server keeps its verdict on a folder, so each workspace is shown to it under a new name."""
        case = tree.case
        movable = case["workspace"] == "ws" and "links" not in case and str(tree.root) not in json.dumps(case)
        if not movable:
            self.close()
        if not self._ensure_server(tree):
            return None
        folder = tree.workspace.rename(tree.root / f"ws{next(self._numbers)}") if movable else tree.workspace
        try:
            return self.agents_in(folder)
        finally:
            folder.rename(tree.workspace)

    def _ensure_server(self, tree):
        """A server reads the user's files once, and remembers YAML that it failed to parse."""
        files = tree.case["files"]
        env = self.environment(tree, {})
        needs = env, {path: text for path, text in files.items() if not path.startswith("ws/")}, tree.case.get("links")
        risky = {str(text) for path, text in files.items() if path.endswith(".md") and not _PLAIN.fullmatch(str(text))}
        if needs != self._started_with or risky & self._seen:
            self.close()
            with socket.create_server(("127.0.0.1", 0)) as free:
                self._port = free.getsockname()[1]
            command = [self.command("opencode"), *self.serve, "--port", self._port]
            process = self._server.enter_context(self.sandbox.run(command, self.sandbox.own, env))
            deadline = time.monotonic() + PATIENCE
            while "listening" not in self.sandbox.last_output():
                if process.poll() is not None or time.monotonic() > deadline:
                    self.close()
                    return False
                time.sleep(0.1)
            self._started_with = needs
        self._seen |= risky
        return True

    def http(self, method, path, query):
        connection = HTTPConnection("127.0.0.1", self._port, timeout=PATIENCE)
        try:
            connection.request(method, f"{path}?{urlencode(query)}", headers=self.headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def agents_in(self, folder):
        status, body = self.http("GET", "/agent", {"directory": folder})
        self.http("POST", "/instance/dispose", {"directory": folder})
        return {one["name"]: fields_of(one, "prompt") for one in json.loads(body)} if status == 200 else None

    def call(self, name, task):
        return "task", {"subagent_type": name, "prompt": task, "description": "Look"}

    def start(self, tree, names):
        with StandIn(ChatCompletions(), names, self.call) as model:
            # A parent of our own, which the tree's rules cannot keep from starting agents.
            config = _providers(tree, model.url) | {
                "agent": {_PARENT: {"mode": "primary", "permission": {"*": "allow"}}}
            }
            command = [self.command("opencode"), *self.run, "--agent", _PARENT, "--title", "Look", PROMPT]
            with self.sandbox.run(command, tree.workspace, self.environment(tree, config)) as process:
                model.wait(process)
        return model.offered

    def fields(self, random):
        return maybe(random, 0.25, {"model": "standin/model", "color": '"#ff8800"', "steps": 5, "temperature": 0.2})

    def limits(self, random):
        def rule(tool):
            if tool in ("bash", "edit", "read") and random.random() < 0.4:
                return {pattern: random.choice(_ACTIONS) for pattern in some(random, ("*", "git *", "*.md", "**"), 3)}
            return random.choice(_ACTIONS)

        names = "read grep glob list edit write patch bash webfetch * Bash e*"
        tools = {name: random.random() < 0.35 for name in some(random, names)}
        permission = {name: rule(name) for name in some(random, names)}
        permission = permission if random.random() < 0.9 else random.choice(_ACTIONS)
        return maybe(random, 0.4, {"tools": tools}) | maybe(random, 0.7, {"permission": permission})

    def settings(self, random):
        paths = some(random, "ws/opencode.json home/.config/opencode/opencode.json")
        return {path: self.limits(random) for path in paths}


def _providers(tree, url):
    """The stand-in plays each model that the tree names too, since the editing tool depends on the model's name."""
    standin = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url, "apiKey": "stand-in"}}
    providers = {}
    for provider, model in [("standin", "model"), *_MODEL.findall(" ".join(map(str, tree.case["files"].values())))]:
        providers.setdefault(provider, standin | {"models": {}})["models"][model] = {}
    return {"provider": providers, "model": "standin/model", "snapshot": False}


def fields_of(agent, prompt_key):
    return {
        "description": agent.get("description") or "",
        "prompt": agent.get(prompt_key) or "",
        "mode": agent["mode"],
        "max_turns": agent.get("steps"),
        "color": agent.get("color"),
    }
