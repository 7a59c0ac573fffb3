"""The clients of the last release, taken from its commit, still read today's answers."""

import json
import subprocess
import sys

import pytest

from tests.support.scratch import CLAUDE, CODEX, COMMAND, PATIENCE, REPOSITORY, agent, role

RELEASE = "f110c9d"

PYTHON = """
import json, subagentd
with subagentd.Client() as client, client.mirror(workspace=".") as mirror:
    client.explain("r", workspace="."), client.sources(workspace="."), client.get("a", workspace="."), client.status()
    client.validate(".claude/agents/a.md", "---", workspace=".")
    open(".claude/agents/a.md", "w").write("---")
    while len(mirror.effective) > 1:
        mirror.wait()
    print(json.dumps([subagentd.__file__, [one.name for one in mirror.effective]]))
"""
NODE = """
import { once } from "node:events";
import { writeFileSync } from "node:fs";
const { Agents } = await import(process.argv[1]);
const agents = new Agents({ workspace: process.cwd() }, process.argv[2]);
await once(agents, "change");
writeFileSync(".claude/agents/a.md", "---");
while (agents.effective.length > 1) await once(agents, "change");
console.log([...agents.definitions.values()].map((agent) => agent.name).join());
agents.dispose();
"""


@pytest.fixture
def released(scratch, start, program):
    wanted = ("src/subagentd", "src/editors/node")
    archive = subprocess.run([program("git"), "archive", RELEASE, *wanted], cwd=REPOSITORY, capture_output=True)
    if archive.returncode:
        pytest.skip("this clone lacks the release's commit")
    subprocess.run(["tar", "-x", "-C", scratch.root], input=archive.stdout, check=True)
    for path, text in {f"{CLAUDE}/a.md": agent(), f"{CLAUDE}/b.md": agent("b"), f"{CODEX}/r.toml": role("r")}.items():
        scratch.write(path, text)
    start()
    return scratch / "src"


def test_the_python_client(scratch, released):
    done = scratch.run("-c", PYTHON, command=sys.executable, env={"PYTHONPATH": str(released)}, timeout=PATIENCE)
    assert json.loads(done.stdout) == [str(released / "subagentd/__init__.py"), ["b"]], done.stderr


def test_the_node_client(scratch, released, program):
    client = released / "editors/node/subagentd.mjs"
    done = scratch.run("--input-type=module", "-e", NODE, client, COMMAND, command=program("node"), timeout=PATIENCE)
    assert done.stdout == "b\n", done.stderr
