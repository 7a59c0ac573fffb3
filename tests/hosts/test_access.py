"""What an agent can do beyond its tool list: programs, unknown tools, and the settings that change it."""

import json

import pytest

from subagentd import limits
from subagentd.engine import index

FULL = ["read", "write", "run"]
PATHS = {
    "claude": "ws/.claude/agents/ab.md",
    "copilot": "ws/.github/agents/ab.md",
    "gemini": "home/.gemini/agents/ab.md",
    "qwen": "ws/.qwen/agents/ab.md",
    "opencode": "ws/.opencode/agents/ab.md",
    "vtcode": "ws/.vtcode/agents/ab.md",
}
HOOK = "hooks: {Stop: [{hooks: [{type: command, command: make}]}]}"
ROLE = 'name = "ab"\ndescription = "d"\ndeveloper_instructions = "p"\n'


def text(*lines, name="ab"):
    return "\n".join(("---", f"name: {name}", "description: d", *lines, "---", "Look around here.\n"))


def files(host, *lines):
    return {"home/.codex/agents/ab.toml": ROLE + "\n".join(lines)} if host == "codex" else {PATHS[host]: text(*lines)}


def spread(settings):
    """With each key and item on a line of its own."""
    return settings if isinstance(settings, str) else json.dumps(settings, indent=1)


def line_at(scratch, place):
    return (scratch / scratch.relative(place.path)).read_text().splitlines()[place.range.start.line].strip(" ,")


@pytest.fixture
def influences(scratch, monkeypatch):
    """By agent, as the last scan left them: each as its line, its phrase and its effect."""
    seen, resolve = {}, index.resolve

    def recording(*arguments):
        standings = resolve(*arguments)
        seen.update((one.found.name, one.found.influences) for one in standings.values() if one.state == "effective")
        return standings

    monkeypatch.setattr(index, "resolve", recording)
    return lambda name="ab": [(one.path and line_at(scratch, one), one.phrase, one.effect) for one in seen[name]]


@pytest.mark.parametrize(
    ("host", "lines", "programs", "unknown"),
    [
        ("claude", ["tools: Read, WebFetch, LS, BashOutput, bash"], [], []),
        ("claude", ["tools: Read", HOOK], ["hook"], []),
        ("claude", ["tools: Read", "hooks: {Stop: [{hooks: [{type: prompt, prompt: p}]}]}"], [], []),
        ("claude", ["tools: Read", "hooks: {Stopp: [{hooks: [{type: command, command: make}]}]}"], [], []),
        (
            "claude",
            ["tools: Read", "hooks: {Stop: [{hooks: [{type: mcp_tool, server: s, tool: t}]}]}"],
            [],
            ["mcp__s__t"],
        ),
        (
            "claude",
            ["tools: Read", "mcpServers: [web, {db: {command: x}}]"],
            ["mcp-server"],
            ["mcp__web__*", "mcp__db__*"],
        ),
        ("claude", ["tools: Read", "mcpServers: [{db: {type: http, url: 'https://x.invalid'}}]"], [], ["mcp__db__*"]),
        ("claude", ["tools: Read, Task, REPL, Novel, mcp__db"], [], ["Agent", "REPL", "Novel", "mcp__db"]),
        ("claude", ["tools: Read, Agent, mcp__db__q", "disallowedTools: Agent, mcp__*"], [], []),
        ("claude", ["disallowedTools: Bash, Write, Edit, NotebookEdit"], [], ["*"]),
        ("copilot", ["tools: [read, fetch, problems, read/problems, 'edit/*', 'shell(git:*)']"], [], []),
        ("copilot", ["tools: [read, agent, 'db/*', novel]"], [], ["agent", "db/*", "novel"]),
        ("copilot", ["tools: [read]", "github: {toolsets: [repos]}"], [], ["github/*"]),
        ("copilot", ["tools: [read]", "hooks: {agentStop: [{bash: make}]}"], ["hook"], []),
        (
            "copilot",
            ["tools: [read]", "mcp-servers: {db: {command: x, args: [], tools: []}}"],
            ["mcp-server"],
            ["db/*"],
        ),
        ("gemini", ["tools: [read_file, web_fetch, invoke_agent]"], [], []),
        ("gemini", ["tools: [read_file, discovered_tool_x, mcp_db_q]"], [], ["discovered_tool_x", "mcp_db_q"]),
        ("gemini", ["tools: [read_file]", "mcp_servers: {db: {command: x}}"], ["mcp-server"], ["mcp_db_*"]),
        ("qwen", ["tools: read_file, web_fetch, Bash"], [], []),
        (
            "qwen",
            ["tools: read_file, Task, tool_call, mcp__db__q", HOOK],
            ["hook"],
            ["agent", "mcp__db__q", "tool_call"],
        ),
        ("opencode", ["permission: {'*': deny, read: allow, webfetch: allow}"], [], []),
        ("opencode", ["permission: {'*': deny, read: allow, task: ask, 'db_*': allow}"], [], ["task", "db_*"]),
        ("opencode", ["permission: {edit: deny, bash: deny}"], [], ["*"]),
        ("vtcode", ["tools: code_search, web_fetch"], [], []),
        ("vtcode", ["tools: code_search, write_stdin, novel", "mode: all", HOOK], ["hook"], ["write_stdin", "novel"]),
    ],
)
def test_a_reader_may_have_programs_and_unknown_tools(scan, host, lines, programs, unknown):
    agent = scan(host, files(host, *lines)).agents["ab"]
    assert (list(agent.access), list(agent.programs), list(agent.unknown_tools)) == (["read"], programs, unknown)


def test_what_a_host_ignores_starts_no_program(scan, scratch):
    codex = scan("codex", files("codex", "[mcp_servers.db]", 'command = "x"')).agents["ab"]
    assert (list(codex.programs), list(codex.unknown_tools)) == ([], ["*"])
    scratch.write("kit/ab.md", text("tools: Read", HOOK, "mcpServers: [{db: {command: x}}]"))
    directories = [{"host": "claude", "scope": "plugin", "path": str(scratch / "kit")}]
    (in_plugin,) = scan("claude", directories=directories).agents.values()
    assert (list(in_plugin.programs), list(in_plugin.unknown_tools)) == ([], [])


@pytest.mark.parametrize(
    ("tools", "access", "severities"),
    [
        ("[read, db/execute]", ["read", "run"], ["warning"]),
        ("[github/search]", ["read"], ["info"]),
        ("[bash, db/execute, edit/editFiles]", ["write", "run"], []),
        ("[rg, apply_patch]", ["read", "write"], []),
        ("[Read_File, runTasks]", [], []),
    ],
)
def test_copilot_matches_what_follows_the_last_slash(scan, tools, access, severities):
    view = scan("copilot", files("copilot", f"tools: {tools}"))
    assert list(view.agents["ab"].access) == access
    assert [one.severity for one in view.diagnostics if one.code == "unrestricted-tools"] == severities


def test_a_copilot_file_narrows_the_built_in_of_its_name(scan, influences):
    assert list(scan("copilot").everything["explore"].access) == ["read", "run"]
    view = scan("copilot", {"ws/.github/agents/explore.agent.md": text("tools: [read, edit]", name="explore")})
    assert list(view.everything["explore"].access) == ["read"]
    assert influences("explore") == [("tools: [read, edit]", "limits the tools of `explore`", "narrows")]


GEMINI, POLICY = "home/.gemini/settings.json", "home/.gemini/policies/a.toml"
QWEN, QWEN_PROJECT = "home/.qwen/settings.json", "ws/.qwen/settings.json"
OPENCODE, OPENCODE_USER = "ws/opencode.json", "home/.config/opencode/opencode.json"
DENY_SHELL = '[[rule]]\ntoolName = ["run_shell_command"]\ndecision = "deny"\npriority = 100\n'
NO_SHELL = ["read", "write"]


@pytest.mark.parametrize(
    ("host", "lines", "settings", "access", "wanted"),
    [
        (
            "gemini",
            [],
            {GEMINI: {"tools": {"exclude": ["write_file", "ShellTool"]}}},
            NO_SHELL,
            [('"ShellTool"', "excludes `run_shell_command`", "narrows")],
        ),
        (
            "gemini",
            [],
            {GEMINI: {"tools": {"core": ["glob"]}}},
            ["read"],
            [('"core": [', "keeps only the tools that it names", "narrows")],
        ),
        (
            "gemini",
            [],
            {POLICY: DENY_SHELL},
            NO_SHELL,
            [('toolName = ["run_shell_command"]', "denies `run_shell_command`", "narrows")],
        ),
        ("gemini", [], {POLICY: DENY_SHELL + 'commandPrefix = "rm"'}, FULL, []),
        ("gemini", [], {POLICY: DENY_SHELL + 'modes = ["plan"]'}, FULL, []),
        ("gemini", [], {POLICY: DENY_SHELL + "[[rule]]"}, FULL, []),
        ("gemini", [], {POLICY: DENY_SHELL + DENY_SHELL.replace("deny", "allow").replace("100", "101")}, FULL, []),
        ("gemini", [], {POLICY: DENY_SHELL, GEMINI: {"tools": {"allowed": ["run_shell_command(git)"]}}}, FULL, []),
        ("gemini", [], {"ws/.gemini/settings.json": {"tools": {"exclude": ["ShellTool"]}}}, FULL, []),  # not trusted
        (
            "qwen",
            ["tools: write_file, monitor"],
            {QWEN: {"tools": {"exclude": ["Write"]}}, QWEN_PROJECT: {"permissions": {"deny": ["Bash"]}}},
            [],
            [('"Write"', "denies `write_file`", "narrows"), ('"Bash"', "denies `run_shell_command`", "narrows")],
        ),
        (
            "qwen",
            ["tools: ListFiles"],
            {QWEN: {"tools": {"listDirectory": {"enabled": True}}}},
            ["read"],
            [('"enabled": true', "enables `list_directory`", "widens")],
        ),
        ("qwen", ["disallowedTools: read_file, glob, grep_search, zoom_image"], {}, ["write", "run"], []),
        ("qwen", [], {QWEN: {"tools": {"eager": ["read_file"], "core": []}}}, FULL, []),
        (
            "qwen",
            [],
            {QWEN: {"security": {"folderTrust": {"enabled": True}}}, QWEN_PROJECT: {"permissions": {"deny": ["Bash"]}}},
            FULL,
            [],
        ),
        (
            "codex",
            [],
            {"home/.codex/config.toml": "[features]\nshell_tool = false"},
            NO_SHELL,
            [("shell_tool = false", "turns off the shell", "narrows")],
        ),
        (
            "opencode",
            [],
            {OPENCODE: {"tools": {"bash": False, "read": True}}},
            NO_SHELL,
            [('"bash": false', "denies `bash`", "narrows")],
        ),
        ("opencode", ["permission: {bash: ask}"], {OPENCODE: {"permission": {"bash": "deny"}}}, FULL, []),
        (
            "opencode",
            [],
            {OPENCODE_USER: {"permission": "deny"}, OPENCODE: {"tools": {"edit": True}}},
            [],
            [('"permission": "deny"', "denies every tool", "narrows")],
        ),
        (
            "opencode",
            [],
            {
                OPENCODE_USER: {"permission": {"bash": "deny"}},
                OPENCODE: {"permission": {"bash": {"curl secret": "ask"}}},
            },
            FULL,
            [('"curl secret": "ask"', "asks before some calls of `bash`", "widens")],
        ),
        (
            "opencode",
            ["permission: {bash: deny}"],
            {"ws/.opencode/opencode.json": {"agent": {"ab": {"permission": {"bash": "allow", "edit": "deny"}}}}},
            ["read"],
            [('"edit": "deny"', "denies `edit`", "narrows")],
        ),
    ],
)
def test_settings_change_access_and_say_where(scan, influences, host, lines, settings, access, wanted):
    view = scan(host, files(host, *lines) | {path: spread(content) for path, content in settings.items()})
    assert (list(view.agents["ab"].access), influences()) == (access, wanted)


def test_opencode_serves_the_rules_that_finally_apply(scan, influences):
    top = {"permission": {"bash": {"*": "ask", "rm *": "deny", "ls": "deny"}, "edit": "ask", "webfetch": "deny"}}
    view = scan(
        "opencode", files("opencode", "permission: {bash: {ls: allow}, webfetch: deny}") | {OPENCODE: spread(top)}
    )
    rules = view.agents["ab"].permissions
    assert (rules.allow, rules.ask, rules.deny) == (["bash(ls)"], ["bash", "edit"], ["bash(rm *)", "webfetch"])
    assert ('"edit": "ask"', "asks before `edit`", "narrows") in influences()
    assert ('"edit": "ask"', "asks before `edit`", "widens") in influences("explore")


@pytest.mark.parametrize(
    ("value", "access"), [('{"bash": "allow"}', FULL), ('{"edit": "deny"}', ["read"]), ("{", None)]
)
def test_opencodes_variable_is_laid_over_the_files(scan, scratch, value, access):
    tree = files("opencode") | {OPENCODE: '{"permission": {"bash": "deny"}}'}
    agent = scan("opencode", tree, env={"HOME": str(scratch.home), "OPENCODE_PERMISSION": value}).agents["ab"]
    assert (agent.access and list(agent.access)) == access


@pytest.mark.parametrize(
    "bad", [{"permission": {"bash": "no"}}, {"permission": ["bash"]}, {"tools": {"bash": "false"}}]
)
def test_a_bad_top_level_value_stops_opencode(scan, bad):
    view = scan("opencode", files("opencode") | {OPENCODE: spread(bad)})
    assert view.codes(OPENCODE) == ["host-fails", "invalid-field"]


def test_too_many_top_level_rules_leave_access_unknown(scan):
    rules = {"bash": dict.fromkeys(map(str, range(limits.PERMISSION_RULES + 1)), "ask")}
    view = scan("opencode", files("opencode") | {OPENCODE: spread({"permission": rules})})
    assert (view.agents["ab"].access, view.codes(OPENCODE)) == (None, ["too-large"])


@pytest.mark.parametrize(
    ("host", "path", "settings", "line"),
    [
        ("claude", "ws/.claude/settings.json", {"permissions": {"deny": ["Bash", "Agent(ab)"]}}, '"Agent(ab)"'),
        ("claude", "ws/.claude/settings.json", {"permissions": {"deny": ["Agent(x)", "Task"]}}, '"Task"'),
        ("copilot", "home/.copilot/settings.json", {"subagents": {"disabledSubagents": ["x", "ab"]}}, '"ab"'),
        ("gemini", GEMINI, {"agents": {"overrides": {"ab": {"enabled": False}}}}, '"enabled": false'),
        ("gemini", GEMINI, {"agents": {"overrides": {"ab": {"tools": []}}}}, '"tools": []'),
        ("gemini", GEMINI, {"experimental": {"enableAgents": False}}, '"enableAgents": false'),
        ("opencode", OPENCODE, {"agent": {"ab": {"disable": True}}}, '"disable": true'),
        ("codex", "home/.codex/config.toml", "[agents]\nenabled = false", "enabled = false"),
        ("vtcode", "ws/vtcode.toml", "[subagents]\nenabled = false", "enabled = false"),
    ],
)
def test_an_inactive_agent_points_at_the_line_that_turns_it_off(scan, scratch, host, path, settings, line):
    view = scan(host, files(host) | {path: spread(settings)})
    assert {line_at(scratch, one.related[0]) for one in view.diagnostics if one.code == "inactive"} == {line}
