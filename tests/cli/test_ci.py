"""The recipes in docs/ci.md work with the real tools. The hook's test needs the package index."""

import os
import shutil
import sys

from subagentd.project import config as project_config
from tests.support.manual import blocks
from tests.support.scratch import CLAUDE, REPOSITORY, agent

PIP_SETTINGS = {
    name: value
    for name, value in os.environ.items()
    if name.upper().startswith(("PIP_", "SSL_CERT_")) or name.upper().endswith("_PROXY")
}


def test_actionlint_accepts_the_workflow(scratch, program):
    workflow = scratch.write("ws/.github/workflows/subagents.yml", blocks("docs/ci.md", "yaml")[0])
    done = scratch.run(workflow, command=program("actionlint"))
    assert (done.returncode, done.stdout) == (0, "")
    assert "actions: read" in workflow.read_text(), "upload-sarif needs it in a private repository"


def test_actionlint_accepts_the_review_workflow(scratch, program):
    workflow = scratch.write("ws/.github/workflows/review.yml", blocks("docs/ci.md", "yaml")[1])
    done = scratch.run(workflow, command=program("actionlint"))
    assert (done.returncode, done.stdout) == (0, "")
    assert "subagentd diff" in workflow.read_text()


def test_the_config_example_is_valid_and_has_every_key():
    config = project_config.parse(blocks("docs/ci.md", "toml")[0].encode())
    assert all(getattr(config, key) for key in project_config.ProjectConfig.__struct_fields__)


def test_the_hook_tells_flags_from_files_that_look_like_them(scratch):
    scratch.write(f"{CLAUDE}/a.md", agent(extra="modle: x"))
    files = ["-x.md", "--ignore=unknown-field", "--strict"]
    for name in files:
        scratch.write(f"ws/{name}", "")
    statuses = [
        scratch.run("pre-commit", *args, *files, ".claude/agents/a.md").returncode for args in ([], ["--strict"])
    ]
    assert statuses == [0, 1]


def test_pre_commit_runs_the_hook(scratch, program):
    source = scratch / "source"
    shutil.copytree(REPOSITORY / "src/subagentd", source / "src/subagentd", ignore=shutil.ignore_patterns("*.pyc"))
    (source / "docs").mkdir()
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml", "docs/diagnostics.md"):
        shutil.copy(REPOSITORY / name, source / name)
    scratch.write(f"{CLAUDE}/good.md", agent())
    scratch.write(f"{CLAUDE}/bad.md", "---\ndescription: Finds files\n---\n")
    scratch.write("ws/app.py", "")
    scratch.write("ws/-x.md", "")
    shutil.rmtree(scratch / "ws/.git")
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for folder in (source, scratch.workspace):
        for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
            scratch.run(*author, *step, command=program("git"), cwd=folder, check=True)
    environment = PIP_SETTINGS | {"PIP_CONSTRAINT": str(REPOSITORY / ".constraints.txt")}
    words = ["-m", "pre_commit", "try-repo", source, "--all-files"]
    done = scratch.run(*words, command=sys.executable, env=environment, timeout=600)
    assert (done.returncode, ".claude/agents/bad.md:1:1: error missing-field" in done.stdout) == (1, True), done.stdout
    assert "Checked 2 agent files" in done.stdout
