"""What the daemon is measured against: Watchman, a full reload, agnix, an earlier release and a bare echo server."""

import importlib.util
import json
import logging
import shutil
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.scratch import REPOSITORY, eventually
from tests.support.wire import Wire

_RELEASE_COMMIT = "f110c9d"
_KEPT = Path(sys.prefix, "peers")
"""Inside the virtual environment, so that they are fetched once and `make clean` removes them."""
_ECHO = """
import anyio, sys
async def echo(stream):
    async for data in stream:
        await stream.send(data)
async def main():
    await (await anyio.create_unix_listener(sys.argv[1])).serve(echo)
anyio.run(main)
"""


@contextmanager
def _served(command, socket, env=None):
    def connect():
        try:
            return Wire(socket)
        except OSError:
            return None

    process = subprocess.Popen(list(map(str, command)), env=env, stderr=subprocess.DEVNULL)
    try:
        wire = eventually(connect)
        yield wire
        wire.close()
    finally:
        process.kill()
        process.wait()


def echo(scratch):
    return _served([sys.executable, "-c", _ECHO, scratch / "echo"], scratch / "echo")


def watchman_version():
    if not shutil.which("watchman"):
        sys.exit("The benchmark needs Watchman: apt-get install watchman")
    return subprocess.run(["watchman", "--version"], capture_output=True, text=True, check=True).stdout.strip()


@contextmanager
def watchman(workload, settle=None):
    """A private Watchman, and a connection that is subscribed to the workload's folder."""
    scratch = workload.scratch
    if settle is not None:
        (workload.folder / ".watchmanconfig").write_text(json.dumps({"settle": settle}))
    files = [f"--{kind}={scratch / f'watchman.{kind}'}" for kind in ("sockname", "logfile", "statefile", "pidfile")]
    with _served(
        ["watchman", "--foreground", "--no-save-state", *files], scratch / "watchman.sockname", scratch.env
    ) as wire:

        def call(*command):
            wire.socket.sendall(json.dumps(command, default=str).encode() + b"\n")
            reply = wire.read()
            assert "error" not in reply, reply

        call("watch", workload.folder)
        call("subscribe", workload.folder, "agents", {"expression": ["suffix", "md"], "fields": ["name"]})
        wire.read()  # the files that exist already
        yield wire


def _run(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def _wheel(name):
    """Without its dependencies."""
    if not any((folder := _KEPT / name).glob("*.whl")):
        only_it = ["--no-deps", "--only-binary", ":all:", "--python-version", "3.13"]
        _run(sys.executable, "-m", "pip", "download", "-q", *only_it, name, "-d", folder)
    (wheel,) = folder.glob("*.whl")
    return wheel


def agnix(folder):
    """Its version, and its native executable, which spares it the start of Python."""
    with zipfile.ZipFile(wheel := _wheel("agnix")) as archive:
        (member,) = (name for name in archive.namelist() if name.endswith("/scripts/agnix"))
        executable = Path(archive.extract(member, folder))
    executable.chmod(0o755)
    return wheel.name.split("-")[1], executable


def release_0_2():
    """Its command, built from this repository's history with the versions that it pinned."""
    source, venv = _KEPT / _RELEASE_COMMIT, _KEPT / f"{_RELEASE_COMMIT}-venv"
    if not (command := venv / "bin/subagentd").exists():
        _KEPT.mkdir(exist_ok=True)
        _run("git", "-C", REPOSITORY, "archive", "--output", archive := f"{source}.zip", _RELEASE_COMMIT)
        shutil.unpack_archive(archive, source)
        _run(sys.executable, "-m", "venv", venv)
        _run(venv / "bin/pip", "install", "-q", "--constraint", source / ".constraints.txt", source)
    return command


def deepagents_loader(folder):
    """The version of deepagents-code, and its own loader."""
    wheel = _wheel("deepagents-code")
    with zipfile.ZipFile(wheel) as archive:
        source = archive.extract("deepagents_code/subagents.py", folder)
    spec = importlib.util.spec_from_file_location("deepagents_loader", source)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    logging.disable()  # it warns of each file that it skips
    return wheel.name.split("-")[1], lambda agents: module.list_subagents(project_agents_dir=agents)
