"""What the daemon is measured against: Watchman, a host's full reload, and a bare echo server."""

import importlib.util
import json
import logging
import shutil
import subprocess
import sys
import zipfile
from contextlib import contextmanager

from tests.support.scratch import eventually
from tests.support.wire import Wire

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


def deepagents_loader(folder):
    """The version of deepagents-code, and its own loader. The wheel is fetched without its dependencies."""
    fetch = ["download", "-q", "--no-deps", "--only-binary", ":all:", "--python-version", "3.13", "deepagents-code"]
    subprocess.run([sys.executable, "-m", "pip", *fetch, "-d", folder], check=True, capture_output=True)
    (wheel,) = folder.glob("deepagents_code-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        source = archive.extract("deepagents_code/subagents.py", folder)
    spec = importlib.util.spec_from_file_location("deepagents_loader", source)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    logging.disable()  # it warns of each file that it skips
    return wheel.name.split("-")[1], lambda agents: module.list_subagents(project_agents_dir=agents)
