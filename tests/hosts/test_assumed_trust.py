"""`assume_trust`: what the tools would load in a fresh clone, once it is trusted."""

from tests.support.scratch import CODEX, agent, role


def test_the_projects_agents_load_and_the_users_still_count(scratch, scan):
    files = {
        f"{CODEX}/c.toml": role("c"),
        "ws/.gemini/agents/g.md": agent("g"),
        "home/.codex/agents/mine.toml": role("mine"),
    }
    assert sorted(scan("all", files).agents) == ["mine"]
    trusted = scan("all", assume_trust=True)
    assert (sorted(trusted.agents), trusted.codes()) == (["c", "g", "mine"], [])
    assert [one["name"] for one in scratch.json("list", "--assume-trust")["effective"]] == ["c", "g", "mine"]
    assert scratch.json("show", "g", "--assume-trust")["definition"]["state"] == "effective"
    assert scratch.run("explain", "c", "--assume-trust").returncode == 0


def test_the_projects_settings_count_too(scan):
    files = {
        "home/.gemini/agents/g.md": agent("g"),
        "ws/.gemini/settings.json": {"agents": {"overrides": {"g": {"enabled": False}}}},
    }
    assert list(scan("gemini", files).agents) == ["g"]
    assert list(scan("gemini", assume_trust=True).agents) == []


def test_a_variable_that_overrules_trust_still_does(scan, monkeypatch):
    monkeypatch.setenv("GEMINI_RESTRICTED_MODE", "true")
    assert scan("gemini", {"ws/.gemini/agents/g.md": agent("g")}, assume_trust=True).codes() == ["inactive"]
