"""The Neovim plugin and the Node client, in the real programs, from their own paths and their released ones."""

import shutil
from pathlib import Path

import pytest

from tests.support.scratch import COMMAND, REPOSITORY, VTCODE, agent

HERE = Path(__file__).parent
FOLDERS = ("src/editors", "docs/plugins")


@pytest.fixture
def passes(scratch, program, start):
    scratch.write(f"{VTCODE}/fine.md", agent("fine"))
    scratch.write(f"{VTCODE}/broken.md", agent("broken", "😀 Use: it"))
    scratch.write("elsewhere/agents/moved.md", agent("moved"))
    start()  # without the variable, so that only the plugin can bring it; the next daemon is started on demand
    env = {"SUBAGENTD_COMMAND": COMMAND, "CLAUDE_CONFIG_DIR": str(scratch / "elsewhere")}

    def run(name, *arguments):
        done = scratch.run(*arguments, command=program(name), env=env, input="", timeout=180)
        return (done.returncode, done.stdout) == (0, "all steps passed\n") or pytest.fail(done.stdout + done.stderr)

    return run


@pytest.mark.parametrize("folder", FOLDERS)
def test_neovim_shows_the_diagnostic_applies_the_fix_and_updates_the_list(passes, folder):
    plugin = f"lua vim.opt.runtimepath:append([[{REPOSITORY / folder / 'neovim'}]])"
    assert passes(
        "nvim", "--headless", "--clean", "-n", "--cmd", plugin, "-c", f"lua dofile([[{HERE / 'neovim_session.lua'}]])"
    )


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_copy_of_the_node_client_follows_a_view_across_a_restart(scratch, passes, folder):
    copy = shutil.copy(REPOSITORY / folder / "node/subagentd.mjs", scratch.root)
    assert passes("node", HERE / "node_session.mjs", copy)
