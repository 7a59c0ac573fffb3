"""OpenCode 2."""

import base64
import json
import time

from tests.compat.install import Npm
from tests.compat.sandbox import PATIENCE, RigError
from tests.compat.tools.base import some
from tests.compat.tools.opencode import OpenCode, fields_of

_PASSWORD = "stand-in"


class OpenCode2(OpenCode):
    name = "opencode2"
    package = Npm("@opencode/cli")
    kinds = {"read": ("read", "grep", "glob"), "write": ("edit", "write", "patch"), "run": ("shell",)}

    switches = {f"OPENCODE_DISABLE_{name}": "true" for name in ("AUTOUPDATE", "MODELS_FETCH", "FFF", "FILEWATCHER")}
    serve, run = ("serve",), ("run", "--standalone")  # neither starts the background service
    headers = {"Authorization": "Basic " + base64.b64encode(f"opencode:{_PASSWORD}".encode()).decode()}

    def environment(self, tree, config):
        models = self.sandbox.own / "models.json"
        models.write_text("{}")
        return {"OPENCODE_MODELS_PATH": str(models), "OPENCODE_PASSWORD": _PASSWORD} | super().environment(tree, config)

    def agents_in(self, folder):
        deadline = time.monotonic() + PATIENCE
        while (answer := self.http("GET", "/api/agent", {"location[directory]": folder}))[0] == 503:
            if time.monotonic() > deadline:
                raise RigError(f"The server was not ready after {PATIENCE} s.")
            time.sleep(0.2)
        status, body = answer
        return {one["id"]: fields_of(one, "system") for one in json.loads(body)["data"]} if status == 200 else None

    def call(self, name, task):
        return "subagent", {"agent": name, "prompt": task, "description": "Look"}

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
