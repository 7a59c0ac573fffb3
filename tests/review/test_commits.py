"""Reading a commit: as it would be on disk, without running or changing anything."""

import pytest

from subagentd import limits
from subagentd.errors import GitError
from tests.support.scratch import agent

A = ".claude/agents/a.md"
READS, RUNS = agent(extra="tools: Read"), agent(extra="tools: Read, Bash")


def test_three_dots_start_from_the_merge_base(repository):
    repository.commit({A: RUNS})
    repository.git("branch", "topic")
    repository.commit({A: READS})
    assert repository.diff("main..topic").widens
    assert repository.diff("main...topic").changes == []


def test_a_commit_shows_that_vs_code_is_in_use(repository):
    path = ".github/agents/a.agent.md"
    repository.commit({path: agent(extra="tools: [read]"), ".vscode/launch.json": {}})
    assert repository.diff().changes == []
    repository.commit({path: "\ufeff" + agent(extra="tools: [read]")})
    assert [one.hosts for one in repository.diff("HEAD~", "HEAD").changes if one.widens] == [("vscode",)]


@pytest.mark.parametrize("ref", ["nowhere", "--all", "HEAD^{tree}", "^HEAD", "HEAD...nowhere"])
def test_what_is_no_commit_is_refused(repository, ref):
    repository.commit({A: READS})
    with pytest.raises(GitError, match="is not a commit"):
        repository.diff(ref)


def test_a_shallow_clone_says_what_to_fetch(repository, scratch):
    repository.commit({A: READS})
    repository.commit({A: RUNS})
    repository.git("clone", "--depth", "1", scratch.workspace.as_uri(), scratch / "shallow")
    done = scratch.run("diff", "HEAD~", cwd=scratch / "shallow")
    assert (done.returncode, "git fetch --unshallow" in done.stderr) == (2, True)


def test_a_partial_clone_fetches_nothing(repository, scratch):
    repository.commit({A: READS})
    repository.commit({A: RUNS})
    repository.git("config", "uploadpack.allowFilter", "true")
    repository.git("clone", "--filter=blob:none", scratch.workspace.as_uri(), scratch / "partial")
    repository.git("config", "remote.origin.uploadpack", f"touch {scratch / 'ran'}; false", cwd=scratch / "partial")
    done = scratch.run("diff", "HEAD~", cwd=scratch / "partial")
    assert (done.returncode, "--refetch" in done.stderr, (scratch / "ran").exists()) == (2, True, False)


def test_nothing_is_run_replaced_or_written(repository, scratch):
    repository.commit({A: READS, ".gitattributes": "*.md filter=x diff=x"})
    repository.commit({A: RUNS.replace("\n", "\r\n")})
    repository.git("replace", "HEAD~", "HEAD")
    for key in ("filter.x.smudge", "filter.x.clean", "diff.x.textconv", "core.fsmonitor", "core.pager"):
        repository.git("config", key, f"touch {scratch / 'ran'}; cat")
    stamps = {path: path.stat().st_mtime_ns for path in scratch.root.rglob("*")}
    assert repository.diff("HEAD~").widens
    assert {path: path.stat().st_mtime_ns for path in scratch.root.rglob("*")} == stamps


@pytest.mark.parametrize("target", ["../shared", "../../beside", "../../ws/shared", "{root}/ws/shared", "../hop"])
def test_links_lead_where_they_do_on_disk(repository, scratch, target):
    scratch.write("beside/a.md", READS)
    scratch.link("ws/hop", "shared")
    scratch.link("ws/loop/.claude", ".claude")
    scratch.link("ws/.claude/agents", target.format(root=scratch.root))
    assert repository.change({"shared/a.md": READS}, {}).changes == []
    repository.write({"shared/a.md": RUNS})
    assert repository.diff().widens == ("beside" not in target)


def test_converted_line_endings_are_no_change(repository, scratch):
    repository.commit({A: agent(extra="tools: Read", body="One.\nTwo."), ".gitattributes": "* text eol=crlf"})
    repository.write({A: None})
    repository.git("checkout", "--", A)
    assert b"\r\n" in (scratch.workspace / A).read_bytes()
    assert repository.diff().changes == []


def test_a_submodule_is_read_at_its_own_commit(repository, scratch):
    inner = {"cwd": scratch.write(f"ws/inner/{A}", READS).parents[2]}
    for step in (["init"], ["add", "."], ["commit", "--message", "one"]):
        repository.git(*step, **inner)
    assert repository.change({}, {}).changes == []
    repository.write({f"inner/{A}": RUNS})
    assert [one.kind for one in repository.diff().changes] == ["changed"]


def tree(repository, *entries):
    data = b"".join(f"{mode} {name}\0".encode() + bytes.fromhex(target) for mode, name, target in entries)
    path = repository.scratch.write("object", data)
    return repository.git("hash-object", "-w", "--literally", "-t", "tree", path)


def blob(repository, text):
    return repository.git("hash-object", "-w", "--stdin", input=text)


def test_a_malformed_tree_writes_nothing_outside_its_folder(repository, scratch):
    (outside := scratch / "outside").mkdir()
    files = tree(repository, (100644, "a.md", text := blob(repository, READS)))
    link = blob(repository, str(outside))
    odd = (120000, "x", link), (40000, "y", files), (120000, "y", link), (100644, "x/b.md", text), (40000, "..", files)
    agents = tree(repository, *odd, (100644, f"{outside}/c.md", text), (40000, ".git", files))
    root = tree(repository, (40000, ".claude", tree(repository, (40000, "agents", agents))))
    assert repository.diff(repository.git("commit-tree", root, "-m", "odd")).changes == []
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize("limit", ["CHECKOUT_ENTRIES", "CHECKOUT_BYTES", "COMMIT_LISTING_BYTES"])
def test_a_commit_past_a_limit_is_refused(repository, monkeypatch, limit):
    repository.commit({f".claude/agents/{number}.md": READS for number in range(20)})
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(GitError, match="exceeds the limit"):
        repository.diff()


def test_only_what_the_tools_look_at_is_written(repository, monkeypatch):
    repository.commit({A: READS} | {f"src/{number}.py": "" for number in range(20)})
    monkeypatch.setattr(limits, "CHECKOUT_ENTRIES", 5)
    assert repository.diff().changes == []
