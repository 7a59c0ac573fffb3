"""Qwen Code's rules that no recorded case shows, and what is said of each."""

import msgspec
import pytest

from subagentd.hostkit.fixes import apply_fix
from subagentd.hosts.qwen.rules import markdown
from tests.support.samples import SECRET
from tests.support.scratch import agent

OURS, MINE, EXTENSIONS = "ws/.qwen/agents/a.md", "home/.qwen/agents/a.md", "home/.qwen/extensions"
KIT = {f"{EXTENSIONS}/kit/qwen-extension.json": {"name": "kit"}, f"{EXTENSIONS}/kit/agents/b.md": agent("bb", "kit")}
BROKEN = "Use when: asked"
NOTE = ("info", "not-portable")


def read(extra="", description="Finds files", name="aa", **more):
    return markdown(agent(name, description, extra, **more).encode())


def findings(parsed):
    return [(one.severity, one.code) for one in parsed.diagnostics]


@pytest.mark.parametrize(
    ("lines", "field", "value", "warning"),
    [
        ("tools:\n  - glob\n\n  # why\n  - edit", "tools", ["glob", "edit"], None),
        ("tools:\n    - glob", "tools", None, "unrestricted-tools"),
        ("tools: [glob, edit]", "tools", ["[glob", "edit]"], "invalid-field"),
        ("disallowedTools:\n- edit", "disallowed_tools", (), "unrestricted-tools"),
        ("model: fast # cheap", "model", "fast # cheap", "invalid-field"),
        ('model: "a\\"b"', "model", 'a"b', None),
        ("maxTurns: 0x10", "max_turns", 16, None),
        ("mcpServers:\n  db:\n    command: run", "mcp_servers", (), "invalid-field"),
    ],
)
def test_one_fault_changes_how_other_keys_are_read(lines, field, value, warning):
    parsed = read(lines, BROKEN)
    assert getattr(parsed.agent, field) == value
    assert findings(parsed) == [NOTE, *([("warning", warning)] if warning else [])]
    assert not warning or "line 3" in parsed.diagnostics[1].message
    fixed = apply_fix(agent("aa", BROKEN, lines).encode(), parsed.diagnostics[0])
    assert findings(markdown(fixed)) == []


@pytest.mark.parametrize(
    ("lines", "description", "code"),
    [
        ("", "Use it. Example: this\nand more of it", "truncated-value"),
        ("", '"one\ntwo"', "truncated-value"),
        ("tools:\n\t- glob", "Finds files", "unrestricted-tools"),
    ],
)
def test_a_fault_that_does_harm_in_its_own_key_is_one_warning_with_a_fix(lines, description, code):
    parsed = read(lines, description)
    assert findings(parsed) == [("warning", code)]
    assert findings(markdown(apply_fix(agent("aa", description, lines).encode(), parsed.diagnostics[0]))) == []


def test_a_space_after_the_closing_fence_cuts_the_prompt():
    parsed = markdown(b"---\nname: aa\ndescription: d\n--- \nFirst part.\n---\nSecond part.\n")
    assert (parsed.prompt.text, findings(parsed)) == ("Second part.", [("warning", "truncated-value")])


def test_a_key_that_the_line_reader_cannot_find_is_a_syntax_error():
    assert findings(markdown(b"---\nname = aa\ndescription: d\n---\nLook around.\n")) == [("error", "syntax")]


@pytest.mark.parametrize(
    ("written", "model"),
    [("true", "true"), ("4.0", "4"), ("1.50", "1.5"), ("1e21", "1e+21"), ("[a, [b, 1]]", "a,b,1"), ("''", None)],
)
def test_other_types_become_text_as_in_javascript(written, model):
    assert read(f"model: {written}").agent.model == model


def test_lengths_count_utf_16_units():
    assert read(body="🔎" * 5).agent
    assert not read(body="é" * 9).agent


@pytest.mark.parametrize(
    ("lines", "severity", "code", "words"),
    [
        (
            "tools: Grep, Read",
            "warning",
            "unknown-tool",
            "`Read` is Claude Code's name; Qwen Code calls it `read_file`",
        ),
        ("tools: [replace]", "warning", "unknown-tool", "Gemini CLI's name; Qwen Code calls it `edit`"),
        ("tools: read_file glob", "warning", "unknown-tool", "Put commas"),
        ("tools: [ReadFile, read_many_files]", "info", "unknown-tool", "`read_file` does its work"),
        ("tools: []", "warning", "unrestricted-tools", "every tool"),
        ("tools: [glob, ' ']", "error", "invalid-field", "blank"),
        ("disallowedTools: Bash", "warning", "unrestricted-tools", "`run_shell_command`"),
        ("disallowedTools: '*'", "warning", "unrestricted-tools", "denies nothing"),
        ("disallowedTools: Shell", "info", "unrestricted-tools", "`monitor`"),
        ("max_turns: 3", "warning", "unknown-field", "`maxTurns`"),
        ("memory: user", "info", "unknown-field", "Claude Code's key"),
        ("approvalMode: plan\npermissionMode: auto", "warning", "ignored-field", "`approvalMode` is set"),
        ("background: yes", "warning", "ignored-field", "`true` or `false`"),
        ("mcpServers: {db: run}", "warning", "ignored-field", "entry of `mcpServers`"),
        ("hooks: {Stop: run}", "warning", "ignored-field", "entry of `hooks`"),
        ("executor: {kind: acp, command: run, args: [1]}", "error", "invalid-field", "`executor.args`"),
        ("executor:", "error", "invalid-field", "nor any agent of its name"),
    ],
)
def test_each_fault_gets_one_diagnostic(lines, severity, code, words):
    parsed = read(lines)
    assert findings(parsed) == [(severity, code)]
    assert words in parsed.diagnostics[0].message
    assert (parsed.agent is None) == (severity == "error")


def test_a_tools_fix_replaces_only_that_name():
    parsed = read("tools: TodoWrite, Write")
    fixed = apply_fix(agent("aa", extra="tools: TodoWrite, Write").encode(), parsed.diagnostics[0])
    assert markdown(fixed).agent.tools == ["TodoWrite", "write_file"]


@pytest.mark.parametrize(
    ("lines", "access"),
    [
        ("", ("read", "write", "run")),
        ("tools: Read, Grep, Bash", ("read",)),
        ("tools: [Shell, edit]\ndisallowedTools: Edit", ("run",)),
        ("disallowedTools: write_file, edit, notebook_edit, Shell, monitor", ("read",)),
        ("executor: {kind: codex, command: run}", None),
    ],
)
def test_access_follows_the_names_that_match(lines, access):
    assert read(lines).agent.access == access


@pytest.mark.parametrize(
    ("text", "winner"),
    [
        (agent("AA", extra="executionBackend: container", body="Short"), None),
        (agent("aa", BROKEN, "executionBackend: container"), None),
        (agent("aa", extra="executor: {kind: acp, command: run}\nnote: a: b"), None),
        (agent("aa", BROKEN, "executor: {kind: acp, command: run}"), OURS),
        (agent("aa", body="Short"), MINE),
    ],
)
def test_a_refused_file_that_says_where_it_runs_blocks_its_name(scan, text, winner):
    view = scan("qwen", {OURS: text, MINE: agent("aa")})
    assert view.winners.get("aa") == winner
    assert view.codes(MINE) == ([] if winner else ["inactive"])


def test_it_blocks_a_built_in_but_no_better_rank(scan):
    files = {MINE: agent("explore", extra="executor: run")}
    assert "Explore" not in scan("qwen", files).everything
    assert scan("qwen", {OURS: agent("explore")}).winners == {"explore": OURS}


@pytest.mark.parametrize(("name", "left"), [("QWEN_CODE_SAFE_MODE", []), ("QWEN_CODE_SIMPLE", ["aa"])])
def test_variables_switch_folders_off(scratch, scan, name, left):
    view = scan("qwen", {MINE: agent("aa"), **KIT}, env={"HOME": str(scratch.home), name: "Yes"})
    assert list(view.agents) == left
    assert "Explore" in view.everything


def test_a_dead_link_among_the_extensions_stops_the_host(scratch, scan):
    scratch.link(f"{EXTENSIONS}/dead", "gone")
    view = scan("qwen", KIT)
    assert (list(view.agents), view.codes(f"{EXTENSIONS}/dead")) == (["bb"], ["host-fails"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.md", "# Café".encode("latin-1")),
        ("notes.md", "# Notes".encode("utf-16")),
        ("README.md", "---\ntitle: Our agents\n---\n"),
    ],
)
def test_a_note_gets_nothing_above_info(scan, name, content):
    view = scan("qwen", {f"ws/.qwen/agents/{name}": content})
    assert (view.agents, {one.severity for one in view.diagnostics}) == ({}, {"info"})


def test_an_agent_plugin_gives_no_agents(scan):
    plugin = f"{EXTENSIONS}/kit/plugin.json"
    assert list(scan("qwen", {**KIT, plugin: "not JSON"}).agents) == ["bb"]
    view = scan("qwen", {plugin: {"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"}})
    assert (view.agents, view.codes()) == ({}, [])


@pytest.mark.parametrize("description", ["Finds files", BROKEN])
def test_auth_in_a_copied_file_is_not_served(scan, description):
    lines = f"auth:\n  key: {SECRET}\nmcp_servers:\n  db:\n    auth:\n      client_secret: {SECRET}"
    view = scan("qwen", {OURS: agent("aa", description, lines), MINE: f"---\nauth:\n  name: {SECRET}\n---\n"})
    assert list(view.agents) == ["aa"]
    assert SECRET.encode() not in msgspec.json.encode(view.listing)


def test_extensions_and_blocking_are_followed_live(scratch, start):
    daemon = start()
    follower = daemon.follow(host="qwen")
    for path, content in KIT.items():
        scratch.save(path, content)
    follower.reaches(bb="kit")
    assert daemon.call("get", host="qwen", name="BB")["definition"]["plugin"] == "kit"
    blocker = scratch.save(OURS, agent("BB", extra="executor: run"))
    follower.reaches()
    assert "ranks higher" in str(daemon.call("explain", host="qwen", name="bb"))
    blocker.unlink()
    follower.reaches(bb="kit")
    scratch.save(f"{EXTENSIONS}/extension-enablement.json", {"kit": {"overrides": ["!{root}/*"]}})
    follower.reaches()


@pytest.mark.parametrize(
    ("rules", "is_trusted"),
    [
        ({}, False),
        ({"{root}/other": "TRUST_PARENT"}, True),
        ({"{root}/ws/a-longer-name": "TRUST_PARENT", "{root}/ws": "DO_NOT_TRUST"}, False),
        ({"{root}/w": "TRUST_FOLDER"}, False),
    ],
)
def test_only_a_trusted_project_takes_tools(scan, rules, is_trusted):
    files = {
        "home/.qwen/settings.json": {"security": {"folderTrust": {"enabled": True}}},
        "home/.qwen/trustedFolders.json": rules,
        "ws/.qwen/settings.json": {"permissions": {"deny": ["Read"]}},
    }
    assert ("read" in scan("qwen", files).everything["general-purpose"].access) != is_trusted


def test_a_built_in_with_a_list_has_no_monitor_to_fall_back_on(scan):
    agents = scan("qwen", {"home/.qwen/settings.json": {"tools": {"disabled": ["run_shell_command"]}}}).everything
    can_run = {name: "run" in agents[name].access for name in ("Explore", "review-agent", "general-purpose")}
    assert can_run == {"Explore": False, "review-agent": False, "general-purpose": True}
