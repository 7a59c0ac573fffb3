"""OpenCode 2."""

import base64
import json
import time

from subagentd.catalog import CATALOG
from tests.compat.apis import ChatCompletions
from tests.compat.install import Npm
from tests.compat.sandbox import PATIENCE, RigError
from tests.compat.standin import PROMPT, StandIn
from tests.compat.tools.base import some
from tests.compat.tools.opencode import PARENT, OpenCode, provider

_PASSWORD = "stand-in"


class OpenCode2(OpenCode):
    name = "opencode2"
    package = Npm("@opencode/cli")
    kinds = {"read": ("read", "grep", "glob"), "write": ("edit", "write", "patch"), "run": ("shell",)}

    switches = {f"OPENCODE_DISABLE_{name}": "true" for name in ("AUTOUPDATE", "MODELS_FETCH", "FFF", "FILEWATCHER")}
    serve = ("serve",)
    headers = {"Authorization": "Basic " + base64.b64encode(f"opencode:{_PASSWORD}".encode()).decode()}

    @classmethod
    def pinned(cls):
        return super().pinned() if cls.name in CATALOG else "2.2.5"

    def environment(self, tree, config):
        models = self.sandbox.own / "models.json"
        models.write_text("{}")
        return {"OPENCODE_MODELS_PATH": str(models), "OPENCODE_PASSWORD": _PASSWORD} | super().environment(tree, config)

    def load(self, tree):
        self.close()  # it keeps what it has read of a folder
        if not self.ensure_server(tree):
            return None
        deadline = time.monotonic() + PATIENCE
        while (answer := self.http("GET", "/api/agent", {"location[directory]": tree.workspace}))[0] == 503:
            if time.monotonic() > deadline:
                raise RigError(f"The server was not ready after {PATIENCE} s.")
            time.sleep(0.2)
        status, body = answer
        return {one["id"]: _fields(one) for one in json.loads(body)["data"]} if status == 200 else None

    def start(self, tree, names):
        def call(name, task):
            return "subagent", {"agent": name, "prompt": task, "description": "Look"}

        with StandIn(ChatCompletions(), names, call) as model:
            config = provider(model.url) | {"agent": {PARENT: {"mode": "primary", "permission": {"*": "allow"}}}}
            command = [self.command("opencode"), "run", "--standalone", "--agent", PARENT, "--title", "Look", PROMPT]
            with self.sandbox.run(command, tree.workspace, self.environment(tree, config)) as process:
                model.wait(process)
        return model.offered

    def limits(self, random):
        old = super().limits(random)
        new = [
            {
                "action": action,
                "resource": random.choice(("*", "*", "*", "git *", "**")),
                "effect": random.choice(("allow", "ask", "deny", "deny")),
            }
            for action in some(random, "read grep glob edit shell shell bash write * e*")
        ]
        return random.choice((old, {"permissions": new}, {"permissions": new}, old | {"permissions": new}))


def _fields(agent):
    return {
        "description": agent.get("description") or "",
        "prompt": agent.get("system") or "",
        "mode": agent["mode"],
        "max_turns": agent.get("steps"),
        "color": agent.get("color"),
    }
