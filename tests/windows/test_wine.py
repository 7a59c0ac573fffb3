"""The commands that need no daemon, in a Windows build of Python under Wine. `.ci/windows` sets that up."""

import os
from pathlib import Path

import pytest

from tests.support.scratch import REPOSITORY


def test_the_commands_work_on_windows(scratch, program):
    if not (tools := os.environ.get("SUBAGENTD_WINDOWS")):
        pytest.skip("run .ci/windows for this")
    env = {
        "WINEPREFIX": str(scratch / "wine"),
        "WINEDEBUG": "-all",
        "PYTHONPATH": f"Z:{REPOSITORY}/src;Z:{tools}/packages",
    }
    session = Path(__file__).with_name("session.py")
    done = scratch.run(f"{tools}/python.exe", session, command=program("wine"), env=env, input="", timeout=600)
    assert done.stdout.split() == ["all", "steps", "passed"], done.stderr
