"""What decides whether Gemini CLI offers a valid agent: trust, approval, settings and extensions."""

import hashlib

import pytest

from tests.support.scratch import agent

OURS, MINE = "ws/.gemini/agents/a.md", "home/.gemini/agents/a.md"
TRUST, APPROVALS = "home/.gemini/trustedFolders.json", "home/.gemini/acknowledgments/agents.json"
SETTINGS, SYSTEM, EXTENSIONS = "home/.gemini/settings.json", "system/etc/gemini-cli", "home/.gemini/extensions"


def approval(text):
    return {"{root}/ws": {"a": hashlib.sha256(text.encode()).hexdigest()}}


def override(name="a", **values):
    return {"agents": {"overrides": {name: values}}}


def extension(folder, name="kit", text=None):
    return {
        f"{folder}/gemini-extension.json": {"name": name, "version": "1"},
        f"{folder}/agents/a.md": text or agent(description=name),
    }


APPROVED = {OURS: agent(), APPROVALS: approval(agent())}


@pytest.mark.parametrize(
    ("rules", "env", "cause"),
    [
        ({"{root}/other": "TRUST_PARENT"}, {}, None),
        ({"{root}/ws": "DO_NOT_TRUST", "{root}/longer": "TRUST_PARENT"}, {}, None),
        ({"{root}/ws": "DO_NOT_TRUST", "{root}/ws/..": "TRUST_FOLDER"}, {}, None),
        ({"{root}/ws/": "TRUST_FOLDER", "{root}/ws": "DO_NOT_TRUST"}, {}, None),
        ({"{root}/link/": "TRUST_FOLDER"}, {}, None),
        ({"{root}/w": "TRUST_FOLDER"}, {}, "is not trusted"),
        ({"/": "TRUST_FOLDER", "{root}": "DO_NOT_TRUST"}, {}, "marks this folder"),
        ({"/": "TRUST_FOLDER"}, {"GEMINI_CLI_TRUST_WORKSPACE": "false"}, "GEMINI_CLI_TRUST_WORKSPACE"),
        ({}, {"GEMINI_RESTRICTED_MODE": "true", "GEMINI_CLI_TRUST_WORKSPACE": "true"}, "GEMINI_RESTRICTED_MODE"),
    ],
)
def test_trust(scratch, scan, rules, env, cause):
    scratch.link("link", "ws")
    view = scan("gemini", {**APPROVED, TRUST: rules}, env={"HOME": str(scratch.home), **env})
    assert list(view.agents) == ([] if cause else ["a"])
    assert not cause or cause in view.only("inactive").message


def test_a_bad_level_stops_the_host_and_trusts_nothing(scan):
    view = scan("gemini", {**APPROVED, TRUST: '{"/": "TRUST_FOLDER",\n"/x": "TRUSTED"}'})
    assert (view.agents, view.codes(TRUST)) == ({}, ["host-fails", "invalid-field"])
    assert view.only("invalid-field").range.start.line == 1


def test_approval_is_of_the_decoded_text(scan):
    data = agent(description="Café").encode("latin-1")
    files = {OURS: data, TRUST: {"/": "TRUST_FOLDER"}, APPROVALS: approval(data.decode(errors="replace"))}
    assert list(scan("gemini", files).agents) == ["a"]


@pytest.mark.parametrize("text", ["{,}", "", "\ufeff{}", "[]"])
def test_settings_that_do_not_parse_stop_the_host_even_in_an_untrusted_project(scan, text):
    view = scan("gemini", {MINE: agent(), "ws/.gemini/settings.json": text})
    assert list(view.agents) == ["a"]
    assert "host-fails" in view.codes("ws/.gemini/settings.json")


def test_settings_of_the_wrong_type_do_not(scan):
    view = scan("gemini", {MINE: agent(), SETTINGS: {"security": 3, **override(modelConfig=[], enabled="no")}})
    assert (list(view.agents), view.codes()) == (["a"], [])


def test_settings_merge_key_by_key_and_the_system_wins(scan):
    files = {
        MINE: agent(extra="model: own"),
        TRUST: {"/": "TRUST_FOLDER"},
        f"{SYSTEM}/system-defaults.json": override(enabled=False, runConfig={"maxTurns": 1}),
        SETTINGS: override(enabled=True, runConfig={"maxTurns": 2}),
        "ws/.gemini/settings.json": override(modelConfig={"model": "project"}, runConfig={"maxTurns": 3}),
        f"{SYSTEM}/settings.json": override(modelConfig={"model": "system"}),
    }
    view = scan("gemini", files)
    assert (view.agents["a"].model, view.agents["a"].max_turns) == ("system", 3)
    assert view.only("ignored-field").related[0].path.endswith(f"{SYSTEM}/settings.json")


def test_system_defaults_move_with_the_system_settings(scratch, scan):
    env = {"HOME": str(scratch.home), "GEMINI_CLI_SYSTEM_SETTINGS_PATH": str(scratch / "admin/settings.json")}
    view = scan("gemini", {"admin/system-defaults.json": {"experimental": {"enableAgents": False}}}, env=env)
    assert view.everything == {}


def test_overrides_leave_a_remote_agent_alone(scan):
    files = {MINE: agent(extra="agent_card_json: '{}'"), SETTINGS: override(tools=[], modelConfig={"model": "m"})}
    assert scan("gemini", files).agents["a"].model is None


def test_the_browser_agent_wins_once_enabled(scan):
    view = scan("gemini", {MINE: agent("browser_agent"), SETTINGS: override("browser_agent", enabled=True)})
    assert (view.everything["browser_agent"].scope, view.losers) == ("builtin", [MINE])


@pytest.mark.parametrize(
    ("rules", "is_active"),
    [(["!/*", "{root}/ws/"], True), (["{root}/ws/", "!/*"], False), (["!{root}/w?/"], True), (["!{root}/ws/*"], False)],
)
def test_the_last_matching_rule_switches_an_extension(scan, rules, is_active):
    enablement = {f"{EXTENSIONS}/extension-enablement.json": {"kit": {"overrides": rules}}}
    view = scan("gemini", {**extension(f"{EXTENSIONS}/folder"), **enablement})
    assert (bool(view.agents), view.codes()) == (is_active, [])


def test_two_extensions_of_one_name_stop_the_host(scan):
    view = scan("gemini", extension(f"{EXTENSIONS}/one") | extension(f"{EXTENSIONS}/two"))
    assert view.winners == {"a": f"{EXTENSIONS}/one/agents/a.md"}
    assert view.codes() == view.codes(f"{EXTENSIONS}/two/gemini-extension.json") == ["host-fails"]


def test_variables_are_replaced_in_every_string(scratch, scan):
    text = agent(extra="mcp_servers: {db: {command: '${extensionPath}${pathSeparator}db'}}\nmodel: ${KEY}")
    view = scan("gemini", extension(f"{EXTENSIONS}/kit", text=text))
    assert view.agents["a"].mcp_servers == [{"db": {"command": f"{scratch / EXTENSIONS}/kit/db"}}]
    assert view.agents["a"].model == "${KEY}"
    assert not scan("gemini", include_user=False).agents


def test_check_reads_an_extensions_source_and_assumes_approval(scratch):
    for path, content in {OURS: agent(), **extension("ws/kit", text=agent(extra="color: red"))}.items():
        scratch.write(path, content)
    found = [(scratch.relative(one["path"]), one["code"]) for one in scratch.json("check", ".")["diagnostics"]]
    assert found == [("ws/kit/agents/a.md", "unknown-field")]


def test_every_file_that_decides_is_followed_live(scratch, start):
    scratch.write(OURS, agent(description="project"))
    daemon = start()
    follower = daemon.follow(host="gemini")
    for path, content in extension(f"{EXTENSIONS}/kit").items():
        scratch.save(path, content)
    follower.reaches(a="kit")
    scratch.save(TRUST, {"{root}": "TRUST_FOLDER"})
    scratch.save(APPROVALS, approval(agent(description="project")))
    follower.reaches(a="project")

    draft = daemon.call("validate", host="gemini", path=str(scratch / OURS), text=agent(description="edited"))
    assert ["changed since it was approved" in one["message"] for one in draft["diagnostics"]] == [True]
    scratch.save(OURS, agent(description="edited"))
    follower.reaches(a="kit")
    assert "changed since it was approved" in str(daemon.call("explain", host="gemini", name="a"))
    scratch.save(SETTINGS, override(enabled=False))
    follower.reaches()


def test_only_an_extension_fills_its_own_variables(scan):
    text = "---\nname: a\ndescription: In ${extensionPath}\n---\nSee ${extensionPath}, ${REGION} and ${other}.\n"
    manifest = {"name": "kit", "version": "1", "settings": [{"name": "Region", "envVar": "REGION"}]}
    view = scan(
        "gemini", extension(f"{EXTENSIONS}/kit", text=text) | {f"{EXTENSIONS}/kit/gemini-extension.json": manifest}
    )
    assert [(one.code, "${other}" in one.message) for one in view.diagnostics] == [("cannot-start", True)]
    assert scan("gemini", {MINE: text}).codes(MINE) == ["cannot-start"] * 3 + ["invalid-field"]


def test_a_bad_value_in_any_rule_voids_a_policy(scan):
    rule = '[[rule]]\ntoolName = "run_shell_command"\ndecision = "deny"\npriority = 1\n'
    view = scan("gemini", {MINE: agent(), "home/.gemini/policies/a.toml": f'{rule}{rule}modes = ["auto_edit"]\n'})
    assert "run" in view.agents["a"].access
    assert view.only("invalid-field").path.endswith("a.toml")


def test_a_policy_with_a_byte_that_is_not_utf8_still_applies(scan):
    policy = b'# caf\xe9\n[[rule]]\ntoolName = "run_shell_command"\ndecision = "deny"\npriority = 1\n'
    view = scan("gemini", {MINE: agent(), "home/.gemini/policies/a.toml": policy})
    assert ("run" in view.agents["a"].access, view.only("encoding").severity) == (False, "warning")
