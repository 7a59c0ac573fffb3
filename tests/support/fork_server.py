"""Imports the package once, and forks for each command that `forking.Process` asks for. Run it as a script."""

import gc
import importlib
import json
import os
import pkgutil
import socket
import sys

import subagentd
from subagentd.cli import main


def import_everything():
    for module in pkgutil.walk_packages(subagentd.__path__, "subagentd."):
        if module.name != "subagentd.__main__":
            importlib.import_module(module.name)
    importlib.import_module("anyio._backends._asyncio")
    gc.freeze()  # or each child's collector would copy every page


def serve(channel):
    """Returns in each child, with its request and its standard streams."""
    while True:
        request, streams, _, _ = socket.recv_fds(channel, 1 << 20, 3)
        if not request:
            sys.exit()
        # Forked twice, so that the child is an orphan, which the asker adopts.
        if not (parent := os.fork()):
            if not (child := os.fork()):
                return json.loads(request), streams
            channel.send(b"%d" % child)
            os._exit(0)
        os.waitpid(parent, 0)
        channel.send(b"orphaned")
        for stream in streams:
            os.close(stream)


def become(request, streams):
    for number, (name, stream) in enumerate(zip(("stdin", "stdout", "stderr"), streams, strict=True)):
        os.dup2(stream, number)
        os.close(stream)
        old = getattr(sys, name)  # it remembers what kind of file it was opened on
        buffering = 1 if name == "stderr" else -1
        new = open(number, old.mode, buffering, old.encoding, old.errors, "\n", closefd=False)  # noqa: SIM115
        setattr(sys, name, new)
    os.chdir(request["cwd"])
    os.environ.update(request["env"])
    sys.argv[:] = request["arguments"]


if __name__ == "__main__":
    import_everything()
    with socket.socket(fileno=int(sys.argv[1])) as channel:
        become(*serve(channel))
    main()
