"""A daemon that is full, of another version or stalled does not change what a command answers."""

import signal

import pytest

from tests.support.daemon import patched
from tests.support.scratch import CLAUDE, PATIENCE, agent

COMMANDS = [["list"], ["show", "a"], ["explain", "a"], ["check"]]

# The command takes a daemon that is slow to answer `status` for stalled, and a busy machine makes any daemon slow.
PATIENT = patched(f"""
import subagentd.cli.commands.fallback as fallback
health = fallback._health
def patiently(client):
    usual, client.timeout = client.timeout, {PATIENCE}
    status = health(client)
    client.timeout = usual
    return status
fallback._health = patiently
""")


def check_patiently(scratch):
    return scratch.run(*PATIENT[1:], "check", command=PATIENT[0])


def slow_read(seconds, ending):
    return patched(
        "import time, subagentd.vfs.syscalls as syscalls\n"
        "read = syscalls.read\n"
        f"syscalls.read = lambda path, *more: (time.sleep({seconds} * path.endswith({ending!r})), read(path, *more))[1]"
    )


@pytest.fixture
def elsewhere(scratch):
    """A workspace for the daemon, so that the commands' view is a new one."""
    scratch.write(f"{CLAUDE}/a.md", agent())
    (scratch / "other").mkdir()
    return "-w", scratch / "other"


@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("import subagentd.limits as limits; limits.VIEWS = 1", "is full"),
        ("import subagentd.limits as limits; limits.CONNECTIONS = 1", "is full"),
        ("import subagentd.version as version; version.__version__ = '0.0.9'", "is version 0.0.9"),
    ],
    ids=["views", "connections", "version"],
)
def test_commands_scan_by_themselves_with_a_note(scratch, start, elsewhere, code, note):
    alone = [scratch.run(*command).stdout for command in COMMANDS]
    start(*elsewhere, command=patched(code))
    for command, expected in zip(COMMANDS, alone, strict=True):
        done = scratch.run(*command)
        assert (done.returncode, done.stdout, note in done.stderr) == (0, expected, True)
        assert len(done.stderr.splitlines()) == 1


def test_a_daemon_that_does_not_answer_at_all(scratch, start, elsewhere):
    start(*elsewhere).process.send_signal(signal.SIGSTOP)
    done = scratch.run("check")
    assert (done.returncode, "No problems" in done.stdout, "has stalled" in done.stderr) == (0, True, True)


def test_a_daemon_that_says_that_it_has_stalled(scratch, start, elsewhere):
    start(*elsewhere, command=slow_read(1000, ".md"))
    done = check_patiently(scratch)
    assert (done.returncode, "No problems" in done.stdout, "says on which path" in done.stderr) == (0, True, True)


def test_a_long_first_scan_is_no_stall(scratch, start, elsewhere):
    for number in range(45):
        scratch.write(f"{CLAUDE}/b{number}.md", agent(f"b{number}"))
    daemon = start(*elsewhere, command=slow_read(0.1, ".md"))
    done = check_patiently(scratch)
    assert (done.returncode, done.stderr, len(daemon.status()["views"])) == (0, "", 2)
