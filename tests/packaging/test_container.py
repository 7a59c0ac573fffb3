"""Build the image, and run the line that docs/service.md gives. SUBAGENTD_BASE_IMAGE names a local base image."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import as_nobody
from tests.support.manual import blocks
from tests.support.scratch import CLAUDE, REPOSITORY, USER, agent, eventually

BASE = os.environ.get("SUBAGENTD_BASE_IMAGE")


@pytest.mark.skipif(not BASE or os.geteuid() != 0, reason="needs root, and SUBAGENTD_BASE_IMAGE")
def test_the_documented_line_serves_the_hosts_user(scratch, program):
    name = f"subagentd-{scratch.root.name.lower().replace('_', 'x')}"

    def podman(*arguments, check=True):
        done = subprocess.run([program("podman"), *arguments], capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout

    def ask(*arguments):
        done = scratch.run(
            *as_nobody.COMMAND[1:], *arguments, "--json", command=sys.executable, env={"SUBAGENTD_SOCKET": ""}
        )
        return done.returncode == 0 and json.loads(done.stdout)

    def logged(words):
        return words in subprocess.getoutput(f"podman logs {name}")

    build = [program("buildah"), "build", "--isolation=chroot", "--format=docker", f"--build-arg=BASE={BASE}"]
    subprocess.run([*build, "--tag", name, REPOSITORY], check=True)
    scratch.write(f"{USER}/a.md", agent("a", "user"))
    (scratch / "runtime/subagentd").mkdir(parents=True)
    as_nobody.give(scratch.root)
    (line,) = (block for block in blocks("docs/service.md", "sh") if "docker run" in block)
    line = line.replace("docker build", "true").replace("--name subagentd", f"--name {name}")
    stand_ins = f'id() {{ echo {as_nobody.NOBODY}; }}; docker() {{ podman "$@"; }}\n'
    try:
        script = stand_ins + line.replace("subagentd serve", f"localhost/{name} serve")
        subprocess.run(["sh", "-ec", script], check=True, cwd=scratch.workspace)
        assert eventually(lambda: ask("status"))["pid"] == 1
        eventually(lambda: logged('"ready"'))  # it answers before its first scan, which would log no change
        scratch.write(f"{CLAUDE}/a.md", agent("a", "project"))
        eventually(lambda: logged("agent_shadowed"))
        assert ask("show", "a")["definition"]["path"] == str(scratch / f"{CLAUDE}/a.md")
        podman("healthcheck", "run", name)
        podman("stop", name)
        assert podman("inspect", "--format={{.State.ExitCode}}", "--type=container", name) == "0\n"
        # The image's own user is not root, and has no passwd entry.
        assert podman("run", "--rm", "--network=none", "--entrypoint=id", f"localhost/{name}", "-u") != "0\n"
        assert "0 agents" in podman(
            "run", "--rm", "--network=none", "--passwd=false", "--read-only", f"localhost/{name}", "list"
        )
    finally:
        podman("rm", "--force", name, check=False)
        podman("rmi", f"localhost/{name}", check=False)
