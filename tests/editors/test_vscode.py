"""The packaged extension in real VS Code. The steps are in the extension's test/browser.test.ts."""

import json
import os
from pathlib import Path

import pytest

from subagentd import __version__
from tests.support.scratch import COMMAND, REPOSITORY

EXTENSION = REPOSITORY / "src/editors/vscode"
# Loopback only, so that code-server needs no password; and no process outlives the test, the detached daemon included.
NAMESPACES = ("--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")
PASSED_ON = ("SUBAGENTD_VSIX", "SUBAGENTD_SCREENSHOTS", "SUBAGENTD_STEPS")


def test_the_extension_has_the_version_of_the_package():
    assert json.loads((EXTENSION / "package.json").read_text())["version"] == __version__


@pytest.mark.skipif("SUBAGENTD_VSIX" not in os.environ, reason="`make test-vscode` builds the extension and runs this")
def test_the_extension_in_code_server(scratch, program):
    env = {
        # code-server runs the first `node` that it finds. The extension must find subagentd without PATH's help.
        "PATH": f"{Path(program('code-server')).parent}:/usr/bin:/bin",
        "CHROMIUM": program("chromium"),
        "EXTENSIONS_GALLERY": "{}",
        "SUBAGENTD_COMMAND": COMMAND,
        **{name: os.environ[name] for name in PASSED_ON if name in os.environ},
    }
    # The shell stays as process 1, to reap the daemons that the test kills.
    script = '"$1" link set lo up && "$2" --test-reporter=spec "$3"; exit $?'
    steps = ("sh", "-c", script, "sh", program("ip"), program("node"), EXTENSION / "out/test/browser.test.js")
    done = scratch.run(*NAMESPACES, *steps, command=program("unshare"), env=env, timeout=1200, capture_output=False)
    assert done.returncode == 0
