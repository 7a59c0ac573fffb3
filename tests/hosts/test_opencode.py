"""Where OpenCode looks, how its definitions merge, and its JSON. Markdown files are in test_opencode_files.py."""

import msgspec
import pytest

from tests.support.scratch import eventually

PROJECT, USER = "ws/.opencode/agents", "home/.config/opencode/agents"
JSON, USER_JSON = "ws/opencode.json", "home/.config/opencode/opencode.json"


def agent(keys="description: Finds files", body="Look around."):
    return f"---\n{keys}\n---\n{body}\n"


def reasons(scratch, name):
    candidates = scratch.json("explain", name, "--host", "opencode")["hosts"]["opencode"]["candidates"]
    return [one["reason"].replace(f"{scratch.root}/", "") for one in candidates]


def test_every_rank_in_order(scan, scratch):
    ranks = [
        ("system/etc/opencode/opencode.jsonc", "managed"),
        ("system/etc/opencode/opencode.json", "managed"),
        (None, "cli"),
        ("extra/agents/build.md", "user"),
        ("home/.opencode/opencode.json", "user"),
        ("ws/.opencode/mode/build.md", "project"),
        ("ws/.opencode/agent/build.md", "project"),
        ("ws/.opencode/opencode.json", "project"),
        ("ws/sub/.opencode/agents/build.md", "project"),
        (f"{USER}/build.md", "user"),
        ("ws/sub/opencode.json", "project"),
        (JSON, "project"),
        ("named.json", "user"),
        (USER_JSON, "user"),
    ]
    files = {path: agent() if path.endswith(".md") else {"agent": {"build": {}}} for path, _ in ranks if path}
    files["home/.config/opencode/config.json"] = {"mode": {"build": {}}}
    env = {"OPENCODE_CONFIG": str(scratch / "named.json"), "OPENCODE_CONFIG_DIR": str(scratch / "extra")}
    view = scan("opencode", files, workspace=scratch / "ws/sub", env=env, cli_agents={"build": {}})
    assert view.winners == {"build": "home/.config/opencode/config.json"}
    assert [(scratch.relative(one.path), one.scope) for one in view.listing.shadowed] == [*ranks, (None, "builtin")]


def test_the_config_folder_named_again_keeps_its_rank_and_lifts_its_json(scan, scratch):
    files = {
        USER_JSON: {"agent": {"a": {}}},
        JSON: {"agent": {"a": {}}},
        f"{USER}/b.md": agent(),
        f"{PROJECT}/b.md": "",
    }
    view = scan("opencode", files, env={"OPENCODE_CONFIG_DIR": str(scratch / "home/.config/opencode")})
    assert (view.winners, view.losers) == ({"a": USER_JSON, "b": f"{PROJECT}/b.md"}, [JSON, f"{USER}/b.md"])


def test_without_user_folders_the_one_on_the_walk_is_left_out_too(scan, scratch):
    files = {"home/.opencode/agents/a.md": agent(), "home/w/.opencode/agents/b.md": agent()}
    assert list(scan("opencode", files, workspace=scratch / "home/w", include_user=False).agents) == ["b"]


@pytest.mark.parametrize("sign", ["home/.config/opencode/x", "home/.opencode/x", "ws/.opencode/x", "ws/opencode.jsonc"])
def test_it_says_nothing_until_it_is_in_use(scan, sign):
    assert scan("all", {"system/etc/opencode/opencode.json": "{"}).codes() == []
    assert scan("all", {sign: "{}"}).codes() == ["host-fails", "syntax"]


def test_two_files_at_one_rank_do_not_merge(scan, scratch):
    view = scan("opencode", {"ws/.opencode/agent/a.md": agent("steps: 2\ndisable: true"), f"{PROJECT}/a.md": agent()})
    assert (view.winners, view.agents["a"].max_turns) == ({"a": f"{PROJECT}/a.md"}, None)
    assert view.codes() == ["name-collision"] * 2
    assert reasons(scratch, "a")[1] == f"Shadowed by {PROJECT}/a.md: both have the same rank, so they do not merge"


def test_explain_says_which_layer_gave_each_field(scan, scratch):
    files = {
        f"{PROJECT}/explore.md": agent("color: info\npermission: {bash: {'ls *': allow}, edit: ask}"),
        f"{USER}/explore.md": agent("color: error\nmaxSteps: 2\npermission: {bash: {'*': deny}, edit: deny}"),
        JSON: {"agent": {"explore": {"steps": 9, "prompt": "Lost."}}},
    }
    view = scan("opencode", files)
    assert reasons(scratch, "explore") == [
        "It ranks highest of 4 definitions, which merge: `color`, `permission.bash`, `permission.edit`, `prompt` from "
        f"this one; `steps`, `permission.bash` from {USER}/explore.md; "
        "`description`, `mode` from the built-in definition",
        f"Merged into {PROJECT}/explore.md: this one gives `steps`, `permission.bash`",
        f"Merged into {PROJECT}/explore.md: none of this one's fields survives",
        f"Merged into {PROJECT}/explore.md: this one gives `description`, `mode`",
    ]
    assert [one.max_turns for one in (view.agents["explore"], *view.listing.shadowed)] == [2, 2, 9, None]


def test_a_rule_that_merging_moves_above_its_star_is_reported(scan, scratch):
    files = {
        f"{USER}/a.md": agent("description: d\npermission: {read: ask, bash: allow}"),
        f"{PROJECT}/a.md": agent("permission: {'*': deny, read: allow}"),
    }
    view = scan("opencode", files)
    assert (view.agents["a"].access, view.codes(), view.codes(f"{USER}/a.md")) == ([], ["ignored-field"], [])
    assert reasons(scratch, "a")[0].endswith(f"`permission.*`, `prompt` from this one; `description` from {USER}/a.md")


def test_a_checked_repository_looks_only_for_its_own_files(scratch):
    scratch.write(JSON, {"x": "{file:~/key} {file:/no/such/key} {file:../key}", "agent": {"build": {}}})
    assert scratch.json("check", ".")["diagnostics"] == []
    scratch.write(JSON, {"x": "{file:key}"})
    assert sorted(one["code"] for one in scratch.json("check", ".")["diagnostics"]) == ["host-fails", "invalid-field"]


def test_options_merge_at_every_depth_and_the_digest_covers_every_layer(scan):
    files = {
        f"{PROJECT}/a.md": agent("options: {x: {y: 1}}"),
        f"{USER}/a.md": agent("options: {x: {z: 2}}\nhidden: true"),
        JSON: {"agent": {"a": {"options": {"reasoningEffort": "low", "key": "one"}}}},
    }
    first = scan("opencode", files).agents["a"]
    options = {"x": {"z": "***", "y": "***"}, "reasoningEffort": "low", "key": "***"}
    assert (first.extra, first.reasoning_effort) == ({"options": options, "hidden": True}, "low")
    second = scan("opencode", {JSON: {"agent": {"a": {"options": {"reasoningEffort": "low", "key": "two"}}}}})
    assert second.agents["a"].digest != first.digest


def test_one_file_with_a_name_under_agent_and_mode_merges_both_and_lists_one(scan):
    config = {"agent": {"a": {"steps": 2, "color": "info", "maxTurns": 1}}, "mode": {"a": {"color": "error"}}}
    view = scan("opencode", {JSON: config})
    found = view.agents["a"]
    assert (found.max_turns, found.color, found.mode, view.losers) == (2, "error", "primary", [])
    assert view.codes() == ["unknown-field"]


def test_disable_holds_until_a_better_rank_lifts_it(scan, scratch):
    off = {"disable": True}
    view = scan("opencode", {USER_JSON: {"agent": {"a": off, "plan": off}}, f"{PROJECT}/a.md": agent()})
    assert ({"a", "plan"} & set(view.everything), view.codes()) == (set(), ["inactive"] * 3)
    assert {scratch.relative(one.related[0].path) for one in view.diagnostics} == {USER_JSON}
    assert scan("opencode", {JSON: {"agent": {"a": {"disable": False}}}}).winners == {"a": f"{PROJECT}/a.md"}


def test_a_model_or_a_description_is_judged_after_merging(scan):
    view = scan("opencode", {f"{USER}/a.md": agent("model: sonnet")})
    assert (view.codes(), view.agents["a"].access) == (["cannot-start", "missing-field"], [])
    view = scan("opencode", {f"{PROJECT}/a.md": agent("model: p/m"), JSON: {"agent": {"a": {"description": "d"}}}})
    assert (view.codes(), view.agents["a"].access) == ([], ["read", "write", "run"])


def test_a_built_in_keeps_its_own_limits_in_access(scan):
    view = scan("opencode", {JSON: {"agent": {"explore": {"tools": {"bash": False}}}}})
    assert (view.agents["explore"].access, view.agents["explore"].disallowed_tools) == (["read"], ["bash"])
    assert (view.everything["title"].access, view.everything["title"].extra) == ([], {"hidden": True})


def test_a_linked_secret_does_not_reach_the_winner_by_merging(scan, scratch):
    scratch.link(f"{PROJECT}/a.md", scratch.write("home/.ssh/key", "SECRET"))
    view = scan("opencode", {JSON: {"mode": {"a": {}}}})
    assert (view.winners, b"SECRET" in msgspec.json.encode(view.listing)) == ({"a": JSON}, False)


def test_secrets_are_neither_served_nor_quoted(scan):
    entry = {"options": {"key": "SECRET"}, "token": "SECRET", "temperature": 0.5}
    config = {"mcp": {"m": "SECRET"}, "agent": {"a": entry}, "agents": {"b": {"request": {"body": {"k": "SECRET"}}}}}
    wrong = {"mode": "SECRET", "color": "SECRET", "tools": "SECRET", "permission": {"bash": {"SECRET": "SECRET"}}}
    view = scan("opencode", {JSON: config, USER_JSON: {"agent": {"c": wrong}}})
    assert (view.agents["a"].extra, view.codes(USER_JSON)) == (
        {"temperature": 0.5, "options": {"key": "***"}, "token": "***"},
        ["host-fails", *["invalid-field"] * 4],
    )
    assert b"SECRET" not in msgspec.json.encode(view.listing)
    assert not any(one.fix or one.quotable for one in view.diagnostics)


@pytest.mark.parametrize(
    ("text", "culprit"),
    [
        ("// nothing yet\n", ""),
        ('{"agent": null}', "null"),
        ('{"mode": "plan"}', '"plan"'),
        ('{"permissions": []}', '"permissions"'),
        ('{"agents": {"a": {"permissions": []}}}', '"permissions"'),
        ('{"agent": {"good": {"mode": "primary"}, "a": {"prompt": 5}}}', "5"),
        ('{"mode": {"a": {"name": true}}}', "true"),
        ('/* {file:gone} */ {"mode": {"a": {}}}', "{file:gone}"),
        ('{"x": "{file:.git}"}', "{file:.git}"),
        ('{"x": "{file:~/gone}"} // {file:~/gone}', "{file:~/gone}"),
        ('{"x": "{file:a\0b}"} ', None),
    ],
)
def test_what_stops_the_tool(scan, text, culprit):
    view = scan("opencode", {JSON: text})
    assert (view.agents, view.only("host-fails").severity) == ({}, "error")
    if culprit is not None:
        (place,) = (one.range for one in view.diagnostics if one.code != "host-fails")
        assert text[place.start.character : place.end.character] == culprit


def test_placeholders_are_served_as_written_and_not_checked(scan):
    entry = '{"description": "d", "mode": "{env:M}", "prompt": "{file:p.txt}", "permission": {"bash": "{env:B}"}}'
    text = f'{{"x": "{{file:{{env:HOME}}/gone}}", "y": {{env:Y}}, "agent": {{"a": {entry}}}}}'
    view = scan("opencode", {JSON: text, "ws/p.txt": "SECRET"})
    found = view.agents["a"]
    assert (found.mode, found.prompt, found.access, view.codes()) == ("{env:M}", "{file:p.txt}", None, [])


@pytest.mark.parametrize(
    ("text", "severity"),
    [('{"agent": {file:more}}', "info"), ('{"x": 1, {file:more}}', "warning"), ("{file:more}", "warning")],
)
def test_json_that_a_placeholder_brings_in_is_said_to_be_unread(scan, text, severity):
    view = scan("opencode", {JSON: text, "ws/more": "SECRET"})
    assert [(one.severity, "does not read" in one.message) for one in view.diagnostics] == [(severity, True)]


def test_entries_in_the_spelling_of_version_2(scan):
    model = {"providerID": "p", "model": "m", "variant": "high"}
    entries = {
        "a": {"description": "d", "model": model, "request": {"body": {"reasoningEffort": "low"}}, "temperature": 1},
        "b": {"color": "info"},
        "c": {"steps": 2},
    }
    view = scan("opencode", {JSON: {"agents": entries, "agent": {"c": {"description": "d", "name": "other"}}}})
    found = view.agents["a"]
    assert (found.model, found.extra, found.reasoning_effort) == (
        "p/m",
        {"variant": "high", "options": {"reasoningEffort": "low"}},
        "low",
    )
    assert (list(view.agents), view.agents["c"].max_turns) == (["a", "c"], None)
    assert sorted((one.name, one.code) for one in view.diagnostics) == [
        ("a", "ignored-field"),
        ("b", "invalid-field"),
        *[("c", "ignored-field")] * 2,
    ]


@pytest.mark.parametrize(("name", "codes"), [("a", []), ("b", ["ignored-field"]), (None, ["ignored-field"])])
def test_an_entry_keeps_its_key_whatever_its_name(scan, name, codes):
    view = scan("opencode", {"ws/opencode.json": {"agent": {"a": {"name": name, "description": "d"}}}})
    assert (list(view.agents), view.codes()) == (["a"], codes)


def test_a_wrong_command_line_entry_is_the_callers_mistake(scratch):
    done = scratch.run("list", "--host", "opencode", "--agents", '{"a": {"tools": ["read"]}}')
    assert (done.returncode, "`tools` is a list" in " ".join(done.stderr.split())) == (2, True)


def test_validate_merges_unsaved_text_and_changes_nothing(scratch, start):
    scratch.write(f"{USER}/a.md", agent("description: user\nsteps: 9"))
    daemon = start()
    for path, text in ((f"{PROJECT}/a.md", agent("color: info")), (JSON, '{"mode": {"a": {"color": "info"}}}')):
        (found,) = daemon.call("validate", host="opencode", path=str(scratch / path), text=text)["definitions"]
        assert (found["state"], found["color"], found["max_turns"]) == ("effective", "info", 9)
    assert daemon.call("get", host="opencode", name="a")["definition"]["color"] is None


@pytest.mark.parametrize("host", ["opencode", "all"])
def test_a_definition_merges_once_it_no_longer_loses_a_tie(scratch, start, host):
    loser, rival = scratch.write("home/.config/opencode/agent/a.md", agent()), scratch.write(f"{USER}/a.md", agent())
    winner = scratch.write(f"{PROJECT}/a.md", agent())
    daemon = start()

    def merged_in():
        listing = daemon.call("list", host=host)
        return {one["path"]: one["merged_in"] for one in listing["effective"] + listing["shadowed"] if one["path"]}

    assert merged_in() == {str(winner): [], str(rival): ["opencode"], str(loser): []}
    rival.unlink()
    eventually(lambda: merged_in() == {str(winner): [], str(loser): ["opencode"]})


def test_json_files_and_the_files_that_they_name_are_watched(scratch, start):
    scratch.write(f"{PROJECT}/a.md", agent("color: info"))
    daemon = start()
    follower = daemon.follow()
    scratch.save(USER_JSON, {"agent": {"a": {"description": "merged", "prompt": "{file:prompts/a.txt}"}}})
    eventually(lambda: "host-fails" in {one["code"] for one in daemon.call("list")["diagnostics"]})
    follower.reaches(a="")
    parses = daemon.stat("parses")
    scratch.write("home/.config/opencode/prompts/a.txt", "Never read.")
    follower.reaches(a="merged")
    assert daemon.stat("parses") == parses
    scratch.save(JSON, {"agent": {"a": {"disable": True}}})
    eventually(lambda: {one["hosts"]["opencode"] for one in daemon.call("list")["unloaded"]} == {"inactive"})
    assert daemon.call("list")["effective"] == []
