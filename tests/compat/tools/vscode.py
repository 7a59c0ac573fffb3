"""VS Code, as code-server serves it to Chromium. Only its loader is asked, since starting an agent takes an account."""

import itertools
import json
import re
import shutil
import socket
import time
from contextlib import ExitStack
from urllib.parse import urlencode

from tests.compat.install import CondaForge, InstallError
from tests.compat.sandbox import PATIENCE, RigError
from tests.compat.tools.base import Tool, maybe, some

_ADDRESS = "127.0.0.1", 8080
_WORKBENCH = "share/code-server/lib/vscode/out/vs/code/browser/workbench/workbench.js"
_LOADER = re.compile(r"async getCustomAgents\(\w+,\w+\)\{")
_ASK = """(async () => {
    const service = globalThis.agentService;
    if (!service?.workspaceService.getWorkspace().folders.length) return null;
    await service.configurationService.reloadConfiguration();
    service.cachedFileLocations.agent = undefined;
    const never = {isCancellationRequested: false, onCancellationRequested: () => ({dispose() {}})};
    return JSON.stringify(await service.computeCustomAgents(never));
})()"""
_NAMES = """read search edit execute web agent todo shell Read Bash read/readFile search/codebase edit/editFiles
    execute/runInTerminal codebase editFiles runCommands problems github/* db/execute shell(git:*) *"""


class _CodeServer(CondaForge):
    """code-server 4.N contains VS Code 1.N."""

    def newest(self):
        return f"1.{super().newest().split('.')[1]}"

    def install(self, version, folder):
        """No API gives what the loader made of a file, so the page is made to keep the loader in a global."""
        super().install(f"4.{version.split('.')[1]}", folder)
        script = folder / _WORKBENCH
        text, count = _LOADER.subn(r"\g<0>globalThis.agentService=this;", script.read_text())
        if count != 1:
            raise InstallError("The agent loader was not found in this release's workbench.")
        script.unlink()  # it is a hard link into the package cache
        script.write_text(text)


class VSCode(Tool):
    name = "vscode"
    package = _CodeServer("code-server")
    path = "ws/.github/agents/{}.agent.md"

    def __init__(self, folder, sandbox):
        super().__init__(folder, sandbox)
        self._server, self._browser = ExitStack(), ExitStack()
        self._is_serving, self._page = False, None

    def close(self):
        self._browser.close()
        self._server.close()

    def load(self, tree):
        (self.sandbox.home / ".config/Code/User").mkdir(parents=True, exist_ok=True)
        if not self._is_serving:
            self._serve()
        page = self._page
        if not page or page.workspace != tree.workspace or time.monotonic() - page.opened > PATIENCE / 2:
            page = self._page = self._open(tree.workspace)
        loaded = {}
        for one in json.loads(_eventually(lambda: page.evaluate(_ASK), "The editor did not open.")):
            # A call by name takes the first. subagentd lists one whose name is empty under the name of its file.
            loaded.setdefault(one["name"] or one["uri"]["path"].rpartition("/")[2].partition(".")[0], _fields(one))
        return loaded

    def _serve(self):
        data = self.sandbox.own / "code"
        data.mkdir()
        (data / "User").symlink_to(self.sandbox.home / ".config/Code/User")  # where the desktop editor has it
        disabled = ("telemetry", "update-check", "workspace-trust", "getting-started-override", "proxy")
        command = [self.folder / "bin/node", self.folder / "share/code-server/out/node/entry.js", "--auth", "none"]
        command += ["--bind-addr", "{}:{}".format(*_ADDRESS), "--config", data / "config.yaml", "--user-data-dir", data]
        command += ["--extensions-dir", data / "extensions", *(f"--disable-{feature}" for feature in disabled)]
        env = {"EXTENSIONS_GALLERY": "{}", "XDG_DATA_HOME": str(data)}
        self._server.enter_context(self.sandbox.run(command, data, env))
        self._is_serving = _eventually(_is_listening, "code-server did not start.")

    def _open(self, workspace):
        self._browser.close()
        if not (chromium := shutil.which("chromium")):
            raise RigError("chromium is not on PATH.")
        profile = self.sandbox.own / "browser"
        shutil.rmtree(profile, ignore_errors=True)
        # Its own sandbox cannot start as root, which everyone is in the rig's namespace.
        flags = ("--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe", f"--user-data-dir={profile}")
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >&2 </dev/null', "sh", chromium, *flags]
        running = self.sandbox.run(command, self.sandbox.own, {"HOME": str(profile)}, talk=True)
        return _Page(self._browser.enter_context(running), workspace)

    def fields(self, random):
        flags = {"user-invocable": False, "disable-model-invocation": True, "infer": random.random() < 0.5}
        handoffs = [{"label": "Go on", "agent": "agent", "prompt": "Do it"}]
        model = random.choice(("GPT-5 (copilot)", ["GPT-5", "Claude Opus 4.6"]))
        return maybe(random, 0.2, {"handoffs": handoffs, "model": model, "target": "vscode", **flags})

    def limits(self, random):
        return maybe(random, 0.9, {"tools": some(random, _NAMES) if random.random() < 0.95 else []})


def _fields(agent):
    visible = agent["visibility"]
    return {
        "description": agent.get("description", ""),
        "tools": agent.get("tools"),
        "model": next(iter(agent.get("model", ())), None),
        "mode": "primary" if not visible["agentInvocable"] else "all" if visible["userInvocable"] else "subagent",
        "prompt": agent["agentInstructions"]["content"].removeprefix("\ufeff"),
    }


def _is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(_ADDRESS) == 0


def _eventually(ask, complaint):
    deadline = time.monotonic() + PATIENCE / 2
    while not (answer := ask()):
        if time.monotonic() > deadline:
            raise RigError(complaint)
        time.sleep(0.5)
    return answer


class _Page:
    """The editor's tab, through the DevTools protocol on the browser's pipe."""

    def __init__(self, process, workspace):
        self.workspace, self.opened = workspace, time.monotonic()
        self._process, self._numbers, self._unread, self._session = process, itertools.count(1), b"", {}
        url = "http://{}:{}/?".format(*_ADDRESS) + urlencode({"folder": workspace})
        self._session = self._call("Target.attachToTarget", flatten=True, **self._call("Target.createTarget", url=url))

    def evaluate(self, expression):
        """None while the page is not ready."""
        return self._call("Runtime.evaluate", expression=expression, awaitPromise=True).get("result", {}).get("value")

    def _call(self, method, **params):
        request = {"id": next(self._numbers), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while chunk := self._process.stdout.read1():
            *messages, self._unread = (self._unread + chunk).split(b"\0")
            for message in map(json.loads, messages):
                if message.get("id") == request["id"]:
                    return message.get("result", {})
        raise RigError("The browser ended.")
