"""A throwaway machine: a home folder, a workspace, stand-ins for the system folders, and a socket of its own."""

import json
import os
import shutil
import tempfile
import time
from pathlib import Path

from subagentd.catalog import CATALOG
from tests.support import forking
from tests.support.forking import COMMAND

REPOSITORY = Path(__file__).parents[2]
PATIENCE = 30
ON_DISK = "/tmp"  # not pytest's folder, whose paths are too long for a socket
IN_MEMORY = "/dev/shm" if os.path.isdir("/dev/shm") and shutil.disk_usage("/dev/shm").free > 1 << 30 else ON_DISK
"""Much quicker, for cold scans. A test of freshness stays on the disk, which uses inode numbers again."""

_TOOLS = [command for entry in CATALOG.values() for command in entry.install.commands]
# Without the folders of this machine's coding tools. For the system's own, SUBAGENTD_SYSTEM_ROOT stands in.
_PATH = os.pathsep.join(
    folder
    for folder in os.get_exec_path()
    if folder in ("/usr/local/bin", "/usr/bin", "/bin") or not any(shutil.which(one, path=folder) for one in _TOOLS)
)

VTCODE, CLAUDE, CODEX, DEEPAGENTS = (f"ws/.{host}/agents" for host in ("vtcode", "claude", "codex", "deepagents"))
USER = "home/.claude/agents"


def agent(name="a", description="Finds files", extra="", body="Look around."):
    return f"---\nname: {name}\ndescription: {description}\n{extra}{chr(10) if extra else ''}---\n{body}\n"


def role(name="a", description="Finds files", extra=""):
    return f'name = "{name}"\ndescription = "{description}"\ndeveloper_instructions = "Look around."\n{extra}\n'


def eventually(probe, timeout=PATIENCE):
    """Wait until `probe` gives something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(0.01)
    return value


def text_of(file):
    """Empty while another process has yet to make the file."""
    try:
        return file.read_text()
    except FileNotFoundError:
        return ""


class Scratch:
    def __init__(self, parent=ON_DISK):
        self.root = Path(tempfile.mkdtemp(prefix="sa", dir=parent)).resolve()
        self.home, self.workspace, self.socket = self / "home", self / "ws", self / "run/s"
        self.home.mkdir()
        self.write("ws/.git/HEAD", "ref: refs/heads/main\n")
        self.env = {
            "PATH": _PATH,
            "HOME": str(self.home),
            "SUBAGENTD_SOCKET": str(self.socket),
            "SUBAGENTD_SYSTEM_ROOT": str(self / "system"),
            "XDG_RUNTIME_DIR": str(self / "runtime"),
        }

    def __truediv__(self, path):
        return self.root / path

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.socket.is_socket():  # one that was started on demand
            self.run("stop")
        shutil.rmtree(self.root, ignore_errors=True)

    def write(self, path, content):
        """A dict is written as JSON. `{root}` in text stands for this folder."""
        target = self / path
        target.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content) if isinstance(content, dict) else content
        target.write_bytes(text if isinstance(text, bytes) else text.replace("{root}", str(self.root)).encode())
        return target

    def save(self, path, content):
        """Atomically, as a careful editor does."""
        (self / path).parent.mkdir(parents=True, exist_ok=True)
        return self.write("draft", content).replace(self / path)

    def link(self, path, target):
        (self / path).parent.mkdir(parents=True, exist_ok=True)
        (self / "draft-link").symlink_to(target)
        return (self / "draft-link").replace(self / path)

    def relative(self, path):
        return path and str(path).removeprefix(f"{self.root}/")

    def run(self, *arguments, command=COMMAND, env=None, **options):
        options = {"cwd": self.workspace, "capture_output": True, "text": True, "timeout": 2 * PATIENCE, **options}
        return forking.run([command, *map(str, arguments)], env=self.env | (env or {}), **options)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)
