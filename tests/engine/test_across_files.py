"""`access-differs` and `missing-reference`."""

import json
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subagentd import limits
from subagentd.answers.table import QUERIES
from subagentd.answers.validation import overlay
from subagentd.engine.engine import Engine
from subagentd.engine.index import Index
from subagentd.hostkit.parsing.hook_commands import script_of
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.local import Local
from subagentd.protocol.messages import ListParams
from tests.support.engine import SteppedEngine
from tests.support.scratch import Scratch, agent, eventually, role

CODES = ("access-differs", "missing-reference")
CLAUDE, GEMINI, CODEX = "ws/.claude/agents/a.md", "ws/.gemini/agents/a.md", "ws/.codex/agents/a.toml"
READER = agent(extra="tools: Read, Grep")
UNLIMITED = {
    CLAUDE: agent("scout"),
    GEMINI: agent("scout"),
    "ws/.qwen/agents/a.md": agent("scout"),
    "ws/.github/agents/a.agent.md": agent("scout"),
    "ws/.opencode/agents/scout.md": agent("scout", extra="mode: subagent"),
}


def hooked(command, event="PreToolUse"):
    return agent(extra=f"hooks:\n  {event}:\n    - hooks: [{{type: command, command: {json.dumps(command)}}}]")


def across(diagnostics):
    return [one for one in diagnostics if one.code in CODES]


@pytest.fixture
def findings(scratch):
    def write_and_list(tree, **view):
        for path, text in tree.items():
            scratch.write(path, text)
        return across(Local().list(**{"workspace": ".", "project": True} | view).diagnostics)

    return write_and_list


@pytest.mark.parametrize("wider", UNLIMITED)
@pytest.mark.parametrize("kept", ["read_file", "read_file, replace", "run_shell_command, read_file"])
def test_following_the_advice_clears_the_wider_copy(scratch, findings, wider, kept):
    narrower = "ws/.qwen/agents/a.md" if wider == GEMINI else GEMINI
    tools = kept.replace("replace", "edit") if wider == GEMINI else kept
    (found,) = findings({narrower: agent("scout", extra=f"tools: [{tools}]"), wider: UNLIMITED[wider]})
    assert (scratch.relative(found.path), found.severity) == (wider, "warning")
    assert [scratch.relative(one.path) for one in found.related] == [narrower]
    line = re.search("`(.*)`", found.remedy)[1]
    assert findings({wider: UNLIMITED[wider].replace("\n---", f"\n{line}\n---")}) == []


def test_advice_adds_no_tool_for_the_web_and_minds_memory(findings):
    (found,) = findings({GEMINI: agent(extra="tools: [read_file]"), CLAUDE: agent(extra="tools: Read\nmemory: user")})
    assert found.remedy == "To narrow it, set `tools: [Read, Grep, Glob]` and remove `memory`"


@pytest.mark.parametrize("tools", ["Read", "Read, Edit", "Read, Bash"])
def test_a_limit_that_codex_cannot_keep_is_a_note(findings, tools):
    (found,) = findings({CLAUDE: agent(extra=f"tools: {tools}"), CODEX: role()})
    assert (found.host, found.severity) == ("codex", "info")


@pytest.mark.parametrize(
    "tree",
    [
        {"home/.claude/agents/a.md": READER, GEMINI: agent()},
        {CLAUDE: READER, "ws/web/.gemini/agents/a.md": agent()},
        {CLAUDE: READER, "ws/.cursor/agents/a.md": agent()},
        {CLAUDE: agent(extra="tools: Read, mcp__db__query"), GEMINI: agent()},
        {CLAUDE: agent(extra="tools: Bash"), GEMINI: agent(extra="tools: [run_shell_command, read_file]")},
        {CLAUDE: READER, CODEX: role(extra='sandbox_mode = "read-only"')},
        {CLAUDE: READER, GEMINI: agent(), "ws/.subagentd.toml": 'hosts = ["gemini"]'},
        {CLAUDE: READER, GEMINI: agent(), "ws/.subagentd.toml": 'exclude = [".claude"]'},
        {CLAUDE: hooked("true").replace("hooks:", "tools: Read\nhooks:", 1), GEMINI: agent(extra="tools: [glob]")},
        {"ws/k/.claude-plugin/plugin.json": {"name": "k"}, "ws/k/agents/a.md": READER, GEMINI: agent()},
    ],
)
def test_no_alarm_for_strangers_unknown_access_or_a_known_fault(findings, tree):
    assert findings(tree) == findings({}, project=False) == []


def test_one_hosts_view_compares_nothing(findings):
    assert findings({CLAUDE: READER, GEMINI: agent()}, host="gemini") == []


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("./x.sh --strict", "./x.sh"),
        ('"$CLAUDE_PROJECT_DIR"/a/x', "./a/x"),
        ('bash "${CLAUDE_PROJECT_DIR}/a b/x.sh" now', "./a b/x.sh"),
        ("KEY=secret /usr/bin/python3 'x.py'", "x.py"),
        ("bash scripts/guard", "scripts/guard"),
        ("uv run $HOME/x.py", "~/x.py"),
        *(
            (command, None)
            for command in (
                *("", "npm run lint", "x.sh", "bun test", "python -m a.py", "bash -c ./x.sh", "./x.sh || exit 2"),
                *("cd a && ./x.sh", "${CLAUDE_PLUGIN_ROOT}/x.sh", "'$CLAUDE_PROJECT_DIR/x.sh'", "./*.sh", '"./x.sh'),
                *("$CLAUDE_PROJECT_DIRS/x.sh", "node_modules/.bin/x", "node dist/x.js", "~bob/x.sh", "uv run"),
            )
        ),
    ],
)
def test_only_a_sure_script_is_taken_from_a_command(command, path):
    script = script_of(command, "CLAUDE_PROJECT_DIR")
    assert (script and script.path) == path


@pytest.mark.parametrize(
    ("command", "event", "effect"),
    [
        ("./hush.sh", "PreToolUse", "fails open"),
        ("python hush.py", "PreToolUse", "blocks every call"),
        ("./hush.sh", "Stop", "cannot run the hook"),
    ],
)
def test_a_missing_script_is_placed_explained_and_not_quoted(findings, command, event, effect):
    (found,) = findings({CLAUDE: hooked(command, event)})
    assert (found.severity, found.range.start.line, found.quotable) == ("warning", 5, False)
    assert effect in found.message
    assert "hush" not in repr(found)
    assert findings({"ws/hush.sh": "", "ws/hush.py": ""}) == []


def test_a_repository_learns_nothing_of_paths_outside_it(scratch, findings):
    scratch.write("home/there/x", "")
    for name in ("there", "gone"):
        scratch.link(f"ws/{name}", scratch / f"home/{name}")
        scratch.link(f"ws/{name}-and-back", f"../home/{name}/../../ws")
        for start in (name, f"{name}-and-back", f"~/{name}", f"../home/{name}", scratch / f"home/{name}"):
            assert findings({CLAUDE: hooked(f"{start}/y")}) == []
    assert len(findings({"home/.claude/agents/u.md": hooked("~/there/y").replace("name: a", "name: u")})) == 1


def test_a_file_has_a_limited_number_of_references(findings):
    names = ", ".join(f"s{number}" for number in range(500))
    assert len(findings({CLAUDE: agent(extra=f"skills: {names}")})) == limits.REFERENCES_PER_FILE


@pytest.mark.parametrize(
    "skill", ["ws/.claude/skills/s/SKILL.md", "ws/.claude/skills/other/SKILL.md", "home/.claude/commands/s.md"]
)
def test_a_missing_skill_is_a_note(findings, skill):
    (found,) = findings({CLAUDE: agent(extra="skills: [s, kit:t]")})
    assert (found.severity, found.cause) == ("info", "No skill here has the name `s`")
    assert findings({skill: agent("s")}) == []


def test_a_missing_agent_is_a_note_where_the_users_folders_are_not_read(scratch, findings):
    (found,) = findings({"ws/web/.claude/agents/a.md": agent(extra="tools: Agent(b, Explore), Read")})
    assert (found.severity, found.cause) == ("warning", "No agent has the name `b`")
    assert [one["severity"] for one in scratch.json("check", ".")["diagnostics"] if one["code"] in CODES] == ["info"]
    assert findings({"ws/.claude/agents/b.md": agent("b")}) == []


def test_a_plugin_must_have_the_agents_that_it_names_as_its_own(findings):
    caller = agent(extra="tools: Agent(k:b, k:c, b, other:d)")
    tree = {
        "ws/k/.claude-plugin/plugin.json": {"name": "k"},
        "ws/k/agents/a.md": caller,
        "ws/k/agents/b.md": agent("b"),
    }
    assert [(one.severity, one.cause) for one in findings(tree)] == [("warning", "No agent has the name `k:c`")]


def test_a_handoff_names_an_agent_or_its_file(findings):
    handoffs = "handoffs: [{agent: b}, {agent: Builder}, {agent: agent}]"
    found = findings({"ws/.github/agents/a.agent.md": agent(extra=handoffs)})
    assert [one.severity for one in found] == ["info", "info"]
    assert findings({"ws/.github/agents/b.agent.md": agent("Builder")}) == []


def test_every_way_to_ask_agrees(scratch, findings):
    saved = findings({CLAUDE: READER, GEMINI: agent(), "ws/web/.claude/agents/a.md": hooked("./x.sh")})
    assert sorted(one.code for one in saved) == list(CODES)
    for words in ((), (".",)):
        checked = scratch.json("check", *words)["diagnostics"]
        assert [one["message"] for one in checked if one["code"] in CODES] == [one.message for one in saved]
    for one in saved:
        text = (scratch / one.path).read_text()
        scratch.write(one.path, READER.replace("Read, Grep", "[]"))
        assert across(Local().validate(one.path, text, workspace=".", project=True).diagnostics) == [one]


def test_a_daemon_sees_a_script_come_and_go(scratch, start):
    scratch.write(CLAUDE, hooked("./scripts/x.sh"))
    daemon = start()

    def codes():
        return [one["code"] for one in daemon.call("list")["diagnostics"]]

    assert codes() == ["missing-reference"]
    scratch.write("ws/scripts/x.sh", "")
    eventually(lambda: codes() == [])
    shutil.rmtree(scratch / "ws/scripts")
    eventually(lambda: codes() == ["missing-reference"])


def open_view(scratch, engine_type=SteppedEngine, **more):
    engine = engine_type(DaemonOptions(system_root=str(scratch / "system")))
    view = engine.open(ViewSpec(workspace=str(scratch.workspace), env=(("HOME", str(scratch.home)),), **more))
    engine.publish(None)
    return engine, view


def test_a_save_rewrites_only_the_records_that_it_bears_on(scratch, monkeypatch):
    for name in "abcdef":
        scratch.write(f"ws/.claude/agents/{name}.md", hooked("./x.sh").replace("name: a", f"name: {name}"))
        scratch.write(f"ws/.gemini/agents/{name}.md", agent(name))
    engine, view = open_view(scratch)
    rewritten, rewrite = [], Index._rewrite
    monkeypatch.setattr(Index, "_rewrite", lambda index, path: rewritten.append(path) or rewrite(index, path))
    scratch.write(CLAUDE, READER)
    engine.catch_up(view, None)
    assert sorted(map(scratch.relative, rewritten)) == [CLAUDE, GEMINI]


TEXTS = {
    ".claude/agents/a.md": [agent(), READER, hooked("./s/x.sh"), agent(extra="tools: Agent(b)\nskills: s"), "---"],
    ".claude/agents/b.md": [agent("b"), READER, hooked("./s/x.sh")],
    ".gemini/agents/a.md": [agent(), agent(extra="tools: [glob]")],
    ".opencode/agents/a.md": [agent()],
    "opencode.json": ['{"permission": {"bash": "deny"}}'],
    ".claude/skills/t/SKILL.md": [agent("s"), agent("t")],
    "s/x.sh": [""],
    ".subagentd.toml": ['hosts = ["claude"]', 'exclude = [".gemini"]'],
}
CHANGES = st.tuples(
    st.sampled_from(["ws/", "ws/", "ws/web/", "home/"]),
    st.sampled_from([(path, text) for path, texts in TEXTS.items() for text in (None, *texts)]),
)


@settings(max_examples=max(settings().max_examples // 8, 12))
@given(st.booleans(), st.lists(st.lists(CHANGES, min_size=3, max_size=9), min_size=2, max_size=4))
def test_after_any_changes_and_drafts_a_view_equals_a_cold_scan(project, rounds):
    with Scratch() as scratch:
        live, view = open_view(scratch, project=project)
        for changes in rounds:
            for folder, (place, text) in changes:
                path = scratch / folder / place
                path.unlink(missing_ok=True) if text is None else scratch.write(path, text)
            live.cache.sweep()
            overlay(view, str(scratch / CLAUDE), hooked("./s/y.sh").encode())
            live.catch_up(view, None)
            live.publish(None)
            views = view, open_view(scratch, Engine, project=project)[1]
            ours, cold = (json.loads(QUERIES["list"](one, ListParams())) | {"revision": 0} for one in views)
            assert ours == cold
        live.close(view.spec)
        assert (len(live.cache), live.cache.parses.defects.take()) == (0, [])
