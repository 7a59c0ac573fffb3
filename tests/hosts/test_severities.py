"""An agent that cannot be used fails a check. A file that may not be meant as one does not."""

import pytest

AGENT = "---\nname: scout\ndescription: Finds code\n---\nFind the code.\n"
ROLE = 'name = "scout"\ndescription = "Finds code"\ndeveloper_instructions = "Find it."\n'


@pytest.mark.parametrize(
    ("host", "path", "text", "severity"),
    [
        ("codex", ".codex/agents/r.md", AGENT, "error"),
        ("claude", ".claude/agents/r.toml", ROLE, "error"),
        ("claude", ".claude/agents/r.markdown", AGENT, "error"),
        ("gemini", ".gemini/agents/team/r.md", AGENT, "error"),
        ("codex", ".codex/agents/fragment.md", "Be brief.\n", "warning"),
        ("codex", ".codex/agents/README.md", AGENT, "warning"),
        ("gemini", ".gemini/agents/pdf/SKILL.md", AGENT, "warning"),
        ("claude", ".claude/agents/menu.yaml", "items:\n  name: a\n  description: b\n", None),
        ("codex", ".codex/agents/README.md", "# Our agents\n", None),
        ("gemini", ".gemini/agents/archive/r.md", AGENT, "info"),
        ("gemini", ".gemini/agents/removed/r.md", AGENT, "info"),
        ("gemini", ".gemini/agents/archivist/r.md", AGENT, "error"),
        ("qwen", ".qwen/agents/Disabled/r.md", AGENT, "info"),
        ("vtcode", ".vtcode/agents/old-agents/r.md", AGENT, "info"),
        ("codex", ".codex/agents/prompts/r.md", AGENT, "info"),
    ],
)
def test_a_misplaced_file(scan, host, path, text, severity):
    found = scan(host, {f"ws/{path}": text}).diagnostics
    assert [one.severity for one in found if one.code == "misplaced"] == ([severity] if severity else [])
    assert not any(one.fix for one in found if one.severity == "info")


def test_the_source_beside_a_role_is_no_error(scan):
    view = scan("codex", {"home/.codex/agents/r.md": AGENT, "home/.codex/agents/r.toml": ROLE})
    assert view.only("misplaced").severity == "warning"


@pytest.mark.parametrize(
    ("host", "line"), [("claude", "tools: read, grep"), ("claude", "tools: “Read”"), ("opencode", "model: sonnet")]
)
def test_an_agent_that_cannot_start_is_an_error_and_is_still_listed(scan, host, line):
    view = scan(host, {f"ws/.{host}/agents/scout.md": AGENT.replace("\n---", f"\n{line}\n---")})
    assert view.only("cannot-start").severity == "error"
    assert "scout" in view.agents
