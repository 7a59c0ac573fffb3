"""`service install` and `service uninstall` with a launchd agent, on macOS."""

import os
import plistlib
import shlex
import time
from collections.abc import Callable
from pathlib import Path

from subagentd import config, limits
from subagentd.environment import home
from subagentd.service.commands import own_command, run
from subagentd.service.files import Say, ServiceFile

LABEL = "subagentd"
_UNLOAD_SECONDS = 25
"""launchd gives an agent 20 to end, and then kills it."""
_PASSED_ON = ("XDG_CONFIG_HOME", "XDG_RUNTIME_DIR")
"""They move the config file and the socket, and launchd has no shell's environment."""


def install(settings: config.Config, stop_daemon: Callable[[], None], say: Say) -> bool:
    """Says whether all went as asked. `stop_daemon` stops one that was started on demand."""
    file, log_file = _file(), settings.log_file or config.default_log_file()
    errors = Path(home(), "Library/Logs/subagentd-errors.log")
    errors.parent.mkdir(parents=True, exist_ok=True)
    logging = ["--log-max-bytes", str(limits.LOG_FILE_BYTES), *([] if settings.log_file else ["--log-file", log_file])]
    agent = {
        "Label": LABEL,
        "ProgramArguments": [*own_command(), "serve", "--launchd", *logging],
        "EnvironmentVariables": {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)},
        "WorkingDirectory": home(),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},  # so that `subagentd stop` is obeyed
        "ProcessType": "Interactive",  # an editor waits for its answers, so it must not be throttled
        "StandardErrorPath": str(errors),
        "Umask": 0o077,
    }
    written = file.install(plistlib.dumps(agent), say)
    refusal = run("launchctl", "bootout", _target())  # so that an upgrade takes effect
    was_loaded = refusal is None or "in progress" in refusal
    stop_daemon()
    run("launchctl", "enable", _target())
    bootstrap = ["launchctl", "bootstrap", _domain(), str(file.path)]
    if trouble := _run_until_done(bootstrap, _UNLOAD_SECONDS if was_loaded else 0):
        say(f"launchd could not start it ({trouble}). It starts at your next login, or with:")
        say(f"  {shlex.join(bootstrap)}")
        return False
    say(f"The service is enabled and running. Its log: {log_file}")
    return written


def _run_until_done(command: list[str], seconds: float) -> str | None:
    """`bootout` returns before the old agent is gone, and `bootstrap` fails until it is."""
    deadline = time.monotonic() + seconds
    while (trouble := run(*command)) and time.monotonic() < deadline:
        time.sleep(0.25)
    return trouble


def uninstall(say: Say) -> bool:
    run("launchctl", "bootout", _target())
    if not (removed := _file().remove(say)):
        run("launchctl", "disable", _target())  # or the file that was kept would start it at the next login
    return removed


def _file() -> ServiceFile:
    return ServiceFile(Path(home(), f"Library/LaunchAgents/{LABEL}.plist"), (b"<!-- ", b" -->"))


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _target() -> str:
    return f"{_domain()}/{LABEL}"
