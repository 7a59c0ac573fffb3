"""Text output never shows the values of an MCP server's `env` or `headers`."""

import pytest

from subagentd.cli.terminal.masking import masked_line, secret_lines
from tests.support.scratch import CLAUDE, CODEX, VTCODE, agent, role

SERVERS = """mcpServers:
  - db:
      command: db
      env:
        TOKEN: hunter2
  - web:
      type: http
      url: https://example.invalid
      headers: {Authorization: hunter2}
mcp-servers: {other: {environment: {KEY: hunter2}}}"""


def test_show_masks_the_values_and_keeps_their_names(scratch):
    scratch.write(f"{CLAUDE}/a.md", agent(extra=SERVERS))
    table = '[mcp_servers.web]\nurl = "https://example.invalid"\nhttp_headers = { Authorization = "hunter2" }'
    scratch.write("home/.codex/agents/b.toml", role("b", extra=table))
    printed = scratch.run("show", "a").stdout + scratch.run("show", "b").stdout
    assert ("hunter2" in printed, printed.count('"***"'), "TOKEN" in printed) == (False, 4, True)
    assert "hunter2" not in scratch.run("show", "a", "--json").stdout


@pytest.mark.parametrize(
    "text",
    [
        "a:\n  env:\n    A: hunter2\n\n    B: hunter2\n      hunter2\n  command: shown",
        "- env:\n    A: hunter2\n  command: shown",
        "env:\n- A=hunter2\nmodel: shown",
        "  env:\n\tA: hunter2\n  model: shown",
        "servers: {db: {env: {A: hunter2,\nB: hunter2}}}\nmodel: shown",
        '"headers": {"B": "hunter2",\n"A": "hunter2"},\n"url": "shown"',
        '[mcp_servers.db.env]\nA = "hunter2"\nB = hunter2==\n[agents]\nmodel = "shown"',
        '[mcp_servers.db]\nenv.A = "hunter2"\nhttp_headers = { B = "hunter2" }\ncommand = "shown"',
        "description: Sets up the env: shown\nenv: {A: hunter2}",
    ],
)
def test_secret_lines_are_found_in_any_syntax(text):
    lines = text.split("\n")
    assert secret_lines(lines) == {number for number, line in enumerate(lines) if "hunter2" in line}
    assert "hunter2" not in "".join(masked_line(line) for line in lines if "hunter2" in line)


def test_a_secret_line_is_not_quoted(scratch):
    scratch.write(f"{CODEX}/a.toml", role(extra='[mcp_servers.db.env]\nTOKEN = "hunter2'))
    printed = scratch.run("check").stdout
    assert ("a.toml:5:" in printed, "hunter2" in printed) == (True, False)


def test_a_patch_leaves_secrets_out_and_applies_if_it_can(scratch, program):
    near = "mcpServers: [{db: {command: db, env: {TOKEN: hunter2}}}]"
    file = scratch.write(f"{VTCODE}/a.md", agent(description="Use #it", extra=f"model: small\n{near}"))
    patch = scratch.run("check", "--diff").stdout
    assert "hunter2" not in patch
    scratch.run("apply", command=program("git"), input=patch, check=True)
    assert '"Use #it"' in file.read_text()
    file.write_text(agent(description="Use #it", extra=near))
    done = scratch.run("check", "--diff")
    assert ("hunter2" in done.stdout, " mcpServers: ***" in done.stdout, "masked" in done.stderr) == (False, True, True)
