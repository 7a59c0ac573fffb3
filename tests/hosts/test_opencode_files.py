"""What OpenCode makes of one Markdown file: its YAML, its messages and fixes, its permissions and access."""

import pytest

from subagentd.hostkit.fixes import apply_fix
from subagentd.hosts.opencode.markdown import agent_file, mode_file
from tests.hosts.test_opencode import PROJECT, agent


def parse(keys, parser=agent_file):
    return parser(agent(keys).encode())


def findings(parsed):
    return [f"{one.severity} {one.code}" for one in parsed.diagnostics]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *{"010": 8, "1_0": 10, "12:30": 750, "1e3": 1000, "0x1F": 31, "-0b11": -3, "1:30.5": 90.5, ".5": 0.5}.items(),
        *((text, text) for text in ("089", "0o7", "1_", "12:70", "-.5", "no", "tRue", "2024-1-1", "=")),
        ("!!str 1", "1"),
        ("TRUE", True),
        ("~", None),
    ],
)
def test_scalars_are_those_of_js_yaml_3(written, value):
    assert parse(f"other: {written}").agent.extra == {"other": value}


@pytest.mark.parametrize(
    ("text", "found", "outcome"),
    [
        (agent("description: a: b"), ["info not-portable"], "loads"),
        (agent('description: "Use "x" when: y"'), ["warning truncated-value"], "loads"),
        (agent("prompt: p"), ["warning ignored-field"], "loads"),
        ("---YML\nsteps: 1\n---", [], "loads"),
        ("---\nsteps: 1\n", ["warning no-frontmatter"], "loads"),
        (agent("description: a: b\nvariant: 'a' b"), ["error syntax"] * 2, "refused"),
        (agent("color: #ff0000"), ["error invalid-field", "error host-fails"], "refused"),
        (agent("description: {{text}}"), ["error invalid-field", "error host-fails"], "refused"),
        (agent("tools:\n\tbash: false"), ["error invalid-field", "warning syntax", "error host-fails"], "refused"),
        (agent("x: " + "[" * 99 + "]" * 99), ["error too-large"], "refused"),
        (agent("description: @a\ntools:\n  bash: false"), ["warning syntax", "warning unrestricted-tools"], "bare"),
        (
            "\n" + agent("description: a\npermission: deny"),
            ["warning no-frontmatter", "warning unrestricted-tools"],
            "bare",
        ),
        (agent("description: !unknown a"), ["warning syntax"], "bare"),
        ("---js\n{description: run()}\n---", ["warning syntax"], "bare"),
        ('---json\n{"steps": 1,}\n---', ["warning syntax"], "bare"),
    ],
)
def test_a_file_loads_or_is_refused_or_loads_bare(text, found, outcome):
    parsed = agent_file(text.encode())
    assert findings(parsed) == found
    assert ("refused" if parsed.agent is None else "bare" if parsed.is_bare else "loads") == outcome
    assert all("OpenCode 1" in one.message for one in parsed.diagnostics)


def test_a_wrong_value_in_a_mode_stops_nothing_but_a_wrong_name_does():
    assert findings(parse("steps: 0", mode_file)) == ["error invalid-field"]
    assert findings(parse("name: 1", mode_file)) == ["error invalid-field", "error host-fails"]
    assert (mode_file(b"Bare").agent.mode, parse("name:").name) == ("primary", "null")


def test_ranges_point_into_the_file_and_not_into_its_repair():
    _, spoiled, color, _ = parse("description: a: b  \ntools: {bash: false}\ncolor: teal").diagnostics
    assert "becomes text when" in spoiled.message
    places = [(one.range.start.line, one.range.start.character, one.range.end.character) for one in (spoiled, color)]
    assert places == [(2, 7, 20), (3, 7, 11)]


@pytest.mark.parametrize(
    ("keys", "words", "fixed"),
    [
        ("tools: Read, Grep", "Claude Code's tool names", 'tools:\n  "*": false\n  read: true\n  grep: true'),
        ("tools:\n  - Glob\nsteps: 1", "`glob: true`", 'tools:\n  "*": false\n  glob: true\nsteps: 1'),
        ("tools: Read, Bash", "bash: ask", None),
        ("tools: Read, mcp__db__query", "leaves out `mcp__db__query`", None),
        ("tools: {Bash: false}", "`Bash` is Claude Code's name", "tools: {bash: false}"),
        ("tools: {bash: deny}", "`tools.bash` is text", "tools: {bash: false}"),
        ("color: blue", "as in Claude Code", 'color: "#0000ff"'),
        ("color: #ff0000", "starts a comment", 'color: "#ff0000"'),
        ("mode: Subagent", "meant `subagent`", "mode: subagent"),
        ("hidden: yes", "without quotes", "hidden: true"),
        ("steps: '5'", "not a number", "steps: 5"),
        ("description: 2024-01-01", "is a date", 'description: "2024-01-01"'),
        ("maxTurns: 3", "`maxTurns` is Claude Code's key", "steps: 3"),
        ("Description: d", "If you meant `description`", "description: d"),
        ("model: inherit", "Claude Code's aliases", None),
    ],
)
def test_a_message_names_the_cause_and_a_plain_intent_is_fixed(keys, words, fixed):
    diagnostic = parse(keys).diagnostics[0]
    assert words in diagnostic.message
    assert (diagnostic.fix and apply_fix(agent(keys).encode(), diagnostic).decode()) == (fixed and agent(fixed))
    assert not (fixed and parse(fixed).diagnostics)


def test_no_fix_grants_a_permission_or_makes_a_skipped_file_fatal(scan):
    files = {
        f"{PROJECT}/a.md": agent("description: d\npermissions: {bash: allow}"),
        f"{PROJECT}/b.md": agent("description: d\npermission: {bash: Allow}"),
        f"{PROJECT}/c.md": agent("description: a: b\nvariant: @a\ntemperature: low"),
    }
    view = scan("opencode", files)
    assert "Write `permission`" in view.only("unknown-field").message
    assert (view.codes(f"{PROJECT}/c.md").count("syntax"), [one.fix for one in view.diagnostics if one.fix]) == (2, [])


@pytest.mark.parametrize(
    ("keys", "access", "found"),
    [
        ("textVerbosity: low\ntop_k: 4\nservice_tier: flex", "read write run", []),
        ("permission: ask", "read write run", []),
        ("permission: deny", "", []),
        ("tools: {'*': false, grep: true, my_server_tool: true}", "read", []),
        ("permission: {bash: {'*': deny, 'git *': ask}, edit: deny}", "read run", []),
        ("permission: {bash: {'*': deny, 'rm *': deny}, 'e*': deny}", "read run", []),
        ("permission: {edit: allow, bash: ask, '*': deny}", "", ["warning ignored-field"]),
        ("permission: {bash: {'rm *': deny, '*': deny}}", "read write", ["info ignored-field"]),
        ("permission: {write: deny}", "read write run", ["warning unrestricted-tools"]),
        ("permission: {write: deny, edit: deny}", "read run", ["info unknown-tool"]),
        ("permission: {'*': deny, Read: allow}", "", ["warning unknown-tool"]),
        ("tools: {write: false, edit: true}", "read write run", ["warning unrestricted-tools"]),
        ("tools: {write: true, edit: false}", "read run", ["warning ignored-field"]),
        ("disallowedTools: Write", "read write run", ["warning unrestricted-tools"]),
        ("permissionMode: plan", "read write run", ["warning unrestricted-tools"]),
        ("disallowedTools: Write\npermission: {edit: deny}", "read run", []),
    ],
)
def test_access_and_the_limits_that_are_lost(keys, access, found):
    parsed = parse(keys)
    assert (" ".join(parsed.agent.access), findings(parsed)) == (access, found)
