from tests.support.scratch import CODEX, role

TRUST = {"home/.codex/config.toml": '[projects."{root}/ws"]\ntrust_level = "trusted"\n'}


def test_layers(scan, scratch):
    layers = [
        "ws/sub/.codex/agents/a.toml",
        f"{CODEX}/a.toml",
        "home/.codex/agents/a.toml",
        "system/etc/codex/agents/a.toml",
    ]
    view = scan("codex", TRUST | dict.fromkeys(layers, role("worker")), workspace=scratch / "ws/sub")
    assert [view.winners["worker"], *view.losers] == layers


def test_an_untrusted_project_is_inactive_and_still_checked(scan):
    view = scan("codex", {f"{CODEX}/a.toml": role(), f"{CODEX}/b.toml": role("b", extra="modle = 'x'")})
    assert (view.agents, view.codes()) == ({}, ["inactive", "unknown-field"])
    assert "`model`" in view.only("unknown-field").message


def test_a_role_takes_what_it_lacks_from_the_layer_below(scan):
    own = 'name = "a"\ndeveloper_instructions = "Mine"\n'
    assert scan("codex", TRUST | {f"{CODEX}/a.toml": own}).codes() == ["missing-field"]
    found = scan("codex", {"home/.codex/agents/a.toml": role("a", "Lower", 'nickname_candidates = ["Al"]')}).agents["a"]
    assert (found.scope, found.prompt, found.description, found.nickname_candidates) == (
        "project",
        "Mine",
        "Lower",
        ["Al"],
    )


def test_a_declared_file_needs_no_keys_and_is_read_once(scan):
    config = (
        '[agents.a]\ndescription = "Declared"\nconfig_file = "agents/a.toml"\n[agents.b]\nconfig_file = "gone.toml"\n'
    )
    view = scan("codex", {"home/.codex/config.toml": config, "home/.codex/agents/a.toml": 'model = "m"\n'})
    assert {name: (one.description, one.model) for name, one in view.agents.items()} == {"a": ("Declared", "m")}
    assert (view.losers, view.only("invalid-field").name, view.only("invalid-field").range.start.line) == ([], "b", 4)


def test_only_the_needed_keys_of_a_config_are_kept():
    from subagentd.hosts.codex.config import read_config

    kept = read_config(b'api_key = "SECRET"\n[mcp_servers.x.env]\nTOKEN = "SECRET"\n[agents.a]\ndescription = "d"\n')
    assert (len(kept.value.tables), "SECRET" in repr(kept)) == (1, False)
