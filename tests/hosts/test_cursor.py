import pytest

from tests.support.scratch import CLAUDE, CODEX, USER, agent, role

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
    "text", [agent(description="Use: it"), agent(extra="readonly: maybe"), "---\nname: a\n", agent().encode("utf-16")]
)
def test_a_doubtful_file_is_listed_with_a_warning_that_names_the_evidence(scan, text):
    view = scan("cursor", {f"{OWN}/a.md": text})
    (warning,) = view.diagnostics
    assert (list(view.agents), warning.severity) == (["a"], "warning")
    assert "Cursor may not" in warning.message
    assert "documentation only" in warning.message


def test_shared_diagnostics_claim_no_refusal_either(scan):
    view = scan("cursor", {f"{OWN}/sub/a.md": agent(), f"{OWN}/large.md": "x" * 2_000_000})
    assert [(one.severity, "Cursor may not" in one.message) for one in view.diagnostics] == [("warning", True)] * 2


def test_in_a_borrowed_folder_it_counts_only_markdown_that_the_owner_accepts(scan):
    files = {f"{CLAUDE}/{number}.md": agent("a", "Use: it") for number in "12"}
    view = scan("cursor", files | {f"{CLAUDE}/b.md": "---\nname: b\n---\n", f"{CODEX}/c.toml": role("c")})
    assert {name: one.description for name, one in view.agents.items()} == {"a": "Use: it"}
    assert {one.severity for one in view.diagnostics} == {"info"}


def test_only_its_own_folder_puts_it_in_use(scan, scratch):
    assert scan("all", {f"{CLAUDE}/a.md": agent()}).agents["a"].hosts == {"claude": "effective"}
    (scratch.home / ".cursor").mkdir()
    assert scan("all").agents["a"].hosts == {"claude": "effective", "cursor": "effective"}


def test_auth_in_a_copied_file_is_not_served(scan):
    view = scan("cursor", {f"{OWN}/a.md": agent(extra="mcp_servers: {db: {auth: {key: k}}}")})
    assert view.agents["a"].extra == {"mcp_servers": {"db": {"auth": {"key": "***"}}}}
