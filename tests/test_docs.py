"""The examples in the docs are run, and their lists are complete."""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import get_args

import pytest

from subagentd import config
from subagentd.model import Code, Definition
from subagentd.protocol.messages import METHODS, ViewParams
from tests.support.manual import blocks
from tests.support.scratch import COMMAND, REPOSITORY


@pytest.fixture
def shell(scratch):
    """In a copy of the example workspace."""
    shutil.copytree(REPOSITORY / "docs/example/workspace", scratch.workspace, dirs_exist_ok=True)
    shutil.copytree(REPOSITORY / "docs/example/home", scratch.home, dirs_exist_ok=True)
    path = f"{Path(COMMAND).parent}:{scratch.env['PATH']}"
    return lambda script, **options: scratch.run("-c", script, command="sh", env={"PATH": path}, **options).stdout


def test_the_readme_shows_real_output(scratch, shell):
    shutil.copytree(REPOSITORY / "docs/example", scratch / "docs/example")
    (scratch / ".git").mkdir()
    scratch.write(".venv/bin/activate", "")
    lines = blocks("README.md", "console")[0].splitlines()
    printed = shell("\n".join(line[2:] for line in lines if line.startswith("$ ")), cwd=scratch.root)
    assert printed.splitlines() == [line for line in lines if not line.startswith("$ ")]


def cut_down(message, like):
    if isinstance(like, dict):
        return {key: cut_down(message[key], value) for key, value in like.items()}
    return [cut_down(*pair) for pair in zip(message, like, strict=True)] if isinstance(like, list) else message


@pytest.mark.parametrize("exchange", blocks("docs/protocol.md", "jsonrpc"), ids=lambda text: text[21:44])
def test_the_protocols_exchanges(scratch, shell, start, exchange):
    wire = start().connect()
    for line in exchange.replace("/srv/shop", str(scratch.workspace)).splitlines():
        kind, _, text = line.partition(" ")
        if kind == "-->":
            wire.socket.sendall(text.encode() + b"\n")
        elif kind == "$":
            shell(text)
        else:
            assert cut_down(wire.read(), json.loads(text)) == json.loads(text)


def test_socat_and_jq_make_a_client(shell, start, program):
    program("socat"), program("jq")
    start()
    assert shell(blocks("docs/protocol.md", "sh")[0]).split() == ["reviewer", "scout", "tester"]


@pytest.mark.usefixtures("shell")
@pytest.mark.parametrize("code", blocks("docs/python.md", "python"), ids=["discover", "blocking", "async"])
def test_the_python_examples(scratch, code):
    done = scratch.run("-c", code, command=sys.executable)
    assert ("reviewer" in done.stdout, done.stderr) == (True, "")


def test_the_config_example_loads_and_has_every_key(scratch):
    loaded = config.load(str(scratch.write("config.toml", blocks("docs/service.md", "toml")[0])))
    assert all(getattr(loaded, key) for key in config.Config.__struct_fields__)


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("diagnostics.md", get_args(Code)),
        ("protocol.md", [*METHODS, *ViewParams.__struct_fields__, *Definition.__struct_fields__]),
    ],
    ids=["codes", "protocol"],
)
def test_every_name_has_a_row(page, names):
    first_cells = " ".join(re.findall(r"^\|([^|]+)", (REPOSITORY / "docs" / page).read_text(), re.MULTILINE))
    assert [name for name in names if f"`{name}`" not in first_cells] == []


def test_links_lead_somewhere():
    pages = [REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md")]
    targets = [page.parent / link for page in pages for link in re.findall(r"\]\(([^)#]+)", page.read_text())]
    assert [target for target in targets if not target.exists()] == []
