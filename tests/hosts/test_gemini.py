"""What Gemini CLI makes of one file. Trust, settings and extensions are in test_gemini_settings.py."""

import msgspec
import pytest

from subagentd.formats.text import Lines
from subagentd.hostkit.fixes import apply_fix
from subagentd.hosts.gemini.rules import markdown
from tests.support.samples import SECRET
from tests.support.scratch import agent

MINE = "home/.gemini/agents"
CARD = "agent_card_url: https://a.example/card"


def read(text):
    return markdown(text.encode())


def marked(text, diagnostic):
    lines = Lines(text)
    return text[lines.offset(diagnostic.range.start) : lines.offset(diagnostic.range.end)]


@pytest.mark.parametrize(
    ("line", "words", "place", "fixed"),
    [
        ("tools: [glob, Read]", "`Read` is Claude Code's name; Gemini CLI calls it `read_file`", "Read", "read_file]"),
        ("tools: Read, Bash", "`run_shell_command` for `Bash`", "Read, Bash", "[read_file, run_shell_command]"),
        ("tools: '*'", "not a list", "'*'", '["*"]'),
        ("tools: [mcp__db__query]", "Claude Code's spelling", "mcp__db__query", "[mcp_db_query]"),
        ("tools: [mcp_db]", "`mcp_server_*`", "mcp_db", None),
        ("tools: [mcp_db___]", "`mcp_server_tool`", "mcp_db___", None),
        ("tools: [read_fiel]", "meant `read_file`", "read_fiel", None),
        ("tools: ['Bash(git:*)']", "takes no arguments", "Bash(git:*)", None),
        ("tools: [glob, 3]", "is a number", "3", None),
        ("maxTurns: 5", "Write `max_turns`", "maxTurns", "max_turns: 5"),
        ("color: red", "Claude Code's key", "color", "files\n---"),
        ("disallowedTools: [Write]", "Claude Code's key", "disallowedTools", None),
        ('max_turns: "5"', "not a number", '"5"', "max_turns: 5"),
        ("timeout_mins: .inf", "whole number", ".inf", None),
        ("temperature: true", "Make it a number", "true", None),
        ("model: 2024-13-45", "a date", "2024-13-45", '"2024-13-45"'),
        ("model:", "is empty", "model", None),
        ("kind: Local", "meant `local`", "Local", "kind: local"),
        ("mcp_servers: {db: {env: {PORT: 80}}}", "`mcp_servers.db.env.PORT` is a number", "80", 'PORT: "80"'),
        ("mcp_servers: {db: {args: [a, 1]}}", "An item of `mcp_servers.db.args`", "1", '[a, "1"]'),
        ("mcp_servers: {db: {trust: yes}}", "`true` or `false`", "yes", "trust: true"),
        ("mcp_servers: {db: {auth: {type: apiKey}}}", "`oauth` or `google-credentials`", "apiKey", None),
        ("auth: {type: oauth}", "only for a remote agent", "auth", None),
    ],
)
def test_a_refusal_names_its_cause_and_place(line, words, place, fixed):
    text = agent(extra=line)
    parsed = read(text)
    (fault,) = parsed.diagnostics
    assert (parsed.agent, fault.severity, marked(text, fault)) == (None, "error", place)
    assert words in fault.message
    assert bool(fault.fix) == bool(fixed)
    if fixed:
        after = apply_fix(text.encode(), fault).decode()
        assert fixed in after
        assert read(after).agent


def test_a_description_that_runs_on_is_one_fault():
    (fault,) = read(agent(description="Use it\nuser: hello\nassistant: hi")).diagnostics
    assert (fault.severity, fault.code) == ("error", "truncated-value")


def test_a_block_keeps_its_last_line_break():
    assert read(agent(description="|\n  one")).agent.description == "one\n"


@pytest.mark.parametrize(
    ("line", "access"),
    [
        ("", ("read", "write", "run")),
        ("tools: ['*']", ("read", "write", "run")),
        ("tools: []", ()),
        ("tools: [search_file_content, 'mcp_*']", ("read",)),
        ("tools: [run_shell_command, replace]", ("write", "run")),
        (CARD, None),
    ],
)
def test_access_follows_the_tools(line, access):
    assert read(agent(extra=line)).agent.access == access


@pytest.mark.parametrize(
    ("auth", "loads"),
    [
        ("{type: apiKey, key: $KEY}", True),
        ("{type: apiKey, key: ''}", False),
        ("{type: http, scheme: Basic, username: u, password: p}", True),
        ("{type: http, scheme: Basic, username: u}", False),
        ("{type: http, scheme: Bearer, value: v}", True),
        ("{type: http, scheme: Digest, token: t}", False),
        ("{type: http, value: v}", False),
        ("{type: oauth, token_url: token}", False),
        ("{type: oauth, token_url: 'https://<host>/token'}", False),
        ("{type: google-credentials}", True),
        ("{type: [http]}", False),
        ("{key: k}", False),
    ],
)
def test_each_type_of_auth_needs_its_own_keys(auth, loads):
    assert bool(read(agent(extra=f"{CARD}\nauth: {auth}")).agent) == loads


@pytest.mark.parametrize(
    "text",
    [
        agent(extra=f"{CARD}\nauth: {{type: apiKey, key: {SECRET}}}"),
        agent(extra=f"{CARD}\nauth: {{type: {SECRET}}}"),
        agent(extra=f"{CARD}\nauth:\n\ttype: apiKey\n\tkey: {SECRET}"),
        agent(extra=f"{CARD}\nauth:\n  key: *{SECRET}"),
        agent(extra=f"mcp_servers:\n  db:\n    auth: {{type: oauth, client_secret: {SECRET}}}"),
        agent(extra=f"mcpServers: {{db: {{auth: {{client_secret: {SECRET}}}}}}}"),
        "<!-- note -->\n" + agent(extra=f"{CARD}\nauth: {SECRET}"),
        f"---\n{CARD}\nauth:\n  name: {SECRET}\n---\n",
        f"---\n- {{name: a, {CARD}}}\n- {{name: b, {CARD}, auth: {{type: apiKey, key: {SECRET}}}}}\n---\n",
    ],
)
def test_auth_is_never_served_or_quoted(scan, text):
    view = scan("gemini", {"ws/.gemini/agents/a.md": text, f"{MINE}/a.md": text})
    assert view.diagnostics
    assert SECRET.encode() not in msgspec.json.encode(view.listing)
    quoted = [text.split("\n")[one.range.start.line] for one in view.diagnostics if one.quotable and one.range]
    assert SECRET not in "".join(quoted)


def test_entries_of_a_list_may_share_an_anchor(scan):
    text = "---\n- name: a\n  agent_card_url: &card https://a.example\n- name: b\n  agent_card_url: *card\n---\n"
    view = scan("gemini", {f"{MINE}/all.md": text})
    assert view.agents["b"].extra == {"kind": "remote", "agent_card_url": "https://a.example"}
    assert (sorted(view.agents), view.codes()) == (["a", "b"], [])


@pytest.mark.parametrize(
    ("entry", "words"),
    [("{name: b, description: d}", "only remote agents"), ("b", "is text"), (f"{{{CARD}}}", "`name` is missing")],
)
def test_one_bad_entry_refuses_the_list(entry, words):
    parsed = read(f"---\n- {{name: a, {CARD}}}\n- {entry}\n---\n")
    (fault,) = parsed.diagnostics
    assert (parsed.agent, parsed.more, fault.range.start.line) == (None, (), 2)
    assert words in fault.message


def test_a_name_that_a_list_repeats_is_reported(scan):
    view = scan("gemini", {f"{MINE}/all.md": f"---\n- {{name: a, {CARD}}}\n- {{name: a, {CARD}}}\n---\n"})
    assert (list(view.agents), view.codes()) == (["a"], ["name-collision"])


def test_a_linked_folder_loads_and_a_linked_file_does_not(scratch, scan):
    scratch.link(MINE, scratch / "dots")
    scratch.link("dots/b.md", scratch.write("b.md", agent("b")))
    view = scan("gemini", {"dots/a.md": agent(), "dots/_draft.md": "---\nbroken"})
    assert list(view.agents) == ["a"]
    assert view.codes() == view.codes(f"{MINE}/b.md") == ["misplaced"]


def test_fix_turns_a_claude_code_file_into_one_that_loads(scratch, scan):
    scratch.write(f"{MINE}/a.md", agent("Code Scout", "Use when: asked", "tools: Read, Task\ncolor: red\nmaxTurns: 3"))
    assert scratch.run("check", "--host", "gemini", "--fix", "--fix-user").returncode == 0
    fixed = scan("gemini").agents["code-scout"]
    assert (list(fixed.tools), fixed.max_turns) == (["read_file", "invoke_agent"], 3)


def test_no_fix_switches_on_mcp_servers(scan):
    view = scan("gemini", {"ws/.gemini/agents/a.md": agent(extra="mcpServers: {db: {command: run}}")})
    assert "`mcp_servers`" in view.only("unknown-field").message
    assert view.only("unknown-field").fix is None


@pytest.mark.parametrize(("tools", "codes"), [("[read_many_files]", ["unknown-tool"]), ("[read_many_files, glob]", [])])
def test_a_list_that_gives_no_tool_gets_a_warning(scan, tools, codes):
    path = "home/.gemini/agents/a.md"
    assert scan("gemini", {path: agent(extra=f"tools: {tools}")}).codes(path) == codes
