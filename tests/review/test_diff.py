"""What `diff` says of a change."""

import json
import re

import msgspec
import pytest

from subagentd.catalog import HOST_NAMES
from subagentd.hosts import HOSTS
from tests.support.scratch import agent, role

A, B, SETTINGS = ".claude/agents/a.md", ".claude/agents/b.md", ".claude/settings.json"
READS, RUNS, FETCHES = (agent(extra=f"tools: {tools}") for tools in ("Read", "Read, Bash", "Read, WebFetch"))
GEMINI = ".gemini/settings.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
HELPS = ".opencode/agents/helper.md"
HELPER = "---\ndescription: d\nmode: subagent\n{}---\nHelp.\n"
NO_SHELL = '{\n "permission": {\n  "bash": "deny"\n }\n}'
GIT, NO_PUSH = '"git *": allow', '"git push*": deny'
SECRET = "PLACEHOLDER"
GUARD = {"PreToolUse": [{"hooks": [{"type": "command", "command": 'sh "$CLAUDE_PROJECT_DIR"/guard.sh'}]}]}
GUARDED = agent(extra=f"tools: Read\nhooks: {json.dumps(GUARD)}")
PLUGIN = {"p/.claude-plugin/plugin.json": {"name": "p"}, "p/agents/a.md": READS}


def shell(*rules):
    return HELPER.format("permission:\n  bash:\n" + "".join(f"    {rule}\n" for rule in rules))


def server(token):
    return agent(extra=f"tools: Read\nmcpServers:\n  - db:\n      command: db\n      env:\n        TOKEN: {token}")


def marketplace(**entry):
    return {"name": "m", "owner": {"name": "o"}, "plugins": [{"name": "p", "source": "./p", **entry}]}


def causes(report):
    lines = (one.line for change in report.changes for one in change.gained)
    return {f"{'-' * (line.side == 'before')}{line.path}:{line.number}" for line in lines if line}


WIDENINGS = {
    "a tool": ({A: READS}, {A: RUNS}, f"{A}:4"),
    "a misspelt limit": ({A: READS}, {A: READS.replace("tools", "tool")}, f"{A}:4"),
    "a dropped limit": ({A: READS}, {A: agent()}, f"-{A}:4"),
    "a mode": ({A: agent()}, {A: agent(extra="permissionMode: acceptEdits")}, f"{A}:4"),
    "an agent to call": ({A: agent(extra="tools: Agent(x)")}, {A: agent(extra="tools: Agent(x, y)")}, f"{A}:4"),
    "a secret": ({A: server("old")}, {A: server(SECRET)}, f"{A}:9"),
    "a new agent that runs": ({}, {A: RUNS}, f"{A}:4"),
    "a denied agent": ({A: RUNS, SETTINGS: {"permissions": {"deny": ["Agent(a)"]}}}, {SETTINGS: {}}, f"-{SETTINGS}:1"),
    "a rule for every agent": (
        {SETTINGS: {}},
        {SETTINGS: {"permissions": {"allow": [f"Bash({SECRET})"]}}},
        f"{SETTINGS}:1",
    ),
    "settings made void": (
        {SETTINGS: '{"model": "opus",\n"permissions": {"deny": ["Bash"]}}'},
        {SETTINGS: '{"model": 1,\n"permissions": {"deny": ["Bash"]}}'},
        f"-{SETTINGS}:2",
    ),
    "a server for every agent": ({A: READS}, {".mcp.json": {"mcpServers": {"x": {"url": SECRET}}}}, ".mcp.json:1"),
    "an agent's script": ({A: GUARDED, "guard.sh": "#\nexit 2"}, {"guard.sh": "#\nexit 0"}, "guard.sh:2"),
    "a session's script": ({SETTINGS: {"hooks": GUARD}, "guard.sh": "exit 2"}, {"guard.sh": None}, "-guard.sh:1"),
    "only built-ins": (
        {"opencode.json": NO_SHELL},
        {"opencode.json": NO_SHELL.replace("deny", "ask")},
        "opencode.json:3",
    ),
    "the last marker": ({"opencode.json": NO_SHELL}, {"opencode.json": None}, "-opencode.json:3"),
    "a last rule that asked": (
        {HELPS: HELPER.format("permission:\n  bash: ask\n")},
        {HELPS: HELPER.format("")},
        f"-{HELPS}:5",
    ),
    "rules in another order": ({HELPS: shell(GIT, NO_PUSH)}, {HELPS: shell(NO_PUSH, GIT)}, f"{HELPS}:4"),
    "a rule over a denial": ({HELPS: shell(NO_PUSH)}, {HELPS: shell(NO_PUSH, '"git p*": ask')}, f"{HELPS}:7"),
    "a default that asked": ({"opencode.json": {"permission": "ask"}}, {"opencode.json": {}}, "-opencode.json:1"),
    "a new package": (
        {"opencode.json": NO_SHELL},
        {"web/opencode.json": NO_SHELL.replace("deny", "allow")},
        "web/opencode.json:3",
    ),
    "a parent's copy wins": ({A: RUNS, f"web/{A}": READS, "web/x": ""}, {f"web/{A}": None}, f"{A}:4"),
    "a package's copy wins": ({A: READS, f"web/{B}": agent("b")}, {f"web/{A}": RUNS}, f"web/{A}:4"),
    "a new tool that ignores the limit": ({A: READS}, {".cursor/rules/x.mdc": "x"}, f"{A}:4"),
    "a new name": ({A: READS}, {A: None, B: agent("b", extra="tools: Read, WebFetch")}, f"{B}:4"),
    "a moved package": ({f"x/{A}": READS}, {"x": None, f"y/{A}": FETCHES}, f"y/{A}:4"),
    "a plugin": (PLUGIN, {"p/agents/a.md": FETCHES}, "p/agents/a.md:4"),
    "no manifest": (PLUGIN, {"p/.claude-plugin": None, "p/agents/a.md": FETCHES}, "p/agents/a.md:4"),
    "a sandbox": (
        {".codex/agents/a.toml": role(extra='sandbox_mode = "read-only"')},
        {".codex/agents/a.toml": role()},
        "-.codex/agents/a.toml:4",
    ),
    "a variable for every agent": ({A: READS}, {SETTINGS: {"env": {"BASH_ENV": SECRET}}}, f"{SETTINGS}:1"),
    "one more of the only tools": (
        {GEMINI: {"tools": {"core": ["read_file"]}}},
        {GEMINI: {"tools": {"core": ["read_file", "web_fetch"]}}},
        f"{GEMINI}:1",
    ),
    "a server in an override": (
        {GEMINI: {}},
        {GEMINI: {"agents": {"overrides": {"a": {"mcpServers": {"x": {"url": SECRET}}}}}}},
        f"{GEMINI}:1",
    ),
    "a feature": (
        {".codex/config.toml": "features.apps = false"},
        {".codex/config.toml": ""},
        "-.codex/config.toml:1",
    ),
    "a file that a manifest names": (
        {**PLUGIN, "p/.claude-plugin/plugin.json": {"name": "p", "hooks": "./mine.json"}, "p/mine.json": {}},
        {"p/mine.json": {"hooks": GUARD}},
        "p/mine.json:1",
    ),
    "another tool's plugin": (
        {"p/.plugin/plugin.json": {"name": "p"}, "p/agents/a.md": READS},
        {"p/hooks.json": {"hooks": {"sessionStart": [{"bash": "make"}]}}},
        "p/hooks.json:1",
    ),
    "a script with no suffix": ({A: GUARDED.replace(".sh", ""), "guard": "exit 2"}, {"guard": "exit 0"}, "guard:1"),
    "a hook that a user's setting turns on": (
        {".subagentd.toml": 'hosts = ["vscode"]', ".github/agents/a.md": agent()},
        {".github/agents/a.md": agent(extra="hooks: {Stop: [{command: make}]}")},
        ".github/agents/a.md:4",
    ),
    "a plugin with no manifest": (
        {MARKETPLACE: marketplace(), "p/agents/a.md": READS},
        {"p/hooks/hooks.json": {"hooks": GUARD}},
        "p/hooks/hooks.json:1",
    ),
    "a server in a marketplace": (
        {MARKETPLACE: marketplace(), **PLUGIN},
        {MARKETPLACE: marketplace(mcpServers={"x": {"url": SECRET}})},
        f"{MARKETPLACE}:1",
    ),
    "an extension's policy": (
        {"e/gemini-extension.json": {"name": "e", "version": "1"}, "e/policies/a.toml": "# rules"},
        {"e/policies/a.toml": None},
        "-e/policies/a.toml:1",
    ),
    "a file past our limit": ({A: READS}, {A: RUNS + "x" * 2**20}, f"{A}:1"),
}


@pytest.mark.parametrize(("before", "after", "cause"), WIDENINGS.values(), ids=WIDENINGS)
def test_a_widening_has_its_line_and_shows_no_secret(repository, before, after, cause):
    report = repository.change(before, after)
    assert (report.widens, causes(report)) == (True, {cause})
    assert SECRET not in msgspec.json.encode(report).decode()
    repository.commit()
    assert repository.diff("HEAD~", "HEAD").changes == report.changes
    assert repository.diff().changes == []


OTHERS = {
    "fewer tools": ({A: RUNS}, {A: READS}, "changed"),
    "fewer agents to call": ({A: agent(extra="tools: Agent(x, y)")}, {A: agent(extra="tools: Agent(y)")}, "changed"),
    "a prompt": ({A: agent()}, {A: agent(body="Look closely.")}, "text"),
    "a read-only agent": ({}, {A: READS}, "appeared"),
    "a broken file": ({A: RUNS, f"web/{B}": agent("b")}, {A: RUNS.replace("name: a\n", "")}, "stopped"),
    "a deleted file": ({A: RUNS, B: agent("b")}, {A: None}, "removed"),
    "a deleted package": ({A: RUNS, f"web/{B}": agent("b")}, {"web": None}, "removed"),
    "a tool out of use": ({A: RUNS, ".cursor/rules/x.mdc": "x"}, {".cursor": None}, "stopped"),
    "another file name": ({A: RUNS}, {A: None, B: RUNS}, "moved"),
    "another package": ({f"x/{A}": RUNS}, {"x": None, f"y/{A}": RUNS}, "moved"),
    "a narrower copy": ({A: RUNS}, {f"web/{A}": READS}, "replaced"),
    "a denial that goes last": ({HELPS: shell(GIT)}, {HELPS: shell(GIT, NO_PUSH)}, "changed"),
    "a new rule that asks": ({SETTINGS: {}}, {SETTINGS: {"permissions": {"ask": ["Bash"]}}}, "settings"),
}


@pytest.mark.parametrize(("before", "after", "kind"), OTHERS.values(), ids=OTHERS)
def test_another_change_passes_the_gate(repository, before, after, kind):
    report = repository.change(before, after)
    assert [(one.kind, one.widens) for one in report.changes] == [(kind, False)]


def test_a_listed_plugin_with_a_manifest_is_reviewed_once(repository):
    report = repository.change({MARKETPLACE: marketplace(), **PLUGIN}, {"p/hooks/hooks.json": {"hooks": GUARD}})
    assert [one.path for one in report.changes] == ["p/hooks/hooks.json"]


def test_a_package_can_widen_an_agent_that_it_only_inherits(repository):
    helper, rules = HELPS, "web/opencode.json"
    report = repository.change({helper: HELPER.format(""), rules: NO_SHELL}, {rules: {}})
    assert {"helper", "general"} <= {one.name for one in report.changes if one.widens and one.unit == "web"}


def test_an_inherited_agent_can_widen_in_a_package_alone(repository):
    helper = HELPS
    settings = {"opencode.json": NO_SHELL, "web/opencode.json": NO_SHELL.replace("deny", "allow")}
    report = repository.change(
        {helper: HELPER.format("permission:\n  bash: deny\n"), **settings}, {helper: HELPER.format("")}
    )
    assert [(one.name, one.unit) for one in report.changes if one.widens] == [("helper", "web")]


def test_a_setting_is_the_cause_for_the_tools_that_it_took_whatever_its_wording(repository):
    file, tools = ".gemini/agents/a.md", "tools: [read_file, write_file{}]"
    before = {file: agent(extra=tools.format("")), GEMINI: {"tools": {"core": ["read_file"]}}}
    report = repository.change(before, {file: agent(extra=tools.format(", web_fetch")), GEMINI: {}})
    (change,) = (one for one in report.changes if one.name == "a")
    places = {one.phrase: one.line.path for one in change.gained}
    assert places == {"access to write files": GEMINI, "the tool `web_fetch`": file}


def test_every_host_has_its_settings_reviewed():
    assert {name for name, host in HOSTS.items() if host.grants} == set(HOST_NAMES)


def test_what_is_the_same_for_several_tools_is_said_once(repository):
    report = repository.change({A: agent(), ".cursor/rules/x.mdc": "x"}, {A: agent(body="Look closely.")})
    assert [(one.hosts, one.fields) for one in report.changes] == [(("claude", "cursor"), ("prompt",))]


@pytest.mark.parametrize(
    ("before", "rule"),
    [
        ({}, {".subagentd.toml": 'exclude = ["web/"]'}),
        ({}, {".subagentd.toml": 'hosts = ["codex"]'}),
        ({".subagentd.toml": 'hosts = ["claude", "codex"]'}, {".subagentd.toml": 'hosts = ["codex"]'}),
        ({}, {".gitignore": "web/"}),
        ({"web/x": ""}, {"web/.gitignore": ".claude/agents/*.md"}),
    ],
)
def test_a_change_cannot_hide_itself(repository, before, rule):
    report = repository.change(before, {f"web/{A}": RUNS, **rule})
    assert [(one.kind, one.path) for one in report.changes] == [("appeared", f"web/{A}"), ("scope", *rule)]


def test_rules_that_were_there_before_apply(repository):
    before = {".subagentd.toml": 'exclude = ["x/"]', ".gitignore": "y/\n*.local.json\nmine.md", A: READS}
    local = {".claude/settings.local.json": {"permissions": {"allow": ["Bash"]}}, ".claude/agents/mine.md": agent("m")}
    untracked = {f"x/{A}": RUNS, f"y/{A}": RUNS, "venv/.gitignore": "*", f"venv/lib/{A}": RUNS}
    assert repository.change(before, local | untracked).changes == []


def test_a_gitignore_that_lists_what_to_keep_changes_nothing(repository):
    files = {".gitignore": "*\n!*/\n!*.toml\n!.gitignore", ".codex/agents/a.toml": role(), "web/.codex/config.toml": ""}
    assert repository.change(files, {}).changes == []


def test_file_text_stays_text_in_every_format(repository, scratch):
    hostile = "x`<img src=x>@team[a](b)\x1b[2J"
    repository.change({A: READS}, {A: agent(extra=f"tools: [Read, {json.dumps(hostile)}]")})
    text, markdown, github = (
        scratch.run("diff", "HEAD", "--format", form, "--fail-on", "widen") for form in ("text", "markdown", "github")
    )
    assert {one.returncode for one in (text, markdown, github)} == {1}
    assert "\x1b" not in text.stdout + markdown.stdout + github.stdout
    assert github.stdout.startswith(f"::warning file={A},line=4,")
    outside_code = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", markdown.stdout)
    assert "<img" in markdown.stdout
    assert not set("<@[`") & set(outside_code)
