"""The real git is the judge."""

import os
import random
import shutil
import subprocess

import pytest

from subagentd import limits
from subagentd.errors import LimitError
from subagentd.project.gitignore import GitIgnore

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

NAMES = ["a", "b", "A", "ab", "a1", "é", "a b", "a ", "]", "-", "\\", "!a", "#", "[a"]
PARTS = [
    *NAMES, *"***", "?", "??", "[ab]", "[!a]", "[^A]", "[A-Z]", "[b-a]", "[]]", "[a-]", "[\\]]", "[\\\\]", "[+-\\]]",
    "[[:digit:]]", "[[:upper:]-]", "[![:alpha:]]", "[[:punct:]]", "[[:no:]]", "[[:a]", "[/a]", "[", "\\A", "\\ ", "\\!",
]  # fmt: skip


@pytest.fixture
def root(tmp_path):
    (tmp_path / "repository").mkdir()
    return tmp_path / "repository"


@pytest.fixture
def git(tmp_path, root):
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}

    def run(*words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words]
        return subprocess.run(command, cwd=root, env=environment, check=True, capture_output=True).stdout.decode()

    return run


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def ignored(root, *paths):
    gitignore = GitIgnore(str(root))
    return [path for path in paths if gitignore.ignores(f"{root}/{path}")]


def random_pattern(chance):
    def segment():
        if chance.random() < 0.25:
            return chance.choice(["**", "**", "***"])
        # Before 2.52, git mistook `a**/` for `a` and `**/`.
        return "".join(chance.choices(PARTS, k=chance.choice([1, 1, 2]))).replace("**", "*")

    body = "/".join(segment() for _ in range(chance.choice([1, 1, 2, 3])))
    return chance.choice(["", "", "", "!", "/", "!/"]) + body + chance.choice(["", "", "", "/", " ", "\r"])


@pytest.mark.parametrize("ignore_case", ["false", "true"])
def test_random_patterns_mean_what_they_do_to_git(root, git, ignore_case):
    chance, files, paths = random.Random(ignore_case), {}, []
    for case in range(120):
        for folder in ("", "a/"):
            files[f"{case}/{folder}.gitignore"] = "\n".join(random_pattern(chance) for _ in range(chance.randint(1, 4)))
        folders = ["", "a/", "a/b/", f"{chance.choice(NAMES[3:])}1/"]
        paths += {f"{case}/{chance.choice(folders)}{name}" for name in chance.choices(NAMES[3:], k=10)}
    write(root, files | dict.fromkeys(paths, ""))
    git("init")
    git("config", "core.ignorecase", ignore_case)
    kept = set(git("ls-files", "-z", "--others", "--exclude-standard").split("\0"))
    wrong = sorted(set(ignored(root, *paths)) ^ (set(paths) - kept))
    assert [(path, files[path.split("/")[0] + "/.gitignore"]) for path in wrong] == []
    assert len(paths) / 5 < len(kept & set(paths)) < len(paths) * 4 / 5


def test_a_linked_worktree_has_the_shared_excludes_and_its_own_index(tmp_path, root, git):
    git("init")
    git("commit", "--allow-empty", "-m", "First")
    git("worktree", "add", "../linked")
    write(tmp_path, {"repository/.git/info/exclude": "*.md", "linked/a.md": "", "linked/b.md": ""})
    git("-C", "../linked", "add", "--force", "a.md")
    assert ignored(tmp_path / "linked", "a.md", "b.md") == ["b.md"]
    shutil.rmtree(root)
    write(tmp_path, {"linked/.gitignore": "*.md"})
    assert ignored(tmp_path / "linked", "a.md", "b.md") == [], "what is tracked cannot be known"


@pytest.mark.parametrize(
    ("init", "afterwards"),
    [
        ("", "config core.repositoryformatversion 99"),
        ("", "update-index --skip-worktree out/b.md"),
        ("", "update-index --index-version 4"),
        ("", "update-index --split-index"),
        ("--object-format=sha256", "status"),
    ],
)
def test_every_kind_of_index_is_read_without_git(root, git, monkeypatch, init, afterwards):
    tracked = ["out/" + "a" * 200, "out/b.md", "out/deep/é.md"]
    write(root, {".gitignore": "out/", **dict.fromkeys([*tracked, "out/b", "out/mine/c.md"], "")})
    git("init", *init.split())
    git("add", "--force", *tracked)
    git(*afterwards.split())
    monkeypatch.setenv("PATH", "")
    assert ignored(root, *tracked, "out", "out/deep", "out/b", "out/mine") == ["out/b", "out/mine"]


def test_a_folder_of_a_sparse_index_counts_whole(root, git):
    write(root, {".gitignore": "*.md", "in/a.md": "", "out/deep/a.md": ""})
    git("init")
    git("add", "--force", ".")
    git("commit", "-m", "First")
    git("sparse-checkout", "set", "--cone", "--sparse-index", "in")
    assert ignored(root, "in/a.md", "in/b.md", "out/deep/a.md", "out/b.md", "p.md") == ["in/b.md", "p.md"]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: b"DIRC\0\0\0\5" + data[8:], lambda data: data[:8] + b"\xff" * 99]
)
def test_nothing_is_ignored_where_the_index_cannot_be_read(root, git, damage):
    write(root, {".gitignore": "*.md"})
    git("init")
    git("add", ".")
    assert ignored(root, "a.md") == ["a.md"]
    (root / ".git/index").write_bytes(damage((root / ".git/index").read_bytes()))
    assert ignored(root, "a.md") == []


def test_no_pattern_is_dropped_for_its_wildcards(root):
    write(root, {".gitignore": "*a" * 50 + "*b\n" + "**/a/" * 20 + "b"})
    matching = ["a" * 240 + "b", "a/" * 60 + "b"]
    assert ignored(root, "a" * 240, "a/" * 60 + "c", *matching) == matching


@pytest.mark.parametrize("limit", ["IGNORE_FILE_BYTES", "PATTERN_STEPS"])
def test_an_ignore_file_past_a_limit_is_refused(root, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1000)
    write(root, {".gitignore": "*a?\n" * 1000})
    with pytest.raises(LimitError, match=r"\.gitignore.* limit"):
        ignored(root, "a")
