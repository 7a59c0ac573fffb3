"""What the recorded cases of OpenCode 2 cannot show: our diagnostics, settings' places, and what the versions share."""

import pytest

from subagentd.hosts import HOSTS
from subagentd.hosts.opencode import config as config_1
from subagentd.hosts.opencode2 import config as config_2

PROJECT, USER = "ws/.opencode/agents", "home/.config/opencode/agents"
JSON, USER_JSON = "ws/opencode.json", "home/.config/opencode/opencode.json"
both = pytest.mark.parametrize("host", ["opencode", "opencode2"])


def agent(keys=""):
    return f"---\ndescription: Finds files\n{keys}\n---\nLook around.\n"


def rule(action, effect="deny"):
    return {"action": action, "resource": "*", "effect": effect}


def test_managed_markdown_beats_the_command_line(scan):
    files = {"system/etc/opencode/agents/a.md": agent("steps: 2"), f"{PROJECT}/a.md": agent("mode: all")}
    view = scan("opencode2", files, cli_agents={"a": {"steps": 3, "permissions": [rule("shell")]}})
    found = view.agents["a"]
    assert (found.scope, found.max_turns, found.mode, list(found.access)) == ("managed", 2, "all", ["read", "write"])


def test_the_maps_of_request_merge_by_key(scan):
    files = {
        f"{USER}/a.md": agent("temperature: 0.5\nreasoningEffort: low"),
        f"{PROJECT}/a.md": agent("request: {body: {temperature: 1}}"),
    }
    found = scan("opencode2", files).agents["a"]
    assert (sorted(found.extra["request"]["body"]), found.reasoning_effort) == (
        ["reasoningEffort", "temperature"],
        "low",
    )


def test_a_limit_that_a_fresh_start_drops_is_reported(scan):
    files = {f"{USER}/a.md": agent("tools: {bash: false}"), JSON: {"agents": {"a": {"disabled": True}}}}
    view = scan("opencode2", files | {f"{PROJECT}/a.md": agent("mode: subagent")})
    assert "run" in view.agents["a"].access
    assert view.codes(f"{USER}/a.md") == ["inactive"]
    assert all("starts afresh" in one.cause for one in view.diagnostics)


def test_a_bad_top_level_rule_costs_only_itself(scan):
    settings = {"tools": {"bash": False, "read": "no"}, "permissions": [{"action": "read"}, rule("edit")]}
    view = scan("opencode2", {JSON: settings, f"{PROJECT}/a.md": agent("mode: subagent")})
    assert (list(view.agents["a"].access), view.codes()) == (["read"], ["ignored-field"] * 2)


def test_a_placeholder_in_a_rule_leaves_access_unknown(scan):
    entry = {"permissions": [rule("*"), rule("{env:TOOL}", "allow")]}
    assert scan("opencode2", {JSON: {"agents": {"a": entry}}}).agents["a"].access is None


def test_a_list_of_rules_that_the_repair_spoils_names_the_real_cause():
    text = agent('permissions: [{action: edit, resource: "*", effect: deny}]').replace("Finds", "Use when: finding")
    (error,) = (one for one in HOSTS["opencode2"].parser(text.encode()).diagnostics if one.severity == "error")
    assert error.cause == "`permissions` becomes text when the invalid YAML on another line is repaired"


def test_version_1_is_told_how_to_keep_a_list_of_rules():
    text = agent('permissions:\n  - {action: shell, resource: "*", effect: deny}')
    (found,) = HOSTS["opencode"].parser(text.encode()).diagnostics
    assert (found.code, found.remedy) == ("unrestricted-tools", "To keep the limit, add `permission: {bash: deny}`")


@both
@pytest.mark.parametrize(
    ("keys", "newer"),
    [
        ("permissions: []", "permissions"),
        ("permissions: {edit: deny}", None),
        ("disabled: true", "disabled"),
        ("", None),
    ],
)
def test_both_versions_mark_a_key_of_version_2(host, keys, newer):
    assert HOSTS[host].parser(agent(keys).encode()).newer_key == newer


@pytest.mark.parametrize("config", [config_1, config_2])
@pytest.mark.parametrize(
    ("text", "newer"),
    [
        (b'{"agents": {}}', "agents"),
        (b'{"agent": {"a": {"permissions": []}}}', "permissions"),
        (b'{"agent": {}}', None),
    ],
)
def test_both_versions_mark_settings_of_version_2(config, text, newer):
    assert config.read_config(text).value.newer_key == newer


@both
@pytest.mark.parametrize(("prompt", "severity"), [("{file:.opencode/agents/a.md}", "info"), ("Other.", "warning")])
def test_a_file_that_is_its_entrys_prompt_needs_no_frontmatter(scan, host, prompt, severity):
    view = scan(host, {JSON: {"agent": {"a": {"prompt": prompt}}}, f"{PROJECT}/a.md": "# Scout\n"})
    assert view.only("no-frontmatter").severity == severity


@both
@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"default_agent": "lead"}, []),
        ({"default_agent": "plan"}, []),
        ({"default_agent": "{env:AGENT}"}, []),
        ({"default_agent": "explore"}, [("warning", "`default_agent` names a subagent")]),
        ({"default_agent": "title"}, [("warning", "`default_agent` names a hidden agent")]),
        ({"default_agent": "Lead"}, [("warning", "`default_agent` names no agent that loads")]),
        ({"default_agent": "Lead", "plugin": ["x"]}, [("info", "`default_agent` names no agent that loads")]),
    ],
)
def test_the_default_agent_must_be_able_to_lead(scan, host, settings, said):
    view = scan(host, {JSON: settings, USER_JSON: {"default_agent": "gone"}, f"{USER}/lead.md": agent("mode: primary")})
    assert [(one.severity, one.cause) for one in view.diagnostics] == said
    assert (list(view.agents), list(view.listing.unloaded)) == (["lead"], [])


@both
def test_frontmatter_that_is_code_may_give_every_tool(host):
    parsed = HOSTS[host].parser(b"---js\n{description: 'Finds files'}\n---\nLook around.\n")
    assert (list(parsed.agent.access), parsed.diagnostics[0].cause) == (
        ["read", "write", "run"],
        "The frontmatter is JavaScript",
    )
