"""Claude Code's plugins and settings, beyond the recorded cases."""

import pytest

from subagentd.model import Directory
from tests.support.daemon import Daemon
from tests.support.scratch import CLAUDE, USER, agent

MANAGED = "system/etc/claude-code"
SETTINGS = "home/.claude/settings.json"
KNOWN = "home/.claude/plugins/known_marketplaces.json"
INSTALLS = "home/.claude/plugins/installed_plugins.json"
MARKETPLACE = "shop/.claude-plugin/marketplace.json"
MANIFEST = "shop/kit/.claude-plugin/plugin.json"
FETCHED = {"source": "github", "repo": "example/kit"}


def listing(**kit):
    plugins = [{"name": "kit", "source": "./kit", **kit}, {"name": "base", "source": "./base"}]
    return {"name": "shop", "plugins": plugins}


def known(source):
    return {"shop": {"source": source, "installLocation": "{root}/shop"}}


def installed(**install):
    return {"plugins": {"kit@shop": [{"installPath": "{root}/cache", **install}]}}


SHOP = {
    SETTINGS: {"enabledPlugins": {"kit@shop": True}},
    KNOWN: known({"source": "directory", "path": "{root}/shop"}),
    MARKETPLACE: listing(),
    MANIFEST: {"name": "kit"},
    "shop/kit/agents/a.md": agent(),
    "shop/base/agents/b.md": agent("b"),
}
BOTH_ON = {SETTINGS: {"enabledPlugins": {"kit@shop": True, "base@shop": True}}}
CACHED = {"cache/agents/c.md": agent("c")}
ELSEWHERE = {INSTALLS: installed(scope="project", projectPath="{root}/other"), **CACHED}

NOT_LOADED = {
    "is unknown": (SETTINGS, {KNOWN: {}}),
    "names no marketplace": (SETTINGS, {SETTINGS: {"enabledPlugins": {"kit": True}}}),
    "marketplace `shop` is gone": (SETTINGS, {KNOWN: {"shop": {"installLocation": "{root}/none"}}}),
    "does not list `kit`": (SETTINGS, {MARKETPLACE: {"plugins": []}}),
    "not installed": (SETTINGS, {MARKETPLACE: listing(source=FETCHED)}),
    "installed copy is gone": (SETTINGS, {MARKETPLACE: listing(source=FETCHED), INSTALLS: installed()}),
    "another project": (SETTINGS, {MARKETPLACE: listing(source=FETCHED), **ELSEWHERE}),
    "`base@shop` is missing": (SETTINGS, {MARKETPLACE: listing(dependencies=[{"name": "base", "version": "^1"}])}),
    "`base@shop` is turned off": (
        SETTINGS,
        {
            MANIFEST: {"name": "kit", "dependencies": ["base"]},
            "ws/.claude/settings.json": {"enabledPlugins": {"base@shop": False}},
        },
    ),
    "no plugin from this marketplace": (MARKETPLACE, {MARKETPLACE: "{oops"}),
    "`source` does not exist": (MARKETPLACE, {MARKETPLACE: listing(source="./none")}),
    "inside the marketplace": (MARKETPLACE, {MARKETPLACE: listing(source="./../ws")}),
    "`strict: false`": (MARKETPLACE, {MARKETPLACE: listing(strict=False, commands=["./c.md"])}),
    "takes nothing from this file": (
        INSTALLS,
        {KNOWN: known(FETCHED), MARKETPLACE: listing(source=FETCHED), INSTALLS: "{oops"},
    ),
    "`name` is missing": (MANIFEST, {MANIFEST: {}}),
    "end with `.md`": (MANIFEST, {MANIFEST: {"name": "kit", "agents": ["./agents/a.md", "./more"]}}),
}


@pytest.mark.parametrize("words", NOT_LOADED)
def test_an_enabled_plugin_that_does_not_load_gets_one_error_that_says_why(scan, scratch, words):
    path, changes = NOT_LOADED[words]
    view = scan("claude", SHOP | changes)
    (error,) = view.diagnostics
    assert (view.agents, error.severity, scratch.relative(error.path)) == ({}, "error", path)
    assert words in error.message
    assert error.range


LOADED = {
    "a met dependency": ({**BOTH_ON, MANIFEST: {"name": "kit", "dependencies": ["base@shop"]}}, ["base:b", "kit:a"]),
    "a remote marketplace, from the cache": ({KNOWN: known(FETCHED), INSTALLS: installed(), **CACHED}, ["kit:c"]),
    "a relative source, installed elsewhere": ({KNOWN: known(FETCHED), **ELSEWHERE}, ["kit:c"]),
    "a git source in a folder": ({MARKETPLACE: listing(source=FETCHED), INSTALLS: installed(), **CACHED}, ["kit:c"]),
    "a plugin root": ({MARKETPLACE: {**listing(source="kit"), "metadata": {"pluginRoot": "."}}}, ["kit:a"]),
    "a listed file that the folder has too": (
        {MARKETPLACE: listing(agents=["./agents/x/b.md"]), "shop/kit/agents/x/b.md": agent("b")},
        ["kit:a", "kit:x:b"],
    ),
    "both lists": (
        {MARKETPLACE: listing(agents="./e.md"), MANIFEST: {"name": "kit", "agents": []}, "shop/kit/e.md": agent("e")},
        ["kit:e"],
    ),
    "plugin folders": (
        {SETTINGS: {"env": {"CLAUDE_CODE_PLUGIN_DIRS": "{root}/shop/kit:{root}/shop/base"}}},
        ["base:b", "kit:a"],
    ),
    "a project's plugin folders": (
        {SETTINGS: {}, "ws/.claude/settings.json": {"env": {"CLAUDE_CODE_PLUGIN_DIRS": "{root}/shop/kit"}}},
        [],
    ),
}


@pytest.mark.parametrize(("changes", "names"), LOADED.values(), ids=LOADED)
def test_where_a_plugins_agents_come_from(scan, changes, names):
    view = scan("claude", SHOP | changes)
    assert (sorted(view.agents), view.losers, view.codes()) == (names, [], [])


def test_a_plugin_that_does_not_load_stops_those_that_need_it(scan):
    needs = {MANIFEST: {"name": "kit", "dependencies": ["base"]}}
    base = {"shop/base/.claude-plugin/plugin.json": {"name": "base", "dependencies": ["none"]}}
    view = scan("claude", SHOP | BOTH_ON | needs | base)
    assert (view.agents, view.codes(SETTINGS)) == ({}, ["invalid-field"] * 2)


def test_a_plugin_in_the_skills_folder_can_be_turned_off(scan, scratch):
    scratch.link("home/.claude/skills/kit", scratch / "shop/kit")
    assert list(scan("claude", SHOP | {SETTINGS: {}}).agents) == ["kit:a"]
    assert scan("claude", include_user=False).agents == {}
    assert scan("claude", {SETTINGS: {"enabledPlugins": {"kit@skills-dir": False}}}).agents == {}


def test_only_the_agents_folder_of_a_plugin_may_be_a_link(scan, scratch):
    scratch.link("shop/kit/agents", scratch / "store")
    scratch.link("store/linked", scratch / "shop/base/agents")
    view = scan("claude", SHOP)
    assert (list(view.agents), view.codes("shop/kit/agents/linked/b.md")) == (["kit:a"], ["misplaced"])


@pytest.mark.parametrize("folder", ["shop/kit", "shop/kit/agents"])
def test_a_plugin_directory_follows_the_rules_for_plugins(scan, scratch, folder):
    files = {MANIFEST: {"name": "tools"}, "shop/kit/agents/stem.md": "---\ndescription: d\npermissionMode: plan\n---\n"}
    view = scan("claude", files, directories=[Directory(host="claude", scope="plugin", path=str(scratch / folder))])
    assert (list(view.agents), view.codes()) == (["tools:stem"], ["ignored-field"])


def test_an_added_directory_ranks_between_the_project_and_the_user(scan, scratch):
    ladder = [f"{CLAUDE}/a.md", "added/.claude/agents/a.md", f"{USER}/a.md"]
    added = Directory(host="claude", scope="project", path=str(scratch / "added/.claude/agents"))
    view = scan("claude", dict.fromkeys(ladder, agent()), directories=[added])
    assert [*view.winners.values(), *view.losers] == ladder


def test_check_reads_a_marketplace_and_reports_each_finding_once(scratch):
    more = [{"name": "gone", "source": "./gone"}, {"name": "far", "source": FETCHED}]
    files = SHOP | {
        MARKETPLACE: {"name": "shop", "plugins": [*listing(dependencies=["far", "x@other"])["plugins"], *more]},
        MANIFEST: {"name": "kit", "agents": ["./agents/a.md", "./none.md"]},
        "shop/kit/agents/a.md": agent(extra="tools: read"),
        "shop/base/agents/b.md": agent("b", extra="hooks: {}"),
        ".claude/settings.json": {"enabledPlugins": {"absent@elsewhere": True}},
    }
    for path, content in files.items():
        scratch.write(f"ws/{path}", content)
    result = scratch.json("check", ".")
    found = sorted((scratch.relative(one["path"]).removeprefix("ws/"), one["code"]) for one in result["diagnostics"])
    assert (result["files"], found) == (
        2,
        [
            (MARKETPLACE, "invalid-field"),
            ("shop/base/agents/b.md", "ignored-field"),
            (MANIFEST, "invalid-field"),
            ("shop/kit/agents/a.md", "cannot-start"),
        ],
    )


def deny(*rules, **more):
    return {"permissions": {"deny": list(rules)}, **more}


@pytest.mark.parametrize(
    "rule", ["agent", "Agent (a)", " Agent(a)", "Agent(A)", "Agent(a, b)", "Agent(a*)", "Agent(", 3]
)
def test_other_deny_rules_match_nothing_and_void_nothing(scan, rule):
    files = {f"{CLAUDE}/a.md": agent(), f"{CLAUDE}/b.md": agent("b"), SETTINGS: deny(rule, "Task(b)")}
    assert list(scan("claude", files).agents) == ["a"]


def test_denying_the_tool_removes_built_ins_too(scan):
    assert scan("claude", {SETTINGS: deny("Task")}).everything == {}


def test_an_invalid_value_voids_the_plugins_of_its_file(scan):
    view = scan("claude", SHOP | {SETTINGS: {**SHOP[SETTINGS], "model": 4}})
    assert (view.agents, view.only("invalid-field").message[:19]) == ({}, "`model` is a number")


def test_managed_settings_can_allow_only_plugins_agents(scan, scratch):
    drop_in = f"{MANAGED}/managed-settings.d/10-agents.json"
    lock = {"strictPluginOnlyCustomization": ["agents"]}
    files = {f"{CLAUDE}/p.md": agent("p"), f"{USER}/u.md": agent("u"), f"{MANAGED}/.claude/agents/m.md": agent("m")}
    assert sorted(scan("claude", SHOP | files | {"ws/.claude/settings.json": lock}).agents) == ["kit:a", "m", "p", "u"]
    view = scan("claude", {drop_in: lock})
    assert sorted(view.agents) == ["kit:a", "m"]
    assert [scratch.relative(one.related[0].path) for one in view.diagnostics] == [drop_in] * 2


def test_managed_settings_can_void_other_deny_rules(scan):
    managed = deny("Agent(b)", allowManagedPermissionRulesOnly=True)
    files = {f"{CLAUDE}/a.md": agent(), f"{CLAUDE}/b.md": agent("b"), SETTINGS: deny("Agent(a)")}
    view = scan("claude", files | {f"{MANAGED}/managed-settings.json": managed})
    assert (list(view.agents), view.codes(SETTINGS)) == (["a"], ["ignored-field"])


def test_plugins_and_settings_are_followed_live(scratch):
    with Daemon(scratch) as daemon:
        follower = daemon.follow(host="claude")

        def leads_to(names, files):
            for path, content in files.items():
                scratch.save(path, content)
            follower.until(lambda: {name for name in follower.effective if ":" in name} == set(names.split()))

        leads_to("kit:a", SHOP)
        leads_to("kit:a kit:new", {"shop/kit/agents/new.md": agent("new")})
        leads_to("", {MANIFEST: {"name": "kit", "dependencies": ["base"]}})
        leads_to("kit:a kit:new base:b", BOTH_ON)
        leads_to("base:b", {MARKETPLACE: listing(source=FETCHED)})
        leads_to("base:b kit:c", {INSTALLS: installed(), **CACHED})
        leads_to("", {KNOWN: {}})
        own = "home/.claude/skills/own"
        leads_to("own:a", {f"{own}/agents/a.md": agent(), f"{own}/.claude-plugin/plugin.json": {"name": "own"}})
        leads_to("", {f"{MANAGED}/managed-settings.d/1.json": deny("Agent")})
