import pytest

from subagentd.catalog import CATALOG
from subagentd.hostkit.fixes import apply_fix
from subagentd.hosts import HOSTS
from subagentd.hosts.codex.config import read_config
from subagentd.local import Local
from tests.support.scratch import CODEX, role

USER, CONFIG, PROJECT_CONFIG = "home/.codex/agents", "home/.codex/config.toml", "ws/.codex/config.toml"
SYSTEM, MANAGED = "system/etc/codex/config.toml", "system/etc/codex/managed_config.toml"
OFF, ON = "agents.enabled = false\n", "agents.enabled = true\n"
EVERYTHING = ["read", "write", "run"]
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
    kept = read_config(b'api_key = "SECRET"\n[mcp_servers.x.env]\nTOKEN = "SECRET"\n[agents.a]\ndescription = "d"\n')
    assert (len(kept.value.tables), "SECRET" in repr(kept)) == (1, False)


def read(extra):
    return HOSTS["codex"].parser(role(extra=extra).encode())


def marked(extra, diagnostic):
    start, end = diagnostic.range.start, diagnostic.range.end
    return role(extra=extra).splitlines()[start.line][start.character : end.character]


@pytest.mark.parametrize(
    ("extra", "words", "text"),
    [
        ('model_verbosity = "Low"', "meant `low`", '"Low"'),
        ('personality = "strict"', "`none`, `friendly` or `pragmatic`", '"strict"'),
        ('model_reasoning_effort = ""', "is empty", '""'),
        ('daybreak = "true"', "without quotes", '"true"'),
        ("project_doc_max_bytes = -1", "from 0", "-1"),
        ("model_context_window = true", "is a boolean", "true"),
        ("mcp_oauth_callback_port = 70000", "port", "70000"),
        ('notify = ["say", 3]', "An item of `notify`", "3"),
        ('tools = ["Read"]', "`features.shell_tool = false`", '["Read"]'),
        ('[mcp_servers.d]\ncommand = "x"\nenv = { PORT = 80 }', "`mcp_servers.d.env.PORT` is a number", "80"),
        ('[mcp_servers.d]\ncommand = "x"\nurl = "y"', "both `command` and `url`", "mcp_servers.d"),
        ('[[skills.config]]\nenabled = "no"\n[[skills.config]]\nenabled = false', "`skills.config.enabled`", '"no"'),
        ("[[skills.config]]\nenabled = false\n[[skills.config]]\nenabled = 0", "is a number", "0"),
        ("[[skills.config]]\npath = 'x'", "has no `enabled`", "skills.config"),
        ("maxTurns = 3", "Claude Code's key", "maxTurns"),
        ("owner = 3", f"not a key in Codex {CATALOG['codex'].version}", "owner"),
    ],
)
def test_a_bad_value_refuses_the_role_and_is_marked(extra, words, text):
    parsed = read(extra)
    (diagnostic,) = parsed.diagnostics
    assert (parsed.agent, diagnostic.severity, marked(extra, diagnostic)) == (None, "error", text)
    assert words in diagnostic.message


def test_the_first_of_a_name_hides_the_rest_even_if_it_lacks_a_description(scan):
    files = {CONFIG: '[agents.a]\nnickname_candidates = ["Ann"]', f"{USER}/a.toml": role()}
    view = scan("codex", files)
    assert (view.agents, view.codes(CONFIG), view.codes(f"{USER}/a.toml")) == (
        {},
        ["missing-field"],
        ["name-collision"],
    )
    assert scan("codex", {"system/etc/codex/agents/a.toml": role()}).winners == {"a": CONFIG}


def test_a_file_that_is_refused_by_itself_hides_no_other(scan):
    view = scan("codex", {f"{USER}/1.toml": role(extra="model = 1"), f"{USER}/2.toml": role()})
    assert view.winners == {"a": f"{USER}/2.toml"}


def test_a_choice_in_the_wrong_case_is_fixed():
    data = role(extra='model_verbosity = "Low"').encode()
    fixed = HOSTS["codex"].parser(apply_fix(data, HOSTS["codex"].parser(data).diagnostics[0]))
    assert (fixed.agent.extra, fixed.diagnostics) == ({"model_verbosity": "low"}, ())


@pytest.mark.parametrize(
    "extra",
    [
        'model_reasoning_effort = "ultra"',
        "approval_policy = { granular = { rules = true } }",
        'forced_chatgpt_workspace_id = ["a"]',
        'profile = "fast"',
        "[features]\nnew_thing = true\nmulti_agent_v2 = { enabled = true }",
        "[tools]\nnew_thing = 1",
    ],
)
def test_an_unusual_value_that_codex_accepts_is_at_most_a_note(extra):
    parsed = read(extra)
    assert parsed.agent
    assert {one.severity for one in parsed.diagnostics} <= {"info"}


@pytest.mark.parametrize("key", ["experimental_thread_store", "mcp_enterprise_managed_auth"])
def test_a_table_with_required_keys_cannot_be_empty(key):
    assert (read(f"[{key}]").agent, bool(read(f'[{key}]\ntype = "local"').agent)) == (None, True)


def test_completion_offers_only_values_that_load():
    keys = HOSTS["codex"].keys
    assert (len(keys.keys), tuple(keys.by_name["web_search"].values)) == (
        112,
        ("disabled", "cached", "indexed", "live"),
    )
    for key in keys.keys:
        for value in key.values:
            written = value if value in ("true", "false") else f'"{value}"'
            assert read(f"{key.name} = {written}").agent, key.name


@pytest.mark.parametrize(
    ("extra", "code", "severity"),
    [
        ("skills.include_instructions = true", "ignored-field", "info"),
        ("skills.bundled.enabled = true", "ignored-field", "info"),
        ('sandbox_mode = "read-only"', "unrestricted-tools", "warning"),
        ('default_permissions = ":read-only"', "unrestricted-tools", "warning"),
        ('web_search = "disabled"', "unrestricted-tools", "warning"),
        ('[mcp_servers.d]\nurl = "x"\nenabled = false', "unrestricted-tools", "warning"),
        ('[mcp_servers.d]\nurl = "x"\nenabled_tools = []', "unrestricted-tools", "warning"),
        ('[mcp_servers.d]\nurl = "x"\ndisabled_tools = ["drop"]', "unrestricted-tools", "warning"),
        ('[mcp_servers.d]\nurl = "x"', "ignored-field", "warning"),
        ('sandbox_mode = "workspace-write"', "ignored-field", "info"),
        ('web_search = "live"', "ignored-field", "info"),
        ("[hooks]", "ignored-field", "info"),
        ("features.unified_exec = false", "ignored-field", "info"),
        ("features.shell_tool = true", "ignored-field", "info"),
        ("[[skills.config]]\nenabled = true", "ignored-field", "info"),
    ],
)
def test_an_ignored_setting_names_the_version_and_has_no_fix(extra, code, severity):
    parsed = read(extra)
    (diagnostic,) = parsed.diagnostics
    assert (diagnostic.code, diagnostic.severity, diagnostic.fix) == (code, severity, None)
    assert CATALOG["codex"].version in diagnostic.message
    assert list(parsed.agent.access) == EVERYTHING


def test_settings_that_take_effect_are_not_reported():
    extra = 'personality = "none"\nservice_tier = "fast"\nfeatures.apps = false\n[[skills.config]]\nenabled = false'
    assert read(extra).diagnostics == ()


def test_every_role_has_a_shell_unless_it_or_the_session_switches_that_off(scan):
    files = {f"{USER}/a.toml": role(extra="features.shell_tool = true"), CONFIG: '[agents.b]\ndescription = "d"'}
    assert [list(one.access) for one in scan("codex", files).everything.values()] == [EVERYTHING] * 5
    view = scan("codex", {SYSTEM: "features.shell_tool = false"})
    assert [list(one.access) for one in view.everything.values()] == [["read", "write"]] * 5


def test_a_linked_file_cannot_start_and_a_linked_folder_can(scan, scratch):
    scratch.link(f"{USER}/a.toml", scratch.write("dots/a.toml", role("a")))
    scratch.link(f"{USER}/team", scratch.write("dots/team/b.toml", role("b")).parent)
    scratch.link("ws/.codex", scratch.write("dots/codex/agents/c.toml", role("c")).parents[1])
    view = scan("codex", TRUST)
    assert {name: list(one.access) for name, one in view.agents.items()} == {"a": [], "b": EVERYTHING, "c": EVERYTHING}
    assert (view.codes(), view.only("cannot-start").severity) == (["cannot-start"], "error")


@pytest.mark.parametrize("name", ["reviewer.md", "REVIEWER.MD"])
def test_markdown_is_misplaced_even_without_frontmatter(scan, name):
    view = scan("codex", {f"{USER}/{name}": "You review code.\n", f"{USER}/README.md": "# Our roles\n"})
    assert (view.codes(), view.codes(f"{USER}/{name}")) == (["misplaced"], ["misplaced"])


def test_the_user_may_declare_a_role_that_an_untrusted_project_contains(scan):
    declared = '[agents.a]\nconfig_file = "{root}/ws/.codex/agents/a.toml"\n'
    view = scan("codex", {CONFIG: declared, f"{CODEX}/a.toml": role()})
    assert (view.agents["a"].scope, view.codes()) == ("user", [])


BAD_CONFIGS = [
    "token = SECRET",
    'sandbox_mode = "SECRET"',
    'project_doc_fallback_filenames = "SECRET"',
    '[agents]\nreviewer = "SECRET"',
    '[agents.a]\nnickname_candidates = "SECRET"',
    '[projects."/a/very/long/path/that/would/fill/the/message"]\ntrust_level = "SECRET"',
    '[mcp_servers.db]\nargs = ["SECRET"]',
]


@pytest.mark.parametrize("path", [CONFIG, PROJECT_CONFIG, SYSTEM, MANAGED])
@pytest.mark.parametrize("text", BAD_CONFIGS)
def test_a_bad_config_stops_codex_and_its_values_are_not_quoted(scan, path, text):
    view = scan("codex", TRUST | {f"{USER}/a.toml": role(), path: text + '\n[agents.b]\ndescription = "d"'})
    (cause,) = (one for one in view.diagnostics if one.code != "host-fails")
    assert (list(view.agents), len(view.codes(path)), cause.fix, bool(cause.range)) == (["a"], 2, None, True)
    assert "does not start" in view.only("host-fails").message
    assert "SECRET" not in repr(view.listing)


@pytest.mark.parametrize("text", BAD_CONFIGS)
def test_an_untrusted_projects_config_is_checked_and_stops_nothing(scan, text):
    assert scan("codex", {PROJECT_CONFIG: text}).codes() in (["syntax"], ["invalid-field"])


@pytest.mark.parametrize("path", [CONFIG, SYSTEM, MANAGED])
@pytest.mark.parametrize("text", ['profile = "SECRET"', 'notify = "SECRET"'])
def test_keys_that_a_project_cannot_set_stop_codex_elsewhere(scan, path, text):
    view = scan("codex", {path: text})
    assert view.codes(path) == ["host-fails", "invalid-field"]
    assert "SECRET" not in repr(view.listing)


def test_keys_that_a_project_cannot_set_are_dropped_unchecked(scan):
    text = 'profile = "SECRET"\nnotify = "SECRET"\n[agents.b]\ndescription = "d"'
    view = scan("codex", TRUST | {PROJECT_CONFIG: text})
    assert (list(view.agents), view.codes()) == (["b"], ["ignored-field"])
    assert "SECRET" not in repr(view.listing)


def test_a_config_that_is_a_folder_stops_codex(scan):
    assert scan("codex", {f"{CONFIG}/x": ""}).codes(CONFIG) == ["host-fails", "unreadable"]


def test_a_broken_user_config_is_not_mistaken_for_missing_trust(scan):
    view = scan("codex", {CONFIG: "model = 4\n" + TRUST[CONFIG], f"{CODEX}/a.toml": role()})
    assert "is not valid" in view.only("inactive").message


def test_a_config_may_have_unknown_keys_and_adjust_a_server_from_below(scan):
    user = 'new_key = 1\n[agents]\nmax_depth = 2\ninterrupt_message = false\n[mcp_servers.db]\ncommand = "db"\n'
    assert scan("codex", {CONFIG: user + TRUST[CONFIG], PROJECT_CONFIG: "mcp_servers.db.enabled = false"}).codes() == []


def test_a_blank_description_in_a_table_costs_only_that_role(scan):
    view = scan("codex", {CONFIG: '[agents.a]\ndescription = " "\n[agents.b]\ndescription = "d"'})
    assert (list(view.agents), view.codes()) == (["b"], ["invalid-field"])


@pytest.mark.parametrize(
    ("files", "decided_by"),
    [
        ({CONFIG: OFF}, CONFIG),
        ({SYSTEM: OFF}, SYSTEM),
        ({CONFIG: ON, MANAGED: OFF}, MANAGED),
        ({CONFIG: OFF + TRUST[CONFIG], PROJECT_CONFIG: ON}, None),
        ({PROJECT_CONFIG: OFF}, None),
        ({CONFIG: OFF + "features.multi_agent_v2 = true"}, None),
        ({CONFIG: OFF, SYSTEM: "features.multi_agent_v2.enabled = true"}, None),
        ({CONFIG: "features.multi_agent = false"}, None),
    ],
)
def test_the_best_layer_decides_whether_agents_are_off(scan, scratch, files, decided_by):
    view = scan("codex", files | {f"{USER}/a.toml": role()})
    related = [scratch.relative(one.related[0].path) for one in view.diagnostics if one.name == "a"]
    assert (len(view.everything), related) == ((0, [decided_by]) if decided_by else (4, []))


def test_the_system_config_gives_trust_unless_the_user_withdraws_it(scan):
    assert list(scan("codex", {SYSTEM: TRUST[CONFIG], f"{CODEX}/a.toml": role()}).agents) == ["a"]
    assert scan("codex", {CONFIG: TRUST[CONFIG].replace('"trusted', '"untrusted')}).agents == {}


def test_the_managed_config_outranks_a_project(scan):
    view = scan("codex", TRUST | {MANAGED: '[agents.a]\ndescription = "Managed"', f"{CODEX}/a.toml": role()})
    assert (view.winners, view.agents["a"].scope, view.losers) == ({"a": MANAGED}, "managed", [f"{CODEX}/a.toml"])


def test_a_marker_below_the_git_root_ends_the_walk_and_keeps_the_repositorys_trust(scan, scratch):
    files = {
        CONFIG: 'project_root_markers = [".git", "package.json"]\n' + TRUST[CONFIG],
        "ws/app/package.json": "{}",
        "ws/app/.codex/agents/a.toml": role("a"),
        f"{CODEX}/b.toml": role("b"),
    }
    assert list(scan("codex", files, workspace=scratch / "ws/app").agents) == ["a"]


def test_a_path_that_no_file_can_have_costs_only_its_role(scan):
    config = 'project_root_markers = ["\\u0000"]\n[agents.b]\nconfig_file = "\\u0000"'
    view = scan("codex", {CONFIG: config, f"{USER}/a.toml": role()})
    assert (list(view.agents), view.codes()) == (["a"], ["invalid-field"])


def test_an_unsaved_config_is_validated(scratch):
    answer = Local().validate(scratch / CONFIG, "[agents]\nmax_threads = 0\n", host="codex", workspace=".")
    assert sorted(one.code for one in answer.diagnostics) == ["host-fails", "invalid-field"]


def test_settings_are_watched(scratch, start):
    scratch.write(f"{CODEX}/a.toml", role())
    view = start().follow(host="codex")
    scratch.save(SYSTEM, TRUST[CONFIG])
    view.reaches(a="Finds files")
    scratch.save(PROJECT_CONFIG, "features.shell_tool = false")
    view.until(lambda: all(one["access"] == ["read", "write"] for one in view.definitions.values()))
    scratch.save(CONFIG, OFF)
    view.reaches()
    scratch.save(CONFIG, "agents.enabled = 0")
    view.until(lambda: view.effective and "host-fails" in view.codes(scratch / CONFIG))


@pytest.mark.parametrize(
    ("model", "codes"), [("sonnet", ["invalid-field"]), ("Opus[1m]", ["invalid-field"]), ("o3", [])]
)
def test_one_of_claudes_model_aliases_is_warned_of(scan, model, codes):
    view = scan("codex", {"home/.codex/agents/a.toml": role("a") + f'model = "{model}"\n'})
    assert (view.agents["a"].model, view.codes()) == (model, codes)
