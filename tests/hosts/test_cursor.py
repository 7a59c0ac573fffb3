import pytest

from tests.support.scratch import CLAUDE, CODEX, USER, agent

OWN = "ws/.cursor/agents"


def test_project_beats_user_and_its_own_folder_beats_borrowed_ones(scan):
    paths = [f"{OWN}/a.md", f"{CLAUDE}/a.md", "home/.cursor/agents/a.md", f"{USER}/a.md"]
    view = scan("cursor", dict.fromkeys(paths, agent()))
    assert [view.winners["a"], *view.losers] == paths


def test_no_field_is_required_and_access_is_unknown(scan):
    view = scan(
        "cursor", {f"{OWN}/b.md": "---\nreadonly: true\nis_background: true\n---\nHi", f"{OWN}/README.md": "# x"}
    )
    (found,) = view.agents.values()
    assert (found.name, found.background, found.extra, found.access) == ("b", True, {"readonly": True}, None)
    assert view.codes() == []


@pytest.mark.parametrize(
    ("lines", "field", "value", "codes"),
    [
        ("description: Use when: x # always", "description", "Use when: x # always", []),
        ("description: >\n  Finds files", "description", ">", ["truncated-value"]),
        ('description: "Use when: x"', "description", '"Use when: x"', ["invalid-field"]),
        ("description: One\nmeta:\n  Description: Two", "description", "Two", ["ignored-field"]),
        ("readonly: true # safe", "extra", {"readonly": False}, ["unrestricted-tools"]),
        ("ReadOnly: TRUE\r", "extra", {"readonly": True}, []),
        ("background: true\nis_background: false", "background", True, []),
        ("tools: Read, Grep", "tools", ["Read", "Grep"], []),
        ("tools:\n  - Read", "tools", None, ["truncated-value"]),
        ("disallowedTools:\n  - Write", "tools", None, ["unrestricted-tools"]),
        ("model: fast # cheap", "model", "fast # cheap", ["invalid-field"]),
    ],
)
def test_each_line_is_split_at_its_first_colon(scan, lines, field, value, codes):
    view = scan("cursor", {f"{OWN}/my_agent.md": f"---\n{lines}\n---\nLook."})
    assert getattr(view.agents["my-agent"], field) == value
    assert [(one.code, one.fix) for one in view.diagnostics] == [(code, None) for code in codes]


@pytest.mark.parametrize(
    ("text", "severity"), [("Notes", "info"), ("---\nname: a\n---\n \n", "error"), ("---\nname: a\n", "error")]
)
def test_a_file_with_no_frontmatter_or_no_prompt_is_dropped(scan, text, severity):
    view = scan("cursor", {f"{OWN}/a.md": text})
    assert (view.agents, [one.severity for one in view.diagnostics]) == ({}, [severity])


def test_which_files_it_reads(scan):
    read = [f"{OWN}/a.mdc", f"{OWN}/b.MARKDOWN", f"{OWN}/{'d/' * 10}c.md", "ws/.grok/agents/d.md", f"{CLAUDE}/e.md"]
    unread = [f"{OWN}/{'d/' * 11}f.md", f"{OWN}/.old/g.md", f"{OWN}/dist/h.md", f"{CODEX}/i.md"]
    view = scan("cursor", dict.fromkeys(read + unread, "# Title\n---\nmodel: fast\n---\nLook."))
    assert (sorted(view.winners.values()), view.codes()) == (sorted(read), [])


def test_a_local_plugins_agents_are_yaml(scan):
    root = "home/.cursor/plugins/local/kit"
    files = {
        f"{root}/.claude-plugin/plugin.json": {"name": "kit", "agents": "./team"},
        f"{root}/team/a.md": agent("a", '"Use: it"', extra="permissionMode: readonly"),
        f"{root}/team/b.md": agent("b", extra="readonly: true"),
    }
    view = scan("cursor", files)
    assert [(one.name, one.extra) for one in view.agents.values()] == [("a", {"readonly": True}), ("b", {})]
    assert (view.agents["a"].description, view.codes()) == ("Use: it", ["unrestricted-tools"])


def test_no_fix_puts_quotes_in_a_description_that_it_reads_well(scan, scratch):
    files = {f"{CLAUDE}/a.md": agent(description="Use: it")}
    assert any(one.fix for one in scan("all", files).diagnostics)
    (scratch / "ws/.cursor").mkdir()
    assert not any(one.fix for one in scan("all").diagnostics)
    assert any(one.fix for one in scan("claude").diagnostics)


def test_only_its_own_folder_puts_it_in_use(scan, scratch):
    assert scan("all", {f"{CLAUDE}/a.md": agent()}).agents["a"].hosts == {"claude": "effective"}
    (scratch.home / ".cursor").mkdir()
    assert scan("all").agents["a"].hosts == {"claude": "effective", "cursor": "effective"}


def test_keys_that_it_does_not_read_are_not_served(scan):
    view = scan("cursor", {f"{OWN}/a.md": agent(extra="mcp_servers: {db: {auth: {key: k}}}")})
    assert view.agents["a"].extra == {}
