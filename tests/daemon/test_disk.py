"""Whatever happens to the disk, the views end up right."""

import os
import resource
import shutil
import signal
import subprocess
import threading

import pytest

from tests.support import as_nobody
from tests.support.daemon import NO_WAKE_UPS
from tests.support.scratch import CLAUDE, COMMAND, DEEPAGENTS, VTCODE, agent, eventually

FILE = f"{VTCODE}/a.md"


@pytest.fixture
def follower(scratch, start):
    scratch.write(FILE, agent("a", "one"))
    return start().follow()


def still_follows(scratch, follower, path=FILE):
    """Twice, since the first change may be found by the sweep that follows a re-arming."""
    for word in ("ping", "pong", "again"):
        scratch.write(path, agent("a", word))
        follower.until(lambda: follower.effective.get("a") == word)  # noqa: B023 (called within the iteration)
    return True


@pytest.mark.parametrize("folder", [VTCODE, "ws/.vtcode", "ws"])
class TestFolders:
    def test_deleted_and_made_again(self, scratch, follower, folder):
        shutil.rmtree(scratch / folder)
        assert still_follows(scratch, follower)

    def test_renamed_away_and_back(self, scratch, follower, folder):
        (scratch / folder).rename(scratch / "away")
        follower.reaches()
        (scratch / "away").rename(scratch / folder)
        follower.reaches(a="one")
        assert still_follows(scratch, follower)

    def test_swapped(self, scratch, follower, folder):
        scratch.write(FILE.replace(folder, "other", 1), agent("a", "other"))
        (scratch / folder).rename(scratch / "away")
        (scratch / "other").rename(scratch / folder)
        follower.reaches(a="other")
        assert still_follows(scratch, follower)

    def test_away_and_back_unseen(self, scratch, start, folder):
        scratch.write(FILE, agent("a", "one"))
        daemon = start()
        follower = daemon.follow()
        daemon.process.send_signal(signal.SIGSTOP)
        (scratch / folder).rename(scratch / "away").rename(scratch / folder)
        daemon.process.send_signal(signal.SIGCONT)
        assert still_follows(scratch, follower)


def test_git_checkout(scratch, start, program):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        scratch.run(*identity, *arguments, command=program("git"), check=True)

    branches = {
        "one": {f"{CLAUDE}/deep/{number}.md": agent(f"a{number}", "one") for number in range(40)},
        "two": {f"{DEEPAGENTS}/{number}/AGENTS.md": agent(f"a{number}", "two") for number in range(20, 60)},
    }
    git("init")
    for branch, files in branches.items():
        git("switch", "--orphan", branch)
        for path, text in files.items():
            scratch.write(path, text)
        git("add", "--all", "--force")
        git("commit", "-m", branch)
    daemon = start()
    follower = daemon.follow()
    for branch in ("one", "two") * 3:
        git("checkout", branch)
        first = 0 if branch == "one" else 20
        follower.reaches(**{f"a{number}": branch for number in range(first, first + 40)})
    follower.until(lambda: follower.equals(daemon.call("list", sync=True)))


def test_links_repointed_dangling_and_looping(scratch, start):
    first = scratch.write("store/1/a.md", agent("a", "one"))
    second = scratch.write("store/2/a.md", agent("a", "two"))
    scratch.link("current", "store/1")
    link = scratch.link(FILE, "../../../current/a.md")
    follower = start().follow()
    assert still_follows(scratch, follower, first)
    scratch.link("current", "store/2")
    follower.reaches(a="two")
    assert [one["real_path"] for one in follower.definitions.values()] == [str(second)]
    for target in ("nowhere", "current"):
        scratch.link("current", target)
        follower.until(lambda: follower.codes(link) == {"broken-link"} and not follower.effective)
    scratch.link("current", "store/2")
    assert still_follows(scratch, follower, second)


def test_two_paths_to_one_folder_are_both_followed(scratch, start):
    scratch.write(FILE, agent("a", "one"))
    scratch.link(CLAUDE, scratch / VTCODE)
    daemon = start()
    assert still_follows(scratch, daemon.follow(host="claude"))
    assert still_follows(scratch, daemon.follow(host="vtcode"))


@pytest.mark.parametrize("by_sync", [False, True])
def test_a_write_through_a_hard_link_is_found_by_a_sweep_and_counted(scratch, start, by_sync):
    (scratch / "elsewhere").mkdir()
    os.link(scratch.write(FILE, agent("a", "one")), scratch / "elsewhere/twin")
    daemon = start(sweep=0 if by_sync else 0.2)
    follower = daemon.follow()
    daemon.come_to_rest(0.1)  # what the sweep after an arming finds is not counted
    assert daemon.stat("sweep_repairs") == 0
    with (scratch / "elsewhere/twin").open("r+") as twin:
        twin.write(agent("a", "two"))
    daemon.call("list", sync=by_sync)
    follower.reaches(a="two")
    assert daemon.stat("sweep_repairs") == 1


@pytest.mark.parametrize("command", [[COMMAND], NO_WAKE_UPS], ids=["woken", "polling"])
def test_queue_overflow_needs_no_timer(scratch, start, command):
    scratch.write(FILE, agent("a", "one"))
    daemon = start(command=command)
    follower = daemon.follow()
    daemon.process.send_signal(signal.SIGSTOP)
    for number in range(10_000):
        scratch.write(f"{VTCODE}/{number}.tmp", "x").unlink()
    scratch.write(FILE, agent("a", "two"))
    daemon.process.send_signal(signal.SIGCONT)
    follower.reaches(a="two")
    assert still_follows(scratch, follower)


def test_names_that_are_not_utf_8(scratch, start):
    daemon = start()
    follower = daemon.follow()
    scratch.write(os.fsdecode(f"{CLAUDE}/caf".encode() + b"\xe9.md"), agent("b", "odd file"))
    follower.reaches(b="odd file")
    assert next(iter(follower.definitions.values()))["path"].endswith("caf\\xe9.md")
    odd = scratch.write(os.fsdecode(f"{CLAUDE}/caf".encode() + b"\xe9/a.md"), agent())
    assert still_follows(scratch, follower, odd)
    eventually(lambda: "UTF-8" in (daemon.status()["watcher"]["reason"] or ""))
    shutil.rmtree(odd.parent)
    eventually(lambda: daemon.status()["watcher"]["state"] == "watching")
    assert still_follows(scratch, follower)


def test_fifos_and_devices_are_never_read(scratch, follower):
    os.mkfifo(scratch / f"{VTCODE}/pipe.md")
    os.mkfifo(scratch / "ws/.vtcode/pipe")
    odd = [scratch / f"{VTCODE}/pipe.md", scratch.link(f"{VTCODE}/endless.md", "/dev/zero")]
    odd.append(scratch.link("ws/.claude/settings.json", scratch / "ws/.vtcode/pipe"))
    follower.until(lambda: all("unreadable" in follower.codes(path) for path in odd))
    assert still_follows(scratch, follower)


def test_a_file_rewritten_without_pause_starves_nothing(scratch, follower):
    stop = threading.Event()

    def churn():
        while not stop.is_set():
            scratch.write(f"{VTCODE}/busy.md", agent("busy", "churning"))
        scratch.write(f"{VTCODE}/busy.md", agent("busy", "at rest"))

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        assert still_follows(scratch, follower)
        assert follower.wire.call("list", workspace=scratch.workspace, sync=True)["effective"]
    finally:
        stop.set()
        thread.join()
    follower.reaches(a="again", busy="at rest")


@pytest.mark.parametrize("path", [FILE, VTCODE, "ws/.vtcode"])
def test_permissions_taken_away_and_given_back(scratch, path):
    """The daemon and its client both run as a user other than root."""
    scratch.write(FILE, agent("a", "one"))
    if os.geteuid() == 0:
        as_nobody.give(scratch.root)
    log = scratch / "log"
    options = {"env": scratch.env, "cwd": scratch.workspace}
    daemon = subprocess.Popen([*as_nobody.COMMAND, "serve", "--sweep-interval", "0", "--log-file", log], **options)

    def logged(words):
        return log.exists() and log.read_text().count(words)

    try:
        eventually(lambda: logged('"ready"'))
        (scratch / path).chmod(0)
        eventually(lambda: logged('"unreadable"') and logged("agent_removed"))
        (scratch / path).chmod(0o755)
        eventually(lambda: logged("agent_added") and logged("diagnostic_cleared"))
        for count in (1, 2, 3):
            scratch.save(FILE, agent("a", f"v{count}"))  # a file that stays empty for a while is logged as removed
            eventually(lambda: logged("agent_updated") == count)  # noqa: B023 (called at once)
        assert not logged("degraded")
    finally:
        (scratch / path).chmod(0o755)
        daemon.kill()
        daemon.wait()


def test_watches_run_out_and_come_back(scratch, start, program):
    """In a user namespace of its own, so that the limit is the daemon's alone."""
    lower = 'echo 30 > /proc/sys/user/max_inotify_watches && exec "$0" "$@"'
    confined = [program("unshare"), "--user", "--map-root-user", "sh", "-c", lower]
    if subprocess.run([*confined, "true"], capture_output=True).returncode:
        pytest.skip("user namespaces are not allowed here")
    scratch.write(FILE, agent("a", "one"))
    daemon = start(command=[*confined, COMMAND])
    follower = daemon.follow()
    for number in range(40):
        (scratch / f"{CLAUDE}/{number}").mkdir(parents=True)
    eventually(lambda: "max_user_watches" in (daemon.status()["watcher"]["reason"] or ""))
    assert still_follows(scratch, follower)
    assert daemon.stat("sweep_repairs") > 0

    shutil.rmtree(scratch / CLAUDE)
    eventually(lambda: daemon.logged("watcher_recovered") and daemon.status()["watcher"]["reason"] is None)
    assert daemon.logged("watcher_degraded")
    assert still_follows(scratch, follower)


def test_descriptors_run_out_and_come_back(scratch, start):
    scratch.write(FILE, agent("a", "one"))
    daemon = start()
    follower = daemon.follow()
    allowed = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (3, allowed[1]))
    latecomer = daemon.connect()
    scratch.write(f"{CLAUDE}/b.md", agent("b", "two"))
    eventually(lambda: daemon.status()["watcher"]["state"] == "degraded")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, allowed)
    follower.until(lambda: follower.effective == {"a": "one", "b": "two"} and not follower.diagnostics)
    eventually(lambda: latecomer.call("status")["watcher"]["state"] == "watching")


def test_the_daemon_writes_nothing_where_it_watches(scratch, start):
    def state():
        return {path: path.lstat().st_ctime_ns for top in (scratch.workspace, scratch.home) for path in top.rglob("*")}

    scratch.write(FILE, agent(description="Fix: me", extra="hooks: {Stop: [{hooks: [{command: touch ran}]}]}"))
    before = state()
    daemon = start()
    daemon.call("validate", path=scratch / FILE, text=agent(), sync=True)
    daemon.wire.call("shutdown")
    daemon.process.wait()
    assert state() == before
