"""For each host, trees whose files have its faults. `test_snapshots.py` renders what is said of them."""

from tests.support.scratch import agent, role

FOLDERS = {host: f"ws/.{host}/agents" for host in ("vtcode", "claude", "codex", "deepagents", "gemini", "qwen")}
FOLDERS |= dict.fromkeys(("opencode", "opencode2"), "ws/.opencode/agents")
FOLDERS |= {"copilot": "ws/.github/agents", "vscode": "ws/.github/agents", "cursor": "ws/.cursor/agents"}
TRUST = {
    "home/.codex/config.toml": '[projects."{root}/ws"]\ntrust_level = "trusted"\n',
    "home/.gemini/trustedFolders.json": '{"{root}/ws": "TRUST_FOLDER"}',
}

MARKDOWN = {
    "blank-line": "\n" + agent("blank-line"),
    "bom": "\ufeff" + agent("bom"),
    "colon": agent("colon", "Writes tests. Example: the parser"),
    "comment": agent("comment", "Sorts bugs like #12 by area"),
    "latin": agent("latin", "Finds caf\xe9s").encode("latin-1"),
    "unindented": agent("unindented", "|\nFinds files"),
    "miscased": agent("miscased").replace("description", "Description"),
    "unclosed": agent("unclosed").replace("\n---", ""),
}
ENTRIES = {
    "allow-list": "allowed-tools: Read, Grep",
    "deny-list": "disallowedTools: Write, Edit, Bash",
    "pattern": "enabledTools: Read, Bash(git:*)",
    "read-only": "readonly: true",
    "twice": "model: a/b\nmodel: c/d",
    "typo": "modle: a/b",
    "wrong-type": "model: 4",
}
OWN_ENTRIES = {
    "cursor": {"commented": "readonly: true # safe", "listed": "tools:\n  - Read", "quoted": 'model: "fast"'},
    "vtcode": {
        "legacy": "permissions: {default: ask, allow: [read_file]}",
        "plan": "permissionMode: plan",
        "tool": "tools: WebFetch, code_search",
        "turns": "maxTurns: many",
    },
    "claude": {
        "cannot-start": "tools: read, grep",
        "deny-typo": "disallowedTools: write",
        "hook": "hooks: {PreToolUse: [{hooks: [{type: command, command: make, timeout: soon}]}]}",
        "mode": "permissionMode: accept-edits",
        "specifier": "tools: Read, Bash(git:*)",
        "tool": "tools: Read, Grpe",
    },
    "codex": {
        "deny-list": 'disallowedTools = ["Write", "Edit", "Bash"]',
        "ignored": 'approval_policy = "never"',
        "other-key": 'color = "red"',
        "sandbox": 'sandbox_mode = "read-only"',
        "syntax": "model = gpt",
        "tools": 'tools = ["Read", "Write"]',
        "typo": 'modle = "gpt"',
        "value": 'model_verbosity = "High"',
        "wrong-type": "model = 4",
    },
    "gemini": {
        "no-tool": "tools: [read_many_files]",
        "color": "color: red",
        "hooks": "hooks: {}",
        "tool-map": "tools: {write: false, bash: false}",
        "tool-text": "tools: Read, Grep",
        "turns": 'max_turns: "5"',
    },
    "qwen": {"empty": "tools: []", "other-key": "effort: high", "spelling": "tools: [Read]", "turns": "maxTurns: many"},
    "opencode": {
        "alias": "model: sonnet",
        "color": "color: blue",
        "order": 'permission: {bash: deny, "*": allow}',
        "tool": "permission: {Bash: allow, bash: ask}",
        "tool-list": "tools: Read, Bash",
        "lifted": "tools: {bash: false}\npermission: {bash: {git status: allow}}",
    },
    "opencode2": {
        "alias": "model: sonnet",
        "alias-new": "model: sonnet\ndisabled: false",
        "color": "color: blue\ndisabled: false",
        "mixed": "disabled: false\ntools: {bash: false}\ntemperature: 0",
        "old-name": 'permissions: [{action: bash, resource: "*", effect: deny}]',
        "rule": "permissions: [{action: edit, effect: deny}]",
        "rule-map": "permissions: {edit: deny}",
        "tool-list": "tools: Read, Bash",
    },
    "copilot": {
        "server": "mcp-servers: {db: {command: db, args: [1]}}",
        "skills": "skills: a, b",
        "specifier": "tools: read, shell(git:*)",
        "no-tools": "tools: [create_file, run_in_terminal]",
    },
    "vscode": {
        "agents": "agents: a, b",
        "flag": "disable-model-invocation: True",
        "hook": "hooks: {PreToolUse: [{type: command, command: ./guard}]}",
        "no-tools": "tools: [Read, Grep]",
        "open-quote": 'argument-hint: "A path\ntools: [read]',
        "after-quote": 'argument-hint: "A path" or a name\ntools: [read]',
        "star": "tools: ['*']",
        "stray": "and more of it\ntools: [read]",
        "tool-map": "tools: {edit: false, execute: false}",
    },
}
OTHER_TREES = {
    "cursor": [{"ws/.cursor/agents/a.md": agent(body="")}],
    "vtcode": [
        {"ws/vtcode.toml": "[subagents]\nenabled = false\n", "ws/.vtcode/agents/a.md": agent()},
    ],
    "claude": [
        {"ws/.claude/settings.json": {"permissions": {"deny": ["Agent(a)"]}}, "ws/.claude/agents/a.md": agent()},
    ],
    "codex": [
        {"home/.codex/config.toml": "", "ws/.codex/agents/a.toml": role()},
        {"home/.codex/config.toml": "model = 4\n"},
        {"ws/role.toml": role(), "ws/.codex/agents/linked.toml": "-> ../../role.toml"},
        {"ws/.codex/agents/a.toml": role().replace("description", "# description")},
    ],
    "deepagents": [{"ws/.deepagents/agents/flat.md": agent("flat")}],
    "gemini": [
        {"ws/.gemini/settings.json": "{"},
        {"home/.gemini/agents/a.md": agent(description="Tidies ${HOME}", extra="model: sonnet") + "Go to ${HOME}.\n"},
        {"home/.gemini/subagents/a.md": agent()},
        {
            "ws/.gemini/settings.json": {"agents": {"overrides": {"aa": {"modelConfig": {"model": "x"}}}}},
            "home/.gemini/agents/aa.md": agent("aa", extra="model: y"),
        },
    ],
    "qwen": [
        {"ws/.qwen/agents/bare.md": "You are a reviewer.\n", "ws/.qwen/agents/map.md": agent("map", "{{purpose}}")},
        {"ws/.qwen/agents/a.md": agent("user")},
        {
            "ws/.qwen/agents/a.md": agent(
                "aa", extra="executionBackend: container", body="a: b: c\n---\nLook around."
            ).replace("\n---", "\n--- ", 1)
        },
    ],
    "opencode": [{"ws/opencode.json": {"agent": {"a": {"disable": True}, "b": {"mode": "subagent"}}}}],
    "opencode2": [
        {
            "ws/opencode.json": {
                "agents": {"a": {"disabled": True}, "b": {"mode": "subagent", "permission": {"edit": "deny"}}},
                "agent": {"b": {}, "c": {"system": "{file:gone.txt}"}},
                "permissions": [{"action": "shell", "effect": "deny"}],
            },
            "ws/.opencode/agents/empty.md": "",
        }
    ],
    "vscode": [
        {
            "ws/.github/agents/bom.md": "\ufeff" + agent("bom", extra="tools: [read]"),
            "ws/.github/agents/notes.md": "# Notes\n",
            "ws/.github/agents/unnamed.md": agent(""),
            "ws/.claude/agents/a.md": agent("a", extra="tools: Read, Bash(git:*)"),
            "ws/.claude/agents/b.md": agent("b", extra=ENTRIES["deny-list"]),
            "ws/.vscode/settings.json": '{"chat.agentFilesLocations": {"more" true}}',
        }
    ],
    "copilot": [
        {
            "ws/.github/agents/README.md": "# Ours\n",
            "ws/.github/agents/a.md": agent(),
            "ws/.claude/agents/b.md": agent("b", extra=ENTRIES["deny-list"]),
        }
    ],
}


def trees(host):
    """Text that starts with `-> ` stands for a link."""
    folder, make = FOLDERS[host], role if host == "codex" else agent
    suffix = {"codex": ".toml", "deepagents": "/AGENTS.md"}.get(host, ".md")
    entries = ({} if host == "codex" else ENTRIES) | OWN_ENTRIES.get(host, {})
    texts = ({} if host == "codex" else MARKDOWN) | {name: make(name, extra=line) for name, line in entries.items()}
    texts |= {"same-1": make("same"), "same-2": make("same"), "dangling": "-> nowhere"}
    files = {f"{folder}/{name}{suffix}": text for name, text in texts.items()}
    files |= {f"{folder}/archive/parked.md": agent("parked"), f"{folder}/suffix.markdown": agent("suffix")}
    return [TRUST | tree for tree in (files, *OTHER_TREES.get(host, ()))]
