"""Copilot CLI."""

import itertools
import json
import re
from pathlib import Path

from tests.compat.apis import ChatCompletions
from tests.compat.install import Npm
from tests.compat.sandbox import RigError
from tests.compat.standin import PROMPT, StandIn
from tests.compat.tools.base import Tool, maybe, some

_NAMES = """read view search grep glob edit create execute shell bash powershell web agent todo Read Write Bash Grep
    MultiEdit NotebookRead codebase readFile fileSearch editFiles createFile runCommands runInTerminal runTasks usages
    problems edit/editFiles search/codebase execute/runInTerminal db/execute github/* edit/* read_file Read_File
    grep_search semantic_search write_file shell(git:*) *"""
_OTHER_NAMES = "execute/sendToTerminal web/fetch Task runSubagent skill sql create_file str_replace_editor"
_FOR_PEOPLE = re.compile(rb"^(disable-model-invocation: true|infer: false)", re.MULTILINE)  # the model is not told


class Copilot(Tool):
    name = "copilot"
    package = Npm("@github/copilot")
    kinds = {
        "read": ("view", "grep", "rg", "glob", "read_file", "grep_search", "file_search", "semantic_search"),
        "write": ("create", "edit", "apply_patch", "str_replace_editor"),
        "run": ("bash", "powershell"),
    }
    builtins = ("explore", "task", "general-purpose", "code-review", "research", "security-review")
    path = "home/.copilot/agents/{}.agent.md"

    def _run(self, tree, url, *arguments, **options):
        env = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
        env |= {"COPILOT_PROVIDER_BASE_URL": url, "COPILOT_MODEL": "stand-in"}
        env["XDG_CACHE_HOME"] = str(self.folder / "cache")  # where it unpacks itself
        return self.sandbox.run([self.command("copilot"), *arguments], tree.workspace, env | tree.env, **options)

    def load(self, tree):
        with (
            StandIn(ChatCompletions()) as model,
            self._run(tree, model.url, "--headless", "--stdio", talk=True) as process,
        ):
            found = _caller(process)("agents.discover", projectPaths=[str(tree.workspace)])
        if not found:
            return None
        # That list also has the agents that are disabled, or that a built-in hides.
        tools = {one["function"]["name"]: one["function"] for one in self._ask(tree).request["tools"]}
        offered = tools["task"]["parameters"]["properties"]["agent_type"]["enum"]
        loaded = {name: {} for name in self.builtins if name in offered}
        for one in found["agents"]:
            if one["name"] in offered or _FOR_PEOPLE.search(Path(one["path"]).read_bytes()):
                loaded.setdefault(one["name"], {"description": one["description"], "model": one.get("model")})
        return loaded

    def start(self, tree, names):
        return self._ask(tree, names).offered

    def _ask(self, tree, names=()):
        def call(name, task):
            return "task", {"agent_type": name, "name": task, "prompt": task, "description": "Look", "mode": "sync"}

        with (
            StandIn(ChatCompletions(), names, call) as model,
            self._run(tree, model.url, "-p", PROMPT, "--stream", "off") as process,
        ):
            model.wait(process)
        if not model.request:
            raise RigError("It did not ask the model.")
        return model

    def fields(self, random):
        return maybe(random, 0.3, {"model": "gpt-5", "user-invocable": True, "target": "github-copilot"})

    def limits(self, random):
        names = some(random, f"{_NAMES} {_OTHER_NAMES}") if random.random() < 0.95 else []
        switches = maybe(random, 0.1, {"strict-tools-list": True, "deferred-tool-loading": True})
        return maybe(random, 0.9, {"tools": names}) | switches


def _caller(process):
    """JSON-RPC with Content-Length. The result is None for an error, or if the tool has ended."""
    numbers = itertools.count(1)

    def ask(method, **params):
        number = next(numbers)
        body = json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode()
        process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        process.stdin.flush()
        for header in process.stdout:
            if header.startswith(b"Content-Length:"):
                process.stdout.readline()
                message = json.loads(process.stdout.read(int(header.partition(b":")[2])))
                if message.get("id") == number and "method" not in message:
                    return message.get("result")
        return None

    return ask
