"""Installs each tool from its maker's package, into one folder for each version."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.scratch import REPOSITORY

FOLDER = Path(os.environ.get("SUBAGENTD_COMPAT_TOOLS") or REPOSITORY / ".compat").resolve()
NODE_MAJOR = 22


class InstallError(Exception):
    pass


def _run(*command, **options):
    try:
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    except OSError as error:
        raise InstallError(str(error)) from None
    if done.returncode:
        raise InstallError(f"{Path(command[0]).name} failed: {done.stderr.strip()[-400:]}")
    return done.stdout


def node_folder():
    """The folder of a Node that is new enough, or None."""
    for node in filter(None, (shutil.which("node", path=FOLDER / "node/bin"), shutil.which("node"))):
        version, path = _run(node, "--print", "process.versions.node + ' ' + process.execPath").split(maxsplit=1)
        if int(version.split(".")[0]) >= NODE_MAJOR:
            return Path(path.strip()).parent
    return None


def _npm(*arguments):
    if not node_folder():
        if not shutil.which("micromamba"):
            raise InstallError(f"Node {NODE_MAJOR} or later is needed. Put it, or micromamba, on PATH.")
        where = ("--prefix", FOLDER / "node", "--channel", "conda-forge")
        _run("micromamba", "create", "--quiet", "--yes", *where, f"nodejs={NODE_MAJOR}")
    return _run("npm", *arguments, env=os.environ | {"PATH": f"{node_folder()}:{os.environ['PATH']}"})


@dataclass(frozen=True)
class Npm:
    name: str

    def newest(self):
        return _npm("view", self.name, "version").strip()

    def install(self, version, folder):
        _npm("install", "--prefix", folder, "--no-package-lock", "--no-audit", "--no-fund", f"{self.name}@{version}")


@dataclass(frozen=True)
class PyPI:
    """Without its dependencies, and whichever Python it asks for: only its loader is run."""

    name: str

    def newest(self):
        report = self._pip("--dry-run", "--ignore-installed", "--report", "-", self.name)
        return json.loads(report)["install"][0]["metadata"]["version"]

    def install(self, version, folder):
        self._pip("--no-compile", "--target", folder, f"{self.name}=={version}")

    def _pip(self, *arguments):
        return _run(sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--ignore-requires-python", *arguments)


@dataclass(frozen=True)
class CondaForge:
    name: str

    def newest(self):
        found = json.loads(_run("micromamba", "search", "--json", "--channel", "conda-forge", self.name))
        return found["result"]["pkgs"][0]["version"]

    def install(self, version, folder):
        where = ("--prefix", folder, "--channel", "conda-forge")
        _run("micromamba", "create", "--quiet", "--yes", *where, f"{self.name}={version}")


def folder_of(name, version):
    return FOLDER / f"{name}-{version}"


def install(tool, newest):
    """Returns the version. Its folder appears only once it is whole."""
    version = tool.package.newest() if newest else tool.pinned()
    target = folder_of(tool.name, version)
    if not target.exists():
        print(f"Installing {tool.package.name} {version}", file=sys.stderr)
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as draft:
            tool.package.install(version, Path(draft, "tool"))
            Path(draft, "tool").rename(target)
    return version
