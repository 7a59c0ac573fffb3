import json

from subagentd.hosts.qwen import rules
from tests.support.samples import SECRET, Samples
from tests.support.scratch import agent

KIT = "home/.qwen/extensions/kit"
# Qwen Code needs two characters in a name.
TEXTS = [
    agent("aa"),
    agent("AA", extra="tools: Read, glob"),
    agent("bb", "Use when: asked", "tools: [glob]"),
    agent("aa", extra="executor: run"),
    agent("explore"),
]
SAMPLES = Samples(
    agents={
        "ws/.qwen/agents/a.md": TEXTS,
        "home/.qwen/agents/a.md": TEXTS,
        "home/.qwen/agents/b.md": [agent("bb"), *TEXTS],
        f"{KIT}/agents/a.md": TEXTS,
    },
    settings={
        "home/.qwen/extensions/extension-enablement.json": [
            json.dumps({"kit": {"overrides": [rule]}}) for rule in (f"!/{SECRET}/*", "!{root}/*")
        ],
        f"{KIT}/qwen-extension.json": [json.dumps({"name": "kit", "token": SECRET}), '{"name": "a b"}', "{"],
        f"{KIT}/.qwen-extension-install.json": [
            json.dumps({"type": "git", "source": SECRET}),
            json.dumps({"type": "link", "source": "{root}/ws/.qwen"}),
        ],
        f"{KIT}/plugin.json": [
            json.dumps({"$schema": SECRET}),
            json.dumps({"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"}),
        ],
    },
    parsers=[rules.markdown],
)
