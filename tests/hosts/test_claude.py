import pytest

from tests.support.scratch import CLAUDE, USER, agent

MANAGED = "system/etc/claude-code/.claude/agents"
INSTALLED = {"plugins": {"kit@shop": [{"scope": "user", "installPath": "{root}/cache/2"}]}}


def test_the_whole_ladder(scan, scratch):
    ladder = ["ws/sub/.claude/agents/a.md", f"{CLAUDE}/a.md", f"{USER}/a.md"]
    files = dict.fromkeys([f"{MANAGED}/a.md", ".claude/agents/above-the-root.md", *ladder], agent("Plan"))
    view = scan("claude", files, workspace=scratch / "ws/sub", cli_agents={"Plan": {"description": "d", "prompt": "p"}})
    assert view.winners == {"Plan": f"{MANAGED}/a.md"}
    assert view.losers == [None, *ladder]


def test_a_worktree_without_agents_uses_those_of_its_main_checkout(scan, scratch):
    files = {
        f"{CLAUDE}/a.md": agent(),
        "tree/.git": "gitdir: {root}/ws/.git/worktrees/t\n",
        "ws/.git/worktrees/t/commondir": "../..\n",
        "ws/.git/worktrees/t/gitdir": "{root}/tree/.git\n",
    }
    assert scan("claude", files, workspace=scratch / "tree").winners == {"a": f"{CLAUDE}/a.md"}
    assert list(scan("claude", {"tree/.claude/agents/b.md": agent("b")}, workspace=scratch / "tree").agents) == ["b"]


def test_only_the_installed_version_of_an_enabled_plugin_counts(scan):
    files = {
        "home/.claude/plugins/installed_plugins.json": INSTALLED,
        "home/.claude/plugins/known_marketplaces.json": {"shop": {"installLocation": "{root}/shop"}},
        "shop/.claude-plugin/marketplace.json": {"plugins": [{"name": "kit", "source": {"source": "npm"}}]},
        "home/.claude/settings.json": {"enabledPlugins": {"kit@shop": True}},
        "cache/1/agents/old.md": agent("old"),
        "cache/2/agents/deep/x.md": agent("new"),
        "cache/2/agents/broken.md": "---\nname: [\n  - x\ntools: Read\n---\n",
    }
    view = scan("claude", files)
    assert {name: one.tools for name, one in view.agents.items()} == {"kit:deep:new": None, "kit:broken": None}
    assert "unrestricted-tools" in view.codes("cache/2/agents/broken.md")
    assert scan("claude", {"ws/.claude/settings.local.json": {"enabledPlugins": {"kit@shop": False}}}).agents == {}


def test_a_denied_agent_is_inactive_and_the_rule_is_pointed_to(scan, scratch):
    view = scan(
        "claude",
        {f"{CLAUDE}/a.md": agent(), "ws/.claude/settings.json": {"permissions": {"deny": ["Task(a)", "Agent(Plan)"]}}},
    )
    assert {"a", "Plan"}.isdisjoint(view.everything)
    assert scratch.relative(view.only("inactive").related[0].path) == "ws/.claude/settings.json"


@pytest.mark.parametrize("settings", ["{oops", "[1]", '{"permissions": 3}', '{"a": 1,}', "[" * 100_000, b"\xff\xfe{\0"])
def test_broken_settings_get_a_diagnostic_and_cost_no_agent(scan, settings):
    view = scan("claude", {f"{CLAUDE}/a.md": agent(), "ws/.claude/settings.json": settings})
    assert list(view.agents) == ["a"]
    assert view.codes("ws/.claude/settings.json")


def test_links_in_circles_are_walked_once(scan, scratch):
    scratch.link(f"{CLAUDE}/up", "..")
    scratch.link(f"{CLAUDE}/x/self", ".")
    scratch.link(f"{CLAUDE}/everything", "/")
    view = scan("claude", {f"{CLAUDE}/x/a.md": agent()})
    assert (view.winners, view.losers, view.codes()) == ({"a": f"{CLAUDE}/x/a.md"}, [], [])


def test_notes_get_nothing_above_info(scan):
    view = scan("claude", {f"{CLAUDE}/README.md": "# Ours\n", f"{CLAUDE}/notes.md": "Some thoughts.\n"})
    assert [one.severity for one in view.diagnostics] == ["info"]


def test_with_hooks_turned_off_an_agent_has_none(scan):
    hooks = "tools: Read\nhooks: {Stop: [{hooks: [{type: agent, prompt: Check}]}]}"
    on = scan("claude", {"ws/.claude/agents/a.md": agent("a", extra=hooks)}).agents["a"]
    off = scan("claude", {"ws/.claude/settings.json": {"disableAllHooks": True}}).agents["a"]
    assert [(bool(one.hooks), list(one.unknown_tools)) for one in (on, off)] == [(True, ["Agent"]), (False, [])]
