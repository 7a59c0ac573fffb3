"""Codex."""

import re

from tests.compat.apis import Responses
from tests.compat.install import Npm
from tests.compat.standin import PROMPT, StandIn, texts
from tests.compat.tools.base import Tool, maybe

_ROLE = re.compile(r"^([^\n]+): (?:\{\n(.*?)\n\}|no description)$", re.MULTILINE | re.DOTALL)
_LOCKED = "\n- This role's "


class Codex(Tool):
    name = "codex"
    package = Npm("@openai/codex")
    kinds = {"read": ("view_image",), "write": ("apply_patch",), "run": ("exec_command", "shell_command", "shell")}
    builtins = ("default", "explorer", "worker")
    path = "home/.codex/agents/{}.toml"
    sound = Tool.sound | {"developer_instructions": "Look around."}

    def _ask(self, tree, names=()):
        def call(name, task):
            arguments = {"agent_type": name, "message": task, "task_name": task.replace("-", "_"), "fork_turns": "none"}
            return "collaboration.spawn_agent", arguments

        with StandIn(Responses(), names, call, background=True) as model:
            overrides = (
                'model_provider="standin"',
                f'model_providers.standin={{name="standin", base_url="{model.url}", wire_api="responses"}}',
                "analytics.enabled=false",
                "features.plugins=false",
                "features.shell_snapshot=false",
                "features.multi_agent_v2.max_concurrent_threads_per_session=200",
            )
            flags = [part for override in overrides for part in ("-c", override)]
            command = [self.command("codex"), "exec", "--json", "--skip-git-repo-check", *flags, PROMPT]
            with self.sandbox.run(command, tree.workspace, tree.env) as process:
                model.wait(process)
        return model

    def load(self, tree):
        if not (request := self._ask(tree).request):
            return None
        roles = "".join(text.partition("Available roles:\n")[2] for text in texts(request))
        return {name: {"description": text.partition(_LOCKED)[0]} for name, text in _ROLE.findall(roles)}

    def start(self, tree, names):
        return self._ask(tree, names).offered

    def fields(self, random):
        options = {"model": "gpt-5.5", "model_reasoning_effort": "high", "nickname_candidates": ["Ace", "Bee"]}
        return maybe(random, 0.3, options)

    def limits(self, random):
        switches = {name: random.random() < 0.3 for name in ("shell_tool", "unified_exec", "view_image")}
        sandbox = random.choice(("read-only", "workspace-write", "danger-full-access"))
        options = {"sandbox_mode": sandbox, "approval_policy": "never", "web_search": "disabled"}
        return maybe(random, 0.3, options) | maybe(random, 0.6, {"features": maybe(random, 0.6, switches)})

    def settings(self, random):
        return {"home/.codex/config.toml": self.limits(random)}
