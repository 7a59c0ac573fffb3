import errno
import os

import pytest

import subagentd
from subagentd.hosts import HOSTS
from subagentd.local import Local
from tests.support.scratch import CLAUDE, VTCODE, agent, role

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
    primary, others = ("auto", "build", "duck", "plan"), ("default", "explorer", "worker")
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


@pytest.mark.parametrize(
    ("manifest", "code"),
    [
        ("{oops", "syntax"),
        ('{"agents": []}', "invalid-field"),
        ('{"name": "p", "author": "Me"}', "invalid-field"),
        ('\ufeff{"name": "p"}', "encoding"),
    ],
)
def test_a_broken_manifest_stops_the_host_and_the_rest_are_listed(scan, manifest, code):
    files = {
        f"{PLUGIN}/.vtcode-plugin/plugin.json": manifest,
        f"{PLUGIN}/agents/a.md": agent("a"),
        f"{VTCODE}/b.md": agent("b"),
    }
    view = scan("vtcode", files)
    assert (list(view.agents), view.codes()) == (["b"], sorted([code, "host-fails"]))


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
    view = scan("vtcode", {"home/.vtcode/agents/a.md": agent(), "home/.config/vtcode/agents/a.md": agent(body="New")})
    assert view.winners == {"a": "home/.vtcode/agents/a.md"}
    assert [("legacy" in one.message, one.code, len(one.related)) for one in view.diagnostics] == [
        (True, "name-collision", 1)
    ] * 2


def test_the_copy_made_at_start_up_is_only_a_note(scan):
    view = scan("vtcode", {"home/.vtcode/agents/a.md": agent(), "home/.config/vtcode/agents/a.md": agent()})
    (note,) = view.diagnostics
    assert (view.winners, note.severity) == ({"a": "home/.vtcode/agents/a.md"}, "info")
    assert "identical copy" in note.message
    assert "legacy" in Local().explain("a", host="vtcode", workspace=".").hosts["vtcode"].candidates[1].reason


def test_a_relative_xdg_folder_is_ignored(scan):
    files = {"home/.config/vtcode/agents/a.md": agent("a"), "ws/xdg/vtcode/agents/b.md": agent("b")}
    assert list(scan("vtcode", files, env={"XDG_CONFIG_HOME": "xdg"}).agents) == ["a"]


def read(extra):
    return HOSTS["vtcode"].parser(agent(extra=extra).encode())


@pytest.mark.parametrize(("word", "value"), [("yes", True), ("Y", True), ("oN", True), ("OFF", False), ("n", False)])
def test_the_booleans_of_yaml_1_1_count_in_any_case(word, value):
    parsed = read(f"background: {word}\nmodel: '{word}'")
    assert (parsed.agent.background, parsed.agent.model, parsed.diagnostics) == (value, word, ())


def test_a_name_that_reads_as_a_boolean_stops_the_host(scan):
    view = scan("vtcode", {f"{VTCODE}/a.md": agent("no")})
    assert (view.agents, view.codes()) == ({}, ["host-fails", "invalid-field"])
    assert view.only("invalid-field").fix.edits[0].new_text == '"no"'


@pytest.mark.parametrize(
    ("extra", "access"),
    [
        ("", ["read", "write", "run"]),
        ("tools: []", []),
        ("tools: code_search", ["read"]),
        ("tools: Read, Grep", ["run"]),
        ("tools: code_search, Edit", ["read", "write"]),
        ("tools: Write, Bash\ndisallowedTools: shell", ["write"]),
        ("disallowedTools: apply_patch", ["read"]),
        ("tools: web_fetch, mcp__db__query", []),
    ],
)
def test_access_follows_the_renamed_tools(extra, access):
    assert (list(read(extra).agent.access), read(extra).diagnostics) == (access, ())


def test_restricted_builtins_are_not_served_as_unrestricted(scan):
    agents = scan("vtcode").everything
    for name, access in (("explorer", ["read"]), ("plan", None), ("duck", None)):
        assert (agents[name].access, agents[name].permissions.default) == (access, "deny")
        assert "apply_patch" not in agents[name].tools
    assert list(agents["explorer"].tools) == ["code_search", "exec_command", "read_file", "list_files"]
    assert {tuple(agents[name].access) for name in ("build", "auto", "default", "worker")} == {("read", "write", "run")}


@pytest.mark.parametrize(
    ("extra", "code", "severity", "words"),
    [
        ("tools: [aply_patch]", "unknown-tool", "warning", "`apply_patch`"),
        ("tools: WebFetch", "unknown-tool", "warning", "`web_fetch`"),
        ("tools: Bash(git:*)", "unknown-tool", "warning", "`permissions`"),
        ("tools: frobnicate", "unknown-tool", "info", "0.147"),
        ("disallowedTools: Bash(rm:*)", "unrestricted-tools", "warning", "denies nothing"),
        ("tools: no", "unrestricted-tools", "warning", "every tool"),
    ],
)
def test_a_tool_limit_that_does_not_work_is_reported(extra, code, severity, words):
    (diagnostic,) = read(extra).diagnostics
    assert (diagnostic.code, diagnostic.severity, diagnostic.fix) == (code, severity, None)
    assert words in diagnostic.message


def test_another_hosts_tool_in_that_hosts_folder_is_only_a_note(scan):
    assert scan("vtcode", {f"{CLAUDE}/a.md": agent(extra="tools: WebFetch")}).only("unknown-tool").severity == "info"


def test_completion_offers_tools_that_exist_and_model_aliases():
    keys = HOSTS["vtcode"].keys.by_name
    parsed = read(f"tools: {', '.join(keys['tools'].values)}")
    assert (list(parsed.agent.access), parsed.diagnostics) == (["read", "write", "run"], ())
    assert {"inherit", "small"} <= set(keys["model"].values)


def test_a_plugins_agent_loses_the_internal_tools_too(scan):
    rules = "permissions: {default: ask, allow: [command_session_internal, read], auto: [file_operation_internal]}"
    manifest = {"name": "p", "author": {"name": "Me"}}
    view = scan(
        "vtcode", {f"{PLUGIN}/.vtcode-plugin/plugin.json": manifest, f"{PLUGIN}/agents/a.md": agent(extra=rules)}
    )
    assert (view.agents["a"].permissions.allow, view.agents["a"].permissions.auto) == (["read"], [])


def test_the_switch_turns_off_subagents_and_leaves_primary_agents(scan, scratch):
    files = {f"{VTCODE}/a.md": agent("a"), f"{VTCODE}/b.md": agent("b", extra="mode: all")}
    view = scan("vtcode", files | {"ws/vtcode.toml": "[subagents]\nenabled = false"})
    assert sorted(view.everything) == ["auto", "b", "build", "duck", "plan"]
    (inactive,) = (one for one in view.diagnostics if one.name == "a")
    assert (inactive.code, scratch.relative(inactive.related[0].path)) == ("inactive", "ws/vtcode.toml")


def test_the_switch_and_manifests_are_watched(scratch, start):
    scratch.write(f"{PLUGIN}/agents/a.md", agent())
    view = start().follow(host="vtcode")
    scratch.save(f"{PLUGIN}/.vtcode-plugin/plugin.json", {"name": "p"})
    view.reaches(a="Finds files")
    scratch.save("ws/vtcode.toml", "subagents.enabled = false")
    view.reaches()
    scratch.save("ws/vtcode.toml", 'subagents.enabled = "no"')
    view.until(lambda: view.effective and view.codes(scratch / "ws/vtcode.toml") == {"invalid-field"})


def test_a_plugins_source_is_checked_as_if_it_were_installed(scratch):
    scratch.write("ws/kit/.vtcode-plugin/plugin.json", {"name": "kit", "agents": ["more/b.md"]})
    scratch.write("ws/kit/agents/a.md", agent("a"))
    scratch.write("ws/kit/more/b.md", agent("b", extra="mcpServers: [db]"))
    result = scratch.json("check", ".")
    assert (result["files"], [(one["name"], one["code"]) for one in result["diagnostics"]]) == (
        2,
        [("b", "ignored-field")],
    )


@pytest.mark.parametrize(
    ("lines", "access", "unknown"),
    [
        ("disallowedTools: Write", ["read"], ["load_skill"]),
        ("disallowedTools: Write\nmode: all", ["read", "run"], ["*"]),
        ("disallowedTools: web_fetch", ["read", "write", "run"], ["*"]),
        ("tools: Bash, code_search\npermissions: {default: deny, allow: [read]}", ["read"], []),
        ("tools: Bash, Agent\npermissions: {default: deny, allow: [bash]}", ["run"], []),
        ("tools: code_search, mcp__db__query\nmemory: user", ["read"], []),
    ],
)
def test_a_subagent_that_is_judged_read_only_loses_the_rest(scan, lines, access, unknown):
    found = scan("vtcode", {"ws/.vtcode/agents/a.md": agent("a", extra=lines)}).agents["a"]
    assert (list(found.access), list(found.unknown_tools)) == (access, unknown)


@pytest.mark.parametrize(
    "entry", ['"repository": {}', '"skills": "./skills"', '"version": 1', '"author": {}', '"hooks": {"Stop": []}']
)
def test_a_wrong_type_in_a_manifest_turns_off_the_subagents(scan, entry):
    view = scan("vtcode", {"ws/.vtcode/plugins/p/.vtcode-plugin/plugin.json": f'{{"name": "p", {entry}}}'})
    assert "every subagent turned off" in view.only("host-fails").message


@pytest.mark.parametrize(("folder", "effect"), [("agents", "does not start"), ("plugins/p/agents", "turned off")])
def test_a_refused_file_stops_the_session_unless_it_is_a_plugins(scan, folder, effect):
    manifest = {"ws/.vtcode/plugins/p/.vtcode-plugin/plugin.json": '{"name": "p", "mcpServers": 1, "version": null}'}
    assert effect in scan("vtcode", manifest | {f"ws/.vtcode/{folder}/a.md": "Notes"}).only("host-fails").message


@pytest.mark.parametrize(("key", "advised"), [("tools", "`code_search`"), ("disallowedTools", "`exec_command`")])
def test_advice_on_a_misspelt_reader_never_gives_the_shell(scan, key, advised):
    view = scan("vtcode", {"ws/.vtcode/agents/a.md": agent(extra=f"{key}: [Raed]")})
    assert [advised in one.remedy for one in view.diagnostics] == [True]


def test_a_refused_hook_whose_command_is_no_text_is_not_served(scan):
    hooks = "hooks: {Stop: [{hooks: [{command: [{token: hunter2}]}]}]}"
    view = scan("vtcode", {"ws/.vtcode/agents/a.md": agent(extra=hooks)})
    assert [group.hooks for one in view.listing.unloaded for group in one.hooks["stop"]] == [[]]


def test_a_plugin_folder_that_cannot_be_entered_turns_subagents_off(scan, monkeypatch):
    lstat = os.lstat

    def denied_inside(path, **more):
        if "/plugins/kit/" in os.fspath(path):
            raise PermissionError(errno.EACCES, "denied")
        return lstat(path, **more)

    monkeypatch.setattr(os, "lstat", denied_inside)
    view = scan("vtcode", {"ws/.vtcode/plugins/kit/README.md": ""})
    assert view.only("host-fails").effect == "starts with every subagent turned off"
