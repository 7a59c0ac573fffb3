import pytest

import subagentd
from subagentd.local import Local
from tests.support.scratch import VTCODE, agent, role

PLUGIN = "ws/.vtcode/plugins/p"


def test_the_whole_ladder(scan, scratch):
    ladder = [
        f"{VTCODE}/a.md",
        "ws/.claude/agents/a.md",
        "ws/.codex/agents/a.toml",
        "home/.vtcode/agents/a.md",
        "home/.config/vtcode/agents/a.md",
        "home/.claude/agents/a.md",
        "home/.codex/agents/a.toml",
        "given/a.md",
        f"{PLUGIN}/agents/a.md",
    ]
    files = {path: role("plan") if path.endswith(".toml") else agent("plan") for path in ladder}
    view = scan(
        "vtcode",
        files | {f"{PLUGIN}/.vtcode-plugin/plugin.json": {"name": "p"}},
        cli_agents={"plan": {"description": "From the flag"}},
        plugin_files=[{"plugin": "given", "path": scratch / "given/a.md"}],
    )
    assert view.agents["plan"].scope == "cli"
    assert view.losers == ladder
    assert view.listing.shadowed[-1].scope == "builtin"


def test_builtins(scan):
    view = scan("vtcode")
    modes = {name: one.mode for name, one in view.everything.items()}
    primary, others = ("auto", "build", "coordinator", "duck", "plan"), ("default", "explorer", "worker")
    assert modes == dict.fromkeys(primary, "primary") | dict.fromkeys(others, "subagent")
    assert (view.everything["explorer"].model, view.everything["explorer"].path) == ("small", None)


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("builder", "build"),
        ("General-Purpose", "worker"),
        ("REVIEWER", "Reviewer"),
        ("rev", "Reviewer"),
        ("explore", "explore"),
    ],
)
def test_names_match_exactly_then_in_any_case_then_by_alias(scratch, asked, found):
    scratch.write(f"{VTCODE}/a.md", agent("Reviewer", extra="aliases: [rev]"))
    scratch.write(f"{VTCODE}/b.md", agent("explore"))
    assert Local().get(asked, host="vtcode", workspace=".").definition.name == found


def test_other_hosts_match_exactly_and_suggest(scratch):
    scratch.write("ws/.claude/agents/a.md", agent("Reviewer"))
    with pytest.raises(subagentd.NotFoundError) as raised:
        Local().get("reviewer", host="claude", workspace=".")
    assert raised.value.suggestions == ["Reviewer"]


@pytest.mark.parametrize(
    "root", ["home/.local/share/vtcode/plugins", "home/.vtcode/plugins", "ws/.vtcode/plugins", "ws/.agents/plugins"]
)
def test_a_manifest_brings_listed_files_and_the_agents_folder(scan, root):
    manifest = {"name": "kit", "agents": ["more/b.md", "gone.md"]}
    files = {
        ".vtcode-plugin/plugin.json": manifest,
        "agents/a.md": agent("a"),
        "more/b.md": agent("b"),
        "c.md": agent("c"),
    }
    view = scan("vtcode", {f"{root}/folder/{path}": content for path, content in files.items()})
    assert {name: one.plugin for name, one in view.agents.items()} == {"a": "kit", "b": "kit"}
    assert "gone.md" in view.only("invalid-field").message


def test_codex_home_replaces_the_user_plugin_roots(scan, scratch):
    for root, name in (("other", "a"), ("home/.vtcode", "b")):
        scratch.write(f"{root}/plugins/p/.vtcode-plugin/plugin.json", {"name": name})
        scratch.write(f"{root}/plugins/p/agents/x.md", agent(name))
    assert list(scan("vtcode", env={"CODEX_HOME": str(scratch / "other")}).agents) == ["a"]


@pytest.mark.parametrize(("manifest", "code"), [("{oops", "syntax"), ('{"agents": []}', "invalid-field")])
def test_a_broken_manifest_costs_only_its_plugin(scan, manifest, code):
    files = {
        f"{PLUGIN}/.vtcode-plugin/plugin.json": manifest,
        f"{PLUGIN}/agents/a.md": agent("a"),
        f"{VTCODE}/b.md": agent("b"),
    }
    view = scan("vtcode", files)
    assert (list(view.agents), view.codes()) == (["b"], [code])


def test_plugin_agents_lose_their_powers_with_a_warning_each(scan):
    powers = (
        "permissions: {default: allow, allow: [read, bash]}\nmcpServers: [x]\nhooks: {Stop: [{hooks: [{command: x}]}]}"
    )
    view = scan(
        "vtcode", {f"{PLUGIN}/.vtcode-plugin/plugin.json": {"name": "p"}, f"{PLUGIN}/agents/a.md": agent(extra=powers)}
    )
    found = view.agents["a"]
    assert (found.permissions.default, found.permissions.allow, found.hooks, found.mcp_servers) == (
        "ask",
        ["read"],
        None,
        [],
    )
    assert view.codes() == ["ignored-field"] * 4


@pytest.mark.parametrize(
    "entry", ["text", {}, {"description": 3}, {"description": "d", "mode": "x"}, {"description": "d", "tools": 7}]
)
def test_a_bad_command_line_agent_is_a_parameter_error_that_names_it(scan, entry):
    with pytest.raises(subagentd.InvalidParamsError, match=r"cli_agents.*culprit"):
        scan("vtcode", cli_agents={"fine": {"description": "d"}, "culprit": entry})


def test_one_refused_file_is_said_to_stop_the_host_and_the_rest_are_listed(scan):
    view = scan("vtcode", {f"{VTCODE}/README.md": "# Notes\n", f"{VTCODE}/a.md": agent()})
    assert (list(view.agents), view.codes(f"{VTCODE}/README.md")) == (["a"], ["host-fails", "no-frontmatter"])


def test_a_tie_within_one_folder_does_not_blame_the_legacy_folder(scan):
    view = scan("vtcode", {"home/.vtcode/agents/a.md": agent(), "home/.vtcode/agents/b.md": agent()})
    assert ["path order" in one.message for one in view.diagnostics] == [True, True]


def test_the_legacy_folder_wins_its_tie_and_both_files_are_told(scan):
    view = scan("vtcode", {"home/.vtcode/agents/a.md": agent(), "home/.config/vtcode/agents/a.md": agent()})
    assert view.winners == {"a": "home/.vtcode/agents/a.md"}
    assert [("legacy" in one.message, one.code, len(one.related)) for one in view.diagnostics] == [
        (True, "name-collision", 1)
    ] * 2
