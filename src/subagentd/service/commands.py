"""The command that a service manager should run, and how to run the manager's own."""

import os
import subprocess
import sys


def own_command() -> list[str]:
    """The installed script by its real path, since a service has no PATH of ours."""
    for script in (sys.argv[0], os.path.join(os.path.dirname(sys.executable), "subagentd")):
        if os.path.basename(script) != "__main__.py" and os.path.isfile(script) and os.access(script, os.X_OK):
            return [os.path.realpath(script)]
    return [sys.executable, "-P", "-m", "subagentd"]


def run(*command: str) -> str | None:
    """Returns what went wrong, if anything did."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    except FileNotFoundError:
        return f"there is no {command[0]}"
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (" ".join(done.stderr.split()) or f"status {done.returncode}") if done.returncode else None
