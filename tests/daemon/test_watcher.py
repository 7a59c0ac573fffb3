"""The watcher itself: its modes, its wake-ups, and what it must not take for a reason to work."""

import os
import signal
import sys
import time

import pytest

from subagentd.server.refresh import HYBRID_FOLDERS
from subagentd.watch import pace
from subagentd.watch.inotify import Inotify
from subagentd.watch.watcher import mode_for
from tests.support.daemon import patched
from tests.support.scratch import CLAUDE, USER, VTCODE, agent, eventually

FILE = f"{VTCODE}/a.md"
WRITE_JUST_BEFORE_ARMING = """
import pathlib, subagentd.watch.watcher as watcher
build = watcher._build
def late(folders):
    for folder in filter(lambda folder: folder.endswith("/agents"), folders):
        if not (file := pathlib.Path(folder, "a.md")).exists():
            file.write_text(f"---\\nname: {file.parts[-3][1:]}\\ndescription: unseen\\n---")
    return build(folders)
watcher._build = late
"""


def test_a_write_between_the_scan_and_the_arming_is_not_lost(scratch, start):
    (scratch / VTCODE).mkdir(parents=True)
    follower = start(command=patched(WRITE_JUST_BEFORE_ARMING)).follow()
    assert follower.effective == {"vtcode": "unseen"}
    (scratch / CLAUDE).mkdir(parents=True)
    follower.reaches(vtcode="unseen", claude="unseen")


def test_the_library_polls_as_the_pace_expects(scratch):
    """A batch ends on the poll that does not sleep. If watchfiles changes that, latency doubles."""
    from watchfiles._rust_notify import RustNotify

    class Counting(pace.Pace):
        polls = 0

        def is_set(self):
            self.polls += 1
            return super().is_set()

    with RustNotify([str(scratch.root)], False, False, 0, False, False) as notify:
        counting = Counting(list, list)

        def polls_for_a_change_that_is_already_in():
            counting.polls = 0
            (scratch / f"file-{time.monotonic()}").mkdir()
            time.sleep(0.02)
            notify.watch(0, 0, 0, counting)
            return counting.polls == 2

        assert eventually(polls_for_a_change_that_is_already_in)


def test_the_pace_slows_when_all_is_quiet(monkeypatch):
    monkeypatch.setattr(pace, "BUSY_SECONDS", 0)
    quiet = pace.Pace(list, list)
    assert quiet.step == pace.IDLE_STEP
    monkeypatch.undo()
    quiet.hurry()
    assert quiet.step == pace.BUSY_STEP


def test_wake_ups_name_what_changed_and_end_with_the_watch(scratch):
    inotify = Inotify()
    inotify.watch([str(scratch.home), str(scratch.workspace), str(scratch / "missing")])
    file = scratch.write("home/file", "x")
    assert inotify.read() == {str(file)}
    file.read_text()
    assert inotify.read() == set()
    inotify.watch([str(scratch.workspace)])
    file.unlink()
    assert inotify.read() == set()
    for number in range(3000):
        (scratch / f"ws/{number}").mkdir()
    assert inotify.read() is None
    inotify.close()


def test_a_save_is_noticed_without_any_polling(scratch, start):
    never_polls = patched(
        "import subagentd.watch.pace as pace; pace.BUSY_STEP = pace.IDLE_STEP = pace._LAST_FOLLOW_UP = 999"
    )
    scratch.write(FILE, agent("a", "one"))
    follower = start(command=never_polls).follow()
    for word in ("two", "three"):
        scratch.save(FILE, agent("a", word))
        follower.reaches(a=word)


COUNTS_CALLS = """
import os, subagentd.vfs.syscalls as syscalls
from subagentd.engine.scanning.source_scan import SourceScan
def counted(owner, name):
    call = getattr(owner, name)
    def count(*arguments):
        with open(os.environ["HOME"] + "/../run/calls", "a") as calls:
            print(name, arguments[owner is SourceScan], file=calls)
        return call(*arguments)
    setattr(owner, name, count)
for name in ("stat_path", "list_names", "read"):
    counted(syscalls, name)
counted(SourceScan, "_walk")
"""


def calls_for(daemon, follower, action):
    """The engine's calls to the file system between an action and a save that follows it."""
    scratch = daemon.scratch

    def save(word):
        scratch.save(FILE, agent("a", word))
        follower.until(lambda: follower.effective["a"] == word)

    def is_quiet():
        (scratch / "run/calls").write_text("")
        save(f"v{time.monotonic_ns()}")
        daemon.come_to_rest()
        return all(call.endswith(FILE) for call in (scratch / "run/calls").read_text().splitlines())

    eventually(is_quiet)
    action()
    save("after")
    return {call for call in (scratch / "run/calls").read_text().splitlines() if not call.endswith(FILE)}


def test_touching_a_parent_folder_checks_that_folder_alone(scratch, start):
    scratch.write(FILE, agent())
    scratch.write(f"{USER}/b.md", agent("b"))
    daemon = start(command=patched(COUNTS_CALLS))
    assert calls_for(daemon, daemon.follow(), scratch.home.touch) == {f"stat_path {scratch.home}"}


@pytest.mark.parametrize("folders", [[""], ["x/", "y/"]])
def test_a_folder_over_the_limit_is_not_walked_again_for_a_write(scratch, start, folders):
    scratch.write(FILE, agent())
    files = [scratch.write(f"{USER}/{folders[n % len(folders)]}{n}.md", agent(f"b{n}")) for n in range(30)]
    daemon = start(command=patched(f"import subagentd.limits; subagentd.limits.FOLDER_ENTRIES = 20\n{COUNTS_CALLS}"))
    follower = daemon.follow(host="all")
    assert follower.codes(scratch / USER) == {"too-large"}

    def write():
        for file in files:
            scratch.save(file, file.read_text())
        scratch.write(f"{USER}/new.txt", "")

    assert {call.split()[0] for call in calls_for(daemon, follower, write)} <= {"stat_path"}
    for file in files[10:]:
        file.unlink()
    follower.until(lambda: len(follower.effective) == 11)


def test_an_unrelated_name_that_is_not_utf_8_is_no_fault(scratch, start):
    scratch.write(FILE, agent())
    daemon = start()
    follower = daemon.follow()
    for number in range(15):
        scratch.write(os.fsdecode(b"home/caf\xe9"), f"{number}")
        scratch.save(FILE, agent("a", f"v{number}"))
        follower.reaches(a=f"v{number}")
    assert daemon.logged("watcher_degraded") == []


@pytest.mark.parametrize(("platform", "mode"), [("linux", "events"), ("darwin", "hybrid"), ("freebsd14", "hybrid")])
def test_the_default_mode_depends_on_the_system(monkeypatch, platform, mode):
    monkeypatch.setattr(sys, "platform", platform)
    assert (mode_for("auto"), mode_for("poll")) == (mode, "poll")


def test_hybrid_watches_only_agents_folders_that_exist_and_not_too_many(scratch, start):
    scratch.write(FILE, agent())
    daemon = start("--watcher", "hybrid")
    eventually(lambda: (daemon.status()["watcher"]["folders"], daemon.watches()) == (1, 2))  # it may be in mid-arming
    folders = [scratch.write(f"more/{number}/b.md", agent(f"b{number}")).parent for number in range(40)]
    follower = daemon.follow(directories=[{"path": folder, "host": "claude", "scope": "user"} for folder in folders])
    eventually(lambda: daemon.status()["watcher"]["folders"] == HYBRID_FOLDERS)
    for number, folder in enumerate(folders):
        scratch.save(folder / "b.md", agent(f"b{number}", "new"))
    follower.until(lambda: list(follower.effective.values()).count("new") == 40)


def test_the_config_file_chooses_the_mode_and_sighup_changes_it(scratch, start):
    config = scratch.write("home/.config/subagentd/config.toml", 'watcher = "poll"')
    daemon = start()
    follower = daemon.follow()
    watcher = daemon.status()["watcher"]
    assert (watcher["state"], watcher["mode"], watcher["folders"], daemon.watches()) == ("watching", "poll", 0, 0)
    for mode in ("events", "hybrid", "poll"):
        config.write_text(f'watcher = "{mode}"')
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: daemon.status()["watcher"]["mode"] == mode)  # noqa: B023 (called within the iteration)
        scratch.save(FILE, agent("a", mode))
        follower.reaches(a=mode)
        eventually(lambda: (daemon.watches() == 0) == (mode == "poll"))  # noqa: B023 (called within the iteration)
    assert daemon.logged("watcher_degraded") == []
