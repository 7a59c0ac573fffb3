"""What differs between operating systems, apart from paths. On Windows, only the commands that need no daemon work."""

import io
import os
import signal
import sys
from collections.abc import Iterable

IS_WINDOWS = sys.platform == "win32"
NO_DAEMON = "The daemon needs Linux, macOS or WSL."

if sys.platform == "win32":
    READ_FLAGS = os.O_RDONLY | os.O_BINARY
    NO_FOLLOW = 0
    ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGBREAK)
else:
    READ_FLAGS = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY
    """Opening never blocks, even if a FIFO has just taken the file's place."""
    NO_FOLLOW = os.O_NOFOLLOW
    ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)


def program_files(commands: Iterable[str]) -> list[str]:
    """The names that these commands' files may have. On Windows, npm writes one without an ending too."""
    return [command + ending for command in commands for ending in (("", ".exe") if IS_WINDOWS else ("",))]


def prepare() -> None:
    """For the command's own process."""
    if IS_WINDOWS:
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # or a repository's own `git.exe` would be run
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a pipe would get the old code page, and a patch other endings
                stream.reconfigure(encoding="utf-8", newline="\n")
