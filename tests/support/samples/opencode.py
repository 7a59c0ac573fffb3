import json

from subagentd.hosts.opencode import markdown
from tests.support.samples import SECRET, Samples


def _agent(extra="", description="Finds files", body="Look around."):
    return f"---\ndescription: {description}\n{extra}\n---\n{body}\n"


def config(**sections):
    secrets = {"provider": {"p": {"options": {"apiKey": SECRET}}}, "mcp": {"m": {"environment": {"TOKEN": SECRET}}}}
    return json.dumps(secrets | sections, indent=1)


TEXTS = [
    _agent(),
    _agent("name: b\nmodel: p/m\npermission:\n  bash:\n    '*': deny\n    'git *': allow"),
    _agent("tools:\n  write: false\nsteps: 3", "Use when: asked", body=""),
    _agent("disable: true"),
    _agent("tools: Read, Grep\ncolor: blue"),
    _agent("model: sonnet", description="'a' b"),
    "# Notes\n",
]
CONFIGS = [
    config(agent={"a": {"description": "From JSON", "options": {"apiKey": SECRET}, "token": SECRET}}),
    config(agent={"a": {"disable": True}, "explore": {"model": "p/m"}}, mode={"b": {"prompt": "Lead."}}),
    config(agent={"b": {"steps": 2, "disable": False}}, mode={"b": {"color": "info"}}),
    config(agents={"a": {"system": "Second.", "request": {"body": {"key": SECRET}}}, "b": {"model": SECRET}}),
    config(agent={"a": {"mode": SECRET}, "b": {}}),
    config(agent={"b": {"prompt": "{file:{root}/ws/.opencode/agents/a.md}"}}),
    f'// {SECRET}\n{{"agent": {{"a": {{"steps": {{env:N}},}}}}}}',
    f'{{"key": "{SECRET}" "agent": {{}}}}',
    "",
]

SAMPLES = Samples(
    agents=dict.fromkeys(
        [
            "ws/.opencode/agents/a.md",
            "ws/.opencode/agent/a.md",
            "ws/.opencode/modes/b.md",
            "home/.opencode/agents/b.md",
            "home/.config/opencode/agents/a.md",
        ],
        TEXTS,
    ),
    settings=dict.fromkeys(
        [
            "ws/opencode.json",
            "ws/.opencode/opencode.jsonc",
            "home/.config/opencode/config.json",
            "system/etc/opencode/opencode.json",
        ],
        CONFIGS,
    ),
    parsers=[markdown.agent_file, markdown.mode_file],
)
