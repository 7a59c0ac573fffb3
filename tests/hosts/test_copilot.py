import msgspec
import pytest

from subagentd.engine.engine import Engine
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.local import Local
from tests.support.samples import SECRET
from tests.support.scratch import CLAUDE, agent

GITHUB, MINE = "ws/.github/agents", "home/.copilot/agents"


@pytest.mark.parametrize(
    ("tools", "access"),
    [
        ("", ["read", "write", "run"]),
        ("tools: [read, search]", ["read"]),
        ("tools: Read, Edit, Bash", ["read", "write", "run"]),
        ("tools: Bash(ls:*)", []),
        ("tools: []", []),
    ],
)
def test_access(scan, tools, access):
    assert list(scan("copilot", {f"{GITHUB}/a.md": agent(extra=tools)}).agents["a"].access) == access


@pytest.mark.parametrize(
    ("extra", "severities"),
    [
        ("tools: [create_file, run_in_terminal]", ["warning"]),
        ("tools: Read Grep", ["warning"]),
        ("tools: [raed]", ["warning"]),
        ("tools: [usages, problems]\ntarget: vscode", ["info"]),
        ("tools: [read, usages, problems, execute/sendToTerminal]", ["info"]),
        ("tools: [read, get_issue]", []),
        ("tools: [github/get_issue]", []),
        ("tools: [list_directory, run_shell_command]", ["warning"]),
        ("tools: [atlassian]", []),
        ("tools: [agent]", []),
        ("tools: []", []),
    ],
)
def test_names_that_match_no_tool_are_a_warning_only_if_none_is_left(scan, extra, severities):
    found = scan("copilot", {f"{GITHUB}/a.md": agent(extra=extra)}).diagnostics
    assert [(one.code, one.severity) for one in found] == [("unknown-tool", one) for one in severities]


def test_a_file_that_loses_its_id_is_shadowed_and_frees_its_name(scan, scratch):
    files = {f"{MINE}/x.md": agent("mine"), f"{GITHUB}/x.md": agent("ours"), f"{CLAUDE}/y.md": agent("ours")}
    view = scan("copilot", files)
    assert view.winners == {"mine": f"{MINE}/x.md", "ours": f"{CLAUDE}/y.md"}
    assert [one.shadowed_by for one in view.listing.shadowed] == [view.agents["mine"].id]
    assert view.codes() == view.codes(f"{GITHUB}/x.md") == ["name-collision"]
    explained = Local().explain("ours", host="copilot", workspace=scratch.workspace).hosts["copilot"]
    assert "both have the id `x`" in explained.candidates[-1].reason


def test_a_disabled_agent_still_takes_its_id(scan):
    files = {f"{MINE}/x.md": agent("mine"), f"{GITHUB}/x.md": agent("ours")}
    view = scan("copilot", files | {"home/.copilot/settings.json": {"subagents": {"disabledSubagents": ["mine"]}}})
    assert (view.agents, view.codes()) == ({}, ["inactive", "inactive"])


def test_of_two_paths_to_one_file_only_one_counts(scan, scratch):
    scratch.link(f"{GITHUB}/b.md", scratch.write(f"{GITHUB}/a.md", "---\ndescription: d\n---\n"))
    assert list(scan("copilot").agents) == ["a"]


def test_it_reads_claude_codes_folder_only_when_it_is_in_use(scan, scratch):
    files = {f"{CLAUDE}/a.md": agent(extra="skills: x, y"), "ws/.github/workflows/ci.yml": ""}
    files |= {f"ws/.claude/skills/{name}/SKILL.md": agent(name) for name in "xy"}
    view = scan("all", files)
    assert (view.agents["a"].hosts, view.codes()) == ({"claude": "effective"}, [])
    (scratch / GITHUB).mkdir()
    view = scan("all")
    assert view.agents["a"].hosts == {"claude": "effective", "copilot": "rejected"}
    assert (view.only("invalid-field").severity, view.only("invalid-field").lowered_from) == ("info", "error")
    scratch.write(f"{GITHUB}/b.md", agent("b"))
    assert scratch.run("check", "--fix").returncode == 0
    assert list(scan("copilot").agents["a"].skills) == list(scan("claude").agents["a"].skills) == ["x", "y"]


@pytest.mark.parametrize(
    ("extra", "codes"),
    [
        ("disallowedTools: Write", ["unrestricted-tools"]),
        ("tools: Read\ndisallowedTools: Write", []),
        ("tools: [web]\ndisallowedTools: WebFetch", ["unrestricted-tools"]),
        ("tools: [execute]\ndisallowedTools: '*'", ["unrestricted-tools"]),
        ("tools: [read, execute]\nallowed-tools: Read", ["unrestricted-tools"]),
        ("tools: '*'\nallowed-tools: Read", ["unrestricted-tools"]),
        ("tools: [read]\nallowed-tools: Read, Bash", []),
        ("color: #ff0000", []),
        ("color: red\nmodel: “m”", ["invalid-field"]),
        ("mcpServers: {}", ["unknown-field"]),
        ("user-invokable: false", ["unknown-field"]),
        ("models: [a]", ["unknown-field"]),
        ("github: {toolsets: all}", ["invalid-field"]),
        ("hooks: {Stop: [{exec: a, bash: b}]}", ["invalid-field"]),
        ("hooks: {preToolUse: [{type: http, url: x}]}", []),
        ("mcp-servers: {db: {command: a, args: [], tools: [], env: {PORT: 80}}}", ["invalid-field"]),
        ("hooks: {Stop: []}\nhooks: {}", ["syntax"]),
    ],
)
def test_fields(scan, extra, codes):
    assert scan("copilot", {f"{GITHUB}/a.md": agent(extra=extra)}).codes() == codes


@pytest.mark.parametrize(
    ("extra", "codes"),
    [("mcpServers: [db]", []), ("initialPrompt: Fix #1", []), ("reasoningEffort: high", ["unknown-field"])],
)
def test_in_claude_codes_folder_only_its_keys_are_excused(scan, extra, codes):
    assert scan("copilot", {f"{CLAUDE}/a.md": agent(extra=extra)}).codes() == codes


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("notes.md", "# Café".encode("latin-1"), "encoding"),
        ("README.md", "---\ntitle: Our agents\n---\n", "missing-field"),
        ("a.md", "---\ntarget: vscode\ndescription: Has no closing fence\n", "no-frontmatter"),
        ("a.md", agent("general-purpose", extra="target: vscode"), "invalid-field"),
    ],
)
def test_a_refused_note_or_file_for_vs_code_is_no_alarm(scan, name, content, code):
    view = scan("copilot", {f"{GITHUB}/{name}": content})
    assert (view.agents, view.only(code).severity) == ({}, "info")
    assert {one.severity for one in view.diagnostics} == {"info"}


def test_auth_in_a_copied_file_is_not_served(scan):
    view = scan("copilot", {f"{GITHUB}/a.md": agent(extra=f"mcp_servers: {{db: {{auth: {{key: {SECRET}}}}}}}")})
    assert view.agents["a"].extra == {"mcp_servers": {"db": {"auth": {"key": "***"}}}}
    assert SECRET.encode() not in msgspec.json.encode(view.listing)


def test_the_git_folder_is_watched_only_once_copilot_may_be_in_use(scratch):
    def looks_for_head():
        spec = ViewSpec(workspace=str(scratch.workspace), env=(("HOME", str(scratch.home)),))
        view = Engine(DaemonOptions(system_root=str(scratch / "system"))).open(spec)
        return str(scratch / "ws/.git/HEAD") in {node.path for node in view.nodes()}

    assert not looks_for_head()
    scratch.write(f"{GITHUB}/a.md", agent())
    assert looks_for_head()


def test_the_merged_view_walks_past_an_empty_git_folder_too(scan, scratch):
    (scratch / "ws/package/.git").mkdir(parents=True)
    view = scan("all", {f"{GITHUB}/a.md": agent()}, workspace=scratch / "ws/package")
    assert view.agents["a"].hosts == {"copilot": "effective"}


@pytest.mark.parametrize("has_empty_git_folder", [False, True])
def test_a_checked_folder_is_not_judged_by_the_folders_above_it(scratch, has_empty_git_folder):
    scratch.write("above/.github/agents/x.md", agent("outer"))
    scratch.write("above/own/.github/agents/y.md", agent("y"))
    scratch.write("above/own/.claude/agents/x.md", agent("inner"))
    if has_empty_git_folder:
        (scratch / "above/own/.git").mkdir()
    checked = scratch.json("check", ".", cwd=scratch / "above/own")
    assert (checked["files"], checked["diagnostics"]) == (2, [])


def test_a_rival_of_another_name_is_followed_live(scratch, start):
    scratch.write(f"{GITHUB}/x.md", agent("ours", "project"))
    follower = start().follow(host="copilot")
    rival = scratch.write(f"{MINE}/x.md", agent("mine", "user"))
    follower.reaches(mine="user")
    settings = scratch.write("home/.copilot/settings.json", {"subagents": {"disabledSubagents": ["mine"]}})
    follower.reaches()
    rival.unlink(), settings.unlink()
    follower.reaches(ours="project")
