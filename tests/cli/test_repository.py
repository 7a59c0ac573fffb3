"""`check PATH...` judges a repository by itself."""

import json
import os
import shutil

import pytest

from subagentd.catalog import CATALOG
from subagentd.project.gitignore import GitIgnore
from tests.support.scratch import agent, role

NAMELESS = "---\ndescription: Finds files\n---\n"
TYPO = agent("typo", extra="modle: x")


@pytest.fixture
def files(scratch):
    return lambda tree: [scratch.write(f"ws/{path}", text) for path, text in tree.items()]


@pytest.fixture
def git(scratch, program):
    shutil.rmtree(scratch / "ws/.git")

    def run(*words):
        return scratch.run(*words, command=program("git"), check=True).stdout

    run("init")
    return run


@pytest.fixture
def check(scratch):
    """The number of files read, and the path and code of each error and warning."""

    def run(*words, **options):
        done = scratch.run("check", "--json", *words, **options)
        assert done.returncode in (0, 1), done.stderr
        result = json.loads(done.stdout)
        found = (one for one in result["diagnostics"] if one["severity"] != "info")
        return result["files"], [(os.path.relpath(one["path"], scratch.workspace), one["code"]) for one in found]

    return run


@pytest.mark.parametrize("in_git", [True, False])
def test_each_package_is_judged_by_itself_and_each_finding_comes_once(scratch, files, check, in_git):
    if not in_git:
        shutil.rmtree(scratch / "ws/.git")
    files({".claude/agents/top.md": TYPO, "a/.claude/agents/a.md": agent(), "b/.claude/agents/a.md": agent()})
    files({"b/c/.claude/agents/x.md": NAMELESS, "out/.claude/agents/x.md": NAMELESS, ".gitignore": "out/\n"})
    scratch.link("ws/linked/.claude", "../b/c/.claude")
    nested = ("b/c/.claude/agents/x.md", "missing-field")
    assert check(".") == (4, [(".claude/agents/top.md", "unknown-field"), nested])
    assert check("b") == (2, [nested])
    assert check("x.md", cwd=scratch / "ws/b/c/.claude/agents") == (1, [nested])
    assert check("out") == (1, [("out/.claude/agents/x.md", "missing-field")])


def test_a_named_file_is_judged_among_its_neighbours(scratch, files, check):
    files({"team/a.md": agent(), "team/b.md": agent(), "team/c.md": NAMELESS, "README.md": NAMELESS})
    files({".claude/settings.json": "{"})
    scratch.link("ws/.claude/agents", "../team")
    assert check("team/a.md", "README.md") == (1, [(".claude/agents/a.md", "name-collision")])
    assert check(".claude/settings.json") == (0, [(".claude/settings.json", "syntax")])
    assert check("README.md") == (0, [])


def test_nothing_of_the_machine_plays_a_part(scratch, files, check):
    files({".codex/agents/a.toml": role(), ".claude/agents/a.md": agent(description="Use: it")})
    for path in ("home/.claude/agents/b.md", "home/.vtcode/agents/b.md", "system/etc/claude-code/.claude/agents/b.md"):
        scratch.write(path, NAMELESS)
    scratch.write("home/.config/subagentd/config.toml", "broken")
    assert check(".", env={"CLAUDE_CONFIG_DIR": str(scratch.workspace / ".claude")}) == (2, [])
    assert check(".", env={"HOME": str(scratch.workspace)}) == (2, [])


def test_the_hosts_are_those_of_the_repository(scratch, files, check):
    file = ".claude/agents/a.md"
    files({file: agent(description="Use: it"), ".vtcode/agents/mine.md": agent("mine"), ".gitignore": "mine.md\n"})
    assert check(".") == (1, [])
    files({".vtcode/agents/ours.md": agent("ours")})
    findings = [(file, "syntax"), (file, "host-fails")]
    assert (check("."), check(file)) == ((2, findings), (1, findings))
    assert check(".", "--host", "claude") == (1, [])
    files({".subagentd.toml": 'hosts = ["claude"]'})
    assert check(".") == (1, [])


def test_a_bare_folder_needs_a_host_or_a_collection(scratch, files, check):
    files({"agents/design/a.md": NAMELESS, "agents/b.md": agent()})
    said = scratch.run("check", "agents").stdout
    assert ("--host" in said, "No problems" in said) == (True, False)
    found = (2, [("agents/design/a.md", "missing-field")])
    assert check("agents", "--host", "claude") == found
    assert check(".", "--directory", "claude:user:agents") == found
    files({".subagentd.toml": 'collections = [{ path = "agents", host = "claude" }]'})
    assert check(".") == found


@pytest.mark.parametrize("in_git", [True, False])
def test_the_config_ignores_findings_and_keeps_fix_from_them(scratch, files, check, in_git):
    if not in_git:
        shutil.rmtree(scratch / "ws/.git")
    config = 'exclude = ["examples/"]\n[per_file_ignores]\n"legacy-*.md" = ["unknown-field"]\n'
    legacy, new, *_ = files(
        {
            "web/.claude/agents/legacy-a.md": TYPO,
            "api/.claude/agents/new.md": TYPO,
            "examples/.claude/agents/a.md": NAMELESS,
            ".subagentd.toml": config,
        }
    )
    assert check(".") == (2, [("api/.claude/agents/new.md", "unknown-field")])
    assert check(".", "--fix") == (2, [])
    assert (legacy.read_text(), "model: x" in new.read_text()) == (TYPO, True)


@pytest.mark.parametrize("words", [["."], [], ["--fix"]])
@pytest.mark.parametrize("config", ['ignore = ["sintax"]', "ignore = ["])
def test_a_mistake_in_the_config_exits_with_2(scratch, files, words, config):
    file, _ = files({".claude/agents/a.md": TYPO, ".subagentd.toml": config})
    done = scratch.run("check", *words)
    assert (done.returncode, ".subagentd.toml:1:" in done.stderr, file.read_text()) == (2, True, TYPO)


def test_a_missing_path_or_collection_exits_with_2(scratch, files):
    files({".subagentd.toml": 'collections = [{ path = "agnets", host = "claude" }]'})
    assert [scratch.run("check", path).returncode for path in (".", "nowhere")] == [2, 2]


def test_fix_changes_only_the_named_files_and_follows_a_move(scratch, files, check):
    other, _ = files({".claude/agents/a.md": TYPO, ".claude/agents/b.markdown": agent("b")})
    assert check(".claude/agents/b.markdown", "--fix") == (1, [])
    assert (other.read_text(), other.with_name("b.md").exists()) == (TYPO, True)


def test_a_file_that_was_added_by_force_is_checked(files, git, check):
    files({".gitignore": ".claude/\n", "a/.claude/agents/ours.md": NAMELESS, "a/.claude/agents/mine.md": NAMELESS})
    git("add", "--force", "a/.claude/agents/ours.md")
    assert check(".") == (1, [("a/.claude/agents/ours.md", "missing-field")])


def test_nothing_from_the_repository_is_run(scratch, files, git, check):
    monitor, *_ = files({"monitor": "#!/bin/sh\ntouch {root}/ran\n", ".gitignore": "out/\n", "out/a": ""})
    monitor.chmod(0o755)
    git("add", ".")
    git("config", "core.fsmonitor", str(monitor))
    assert (check("."), (scratch / "ran").exists()) == ((0, []), False)
    git("ls-files")
    assert (scratch / "ran").exists(), "the trap does not work"


@pytest.mark.parametrize(
    "patterns",
    [
        ".claude/*\n!.claude/agents/",
        ".claude/**\n!.claude/agents/\n!.claude/agents/**",
        ".claude/\n!.claude/agents/a.md",
        "*\n!*/\n!*.md",
        "/.claude\n# web\n[",
        "web/**/agents\r\n*.json \r\n",
        "*.md\n!web/",
        "/*\n!/web",
        "**/agents/*\n!a.md",
    ],
)
def test_ignore_patterns_mean_what_they_do_to_git(scratch, files, git, patterns):
    names = ("agents/a.md", "agents/b.md", "agents/sub/c.md", "agents/d.toml", "settings.json")
    paths = files({f"{package}.claude/{name}": "" for package in ("", "web/", "web/deep/") for name in names})
    files({".gitignore": patterns, "web/deep/.gitignore": "b.md\n!settings.json"})
    kept = {scratch.workspace / path for path in git("ls-files", "--others", "--exclude-standard").splitlines()}
    gitignore = GitIgnore(str(scratch.workspace))
    assert [path for path in paths if gitignore.ignores(str(path)) == (path in kept)] == []


def test_another_programs_manifest_brings_in_no_host(scratch, files):
    files({".claude/agents/a.md": agent(), "dashboard/plugin.json": {"id": "panel", "name": "A panel"}})
    assert scratch.run("check", ".").stdout == "No problems in 1 agent file for Claude Code.\n"


@pytest.mark.parametrize(
    ("host", "manifest"),
    [(host, one) for host, entry in CATALOG.items() for one in entry.manifests if "marketplace" not in one],
)
def test_each_kind_of_bundle_is_read_by_its_own_host_and_fixed(scratch, files, check, host, manifest):
    _, file = files(
        {f"kit/{manifest}": {"name": "kit", "version": "1.0.0"}, "kit/agents/a.md": agent("triage", "Bug #12")}
    )
    assert {(one["host"], one["code"]) for one in scratch.json("check", ".")["diagnostics"]} == {
        (host, "truncated-value")
    }
    assert check("kit/agents/a.md", "--fix") == (1, [])
    assert '"Bug #12"' in file.read_text()


def test_a_marketplace_and_its_plugins_give_each_finding_once(files, check):
    entries = [{"name": name, "source": f"./plugins/{name}"} for name in ("own", "bare")]
    files({".claude-plugin/marketplace.json": {"name": "shop", "owner": {"name": "a"}, "plugins": entries}})
    files({"plugins/own/.claude-plugin/plugin.json": {"name": "own"}})
    paths = [f"plugins/{name}/agents/a.md" for name in ("bare", "own")]
    files(dict.fromkeys(paths, TYPO))
    assert check(".") == (2, [(path, "unknown-field") for path in paths])


def test_outside_git_the_home_folder_is_no_package(scratch):
    scratch.write("home/.vtcode/agents/mine.md", NAMELESS)
    scratch.write("home/project/.claude/agents/a.md", agent(description="Use: it"))
    assert "No problems in 1 agent file for Claude Code." in scratch.run("check", "project", cwd=scratch.home).stdout


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("named", ["link", "link/.claude/agents/a.md", "link/.claude"])
def test_a_link_to_another_repository_is_no_new_root(scratch, in_git, named):
    text = agent(description="Use: PLANTED", extra="tools: [")
    file = scratch.write("other/.claude/agents/a.md", text)
    scratch.write("other/.git/HEAD", "ref: refs/heads/main\n")
    scratch.link("ws/link", scratch / "other")
    if not in_git:
        shutil.rmtree(scratch / "ws/.git")
    for flags in (["--fix"], ["--fix", "--host", "claude"]):
        done = scratch.run("check", named, *flags)
        assert (file.read_text(), "PLANTED" in done.stdout, "No problems" in done.stdout) == (text, False, False)


def test_a_fix_for_one_host_does_not_break_a_plugin_that_another_shares(scratch, files):
    text = agent(extra="tools: Read\ncolor: red")
    manifests = {".claude-plugin/plugin.json": {"name": "p"}, "gemini-extension.json": {"name": "p", "version": "1"}}
    file, *_ = files({"agents/a.md": text, **manifests})
    found = scratch.json("check", ".")["diagnostics"]
    assert {(one["host"], one["fix"]) for one in found} == {("gemini", None)}
    scratch.run("check", ".", "--fix")
    assert file.read_text() == text


def test_a_plugins_agent_that_its_host_does_not_read_is_reported(scratch, files):
    manifest = {"name": "p", "agents": ["./agents/listed.md"]}
    paths = ["agents/listed.md", "agents/left.md", ".claude-plugin/agents/beside.md"]
    files({".claude-plugin/plugin.json": manifest, "agents/README.md": "# Notes", **dict.fromkeys(paths, agent())})
    found = {(scratch.relative(one["path"]), one["code"]) for one in scratch.json("check", ".")["diagnostics"]}
    assert found == {(f"ws/{path}", "misplaced") for path in paths[1:]}
