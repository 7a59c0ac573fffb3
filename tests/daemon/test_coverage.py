"""With default settings a sweep of everything is minutes away, so what events cannot cover must be found otherwise."""

import mmap
import os
import signal
import subprocess
from pathlib import Path

import pytest

from subagentd.server.sweeper import rare_interval
from tests.daemon.test_stalls import MOUNT
from tests.support.daemon import patched
from tests.support.scratch import CLAUDE, COMMAND, PATIENCE, agent

FILE = f"{CLAUDE}/a.md"
# The same timers, sooner. The rare sweep stays where it is.
HURRIED = """
import subagentd.server.sweeper as sweeper, subagentd.server.health as health, subagentd.watch.watcher as watcher
sweeper._UNCOVERED_INTERVAL = sweeper._FAST_INTERVAL = sweeper._TRIP_SECONDS = health._CHECK_SECONDS = 0.05
"""
DEAF = "import subagentd.server.refresh as refresh; refresh.Refresher.relevant = lambda *_: []\n"


@pytest.fixture
def serve(scratch, start):
    scratch.write(FILE, agent("a", "one"))

    def with_default_settings(code="", *flags):
        daemon = start(*flags, sweep=None, command=patched(HURRIED + code))
        return daemon, daemon.follow()

    return with_default_settings


def test_an_idle_daemon_sleeps_and_still_notices_that_its_socket_has_gone(scratch, serve):
    daemon, _ = serve()
    daemon.come_to_rest()
    scratch.socket.unlink()
    assert (daemon.wire.read()["params"]["reason"], daemon.process.wait(PATIENCE)) == ("socket removed", 0)


def test_more_files_make_the_rare_sweep_no_dearer():
    assert rare_interval(0) > PATIENCE
    assert 10_000 / rare_interval(10_000) <= 1000 / rare_interval(1000)


def test_a_hard_link_that_is_made_later_and_again_after_a_save(scratch, serve):
    daemon, follower = serve()
    for twin in ("first", "second"):
        daemon.come_to_rest()
        os.link(scratch / FILE, scratch / twin)
        for word in ("two", "three"):
            scratch.write(twin, agent("a", word))
            follower.reaches(a=word)
        scratch.save(FILE, agent("a", "saved"))
        follower.reaches(a="saved")


def test_a_hard_link_to_the_target_of_a_link_that_was_repointed(scratch, serve):
    targets = [scratch.write(f"store/{word}.md", agent("b", word)) for word in ("old", "new")]
    os.link(targets[1], scratch / "twin")
    daemon, follower = serve()
    for target in targets:
        scratch.link(f"{CLAUDE}/b.md", target)
        follower.reaches(a="one", b=target.stem)
    daemon.come_to_rest()
    scratch.write("twin", agent("b", "through the twin"))
    follower.reaches(a="one", b="through the twin")


def test_a_write_through_a_memory_map(scratch, serve):
    daemon, follower = serve()
    daemon.come_to_rest()
    with (scratch / FILE).open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[:] = agent("a", "two").encode()
    follower.reaches(a="two")


def test_too_few_watches_for_every_file(scratch, serve):
    daemon, follower = serve("import subagentd.watch.tripwires as wires; wires._watch_limit = lambda: 4")
    os.link(scratch / FILE, scratch / "twin")
    for word in ("two", "three"):
        scratch.write("twin", agent("a", word))
        follower.reaches(a=word)
    assert daemon.logged("watcher_degraded") == []


@pytest.mark.parametrize(
    ("code", "flags"),
    [
        pytest.param(DEAF + MOUNT % "nfs4", [], id="network mount"),
        pytest.param(DEAF + MOUNT.replace("{root}/server rw", "/ rw") % "gpfs", [], id="unknown file system"),
        pytest.param("watcher._can_be_watched = lambda folder: 'server' not in folder", [], id="unreadable folder"),
        pytest.param("def refuse(_): raise OSError('watch limit')\nwatcher._build = refuse", [], id="no watches"),
        pytest.param(DEAF, ["--watcher", "hybrid"], id="hybrid"),
        pytest.param("", ["--watcher", "poll"], id="poll"),
    ],
)
def test_a_folder_that_gives_no_events(scratch, serve, code, flags):
    (scratch / "server").mkdir()
    scratch.link(f"{CLAUDE}/b.md", scratch / "server/b.md")
    _, follower = serve(code, *flags)
    for word in ("two", "three"):  # a file that is not there yet has no watch of its own
        scratch.write("server/b.md", agent("b", word))
        follower.reaches(a="one", b=word)
        (scratch / "server/b.md").unlink()
        follower.reaches(a="one")


def test_a_read_that_failed_is_tried_again(scratch, serve):
    scratch.write("failing", "")
    _, follower = serve(f"""
import os, subagentd.vfs.syscalls as syscalls
read = syscalls.read
syscalls.read = lambda *given: syscalls._unreadable(5) if os.path.exists("{scratch / "failing"}") else read(*given)
""")
    assert follower.codes(scratch / FILE) == {"unreadable"}
    (scratch / "failing").unlink()
    follower.reaches(a="one")


def test_an_overflow(scratch, serve):
    daemon, follower = serve()
    files = [scratch.write(f"{CLAUDE}/{number}.tmp", "") for number in range(2)]
    daemon.come_to_rest()
    daemon.process.send_signal(signal.SIGSTOP)
    for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())):
        os.utime(files[number % 2])
    scratch.write(f"{CLAUDE}/b.md", agent("b", "two"))
    daemon.process.send_signal(signal.SIGCONT)
    follower.reaches(a="one", b="two")


def test_a_machine_that_wakes_up(scratch, serve):
    """A FIFO stands in for the kernel's timer."""
    os.mkfifo(alarm := scratch / "alarm")
    daemon, follower = serve(f"""{DEAF}
import itertools, os, subagentd.watch.upheavals as upheavals
upheavals._clock_alarm = lambda: os.open("{alarm}", os.O_RDWR)
upheavals._clock_lead = itertools.count(step=3600).__next__
""")
    daemon.come_to_rest()
    scratch.write(f"{CLAUDE}/b.md", agent("b", "two"))
    alarm.write_text(".")
    follower.reaches(a="one", b="two")


def test_a_mount_over_a_watched_folder(scratch, start, program):
    """In a mount namespace of its own, so that only the daemon sees it."""
    confined = [program("unshare"), "--user", "--map-root-user", "--mount"]
    if subprocess.run([*confined, "true"], capture_output=True).returncode:
        pytest.skip("user namespaces are not allowed here")
    scratch.write(FILE, agent("a", "one"))
    scratch.write("other/b.md", agent("b", "two"))
    daemon = start(sweep=None, command=[*confined, COMMAND])
    follower = daemon.follow()
    inside = [program("nsenter"), "--target", str(daemon.process.pid), "--user", "--mount", "--preserve-credentials"]
    subprocess.run([*inside, "mount", "--bind", scratch / "other", scratch / CLAUDE], check=True)
    follower.reaches(b="two")
    subprocess.run([*inside, "umount", "--lazy", scratch / CLAUDE], check=True)
    follower.reaches(a="one")
