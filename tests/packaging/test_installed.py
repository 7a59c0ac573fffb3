"""Installed outside the checkout, every command works. These need the package index."""

import os
import shutil
import subprocess
import sys

import pytest

from subagentd import __version__
from tests.lsp.editor import Editor
from tests.support.scratch import REPOSITORY, VTCODE, agent

REAL_ENVIRONMENT = dict(os.environ)  # pip needs its own settings and cache; subagentd never runs in it


def tool(*arguments):
    done = subprocess.run(list(map(str, arguments)), env=REAL_ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_every_command_works(scratch, program, origin):
    source = scratch / "source"
    shutil.copytree(
        REPOSITORY / "src/subagentd", source / "src/subagentd", ignore=shutil.ignore_patterns("__pycache__")
    )
    (source / "docs").mkdir()
    for name in ("pyproject.toml", "README.md", ".gitignore", "docs/diagnostics.md"):
        shutil.copy(REPOSITORY / name, source / name)
    if origin == "git":
        git = [program("git"), "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "Test"]):
            tool(*git, *step)
        requirement = f"git+{source.as_uri()}"
    else:
        tool(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", scratch / "dist", source)
        (requirement,) = (scratch / "dist").iterdir()
    tool(sys.executable, "-m", "venv", "--without-pip", scratch / "venv")
    pip = (sys.executable, "-m", "pip", "--python", scratch / "venv/bin/python")
    tool(*pip, "install", "--no-compile", "--constraint", REPOSITORY / ".constraints.txt", requirement)
    shutil.rmtree(source)
    command = scratch / "venv/bin/subagentd"
    assert list((scratch / "venv").glob("lib/*/site-packages/subagentd/py.typed"))

    def run(*arguments):
        done = scratch.run(*arguments, command=command, input="", env={"PATH": str(scratch / "no-systemctl")})
        assert done.returncode == 0, done.stderr
        return done.stdout

    scratch.write(f"{VTCODE}/a.md", agent(description="Use: it"))
    with Editor(scratch, command=command) as editor:
        editor.shows(f"{VTCODE}/a.md", "syntax", "host-fails")
    with subprocess.Popen([command, "watch"], env=scratch.env, stderr=subprocess.PIPE, text=True) as watch:
        greeting = watch.stderr.readline()
        watch.terminate()
    assert greeting.startswith("Watching 0 agents")
    assert run("--version") == f"subagentd {__version__}\n"
    for line in (
        "check --fix",
        "list",
        "show a",
        "explain a",
        "connect",
        "status",
        "stop",
        "schema",
        "socket-path",
        "completion bash",
    ):
        run(*line.split())
    run("service", "install")
    assert f"ExecStart={command} serve" in (scratch.home / ".config/systemd/user/subagentd.service").read_text()
    assert "Removed" in run("service", "uninstall")
