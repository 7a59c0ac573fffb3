"""`.subagentd.toml`, as views apply it."""

import pytest

from subagentd.local import Local
from tests.support.scratch import CLAUDE, USER, VTCODE, agent

CONFIG = "ws/.subagentd.toml"
TYPO = agent(extra="modle: x")


def ignored(scratch, **view):
    diagnostics = Local().list(workspace=scratch.workspace, **view).diagnostics
    return sorted({scratch.relative(one.path) for one in diagnostics if one.ignored})


@pytest.mark.parametrize(
    ("config", "paths"),
    [
        ('ignore = ["unknown-field"]', [f"{CLAUDE}/old-a.md", f"{VTCODE}/b.md"]),
        ('exclude = [".claude/"]', [f"{CLAUDE}/old-a.md"]),
        ('[per_file_ignores]\n"old-*.md" = ["unknown-field"]', [f"{CLAUDE}/old-a.md"]),
        ('[per_file_ignores]\n"old-*.md" = ["syntax"]', []),
        ('hosts = ["claude", "vtcode"]', []),
        ('hosts = ["codex"]', []),
    ],
)
def test_it_marks_the_projects_findings_and_never_the_users(scratch, config, paths):
    for path in (f"{CLAUDE}/old-a.md", f"{VTCODE}/b.md", f"{USER}/old-a.md"):
        scratch.write(path, TYPO)
    scratch.write(CONFIG, config)
    assert ignored(scratch) == paths


@pytest.mark.parametrize(
    ("config", "code", "words"),
    [
        ("ignore = [", "syntax", "subagentd does not apply this file"),
        ('ignore = ["sintax"]', "invalid-field", "`syntax`"),
        ("ignores = []", "invalid-field", "`ignore`"),
        ('exclude = "a"', "invalid-field", "Make it a list of text"),
        ('collections = [{ path = "x" }]', "invalid-field", "has no `host`"),
        ('collections = [{ path = "x", host = "claude", scpoe = 1 }]', "invalid-field", "`scpoe` is not a known key"),
        ('per_file_ignores = { "a.md" = ["sintax"] }', "invalid-field", "`syntax`"),
        ('per_file_ignores = ["a.md"]', "invalid-field", "Make it a table"),
        ('exclude = ["[z-a]"]', "invalid-field", "not a valid pattern"),
        ('collections = [{ path = "../x", host = "claude" }]', "invalid-field", "not below the project root"),
    ],
)
def test_a_mistake_is_reported_with_the_views_host(scratch, config, code, words):
    file = scratch.write(CONFIG, config)
    (found,) = Local().list(workspace=".", host="claude").diagnostics
    assert (found.host, found.path, found.code, words in found.message) == ("claude", str(file), code, True)
    file.unlink()
    assert Local().validate(file, config, workspace=".", host="claude").diagnostics == [found]


def test_a_link_to_another_file_is_not_quoted(scratch):
    scratch.link(CONFIG, scratch.write("home/other.toml", "PLANTED = 1"))
    (found,) = Local().list(workspace=".").diagnostics
    assert "PLANTED" not in found.message


def test_it_is_watched(scratch, start):
    scratch.write(f"{CLAUDE}/a.md", TYPO)
    follower = start().follow()
    scratch.write(CONFIG, 'ignore = ["unknown-field"]')
    follower.until(lambda: any(one["ignored"] for event in follower.events for one in event["diagnostics"]))
