import pytest

from subagentd.local import Local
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
    view = scan("all", files)
    assert (view.agents["a"].hosts, view.codes()) == ({"claude": "effective"}, [])
    (scratch / GITHUB).mkdir()
    view = scan("all")
    assert view.agents["a"].hosts == {"claude": "effective", "copilot": "rejected"}
    assert scratch.run("check", "--fix").returncode == 0
    assert list(scan("copilot").agents["a"].skills) == list(scan("claude").agents["a"].skills) == ["x", "y"]


@pytest.mark.parametrize(
    ("extra", "codes"),
    [
        ("disallowedTools: Write", ["unrestricted-tools"]),
        ("tools: Read\ndisallowedTools: Write", []),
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


def test_a_rival_of_another_name_is_followed_live(scratch, start):
    scratch.write(f"{GITHUB}/x.md", agent("ours", "project"))
    follower = start().follow(host="copilot")
    rival = scratch.write(f"{MINE}/x.md", agent("mine", "user"))
    follower.reaches(mine="user")
    settings = scratch.write("home/.copilot/settings.json", {"subagents": {"disabledSubagents": ["mine"]}})
    follower.reaches()
    rival.unlink(), settings.unlink()
    follower.reaches(ours="project")
