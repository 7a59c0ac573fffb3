"""The reference plugins, in the real programs. Each starts its own daemon on demand."""

from pathlib import Path

import pytest

from tests.support.scratch import COMMAND, REPOSITORY, VTCODE, agent

HERE = Path(__file__).parent


@pytest.fixture
def passes(scratch, program):
    scratch.write(f"{VTCODE}/fine.md", agent("fine"))
    scratch.write(f"{VTCODE}/broken.md", agent("broken", "😀 Use: it"))

    def run(name, *arguments):
        done = scratch.run(*arguments, command=program(name), env={"SUBAGENTD_COMMAND": COMMAND}, input="", timeout=180)
        return (done.returncode, done.stdout) == (0, "all steps passed\n") or pytest.fail(done.stdout + done.stderr)

    return run


def test_neovim_shows_the_diagnostic_applies_the_fix_and_updates_the_list(passes):
    plugin = f"lua vim.opt.runtimepath:append([[{REPOSITORY / 'docs/plugins/neovim'}]])"
    assert passes(
        "nvim", "--headless", "--clean", "-n", "--cmd", plugin, "-c", f"lua dofile([[{HERE / 'neovim_session.lua'}]])"
    )


def test_the_node_client_follows_a_view_across_a_restart(passes):
    assert passes("node", HERE / "node_session.mjs")
