"""`service install` and `service uninstall` with systemd's user units."""

import os
import re
from collections.abc import Callable
from functools import partial
from importlib import resources
from pathlib import Path

from subagentd.config import Config
from subagentd.environment import xdg_folder
from subagentd.service.commands import own_command, run
from subagentd.service.files import Say, ServiceFile

NAMES = ("subagentd.socket", "subagentd.service")
_REFUSED_IN_EXECUTABLES = re.compile(r"""["'\\$\x00-\x1f\x7f]""")

_systemctl = partial(run, "systemctl", "--user")


def install(settings: Config, stop_daemon: Callable[[], None], say: Say) -> bool:
    """Says whether all went as asked. `stop_daemon` stops one that was started on demand."""
    written = [ServiceFile(_folder() / name).install(_render(name, settings.socket), say) for name in NAMES]
    if trouble := _systemctl("daemon-reload"):
        say(f"No systemd user manager answers ({trouble}). Where one runs, finish with:")
        say("  systemctl --user daemon-reload")
        say(f"  systemctl --user enable --now {' '.join(NAMES)}")
        say("Without systemd there is nothing more to do: editors and `subagentd watch` start the daemon on demand.")
        return all(written)
    _systemctl("stop", *NAMES)  # so that an upgrade takes effect
    stop_daemon()
    if trouble := _systemctl("enable", "--now", *NAMES):
        say(f"systemd could not start it: {trouble}")
        return False
    say("The service is enabled and running. Its log: journalctl --user -u subagentd -o cat")
    return all(written)


def uninstall(say: Say) -> bool:
    _systemctl("disable", "--now", *NAMES)
    for name in NAMES:
        for link in _folder().glob(f"*.wants/{name}"):  # left by `enable`, when no manager runs to remove them
            if link.is_symlink():
                link.unlink()
    removed = [ServiceFile(_folder() / name).remove(say) for name in NAMES]
    _systemctl("daemon-reload")
    return all(removed)


def _folder() -> Path:
    return Path(xdg_folder("XDG_CONFIG_HOME", ".config"), "systemd", "user")


def _render(name: str, socket: str | None) -> bytes:
    """`socket` replaces the default path."""
    command = own_command()
    if _REFUSED_IN_EXECUTABLES.search(command[0]):  # systemd takes such a path only as an argument
        command = ["/bin/sh", "-c", 'exec "$0" "$@"', *command]
    settings = {
        "ExecStart": " ".join(map(_quote, [*command, "serve"])),
        "ListenStream": socket and socket.replace("%", "%%"),
    }
    lines = (resources.files("subagentd.service") / "units" / name).read_text().splitlines()
    keyed = ((line, line.partition("=")[0]) for line in lines)
    return os.fsencode("".join(f"{key}={settings[key]}\n" if settings.get(key) else f"{line}\n" for line, key in keyed))


def _quote(word: str) -> str:
    if re.fullmatch(r"[\w/.+-]+", word, re.ASCII):
        return word
    escaped = re.sub(r'["\\\x00-\x1f\x7f]', lambda odd: f"\\x{ord(odd[0]):02x}", word)
    return '"' + escaped.replace("%", "%%").replace("$", "$$") + '"'
