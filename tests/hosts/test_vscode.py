import pytest

from tests.support.scratch import CLAUDE, agent

GITHUB, SETTINGS = "ws/.github/agents", "ws/.vscode/settings.json"
LIMITED = agent(extra="tools: [read]")
ALL = ["read", "write", "run"]


@pytest.mark.parametrize(
    ("folder", "tools", "access", "unknown"),
    [
        (GITHUB, "", ALL, ["*"]),
        (GITHUB, "tools: [read, search/codebase, web, todo]", ["read"], []),
        (GITHUB, "tools: [editFiles, runCommands]", ["write", "run"], []),
        (GITHUB, "tools: [execute/getTerminalOutput, Bash, Edit, '*']", [], []),
        (GITHUB, "tools: [read, agent, vscode, db/execute, mine]", ["read"], ["agent", "vscode", "db/execute", "mine"]),
        (CLAUDE, "tools: Read, Bash(git:*), mcp__db__query, edit", ["read"], []),
        (CLAUDE, "tools: Write, Bash, Task", ["write", "run"], ["agent"]),
        (CLAUDE, "disallowedTools: Write, Edit, Bash", ALL, ["*"]),
    ],
)
def test_access(scan, folder, tools, access, unknown):
    found = scan("vscode", {f"{folder}/a.md": agent(extra=tools)}).agents["a"]
    assert (list(found.access), list(found.unknown_tools)) == (access, unknown)


@pytest.mark.parametrize(
    ("files", "view", "hosts"),
    [
        ({}, {}, ["copilot"]),
        ({SETTINGS: {}}, {}, ["copilot", "vscode"]),
        ({}, {"also_hosts": ["vscode"]}, ["copilot", "vscode"]),
        ({}, {"also_hosts": ["vscode"], "project": True}, ["copilot", "vscode"]),
        ({"ws/.subagentd.toml": 'hosts = ["vscode"]'}, {}, ["vscode"]),
        ({"ws/.subagentd.toml": 'hosts = ["copilot"]', SETTINGS: {}}, {"also_hosts": ["vscode"]}, ["copilot"]),
    ],
)
def test_one_file_is_one_definition_with_a_verdict_of_each_host_in_use(scan, files, view, hosts):
    (found,) = scan("all", files | {f"{GITHUB}/a.md": LIMITED}, **view).listing.effective
    assert (list(found.verdicts), found.origin) == (hosts, "copilot")


def test_a_limit_that_only_the_editor_loses_is_a_warning(scan):
    view = scan("all", {f"{GITHUB}/a.md": "\ufeff" + LIMITED, SETTINGS: {}})
    assert {host: list(one.access) for host, one in view.agents["a"].verdicts.items()} == {
        "copilot": ["read"],
        "vscode": ALL,
    }
    assert (view.only("unrestricted-tools").host, view.only("unrestricted-tools").severity) == ("vscode", "warning")


@pytest.mark.parametrize("view", [{}, {"also_hosts": ["vscode"]}])
def test_a_project_of_claude_codes_gets_only_notes(scan, view):
    files = {f"{CLAUDE}/a.md": agent(extra="disallowedTools: Write"), f"{CLAUDE}/team/b.md": agent("b"), SETTINGS: "{"}
    found = scan("all", files, **view)
    assert ("vscode" in found.agents["a"].hosts) == bool(view)
    assert {one.severity for one in found.diagnostics} <= {"info"}


def test_hooks_run_only_with_their_setting(scan):
    view = scan("vscode", {f"{GITHUB}/a.md": agent(extra="hooks:\n  PreToolUse:\n    - command: ./guard")})
    assert (list(view.agents["a"].programs), view.only("ignored-field").severity) == ([], "warning")
    view = scan("vscode", {SETTINGS: {"chat.useCustomAgentHooks": True}})
    assert (list(view.agents["a"].programs), view.codes()) == (["hook"], [])


def test_a_folder_at_home_that_only_the_project_names_is_the_projects(scan):
    files = {"home/mine/a.agent.md": LIMITED, SETTINGS: {"chat.agentFilesLocations": {"~/mine": True}}}
    assert scan("vscode", files).agents["a"].scope == "project"


@pytest.mark.parametrize(
    "text",
    [
        agent(extra="handoffs:\n  - label: Go\n    tools: none"),
        agent("a", "|\n  Explains this key:\n  tools: [read]"),
        agent(body="Write it so:\n\ntools: [read]"),
    ],
)
def test_the_word_tools_elsewhere_is_no_lost_limit(scan, text):
    assert scan("vscode", {f"{GITHUB}/a.md": text}).codes() == []


@pytest.mark.parametrize(("ignored", "hosts"), [("", {"vscode"}), (".vscode", set())])
def test_a_checked_package_uses_it_only_if_every_clone_does(scratch, ignored, hosts):
    scratch.write("ws/app/.github/agents/a.md", "\ufeff" + LIMITED)
    scratch.write("ws/app/.vscode/settings.json", {})
    scratch.write("ws/.gitignore", ignored)
    assert {one["host"] for one in scratch.json("check", ".")["diagnostics"]} == hosts


def test_it_comes_into_use_live(scratch, start):
    scratch.write(f"{GITHUB}/a.md", agent("a", "Use when: asked"))
    follower = start().follow()
    follower.reaches()
    scratch.write(SETTINGS, {})
    follower.reaches(a="Use when: asked")
