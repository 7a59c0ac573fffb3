"""Claude Code."""

import json

from tests.compat.apis import Anthropic
from tests.compat.install import Npm
from tests.compat.standin import PROMPT, StandIn, texts
from tests.compat.tools.base import Tool, maybe, some

_NAMES = """Read Grep Glob Write Edit NotebookEdit Bash Monitor WebFetch Agent Task Skill TodoWrite LS MultiEdit
    read bash Bash(git:*) Read(src/**) Write(docs/**) Edit(*) mcp__db__query *"""


class Claude(Tool):
    name = "claude"
    package = Npm("@anthropic-ai/claude-code")
    kinds = {
        "read": ("Read", "Grep", "Glob"),
        "write": ("Write", "Edit", "NotebookEdit"),
        "run": ("Bash", "Monitor", "PowerShell"),
    }
    builtins = ("general-purpose", "Explore", "Plan", "statusline-setup")
    path = "home/.claude/agents/{}.md"

    def _run(self, tree, url, *arguments, **options):
        env = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "stand-in",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "ENABLE_TOOL_SEARCH": "false",  # or some tools are deferred
        }
        given = ["--agents", json.dumps(tree.params["cli_agents"])] if "cli_agents" in tree.params else []
        command = [self.command("claude"), "-p", *arguments, *given]
        return self.sandbox.run(command, tree.workspace, env | tree.env, **options)

    def load(self, tree):
        flags = ("--verbose", "--input-format", "stream-json", "--output-format", "stream-json")
        requests = (
            {"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}},
            {"type": "user", "message": {"role": "user", "content": PROMPT}},
        )
        with StandIn(Anthropic()) as model, self._run(tree, model.url, *flags, talk=True) as process:
            process.stdin.write("".join(json.dumps(one) + "\n" for one in requests).encode())
            process.stdin.flush()
            answers = (one for one in map(json.loads, process.stdout) if one["type"] == "control_response")
            if not (answer := next(answers, None)):
                return None
            model.wait(process)
        # The answer also has the agents that a rule denies, of which the model is not told.
        told = "".join(texts(model.request))
        return {
            one["name"]: {"description": one["description"], "model": one.get("model")}
            for one in answer["response"]["response"]["agents"]
            if f"\n- {one['name']}: " in told
        }

    def start(self, tree, names):
        def call(name, task):
            return "Agent", {"subagent_type": name, "prompt": task, "description": "Look", "run_in_background": False}

        with (
            StandIn(Anthropic(), names, call) as model,
            self._run(tree, model.url, PROMPT, "--permission-mode", "default") as process,
        ):
            model.wait(process)
        return model.offered

    def fields(self, random):
        model = random.choice(("sonnet", "inherit", "haiku", "Opus"))
        return maybe(random, 0.3, {"model": model, "color": "blue", "maxTurns": 5, "skills": ["review"]})

    def limits(self, random):
        return (
            maybe(random, 0.7, {"tools": some(random, _NAMES) if random.random() < 0.95 else []})
            | maybe(random, 0.4, {"disallowedTools": some(random, _NAMES)})
            | maybe(random, 0.15, {"memory": "user", "permissionMode": "plan"})
        )

    def settings(self, random):
        rules = "Read Grep Glob Write Edit NotebookEdit Bash Monitor Bash(rm:*) Read(./.env) Edit(*) WebFetch"
        rules += " Bash Bash(*) Read(**) *Edit G* bash MultiEdit"
        path = random.choice(("home/.claude/settings.json", "ws/.claude/settings.json"))
        permissions = {random.choice(("deny", "deny", "ask", "allow")): some(random, rules)}
        return {
            path: {"permissions": permissions}
            | maybe(random, 0.2, {"autoMemoryEnabled": False, "disableAllHooks": True})
        }
