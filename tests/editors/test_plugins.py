"""The Neovim plugin and the Node client, in the real programs."""

import shutil
from pathlib import Path

import pytest

from tests.support.scratch import COMMAND, REPOSITORY, VTCODE, agent

HERE = Path(__file__).parent
EDITORS = REPOSITORY / "src/editors"


@pytest.fixture
def passes(scratch, program, start):
    scratch.write(f"{VTCODE}/fine.md", agent("fine"))
    scratch.write(f"{VTCODE}/broken.md", agent("broken", "😀 Use: it"))
    scratch.write("elsewhere/agents/moved.md", agent("moved"))
    scratch.write("ws/web/.claude/agents/nested.md", agent("nested"))
    start()  # without the variable, so that only the plugin can bring it; the next daemon is started on demand
    env = {"SUBAGENTD_COMMAND": COMMAND, "CLAUDE_CONFIG_DIR": str(scratch / "elsewhere")}

    def run(name, *arguments):
        done = scratch.run(*arguments, command=program(name), env=env, input="", timeout=180)
        return (done.returncode, done.stdout) == (0, "all steps passed\n") or pytest.fail(done.stdout + done.stderr)

    return run


def test_neovim_shows_the_diagnostic_applies_the_fix_and_updates_the_list(passes):
    plugin = f"lua vim.opt.runtimepath:append([[{EDITORS / 'neovim'}]])"
    assert passes(
        "nvim", "--headless", "--clean", "-n", "--cmd", plugin, "-c", f"lua dofile([[{HERE / 'neovim_session.lua'}]])"
    )


def test_a_copy_of_the_node_client_follows_a_view_across_a_restart(scratch, passes):
    copy = shutil.copy(EDITORS / "node/subagentd.mjs", scratch.root)
    assert passes("node", HERE / "node_session.mjs", copy)
