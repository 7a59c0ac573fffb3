"""One verdict for each file and host, as data."""

import pytest

from subagentd.local import Local
from tests.support.scratch import CLAUDE, CODEX, USER, VTCODE, agent, role

OPENCODE = "ws/.opencode/agents"
COLON = agent(description="Example: this")
DENY = {"permissions": {"deny": ["Agent(a)"]}}


def listing(scratch, files, **view):
    for path, content in files.items():
        scratch.write(path, content)
    return Local().list(workspace=".", **view)


@pytest.mark.parametrize("merged", [True, False])
@pytest.mark.parametrize(
    ("host", "files", "state", "outcome", "code", "decided_by"),
    [
        ("claude", {f"{CLAUDE}/a.md": agent()}, "effective", "loads", None, None),
        ("claude", {f"{USER}/a.md": agent(), f"{CLAUDE}/a.md": agent()}, "shadowed", "shadowed", None, 1),
        (
            "claude",
            {f"{CLAUDE}/a.md": agent(), "ws/.claude/settings.json": DENY},
            "unloaded",
            "inactive",
            "inactive",
            1,
        ),
        ("claude", {f"{CLAUDE}/a.md": "---\nname: a\n---\n"}, "unloaded", "rejected", "missing-field", None),
        ("claude", {f"{CLAUDE}/a.md": ""}, "unloaded", "rejected", "no-frontmatter", None),
        ("claude", {f"{CLAUDE}/a.md": agent(extra="tools: read")}, "effective", "cannot-start", "cannot-start", None),
        ("codex", {f"{CODEX}/a.md": agent()}, "unloaded", "rejected", "misplaced", None),
        ("vtcode", {f"{VTCODE}/a.md": agent(), f"{VTCODE}/b.md": COLON}, "effective", "blocked", "host-fails", 1),
        (
            "opencode",
            {"home/.config/opencode/agents/a.md": agent(), f"{OPENCODE}/a.md": agent()},
            "shadowed",
            "merged",
            None,
            1,
        ),
    ],
)
def test_the_first_files_verdict(scratch, merged, host, files, state, outcome, code, decided_by):
    paths = list(files)
    found = listing(scratch, files, host="all" if merged else host)
    (definition,) = (one for one in getattr(found, state) if scratch.relative(one.path) == paths[0])
    verdict = definition.verdicts[host]
    assert (definition.state, verdict.outcome, verdict.code) == (state, outcome, code)
    assert scratch.relative(verdict.decided_by) == (decided_by and paths[decided_by])
    assert bool(verdict.reason) == (outcome != "loads")


def test_effective_is_the_copy_that_runs(scratch):
    files = {"ws/.github/agents/a.md": agent(extra="tools: [read]"), "home/.copilot/agents/a.md": agent()}
    found = listing(scratch, files)
    assert [one.scope for one in (*found.effective, *found.shadowed)] == ["user", "project"]
    assert found.shadowed[0].shadowed_by == found.effective[0].id
    assert "read-only" not in scratch.run("show", "a").stdout


def test_a_file_that_does_not_load_is_shown_on_request(scratch):
    scratch.write(f"{CODEX}/a.toml", role())
    shown = scratch.run("show", "a", "--host", "codex").stdout
    assert "Finds files" in shown
    assert "Codex: inactive" in shown


def test_a_note_is_no_agent(scratch):
    assert listing(scratch, {f"{CLAUDE}/README.md": "# Ours\n"}).unloaded == []


def test_neighbours_hear_that_they_are_blocked_and_freed(scratch, start):
    scratch.write(f"{OPENCODE}/a.md", agent())
    daemon = start()
    follower = daemon.follow()

    def outcomes():
        return [one["verdicts"]["opencode"]["outcome"] for one in follower.definitions.values()]

    bad = scratch.save(f"{OPENCODE}/b.md", agent("b", extra="color: blue"))
    follower.until(lambda: outcomes() == ["blocked"])
    bad.unlink()
    follower.until(lambda: outcomes() == ["loads"] and not follower.unloaded)


@pytest.mark.parametrize(
    ("more", "counts"),
    [
        ({}, False),
        ({"home/.vtcode/agents/own.md": agent("own")}, False),
        ({f"{VTCODE}/own.md": agent("own")}, True),
        ({"ws/.subagentd.toml": 'hosts = ["claude", "vtcode"]'}, True),
    ],
)
def test_a_tool_that_only_borrows_brings_no_error(scratch, more, counts):
    (scratch / "ws/.vtcode").mkdir()
    found = listing(scratch, {f"{CLAUDE}/a.md": COLON, **more})
    theirs = {(one.severity, one.lowered_from) for one in found.diagnostics if one.host == "vtcode"}
    assert theirs == {("error", None) if counts else ("info", "error")}
    checked = scratch.run("check")
    assert (checked.returncode, "`hosts`" in checked.stdout) == (int(counts), not counts)


def test_a_borrower_gets_a_column_only_where_it_adds_something(scratch):
    scratch.write("ws/.cursor/rules/a.mdc", "Be brief.\n")
    scratch.write("home/.copilot/config.json", "{}")
    scratch.write(f"{CLAUDE}/a.md", agent())
    assert scratch.run("list").stdout.split()[:5] == ["NAME", "SCOPE", "ACCESS", "CLAUDE", "DESCRIPTION"]
    scratch.write(f"{CLAUDE}/a.md", agent(extra="disallowedTools: Bash, Write, Edit, NotebookEdit"))
    assert "COPILOT" in scratch.run("list").stdout


def test_the_projects_hosts_narrow_a_live_view(scratch, start):
    scratch.write(f"{CLAUDE}/a.md", agent("a", "one"))
    scratch.write(f"{VTCODE}/b.md", agent("b", "two"))
    follower = start().follow()
    config = scratch.save("ws/.subagentd.toml", 'hosts = ["claude"]')
    follower.reaches(a="one")
    config.unlink()
    follower.reaches(a="one", b="two")


@pytest.mark.parametrize(
    ("extra", "can_run"),
    [
        ("hooks: {Stop: [{hooks: [{type: command, command: make}]}]}", True),
        ("mcpServers: [{db: {command: db}}]", True),
        ("mcpServers: [db]", False),
    ],
)
def test_an_agent_that_runs_programs_or_has_unknown_tools_is_not_read_only(scratch, extra, can_run):
    scratch.write(f"{CLAUDE}/a.md", agent(extra=f"tools: Read, mcp__db__query\n{extra}"))
    scratch.write(f"{CLAUDE}/b.md", agent("b", extra="tools: Read"))
    assert ["read-only" in scratch.run("show", name).stdout for name in "ab"] == [False, True]
    assert [one["name"] for one in scratch.json("list", "--can", "run")["effective"]] == ["a"] * can_run


def test_explain_names_the_setting_that_takes_a_tool_away(scratch):
    scratch.write(f"{OPENCODE}/a.md", agent())
    scratch.write("ws/opencode.json", '{\n"permission": {"bash": "deny"}}')
    assert "opencode.json:2 denies `bash`" in scratch.run("explain", "a").stdout
