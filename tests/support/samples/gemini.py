import hashlib
import json

from subagentd.hosts.gemini import rules
from tests.support.samples import SECRET, Samples
from tests.support.scratch import agent

KIT = "home/.gemini/extensions/kit"
REMOTES = "---\n- name: a\n  agent_card_url: https://a.example/card\n- name: b\n  agent_card_json: '{}'\n---\n"
TEXTS = [
    agent(),
    agent("b", "In ${extensionPath}", "tools: [read_file]\nmax_turns: 3"),
    agent(extra="tools: Read, Grep\ncolor: red"),
    agent("generalist"),
    REMOTES,
]


def settings(**more):
    return json.dumps({"mcpServers": {"db": {"env": {"KEY": SECRET}}}, **more})


def override(**values):
    return settings(agents={"overrides": {"a": values}})


def approving(text):
    return json.dumps({"{root}/ws": {"a": hashlib.sha256(text.encode()).hexdigest()}, "/other": {"a": SECRET}})


SETTINGS = [settings(), override(enabled=False), override(modelConfig={"model": "m"}), override(tools=[]), "{,}"]
SAMPLES = Samples(
    agents={
        "ws/.gemini/agents/a.md": TEXTS,
        "home/.gemini/agents/a.md": TEXTS,
        "home/.gemini/agents/b.md": [agent("b"), *TEXTS],
        f"{KIT}/agents/a.md": TEXTS,
    },
    settings={
        "system/etc/gemini-cli/system-defaults.json": SETTINGS,
        "system/etc/gemini-cli/settings.json": [settings(), settings(experimental={"enableAgents": False})],
        "home/.gemini/settings.json": [*SETTINGS, settings(security={"folderTrust": {"enabled": False}})],
        "ws/.gemini/settings.json": SETTINGS,
        "home/.gemini/trustedFolders.json": [
            json.dumps({"{root}/ws": level, f"/{SECRET}": "DO_NOT_TRUST"})
            for level in ("TRUST_FOLDER", "DO_NOT_TRUST", "TRUST_PARENT", SECRET)
        ],
        "home/.gemini/acknowledgments/agents.json": [approving(TEXTS[0]), approving("another text"), "{"],
        "home/.gemini/extensions/extension-enablement.json": [
            json.dumps({"kit": {"overrides": [rule]}}) for rule in (f"!/{SECRET}/*", "!{root}/*")
        ],
        f"{KIT}/gemini-extension.json": [settings(name="kit", version="1"), settings(name="kit"), "{"],
        f"{KIT}/.gemini-extension-install.json": [
            json.dumps({"type": "git", "source": SECRET}),
            json.dumps({"type": "link", "source": "{root}/ws/.gemini"}),
        ],
    },
    parsers=[rules.markdown],
)
