"""The examples in the docs are run, and their lists are complete."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from subagentd import config
from subagentd.model import Definition
from subagentd.protocol.messages import METHODS, ViewParams
from tests.support.manual import blocks
from tests.support.scratch import COMMAND, PATIENCE, REPOSITORY


@pytest.fixture
def shell(scratch):
    """In a copy of the example workspace."""
    shutil.copytree(REPOSITORY / "docs/example/workspace", scratch.workspace, dirs_exist_ok=True)
    shutil.copytree(REPOSITORY / "docs/example/home", scratch.home, dirs_exist_ok=True)
    path = f"{Path(COMMAND).parent}:{scratch.env['PATH']}"
    return lambda script, **options: scratch.run("-c", script, command="sh", env={"PATH": path}, **options).stdout


def test_the_readme_shows_real_output_at_80_columns(scratch):
    shutil.copytree(REPOSITORY / "docs/example", scratch / "docs/example")
    identity = "-c", "user.name=a", "-c", "user.email=a@example.invalid"
    for step in (["init"], ["add", "docs"], ["commit", "--message", "Start"]):
        scratch.run(*identity, *step, command="git", cwd=scratch.root, check=True)
    scratch.link(".venv/bin/subagentd", COMMAND)
    session = "".join(blocks("README.md", "console"))
    assert max(map(len, session.splitlines())) <= 80
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    environment = scratch.env | {"COLUMNS": "80"}
    with subprocess.Popen(["sh"], cwd=scratch.root, env=environment, start_new_session=True, **pipes) as shell:
        watchdog = threading.Timer(2 * PATIENCE, os.killpg, (shell.pid, signal.SIGKILL))
        watchdog.start()
        try:
            for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
                command, *expected = step.splitlines(keepends=True)
                print(command, file=shell.stdin, flush=True)
                assert untimed(shell.stdout.readline() for _ in expected) == untimed(expected)
            os.killpg(shell.pid, signal.SIGTERM)
            assert shell.stdout.read() == ""
        finally:
            watchdog.cancel()
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


def untimed(lines):
    return [re.sub(r"^\d\d:\d\d:\d\d ", "", line) for line in lines]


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


def test_every_name_in_the_protocol_has_a_row():
    names = [*METHODS, *ViewParams.__struct_fields__, *Definition.__struct_fields__]
    first_cells = " ".join(re.findall(r"^\|([^|]+)", (REPOSITORY / "docs/protocol.md").read_text(), re.MULTILINE))
    assert [name for name in names if f"`{name}`" not in first_cells] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"(?ms)^```.*?^```", "", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in [REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md"), *REPOSITORY.glob("docs/hosts/*.md")]:
        for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / link if link else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}#{anchor}")
    assert broken == []
