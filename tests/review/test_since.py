"""`check --since`."""

import pytest

from subagentd.protocol.messages import CheckParams
from subagentd.review.since import check_since
from tests.support.scratch import agent

A, B, C = (f".claude/agents/{name}.md" for name in "abc")
MISSPELT = agent(extra="tool: Read")
MANIFEST = {"p/.claude-plugin/plugin.json": {"name": "p", "agents": ["./x/a.md", "./x/absent.md"]}, "p/x/a.md": agent()}


def new_findings(repository, before, after):
    repository.commit(before)
    repository.write(after)
    root = str(repository.scratch.workspace)
    found = check_since("HEAD", CheckParams(workspace=root, paths=[root])).checked.diagnostics
    return [one.path.removeprefix(root + "/") for one in found if not one.ignored and one.severity != "info"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({A: MISSPELT}, {A: agent(extra="model: opus\ntool: Read")}),
        ({A: MISSPELT}, {A: None, B: MISSPELT}),
        ({"agents/a.md": agent(extra="tools: Read")}, {}),
        (MANIFEST, {}),
        ({A: agent(), B: agent(), C: agent()}, {C: None}),
        ({A: MISSPELT, ".subagentd.toml": 'exclude = ["a.md"]'}, {".subagentd.toml": ""}),
    ],
)
def test_an_old_finding_is_not_new(repository, scratch, before, after):
    assert new_findings(repository, before, after) == []
    assert scratch.run("check", ".", "--strict").returncode == 1


def test_a_deleted_file_is_noticed(repository):
    assert new_findings(repository, MANIFEST, {"p/x/a.md": None}) == ["p/.claude-plugin/plugin.json"]


def test_a_deleted_script_is_new_and_one_that_was_always_absent_is_not(repository):
    hooks = "".join(f"        - {{type: command, command: ./scripts/{name}.sh}}\n" for name in "xy")
    guarded = {A: agent(extra=f"hooks:\n  PreToolUse:\n    - hooks:\n{hooks}".rstrip()), "scripts/x.sh": "exit 2"}
    assert new_findings(repository, guarded, {}) == []
    assert new_findings(repository, {}, {"scripts/x.sh": None, "scripts/y.sh": "exit 2"}) == [A]


def test_a_missing_script_goes_by_its_path_and_not_by_its_line(repository):
    def guarded(*commands):
        hooks = ", ".join(f"{{type: command, command: {one}}}" for one in commands)
        return {A: agent(extra=f"hooks:\n  PreToolUse:\n    - hooks: [{hooks}]")}

    assert new_findings(repository, guarded("./x.sh"), guarded("./x.sh --quiet")) == []
    both = guarded("./x.sh", "./y.sh") | {"x.sh": "exit 2"}
    assert new_findings(repository, both, {"x.sh": None, "y.sh": "exit 2"}) == [A]


@pytest.mark.parametrize(
    "rule",
    [
        {".subagentd.toml": 'exclude = [".claude/"]'},
        {".subagentd.toml": 'hosts = ["codex"]'},
        {".subagentd.toml": 'ignore = ["unrestricted-tools"]'},
        {".subagentd.toml": 'per_file_ignores = {"*.md" = ["unrestricted-tools"]}'},
        {".gitignore": ".claude"},
    ],
)
def test_a_new_rule_hides_nothing(repository, rule):
    assert new_findings(repository, {}, {A: MISSPELT, **rule}) == [A]


def test_the_command_says_what_it_left_out(repository, scratch):
    repository.commit({A: MISSPELT})
    repository.write({".subagentd.toml": 'exclude = ["x/"]'})
    done = scratch.run("check", "--strict", "--since", "HEAD")
    assert (done.returncode, "`x/`" in done.stdout, "1 finding that HEAD had" in done.stdout) == (0, True, True)
    assert scratch.run("check", "--since", "nowhere").returncode == 2
