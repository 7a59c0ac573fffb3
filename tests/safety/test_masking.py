"""Of an agent file's values, outputs show only those that are known to be harmless."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import subagentd
from subagentd.errors import InvalidParamsError
from subagentd.local import Local
from tests.lsp.editor import Editor
from tests.safety.commands import run
from tests.support.samples import SECRET
from tests.support.scratch import CLAUDE, CODEX, IN_MEMORY, VTCODE, Scratch, agent, role

FOLDERS = ("claude", "vtcode", "gemini", "qwen", "cursor", "opencode", "github")
MARKDOWN = (*(f"ws/.{folder}/agents/aa.md" for folder in FOLDERS), "ws/.deepagents/agents/aa/AGENTS.md")
SERVER = """
    command: run --key §
    args:
      - §
    env:
      TOKEN: §
    auth: {type: oauth, client_secret: §}
  web:
    type: http
    url: "https://me:§@example.invalid/§?token=§"
    headers:
      Authorization: Bearer §"""
IN_YAML = (
    *(f"{key}:\n  db:{SERVER}" for key in ("mcpServers", "mcp_servers", "mcp-servers")),
    "mcpServers:\n  - db:\n      command: [run, §]\n      env:\n        name: §",
    'mcpServers: [{db: {command: KEY=§ run, env: {TOKEN: "§"}}}]',
    'mcpServers: ["https://me:§@example.invalid", "run --key §"]',
    "options:\n  apiKey: §\n  headers: {X-Key: §}",
    "api_key: §\n# password: §",
    "agent_card_url: https://example.invalid/?key=§\nauth:\n  type: apiKey\n  key: §",
    "hooks:\n  Stop:\n    - hooks:\n        - type: http\n          url: https://x.invalid/§\n          env: {A: §}",
)
IN_TOML = (
    '[mcp_servers.db]\ncommand = "run §"\nargs = [\n  "§",\n]\n[mcp_servers.db.env]\nTOKEN = "§"',
    'mcp_servers.web = { url = "https://example.invalid/§", bearer_token = "§" }',
    'openai_base_url = "https://§@example.invalid"\n[model_providers.p]\nexperimental_bearer_token = "§"',
)
COMMANDS = ("check -v", "check --json", "check --diff", "check . --format github", "check . --format sarif")
COMMANDS += ("list --json --prompts", "show aa", "explain aa -v")
SIGNS = ("", *",\"'{}[]=:\n\t\\#*&!|> \0", "---\n", "  ")


@st.composite
def files(draw):
    """The paths and the text of a file with secrets, perhaps with a fixable line, perhaps damaged."""
    if draw(st.integers(0, 3)):
        description = draw(st.sampled_from(["Finds files", "Use: it", "Use #it", "One\nuser: two"]))
        paths, text = MARKDOWN, agent("aa", description, draw(st.sampled_from(IN_YAML)))
    else:
        paths, text = (f"{CODEX}/aa.toml",), role("aa", extra=draw(st.sampled_from(IN_TOML)))
    # A slip takes out at most two characters, so a secret stays a value: none becomes a key or a host's name.
    for at, length, sign in draw(
        st.lists(st.tuples(st.integers(0, len(text)), st.integers(0, 2), st.sampled_from(SIGNS)), max_size=1)
    ):
        at = text.rfind("\n", 0, at) + 1 if sign == "---\n" else at
        text = text[:at] + sign + text[at + length :]
    return paths, text.replace("§", SECRET).replace("\n", draw(st.sampled_from(["\n", "\n", "\r\n"])))


def everything_said(scratch, paths, text):
    for path in paths:
        scratch.write(path, text)
    return "".join(run(scratch, *command.split()) for command in COMMANDS)


@settings(max_examples=settings().max_examples // 3)
@given(files())
def test_a_planted_secret_is_in_no_output(file):
    with Scratch(IN_MEMORY) as scratch:
        assert not re.findall(f".{{0,80}}{SECRET}.{{0,20}}", everything_said(scratch, *file))


@pytest.mark.parametrize("fence", ["-=--", "--=", "---="])
def test_an_equals_sign_in_the_opening_fence_reveals_nothing(scratch, fence):
    text = fence + agent("aa", extra=f"mcpServers:\n  db:\n    command: run --key {SECRET}").removeprefix("---")
    assert SECRET not in everything_said(scratch, MARKDOWN, text)


def test_the_socket_the_library_the_editor_and_the_log_have_no_secret(scratch, start):
    text = agent("aa", "Use #it", "\n".join(IN_YAML[1:3] + IN_YAML[4:7])).replace("§", SECRET)
    for path in MARKDOWN:
        scratch.write(path, text)
    daemon = start()
    draft = Local().validate(workspace=".", path=str(scratch / MARKDOWN[0]), text=text.replace(SECRET, f"*{SECRET}"))
    said = repr((daemon.call("list", prompts=True), subagentd.discover(workspace=".", prompts=True), draft))
    with Editor(scratch) as editor:
        editor.open(MARKDOWN[2], agent("aa", extra=f"mcp_servers:\n  db:\n    command: *{SECRET}"))
        said += repr(editor.shows(MARKDOWN[2], "syntax"))
        editor.open(MARKDOWN[0], text)
        said += repr(editor.at("hover", MARKDOWN[0], 1, 7))
    assert ("TOKEN" in said, SECRET in said + daemon.log_file.read_text()) == (True, False)


@pytest.mark.parametrize(
    ("written", "served"),
    [
        ("{command: npx, args: [-y, x], env: {A: b}}", {"command": "npx", "args": ["***"] * 2, "env": {"A": "***"}}),
        ("{command: ./db --key k, type: stdio}", {"command": "./db ***", "type": "stdio"}),
        ("{command: [db, k], auth: {type: k}}", {"command": ["db", "***"], "auth": {"type": "***"}}),
        ("{command: KEY=k db}", {"command": "***"}),
        ("{url: 'https://me:k@x.invalid:8/k?k'}", {"url": "https://***@x.invalid:8/***"}),
        ("{url: 'https://k/k@x.invalid'}", {"url": "https://***"}),
        ("{env: {A=k}}", {"env": {"***": None}}),
    ],
)
def test_what_is_served_of_a_server(scratch, written, served):
    scratch.write(f"{CLAUDE}/a.md", agent(extra=f"mcpServers: [named, {{db: {written}}}]"))
    assert list(Local().list(workspace=".").effective[0].mcp_servers) == ["named", {"db": served}]


def test_hook_commands_and_harmless_keys_stay_visible(scratch):
    hooks = "hooks: {Stop: [{hooks: [{type: command, command: make all, env: {A: k}}]}]}"
    scratch.write(f"{CLAUDE}/a.md", agent(extra=f"{hooks}\npermissionMode: plan\nteam: k"))
    found = Local().list(workspace=".").effective[0]
    assert list(found.hooks["Stop"][0].hooks) == [{"type": "command", "command": "make all", "env": {"A": "***"}}]
    assert found.extra == {"permissionMode": "plan", "team": "***"}


def test_the_refusal_of_a_command_line_agent_quotes_no_value():
    with pytest.raises(InvalidParamsError, match="This text is not a value of `mode`"):
        Local().list(host="opencode", cli_agents={"a": {"mode": SECRET}})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (f"{CLAUDE}/a.md", agent(extra="mcpServers: [{db: {command: db, env: {TOKEN: §}}}]")),
        ("ws/opencode.json", '{"agent": {"a": {"description": "d", "options": {"apiKey": "§"}}}}'),
        ("home/.deepagents/config.toml", '[async_subagents.a]\ndescription = "d"\ngraph_id = "g"\nheaders.K = "§"'),
    ],
)
def test_a_change_to_a_hidden_value_is_an_event(scratch, start, path, text):
    scratch.write(path, text.replace("§", "one"))
    follower = start().follow()
    scratch.save(path, text.replace("§", SECRET))
    follower.until(lambda: follower.events)
    (event,) = follower.events
    assert (event["type"], event["definition"]["name"], SECRET in repr(event)) == ("updated", "a", False)


def test_only_a_harmless_line_is_quoted(scratch):
    scratch.write(f"{CODEX}/a.toml", role(extra=f'[mcp_servers.db.env]\nTOKEN = "{SECRET}'))
    scratch.write(f"{CLAUDE}/b.md", agent("b", extra=f"modle: x\nmcpservers: {{db: {SECRET}}}"))
    said = run(scratch, "check")
    assert [part in said for part in ("a.toml:5:", "| modle: x", "`mcpservers`", SECRET)] == [True] * 3 + [False]


@pytest.mark.parametrize(
    ("below", "flags"),
    [
        (f"mcpServers:\n  - db: {{command: db, env: {{TOKEN: {SECRET}}}}}", ()),
        (f"mcpServers: [{{db: {{command: db, env: {{TOKEN: {SECRET}}}}}}}]", ("--unidiff-zero",)),
    ],
)
def test_a_patch_leaves_secrets_out_and_applies(scratch, program, below, flags):
    file = scratch.write(f"{VTCODE}/a.md", agent(description="Use #it", extra=below))
    done = scratch.run("check", "--diff")
    assert (SECRET in done.stdout, "--unidiff-zero" in done.stderr) == (False, bool(flags))
    scratch.run("apply", *flags, command=program("git"), input=done.stdout, check=True)
    assert file.read_text() == agent(description='"Use #it"', extra=below)


def test_a_hidden_value_is_quoted_by_fix_and_masked_in_the_patch(scratch):
    file = scratch.write(f"{VTCODE}/a.md", agent(extra=f"note: a: {SECRET}"))
    said = run(scratch, "check", "--diff") + run(scratch, "check", "--json") + run(scratch, "check", "--fix")
    assert ("+note: ***" in said, SECRET in said) == (True, False)
    assert file.read_text() == agent(extra=f'note: "a: {SECRET}"')
