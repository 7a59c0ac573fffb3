"""Finds a tool's command and version, as the catalogue describes. Nothing is run, and no settings file is read."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from typing import Protocol

import msgspec
from msgspec import Struct

from subagentd import ospath, system
from subagentd.catalog import CATALOG, Install, versions_of
from subagentd.formats.document import Fault
from subagentd.hostkit.planning.planner import Reader
from subagentd.hostkit.spec import ViewSpec, normal_path

_USUAL_FOLDERS = (
    "~/.local/bin",
    "~/bin",
    "~/.bun/bin",
    "~/.npm-global/bin",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/usr/local/bin",
    "/usr/bin",
    "/bin",
)
_NODE_VERSIONS = ".nvm/versions/node/*/bin"
_VERSION = r"[0-9]{1,9}\.[0-9]{1,9}\.[0-9]{1,14}(?:-[0-9A-Za-z.-]{1,30})?"
_LEVELS_TO_MANIFEST = 3
_MOST_MATCHES = 64


class ProgramReader(Reader, Protocol):
    def tail(self, path: str) -> bytes:
        """The end of a file. Empty if it cannot be read."""


class Installation(Struct, frozen=True):
    command: str
    version: str | None
    is_certain: bool = True
    """False where the command may be another version of the same tool."""


class _Manifest(Struct):
    name: str = ""
    version: str = ""


def major(version: str) -> int:
    return _numbers(version)[0]


def usual_folders(hosts: Sequence[str], home: str, system_root: str) -> list[str]:
    """Where installers put these tools' commands. A service's PATH has few of them."""
    folders = (*(folder for host in hosts for folder in CATALOG[host].install.folders), *_USUAL_FOLDERS)
    placed = (normal_path(home, one[2:]) if one[0] == "~" else normal_path(system_root, one[1:]) for one in folders)
    return list(dict.fromkeys(placed))


def on_this_system(folder: str, system_root: str) -> str:
    return normal_path(system_root, folder[1:]) if folder in _USUAL_FOLDERS else folder


class Finder:
    """Looks on a search path, and then in the usual places."""

    def __init__(
        self, reader: ProgramReader, spec: ViewSpec, search_path: Sequence[str], system_root: str, project: str | None
    ) -> None:
        """Nothing below the real path `project` counts, since a repository can contain anything."""
        self._reader = reader
        self._spec = spec
        self._search_path = [on_this_system(folder, system_root) for folder in search_path]
        self._system_root = system_root
        self._versions: dict[tuple[str, str], str | None] = {}
        """By host and program. Each version of a tool asks about all of them, and a stamp is costly to find."""
        # A home folder can be a repository of dot-files, and is still no project.
        self._project = project if project and not ospath.is_below(reader.real(spec.home), project) else None

    def find(self, host: str) -> Installation | None:
        rivals, doubtful = versions_of(host), None
        for name in CATALOG[host].install.commands:
            if not (command := self._which(name, rivals)):
                continue
            real = self._reader.real(command)
            for one in rivals:
                if (one, real) not in self._versions:
                    self._versions[one, real] = self._version(CATALOG[one].install, real)
            versions = {one: self._versions[one, real] for one in rivals}
            sharing = [one for one in rivals if name in CATALOG[one].install.commands]
            if known := {one: version for one, version in versions.items() if version}:
                nearest = min(known, key=lambda one: abs(major(known[one]) - major(CATALOG[one].version)))
                version = known[nearest]
                # A package may carry on into the next version.
                if host == next((one for one in sharing if major(CATALOG[one].version) == major(version)), nearest):
                    return Installation(command, self._updated(CATALOG[host].install, real, version))
            elif sharing == [host]:
                return Installation(command, None)
            else:
                doubtful = Installation(command, None, is_certain=False)
        return doubtful

    def _which(self, name: str, hosts: Sequence[str]) -> str | None:
        """The first, as in a shell."""
        usual = usual_folders(hosts, self._spec.home, self._system_root)
        reader = self._reader

        def folders() -> Iterator[str]:
            yield from self._search_path
            yield from usual
            yield from sorted(self._matching(self._spec.home, _NODE_VERSIONS), key=_numbers, reverse=True)

        for folder, file in ((folder, file) for folder in folders() for file in system.program_files([name])):
            command = ospath.join(folder, file)
            is_file = reader.exists(command) and not reader.is_folder(command)
            if is_file and (folder in usual or not self._is_the_projects(command)):
                return command
        return None

    def _is_the_projects(self, path: str) -> bool:
        """A link out of the project is still the project's choice."""
        steps = ospath.lineage(path)
        root = self._project
        return root is not None and any(ospath.is_below(self._reader.real(step), root) for step in steps)

    def _version(self, install: Install, real: str) -> str | None:
        above = list(ospath.lineage(ospath.parent_of(real)))[:_LEVELS_TO_MANIFEST]
        if system.IS_WINDOWS and install.package:  # there npm makes no link, and puts a script beside `node_modules`
            above.insert(0, ospath.join(above[0], "node_modules", install.package))
        for folder in above:
            if install.package and (manifest := self._manifest(folder, "package.json")):
                if manifest.name == install.package:
                    return manifest.version
                break
        for folder in above if install.manifest else ():
            if manifest := self._manifest(folder, install.manifest):
                return manifest.version
        if install.distribution:
            patterns = (f"{below}{install.distribution}-*.dist-info" for below in ("lib/python3*/site-packages/", ""))
            found = (path for pattern in patterns for path in self._matching(above[:2][-1], pattern))
            return next((match[1] for path in found if (match := re.search(rf"-({_VERSION})\.dist-info$", path))), None)
        # Homebrew, mise and some tools' own installers keep each version in a folder of its own.
        names = "|".join(map(re.escape, (*install.commands, os.path.basename(install.package) or install.commands[0])))
        if match := re.search(rf"/(?:{names})/(?:versions/)?({_VERSION})(?:_\d+)?(?:/|$)", real):
            return match[1]
        stamp = install.stamp and re.search(install.stamp.format(f"({_VERSION})").encode(), self._reader.tail(real))
        return stamp[1].decode() if stamp else None

    def _updated(self, install: Install, real: str, version: str) -> str:
        """Some tools fetch newer releases into the user's folders, and start those."""
        versions = [version]
        launcher = hashlib.sha256(os.fsencode(real)).hexdigest()[:16]
        for variable, below_home, pattern in install.updates:
            for path in self._matching(self._spec.folder(variable, below_home), pattern.format(launcher=launcher)):
                folder, name = os.path.split(path)
                manifest = self._manifest(folder, name) if name.endswith(".json") else None
                versions.append(manifest.version if manifest else name)
        return max((one for one in versions if re.fullmatch(_VERSION, one)), key=lambda one: _numbers(one)[:3])

    def _manifest(self, folder: str, name: str) -> _Manifest | None:
        """A link is not followed, since it could lead to a file with credentials."""
        path = ospath.join(folder, name)
        if self._reader.real(path) != ospath.join(self._reader.real(folder), name):
            return None
        loaded = self._reader.load(path, _read_manifest)
        return None if isinstance(loaded, Fault) else loaded

    def _matching(self, folder: str, pattern: str) -> list[str]:
        paths = [folder]
        for step in pattern.split("/"):
            if "*" in step:
                listed = (ospath.join(path, name) for path in paths for name in self._reader.names(path))
                paths = [path for path in listed if fnmatch(os.path.basename(path), step)][-_MOST_MATCHES:]
            else:
                paths = [ospath.join(path, step) for path in paths]
        return list(filter(self._reader.exists, paths))


def _read_manifest(data: bytes) -> _Manifest | None:
    try:
        manifest = msgspec.json.decode(data, type=_Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    return manifest if re.fullmatch(_VERSION, manifest.version) else None


def _numbers(text: str) -> list[int]:
    return list(map(int, re.findall(r"[0-9]+", text)))
