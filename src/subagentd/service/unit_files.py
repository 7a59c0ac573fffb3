"""The user units on disk. Each ends in a digest of itself, by which any later release can tell that it is unedited."""

import hashlib
import os
import re
import sys
from importlib import resources
from pathlib import Path

from subagentd.environment import xdg_folder

NAMES = ("subagentd.socket", "subagentd.service")
_SEAL = b"# Written by `subagentd service install`, which leaves an edited file alone. sha256:"
_REFUSED_IN_EXECUTABLES = re.compile(r"""["'\\$\x00-\x1f\x7f]""")


def folder() -> Path:
    return Path(xdg_folder("XDG_CONFIG_HOME", ".config"), "systemd", "user")


def own_command() -> list[str]:
    """The installed script by its real path, since a service has no PATH of ours."""
    for script in (sys.argv[0], os.path.join(os.path.dirname(sys.executable), "subagentd")):
        if os.path.basename(script) != "__main__.py" and os.path.isfile(script) and os.access(script, os.X_OK):
            return [os.path.realpath(script)]
    return [sys.executable, "-P", "-m", "subagentd"]


def render(name: str, command: list[str], socket: str | None) -> bytes:
    """`socket` replaces the default path."""
    if _REFUSED_IN_EXECUTABLES.search(command[0]):  # systemd takes such a path only as an argument
        command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
    settings = {
        "ExecStart": " ".join(map(_quote, [*command, "serve"])),
        "ListenStream": socket and socket.replace("%", "%%"),
    }
    lines = (resources.files("subagentd.service") / "units" / name).read_text().splitlines()
    keyed = ((line, line.partition("=")[0]) for line in lines)
    body = os.fsencode("".join(f"{key}={settings[key]}\n" if settings.get(key) else f"{line}\n" for line, key in keyed))
    return body + _seal(body)


def is_edited(path: Path) -> bool:
    """A link, such as the one that masks a unit, is the user's work too."""
    if path.is_symlink() or not path.is_file():
        return os.path.lexists(path)
    body, mark, digest = path.read_bytes().rpartition(_SEAL)
    return mark + digest != _seal(body)


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.tmp")
    draft.write_bytes(content)
    draft.replace(path)


def _seal(body: bytes) -> bytes:
    return _SEAL + hashlib.sha256(body).hexdigest()[:16].encode() + b"\n"


def _quote(word: str) -> str:
    if re.fullmatch(r"[\w/.+-]+", word, re.ASCII):
        return word
    escaped = re.sub(r'["\\\x00-\x1f\x7f]', lambda odd: f"\\x{ord(odd[0]):02x}", word)
    return '"' + escaped.replace("%", "%%").replace("$", "$$") + '"'
