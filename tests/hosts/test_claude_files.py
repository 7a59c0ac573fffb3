"""What Claude Code makes of one file: its tools, its hooks, and the YAML that only it accepts or refuses."""

import pytest

from subagentd.catalog import CATALOG
from subagentd.formats.text import Lines
from subagentd.hostkit.fixes import apply_fix
from subagentd.hosts import HOSTS
from subagentd.hosts.claude import rules
from tests.support.scratch import CLAUDE, agent

ALL = "read write run"
VERSION = CATALOG["claude"].version


def read(extra="", **more):
    return rules.markdown(agent(extra=extra, **more).encode())


def marked(text, diagnostic):
    lines = Lines(text)
    return text[lines.offset(diagnostic.range.start) : lines.offset(diagnostic.range.end)]


# The keys and the access. Then the one diagnostic: its severity, its code, the text that it marks, and words of it.
REPORTED = [
    ("tools: read, grep", "", "error", "cannot-start", "read", "`Read` for `read`, `Grep` for `grep`"),
    ("tools: Read;Grep", "", "error", "cannot-start", "Read;Grep", "commas"),
    ("tools: LS", "", "error", "cannot-start", "LS", "`Glob`"),
    ("tools: ExitPlanMode", "", "error", "cannot-start", "ExitPlanMode", VERSION),
    ("tools: Bash(a:*)\ndisallowedTools: Bash(a b:*)", "", "error", "cannot-start", "Bash(a:*)", "all of `Bash`"),
    ("tools: Grep, Raed", "read", "warning", "unknown-tool", "Raed", f"{VERSION} drops it. If you meant `Read`"),
    ("tools:\n  - Read\n  - run_shell_command", "read", "warning", "unknown-tool", "run_shell_command", "write `Bash`"),
    ("tools: Read, mcp__db__get_*", "read", "warning", "unknown-tool", "mcp__db__get_*", "`mcp__server__*`"),
    ("tools: Read, mcp__*", "read", "warning", "unknown-tool", "mcp__*", "`mcp__server`"),
    ("tools: Read, MultiEdit", "read", "warning", "unknown-tool", "MultiEdit", "Write `Edit`"),
    ("tools: Read, LS, TodoRead", "read", "info", "unknown-tool", "LS", "`LS`, `TodoRead` are retired"),
    ("tools: Read, LS\ndisallowedTools: Read", "", "error", "cannot-start", "LS", "either denied"),
    ("tools: Bash (git:*)", "run", "warning", "unknown-tool", "(git:*)", "`(git:*)` is not"),
    ("tools: Bash, Grep(src/**)", "run", "warning", "unrestricted-tools", "Grep(src/**)", "search anywhere"),
    ("tools: Bash(a:*), Bash(b:*)", "run", "warning", "unrestricted-tools", "Bash(a:*)", "whole tool"),
    ("tools: ''", "", "warning", "invalid-field", "tools", "no tools"),
    ("tools: 3", "", "warning", "invalid-field", "tools", "no tools"),
    ("tools:\n  - Read\n  - Bash: true", "read", "warning", "invalid-field", "Bash: true", "skips it"),
    ("tools: mcp__db", "", "info", "not-portable", "mcp__db", "only MCP tools"),
    ("tools: []\nmemory: user", "read write", "info", "unrestricted-tools", "memory", "`Write` and `Edit`"),
    ("disallowedTools: bash", ALL, "warning", "unrestricted-tools", "bash", "meant `Bash`"),
    ("disallowedTools: [Bash, '*']", ALL, "warning", "unrestricted-tools", "*", "whole list"),
    ("disallowedTools: {Bash: true}", ALL, "warning", "unrestricted-tools", "disallowedTools", "denies nothing"),
    ("disallowedTools: MultiEdit", ALL, "warning", "unrestricted-tools", "MultiEdit", "Write `Edit`"),
    ("disallowedTools: Bash(rm:*)", "read write", "warning", "invalid-field", "Bash(rm:*)", "whole tool"),
    ("disallowedTools: Write, Edit", ALL, "info", "unrestricted-tools", "Write", "NotebookEdit"),
    ("model: sonet", ALL, "warning", "invalid-field", "sonet", "`sonnet`"),
    ("model: {{MODEL}}", ALL, "warning", "ignored-field", "{{MODEL}}", "a map"),
    ("hooks:\n  preToolUse: 3", ALL, "warning", "unknown-field", "preToolUse", "`PreToolUse`"),
    ("hooks:\n  Stop: 3", ALL, "warning", "ignored-field", "3", "`Stop`"),
    ("Stop: [{hooks: []}]", ALL, "info", "ignored-field", "Stop", "under a top-level `hooks`"),
]


@pytest.mark.parametrize("row", REPORTED, ids=lambda row: row[0])
def test_one_cause_gets_one_diagnostic_at_its_place(row):
    keys, access, severity, code, place, words = row
    parsed = read(keys)
    (diagnostic,) = parsed.diagnostics
    assert list(parsed.agent.access) == access.split()
    assert (diagnostic.severity, diagnostic.code, marked(agent(extra=keys), diagnostic)) == (severity, code, place)
    assert words in diagnostic.message


@pytest.mark.parametrize(
    ("keys", "access"),
    [
        ("tools: >\n  Read,\n  Bash", "read run"),
        ("tools: Bash\ndisallowedTools: Bash(*)", ""),
        ("tools: Monitor, PowerShell\ndisallowedTools: Bash", "run"),
        ("tools: Read, Monitor\ndisallowedTools: Bash", "read"),
        ("tools: Read, Bash(git:*)\ndisallowedTools: Bash", "read"),
        ("disallowedTools: Bash, Read, mcp__*", "write"),
        ("tools: TodoWrite", ""),
        ("tools: ExitPlanMode\npermissionMode: plan", ""),
        ("tools: Read, AskUserQuestion, ListMcpResources", "read"),
        ("tools: Edit\nmemory: user", "read write"),
        ("model: Opus[1m]", ALL),
        ("model: claude-sonnet-4-5", ALL),
        ("model: gpt-5", ALL),
        ("PreToolUse:", ALL),
    ],
)
def test_what_works_as_written_raises_no_alarm(keys, access):
    parsed = read(keys)
    assert (list(parsed.agent.access), parsed.diagnostics) == (access.split(), ())


def test_a_tool_name_is_fixed_only_where_that_grants_nothing():
    assert read("tools: Read, bash").diagnostics[0].fix is None
    data = agent(extra="disallowedTools: WebFetch, bash").encode()
    assert b"WebFetch, Bash\n" in apply_fix(data, rules.markdown(data).diagnostics[0])


def test_built_ins_have_their_access(scan):
    access = {name: one.access and " ".join(one.access) for name, one in scan("claude").everything.items()}
    assert access == {
        **dict.fromkeys(("general-purpose", "claude"), ALL),
        **dict.fromkeys(("Explore", "Plan"), "read run"),
        "statusline-setup": "read write",
        "claude-code-guide": None,
    }


def test_quoted_numbers_and_booleans_are_served_as_values():
    parsed = read("maxTurns: '10'\nbackground: 'true'\neffort: 50").agent
    assert (parsed.max_turns, parsed.background, parsed.reasoning_effort) == (10, True, "50")


def test_completion_has_tools_models_and_events():
    keys = HOSTS["claude"].keys.by_name
    assert "Bash" in keys["tools"].values
    assert "MultiEdit" not in keys["disallowedTools"].values
    assert "opusplan" in keys["model"].values
    assert "SubagentStop" in keys["hooks"].values
    assert keys["hooks"].is_map


def test_bare_returns_in_the_frontmatter_are_named_whatever_ends_the_body():
    (diagnostic,) = rules.markdown(b"---\rname: a\rdescription: d\r---\rLook.\n").diagnostics
    assert (diagnostic.severity, "carriage return" in diagnostic.message) == ("error", True)


@pytest.mark.parametrize(
    ("group", "loads"),
    [
        ("{hooks: [{type: command, command: x, timeout: 0.5, once: true, if: a, shell: bash, other: 1}]}", True),
        ("{hooks: [{type: http, url: 'http://localhost:80/a'}, {type: mcp_tool, server: s, tool: t}]}", True),
        ("{matcher: null, hooks: []}", False),
        ("{hooks: [{type: http, url: 'https://me:pw@[::1]:8443/a b?c=${D}'}]}", True),
        ("{hooks: [{type: http, url: 'file:///'}]}", True),
        ("{hooks: [{type: http, url: 'ws://a:b'}]}", False),
        ("{hooks: [{type: http, url: nowhere}]}", False),
        ("{hooks: [{type: http, url: 'http://localhost:${PORT}/a'}]}", False),
        ("{hooks: [{type: http, url: 'http://localhost:65536'}]}", False),
        ("{hooks: [{type: http, url: 'https://<your host>/a'}]}", False),
        ("{hooks: [{type: command, command: true}]}", False),
        ("{hooks: [{type: command, command: x, timeout: true}]}", False),
        ("{hooks: [{type: command, command: x, once: 'true'}]}", False),
        ("{hooks: [{type: prompt, prompt: x, if: 3}]}", False),
    ],
)
def test_a_bad_value_in_a_guard_refuses_the_file(group, loads):
    parsed = read(f"hooks:\n  PermissionRequest: [{group}]")
    assert (parsed.agent is not None, len(parsed.diagnostics)) == (loads, 0 if loads else 1)


@pytest.mark.parametrize("above", ["hook:", "settings:", "hooks:\n hooks:", "hooks:\n Stop:"])
def test_a_misplaced_guard_refuses_the_file_but_not_a_plugins(above):
    data = agent(extra=f"{above}\n  PreToolUse: [{{hooks: []}}]").encode()
    assert [(one.severity, one.code) for one in rules.markdown(data).diagnostics] == [("error", "invalid-field")]
    assert rules.plugin(data).agent.description == "Finds files"


@pytest.mark.parametrize("character", ["\x7f", "\x0c", "\x85", "\x9f", "\ufffe"])
@pytest.mark.parametrize("form", ["a{}b", '"a{}b"', "|-\n  a{}b"])
def test_control_characters_are_kept(form, character):
    assert read(description=form.format(character)).agent.description == f"a{character}b"


@pytest.mark.parametrize("change", [{"description": "a\0b"}, {"name": "a\ufe55b"}, {"extra": "x:\n  y: 'a\n  b'"}])
def test_refused_with_one_error(change):
    parsed = read(**change)
    assert (parsed.agent, [one.severity for one in parsed.diagnostics]) == (None, ["error"])


@pytest.mark.parametrize(
    ("newline", "description"), [("\n", "Finds: files\nuser: more "), ("\r\n", "Finds: files\n\nuser: more\n")]
)
def test_an_unindented_quote_is_fixed_by_indenting_it(newline, description):
    data = agent(description='"Finds: files\n\nuser: more\n"').replace("\n", newline).encode()
    (diagnostic,) = rules.markdown(data).diagnostics
    fixed = rules.markdown(apply_fix(data, diagnostic))
    assert (fixed.agent.description, fixed.diagnostics) == (description, ())


DIALOGUE = 'Use it. Examples:\nContext: one\nuser: "Do it"\nassistant: "Done"\nContext: two\nuser: "Again"'
EXAMPLES = 'Use it.\\n\\nExamples:\n\n<example>\nuser: "Do it" #1\n  assistant: done\n</example>'


def test_a_limit_below_a_dash_that_ends_the_frontmatter_blames_the_dash():
    parsed = rules.markdown(agent(description="Finds --- files", extra="tools: Read").encode())
    (lost,) = (one for one in parsed.diagnostics if one.code == "unrestricted-tools")
    assert (parsed.agent.tools, lost.range.start.line, lost.remedy) == (None, 3, "Remove that `---`")


def test_a_description_that_is_cut_short_gets_one_warning():
    parsed = read(description=DIALOGUE.replace("Examples:", "Examples: these"))
    assert (parsed.agent.description, [one.code for one in parsed.diagnostics]) == (
        "Use it. Examples: these",
        ["truncated-value"],
    )


@pytest.mark.parametrize("other", ["", "when: a: b", "argument-hint: [file] [line]"])
@pytest.mark.parametrize("description", [DIALOGUE.replace("Examples:", "Examples: these"), EXAMPLES])
def test_the_fix_for_a_run_on_description_keeps_its_lines(scratch, description, other):
    path = scratch.write(f"{CLAUDE}/a.md", agent(description=description, extra=f"tools: Read\n{other}"))
    scratch.run("check", "--fix")
    fixed = path.read_text()
    assert {f"  {line}".rstrip() for line in description.split("\n")} <= set(fixed.split("\n"))
    loaded = rules.markdown(fixed.encode()).agent
    assert (loaded.description, loaded.tools) == (description.replace("\\n", "\n"), ["Read"])
    scratch.run("check", "--fix")
    assert path.read_text() == fixed


def test_the_fix_for_a_comment_in_a_long_description_keeps_its_lines():
    data = agent(description="Finds files\n  for issue #12").encode()
    fixed = apply_fix(data, rules.markdown(data).diagnostics[0])
    assert b"description: >-\n  Finds files\n  for issue #12\n" in fixed
