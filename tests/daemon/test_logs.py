import os
import pty
import signal
import subprocess

import pytest

from tests.support.daemon import patched
from tests.support.scratch import PATIENCE, VTCODE, agent, eventually, text_of

FILE = f"{VTCODE}/a.md"


def test_each_change_gives_a_line_and_no_content_does(scratch, start):
    scratch.write("home/.vtcode/agents/a.md", agent("a", "MARKER"))
    scratch.write("ws/.vtcode/agents/first.md", "MARKER")
    daemon = start("--log-level", "debug")
    follower = daemon.follow()
    assert [line["event"] for line in daemon.logged()] == [
        "view_scanned",
        *["diagnostic_raised"] * 2,
        *["agent_found"] * 2,
        "ready",
    ]
    for text in (
        agent("a", "MARKER one"),
        agent("a", "two", "MARKER: MARKER", "MARKER"),
        agent(extra="mode: MARKER"),
        None,
    ):
        revision = follower.revision
        scratch.save(FILE, text) if text else (scratch / FILE).unlink()
        follower.until(lambda: follower.revision > revision)  # noqa: B023 (called within the iteration)
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: daemon.logged("config_reloaded"))  # it follows every line of the changes so far
    changes = [line for line in daemon.logged() if line["event"].startswith(("agent_", "diagnostic_"))]
    kinds = {"added", "updated", "removed", "shadowed", "promoted", "unloaded", "found", "raised", "cleared"}
    assert {line["event"].partition("_")[2] for line in changes} == kinds
    assert all(line.keys() >= {"timestamp", "level", "path", "host", "workspace", "revision"} for line in changes)
    assert all(line.keys() & {"name", "code"} for line in changes)
    assert "MARKER" not in daemon.log_file.read_text()


def test_a_view_that_assumes_trust_says_so(scratch, start):
    daemon = start()
    scratch.run("list", "--assume-trust")
    eventually(lambda: [line.get("assume_trust") for line in daemon.logged("view_scanned")] == [None, True])


def test_a_change_that_a_subscriber_heard_is_logged_before_the_daemon_stops(scratch, start):
    slow_log = patched(
        "import time, subagentd.daemon as daemon, subagentd.server.change_log as log\n"
        "record, daemon._FLUSH_SECONDS = log.record, 60\n"
        "log.record = lambda *given, **named: (time.sleep(0.5), record(*given, **named))"
    )
    daemon = start(command=slow_log)
    follower = daemon.follow()
    scratch.save(FILE, agent("a", "one"))
    follower.reaches(a="one")
    daemon.process.terminate()
    assert daemon.process.wait(PATIENCE) == 0
    assert [line["name"] for line in daemon.logged("agent_added")] == ["a"]


def test_a_terminal_gets_coloured_text_and_no_escape_from_a_file(scratch, start):
    terminal, device = pty.openpty()
    daemon = start(stderr=device, wait=False)
    daemon.follow()
    scratch.save(FILE, agent('"\\e]0;title\\a"'))
    shown = b""
    while b"title" not in shown:
        shown += os.read(terminal, 4096)
    os.close(terminal)
    os.close(device)
    assert (b"\x1b[" in shown, b"\x1b]" in shown, b'{"timestamp"' in shown) == (True, False, False)


@pytest.mark.parametrize("fate", ["closed", "unread", "full"])
def test_a_dead_log_does_not_stop_it(scratch, start, fate):
    flags = ["--log-file", "/dev/full"] if fate == "full" else []
    daemon = start(*flags, stderr=subprocess.PIPE, wait=False)
    with daemon.process.stderr as pipe:
        if fate == "closed":
            pipe.close()
        follower = daemon.follow()
        for number in range(10):
            name = f"{number}" + "x" * 100_000
            scratch.save(FILE, agent(name))
            follower.reaches(**{name: "Finds files"})
        eventually(lambda: (daemon.stat("log_lines_dropped") > 0) == (fate != "unread"))
        daemon.process.terminate()
        assert daemon.process.wait(30) == 0


def test_a_log_file_is_bounded_and_reopened_on_sighup(scratch, start):
    log = scratch / "logs/log"
    daemon = start("--log-file", log, "--log-max-bytes", 2000, wait=False)
    follower = daemon.follow()
    for number in range(40):
        scratch.save(FILE, agent("a", f"v{number}"))
        follower.reaches(a=f"v{number}")
    eventually(lambda: f'"revision":{follower.revision}}}' in text_of(log))  # it is absent in mid-rotation
    assert {file.name: file.stat().st_size <= 2000 for file in log.parent.iterdir()} == {"log": True, "log.1": True}
    log.rename(scratch / "rotated")
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: "config_reloaded" in text_of(log))
    assert daemon.status()["log_file"] == str(log)


def test_a_name_taken_from_the_folder_is_noted_at_debug_level(scratch, start):
    daemon = start("--log-level", "debug")
    scratch.save("ws/.deepagents/agents/folder/AGENTS.md", "---\ndescription: d\n---\n")
    (line,) = eventually(lambda: daemon.logged("name_from_folder"))
    assert (line["level"], line["name"]) == ("debug", "folder")


def test_a_query_does_not_repeat_diagnostics_in_the_log_but_a_subscription_does(scratch, start):
    scratch.write(FILE, "no frontmatter")
    daemon = start("-w", scratch.home)
    assert daemon.call("list")["diagnostics"]
    eventually(lambda: len(daemon.logged("view_scanned")) == 2)  # two views log in any order
    daemon.follow(host="vtcode")
    eventually(lambda: len(daemon.logged("view_scanned")) == 3 and daemon.logged("diagnostic_raised"))
    events = [line["event"] for line in daemon.logged()]
    assert events[:4] == ["view_scanned", "ready", "view_scanned", "view_scanned"]
