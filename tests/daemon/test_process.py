import os
import signal
import socket
import stat
import sys

import pytest

from subagentd import sockets
from tests.support import as_nobody
from tests.support.daemon import PATIENT_LOG, STUCK, patched
from tests.support.scratch import PATIENCE, VTCODE, agent, eventually

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two users")


def refusal(scratch, *flags):
    done = scratch.run("serve", *flags)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    return done.stderr


def test_the_socket_and_its_folder_are_private(scratch, start):
    start()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (scratch.socket, scratch.socket.parent)] == [0o600, 0o700]


def test_a_second_daemon_says_who_holds_the_socket(scratch, start):
    daemon = start()
    assert f"pid {daemon.process.pid}" in refusal(scratch)
    assert daemon.connect().call("status")["pid"] == daemon.process.pid


def test_a_stale_socket_is_recovered_and_ids_survive(scratch, start):
    scratch.write(f"{VTCODE}/a.md", agent())
    with start() as first:
        before, instance = first.call("list")["effective"], first.status()["instance"]
    assert scratch.socket.is_socket()
    second = start()
    assert (second.call("list")["effective"], second.status()["instance"] == instance) == (before, False)


def test_a_path_that_is_not_a_socket_is_never_removed(scratch):
    scratch.write("run/s", "precious")
    assert "not a socket" in refusal(scratch)
    assert scratch.socket.read_text() == "precious"


def test_another_programs_socket_is_never_taken(scratch):
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(scratch / "other"))
        other.listen()
        assert "listening" in refusal(scratch, "--socket", scratch / "other")


def test_a_path_that_is_too_long(scratch):
    assert "too long" in refusal(scratch, "--socket", scratch / ("x" * 120))
    assert "too long" in scratch.run("status", "--socket", scratch / ("x" * 120)).stderr


@needs_root
def test_a_folder_of_another_user(scratch):
    scratch.socket.parent.mkdir()
    os.chown(scratch.socket.parent, as_nobody.NOBODY, -1)
    assert "another user" in refusal(scratch)


@needs_root
def test_server_and_client_each_refuse_another_user(scratch, start):
    as_nobody.give(scratch.root)
    daemon = start(command=as_nobody.COMMAND)
    with pytest.raises((EOFError, ConnectionError)):
        daemon.status()
    assert "another user" in scratch.run("status").stderr
    assert scratch.run(*as_nobody.COMMAND[1:], "status", command=sys.executable).returncode == 0


def test_without_peer_credentials_the_sockets_owner_decides(scratch, monkeypatch):
    monkeypatch.delattr(socket, "SO_PEERCRED")
    ours, theirs = socket.socketpair()
    with ours, theirs:
        assert sockets.peer_is_us(ours, str(scratch.root))
        monkeypatch.setattr(os, "geteuid", lambda: 12345)
        assert not sockets.peer_is_us(ours, str(scratch.root))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_after_closing_though_a_reader_is_stalled(scratch, start, number):
    scratch.write(f"{VTCODE}/a.md", agent(description="x" * 900_000))
    daemon = start()
    daemon.connect().send("list", workspace=scratch.workspace)
    follower = daemon.follow()
    daemon.process.send_signal(number)
    assert follower.wire.read() == {"jsonrpc": "2.0", "method": "closing", "params": {"reason": number.name}}
    assert (daemon.process.wait(PATIENCE), scratch.socket.exists()) == (0, False)


def test_a_stuck_scan_delays_neither_status_nor_the_end(scratch, start):
    scratch.write(f"{VTCODE}/a.md", agent())
    daemon = start(command=STUCK, wait=False)
    waiting = daemon.connect()
    waiting.send("list", workspace=scratch.workspace)
    eventually(lambda: daemon.stat("connections") == 2)
    daemon.process.terminate()
    assert (waiting.read()["method"], daemon.process.wait(PATIENCE)) == ("closing", 0)


def test_if_the_engine_fails_the_process_exits(scratch, start):
    defect = "import subagentd.vfs.syscalls as syscalls; syscalls.read = lambda *_: {}['SECRET']"
    daemon = start(command=patched(PATIENT_LOG + defect))
    scratch.write(f"{VTCODE}/a.md", agent())
    assert daemon.process.wait(PATIENCE) == 1
    assert (daemon.logged("failed")[0]["error"], "SECRET" in daemon.log_file.read_text()) == ("KeyError", False)


def test_a_daemon_that_nobody_can_reach_leaves(scratch, start):
    daemon = start()
    scratch.socket.unlink()
    assert (daemon.wire.read()["params"]["reason"], daemon.process.wait(PATIENCE)) == ("socket removed", 0)


def test_the_socket_path_is_the_first_of_its_sources(scratch):
    def path(*flags, **env):
        return scratch.relative(
            scratch.run("socket-path", *flags, env={"TMPDIR": str(scratch.root), **env}).stdout.strip()
        )

    assert path(SUBAGENTD_SOCKET="") == "runtime/subagentd/daemon.sock"
    uid = os.geteuid()
    assert path(SUBAGENTD_SOCKET="", XDG_RUNTIME_DIR="") in (
        f"/run/user/{uid}/subagentd/daemon.sock",
        f"/tmp/subagentd-{uid}/daemon.sock",
    )
    scratch.write("home/.config/subagentd/config.toml", 'socket = "~/configured"')
    assert [path(SUBAGENTD_SOCKET=""), path(), path("--socket", "flag")] == ["home/configured", "run/s", "ws/flag"]
