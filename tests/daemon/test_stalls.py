"""Network mounts, and calls to the file system that do not return."""

import os
import signal
import subprocess
import sys

import pytest

from subagentd.vfs import mounts
from tests.support.daemon import patched
from tests.support.scratch import CLAUDE, COMMAND, agent, eventually

# `server` is a mount of the given type. While the file `hang` exists, no call below it returns.
MOUNT = """
import os, time, subagentd.vfs.mounts as mounts
root = os.path.dirname(os.environ["HOME"])
mounts.MOUNT_TABLE = root + "/mountinfo"
with open(mounts.MOUNT_TABLE, "w") as table:
    print(f"1 0 0:1 / {root}/server rw - %s host:/export rw", file=table)
def hanging(call):
    def hang(path, *more, **options):
        while str(path).startswith(root + "/server") and os.access(root + "/hang", os.F_OK):
            time.sleep(0.01)
        return call(path, *more, **options)
    return hang
os.lstat, os.stat, os.open, os.scandir = map(hanging, (os.lstat, os.stat, os.open, os.scandir))
"""
FILE = f"{CLAUDE}/a.md"


def watcher(daemon):
    return daemon.status()["watcher"]


def assert_stalled(daemon, path):
    (warning,) = eventually(lambda: daemon.logged("watcher_degraded"))
    assert (warning["level"], warning["path"].startswith(str(path))) == ("warning", True)
    status = watcher(daemon)
    assert (status["state"], status["stalled"], str(path) in status["reason"]) == ("degraded", True, True)


def assert_recovers(daemon):
    eventually(lambda: daemon.logged("watcher_recovered"))
    assert [watcher(daemon)[key] for key in ("state", "stalled", "reason")] == ["watching", False, None]


def assert_others_work(scratch, daemon):
    scratch.write("third/.claude/agents/c.md", agent("c", "one"))
    other = daemon.follow(workspace=scratch / "third", sync=True)
    for word in ("two", "three"):
        scratch.save("third/.claude/agents/c.md", agent("c", word))
        other.reaches(c=word)
    assert daemon.call("explain", workspace=scratch / "third", name="c", sync=True)["hosts"]


def test_any_stalled_call_shows_in_status_and_the_log_until_it_returns(scratch, start):
    scratch.write("server/a.md", agent("a", "one"))
    daemon = start(command=patched(MOUNT % "ext4"))
    follower = daemon.follow()
    scratch.write("hang", "")
    scratch.link(FILE, scratch / "server/a.md")
    assert_stalled(daemon, scratch / "server")
    (scratch / "hang").unlink()
    assert_recovers(daemon)
    follower.reaches(a="one")


def test_a_network_mount_is_swept_every_second(scratch, start):
    """A write through a hard link raises no event, like one from another machine."""
    os.link(scratch.write("server/agents/a.md", agent("a", "one")), scratch / "twin")
    daemon = start(command=patched(MOUNT % "nfs4"))
    scratch.link(CLAUDE, scratch / "server/agents")
    follower = daemon.follow()
    for word in ("two", "three", "four"):
        scratch.write("twin", agent("a", word))
        follower.reaches(a=word)
    assert daemon.logged("watcher_degraded") == []


def test_a_mount_that_dies_stalls_only_its_views_and_takes_no_agent_away(scratch, start):
    scratch.link(FILE, scratch.write("server/a.md", agent("a", "one")))
    daemon = start(command=patched(MOUNT % "nfs4"))
    follower, waiting = daemon.follow(), daemon.connect()
    scratch.write("hang", "")
    scratch.save("server/a.md", agent("a", "two"))  # a read that is under way must not find it empty
    waiting.send("get", workspace=scratch.workspace, name="a", sync=True)
    assert_stalled(daemon, scratch / "server")
    assert_others_work(scratch, daemon)
    (scratch / "hang").unlink()
    assert waiting.read()["result"]["definition"]["description"] == "two"
    assert_recovers(daemon)
    follower.reaches(a="two")
    assert follower.take_kinds() == [("updated", "two")]


def test_removing_the_link_to_a_dead_mount_ends_the_stall(scratch, start):
    link = scratch.link("second/.claude/agents/a.md", scratch / "server/a.md")
    scratch.write("hang", "")
    daemon = start(command=patched(MOUNT % "cifs"))
    waiting, leaving = daemon.connect(), daemon.connect()
    for wire in (waiting, leaving):
        wire.send("list", workspace=scratch / "second")
    assert_stalled(daemon, scratch / "server")
    leaving.close()
    eventually(lambda: daemon.stat("connections") == 2)
    link.unlink()
    assert waiting.read()["result"]["effective"] == []
    assert_recovers(daemon)


def test_a_workspace_on_a_dead_mount(scratch, start):
    scratch.write("server/.claude/agents/a.md", agent())
    scratch.write("hang", "")
    daemon = start(command=patched(MOUNT % "9p"))
    waiting = daemon.connect()
    waiting.send("get", workspace=scratch / "server", name="a")
    assert_stalled(daemon, scratch / "server")
    assert_others_work(scratch, daemon)
    (scratch / "hang").unlink()
    assert "result" in waiting.read()


# A FUSE mount whose server never answers, made after the daemon has started. Files beside it say when to start and end.
DEAD_FUSE = """
import ctypes, os, sys, time
def mount(folder):
    device = os.open("/dev/fuse", os.O_RDWR)
    options = b"fd=%d,rootmode=40000,user_id=0,group_id=0" % device
    assert ctypes.CDLL(None).mount(b"dead", folder.encode(), b"fuse", 0, options) == 0
folder, *command = sys.argv[1:]
if not command:
    sys.exit(mount(folder))
daemon = os.getpid()
if os.fork():
    os.execv(command[0], command)
while not os.path.exists(folder + ".wanted") and os.getppid() == daemon:
    time.sleep(0.01)
mount(folder)
os.rename(folder + ".wanted", folder + ".mounted")
while os.path.exists(folder + ".mounted") and os.getppid() == daemon:
    time.sleep(0.01)
"""


def test_a_real_dead_mount(scratch, start, program):
    """In a mount namespace of its own, so that only the daemon sees it."""
    (scratch / "dead mount").mkdir()
    confined = [program("unshare"), "--user", "--map-root-user", "--mount", sys.executable, "-c", DEAD_FUSE]
    confined.append(str(scratch / "dead mount"))
    if subprocess.run(confined, capture_output=True).returncode:
        pytest.skip("FUSE cannot be mounted in a user namespace here")
    daemon = start(command=[*confined, COMMAND])
    follower = daemon.follow()
    scratch.write("dead mount.wanted", "")
    eventually((scratch / "dead mount.mounted").exists)
    link = scratch.link(FILE, scratch / "dead mount/a.md")
    assert_stalled(daemon, scratch / "dead mount")
    assert_others_work(scratch, daemon)
    (scratch / "dead mount.mounted").unlink()
    assert_recovers(daemon)
    follower.until(lambda: follower.codes(link) == {"unreadable"})
    daemon.process.send_signal(signal.SIGTERM)
    assert daemon.process.wait(30) == 0


def test_the_innermost_mount_decides(scratch, monkeypatch):
    rows = [
        "/ rw - ext4",
        "/mnt/c rw shared:1 - 9p",
        "/mnt/c/local rw - tmpfs",
        "/a\\040b rw - fuse.sshfs",
        "/proc rw - fusectl",
    ]
    table = scratch.write("mountinfo", "".join(f"1 0 0:1 / {row} source rw\n" for row in rows))
    monkeypatch.setattr(mounts, "MOUNT_TABLE", str(table))
    known = mounts.Mounts()
    known.follow()
    paths = {"/mnt/c": "/mnt/c", "/mnt/c/x/y": "/mnt/c", "/a b/x": "/a b"}
    paths |= dict.fromkeys(["/", "/mnt/cd", "/mnt/c/local/x", "/proc/x"])
    assert {path: known.network_mount_of(path) for path in paths} == paths
