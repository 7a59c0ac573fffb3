"""Run the command as an unprivileged user. All is imported first, since Python may lie where only root looks."""

import importlib
import os
import pkgutil
import subprocess
import sys

import anyio

import subagentd
from subagentd.cli import main

NOBODY = 65534
COMMAND = (sys.executable, __file__)


def give(folder):
    subprocess.run(["chown", "-R", str(NOBODY), folder], check=True)


async def import_what_anyio_imports_late():
    async with anyio.create_task_group():
        await anyio.to_thread.run_sync(int)


if __name__ == "__main__":
    for package in (subagentd, anyio):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.startswith(
                ("subagentd.lsp", "subagentd.__main__", "anyio.pytest", "anyio._backends._trio")
            ):
                importlib.import_module(module.name)
    for name in ("wcwidth", "shutil", "concurrent.futures.thread"):
        importlib.import_module(name)
    anyio.run(import_what_anyio_imports_late)
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    main()
