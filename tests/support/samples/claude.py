import json

from subagentd.hosts.claude import rules
from tests.support.samples import SECRET, Samples
from tests.support.scratch import CLAUDE, USER, agent

MANAGED = "system/etc/claude-code"
CACHE = "home/.claude/plugins/cache/shop/kit/1"
FETCHED = {"source": "git", "url": f"https://user:{SECRET}@example.com/kit.git"}
ENV = {"TOKEN": SECRET}


def texts(name):
    return [
        agent(name),
        agent(name, "Use when: asked", "tools: Read, Bash(git:*)\nmodel: sonet"),
        agent("b", extra="tools: read\ndisallowedTools: bash"),
        agent(name, "Finds files. Example: this\nuser: find it\nassistant: found", "memory: user\ntools: Grep"),
        agent(name, '"Finds\nfiles"'),
        agent(name, extra="hooks:\n  PreToolUse:\n    - hooks:\n        - {type: command, command: x, timeout: 0}"),
        "Some notes.\n",
    ]


def documents(*values):
    return [*map(json.dumps, values), f'{{"token": "{SECRET}", oops']


def marketplace(*entries):
    return {"name": "shop", "owner": {"name": SECRET}, "plugins": list(entries)}


def known(source):
    return {"shop": {"source": source, "installLocation": "{root}/shop"}}


SAMPLES = Samples(
    agents={
        f"{CLAUDE}/a.md": texts("a"),
        f"{CLAUDE}/deep/b.md": texts("b"),
        f"{USER}/a.md": texts("a"),
        f"{MANAGED}/.claude/agents/b.md": texts("b"),
        f"{CACHE}/agents/a.md": texts("a"),
        "shop/kit/agents/b.md": texts("b"),
        "home/.claude/skills/own/agents/a.md": texts("a"),
    },
    settings={
        "home/.claude/settings.json": documents(
            {"env": ENV, "model": SECRET, "enabledPlugins": {"kit@shop": True}},
            {"enabledPlugins": {"kit@shop": True, "own@skills-dir": False}},
            {"env": {"CLAUDE_CODE_PLUGIN_DIRS": "{root}/shop/kit"}},
        ),
        "ws/.claude/settings.json": documents(
            {"env": ENV, "permissions": {"deny": [f"Bash({SECRET})"]}},
            {"permissions": {"deny": ["Agent(a)"]}},
            {"permissions": {"deny": ["Agent(a)"], "defaultMode": SECRET}},
        ),
        "ws/.claude/settings.local.json": documents(
            {"env": ENV}, {"permissions": {"deny": ["Agent"]}}, {"enabledPlugins": {"kit@shop": False}}
        ),
        f"{MANAGED}/managed-settings.json": documents({"env": ENV}, {"allowManagedPermissionRulesOnly": True}),
        f"{MANAGED}/managed-settings.d/10.json": documents({"env": ENV}, {"strictPluginOnlyCustomization": ["agents"]}),
        "home/.claude/plugins/known_marketplaces.json": documents(
            known(FETCHED), known({"source": "directory", "path": "{root}/shop"}), {}
        ),
        "home/.claude/plugins/installed_plugins.json": documents(
            {"plugins": {"kit@shop": [{"scope": "user", "installPath": f"{{root}}/{CACHE}", "version": SECRET}]}},
            {"plugins": {}},
        ),
        "shop/.claude-plugin/marketplace.json": documents(
            marketplace({"name": "kit", "source": FETCHED}),
            marketplace({"name": "kit", "source": "./kit"}),
            marketplace({"name": "kit", "source": FETCHED, "strict": False, "agents": ["./agents/a.md"]}),
            marketplace(),
        ),
        f"{CACHE}/.claude-plugin/plugin.json": documents(
            {"name": "kit", "mcpServers": {"db": {"env": ENV}}},
            {"name": "kit", "agents": "./agents/"},
            {"name": "kit", "dependencies": ["own@skills-dir"]},
        ),
        "home/.claude/skills/own/.claude-plugin/plugin.json": documents({"name": "own", "description": SECRET}, {}),
    },
    parsers=[rules.markdown, rules.plugin],
)
