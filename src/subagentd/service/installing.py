"""`service install` and `service uninstall`."""

import subprocess
from collections.abc import Callable

from subagentd.service import unit_files
from subagentd.service.unit_files import NAMES

Say = Callable[[str], None]


def install(socket: str | None, stop_daemon: Callable[[], None], say: Say) -> bool:
    """Says whether all went as asked. `stop_daemon` clears the way of one that was started on demand."""
    complete = True
    for name in NAMES:
        path = unit_files.folder() / name
        if unit_files.is_edited(path):
            say(f"Kept {path}: you have edited it. To replace it, move it away and run this again.")
            complete = False
        else:
            unit_files.write(path, unit_files.render(name, unit_files.own_command(), socket))
            say(f"Wrote {path}")
    if trouble := _systemctl("daemon-reload"):
        say(f"No systemd user manager answers ({trouble}). Where one runs, finish with:")
        say("  systemctl --user daemon-reload")
        say(f"  systemctl --user enable --now {' '.join(NAMES)}")
        say("Without systemd there is nothing more to do: editors and `subagentd watch` start the daemon on demand.")
        return complete
    _systemctl("stop", *NAMES)  # so that an upgrade takes effect
    stop_daemon()
    if trouble := _systemctl("enable", "--now", *NAMES):
        say(f"systemd could not start it: {trouble}")
        return False
    say("The service is enabled and running. Its log: journalctl --user -u subagentd -o cat")
    return complete


def uninstall(say: Say) -> bool:
    complete = True
    _systemctl("disable", "--now", *NAMES)
    folder = unit_files.folder()
    for name in NAMES:
        path = folder / name
        for link in folder.glob(f"*.wants/{name}"):  # left by `enable`, when no manager runs to remove them
            if link.is_symlink():
                link.unlink()
        if unit_files.is_edited(path):
            say(f"Kept {path}: you have edited it. It is disabled; delete it if you no longer want it.")
            complete = False
        elif path.exists():
            path.unlink()
            say(f"Removed {path}")
        else:
            say(f"{path} is not installed")
    _systemctl("daemon-reload")
    return complete


def _systemctl(*arguments: str) -> str | None:
    """Returns what went wrong, if anything did."""
    try:
        done = subprocess.run(["systemctl", "--user", *arguments], capture_output=True, text=True, timeout=120)
    except FileNotFoundError:
        return "there is no systemctl"
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (" ".join(done.stderr.split()) or f"status {done.returncode}") if done.returncode else None
