import os
import select
import shutil
import signal
import socket

import pytest

from subagentd.service import systemd
from tests.support.daemon import STUCK
from tests.support.scratch import COMMAND, PATIENCE, REPOSITORY, VTCODE, agent, eventually

UNITS = "home/.config/systemd/user"
# A unit as the first release writes it. Every later release must know it for unedited.
RELEASED = b"[Service]\nExecStart=/old/subagentd serve\n"
RELEASED += b"# Written by `subagentd service install`, which leaves an edited file alone. sha256:79cdb4dd5646f792\n"


class Manager:
    """A real notify socket."""

    def __init__(self, address):
        self.env = {"NOTIFY_SOCKET": address}
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.settimeout(PATIENCE)
        self.socket.bind(address.replace("@", "\0"))

    def hears(self, start):
        while not (message := self.socket.recv(4096).decode()).startswith(start):
            pass
        return message

    def forget(self):
        while select.select([self.socket], [], [], 0)[0]:
            self.socket.recv(4096)


@pytest.fixture(params=["path", "abstract"])
def manager(request, scratch):
    made = Manager(f"{'@' if request.param == 'abstract' else ''}{scratch / 'notify'}")
    with made.socket:
        yield made


@pytest.fixture
def systemctl(scratch):
    """A stand-in that records its calls, and fails once the file `no-manager` exists."""
    script = '#!/bin/sh\necho "$*" >> {root}/calls\ntest ! -e {root}/no-manager || { echo No bus >&2; exit 1; }\n'
    scratch.write("bin/systemctl", script).chmod(0o755)
    scratch.env["PATH"] = f"{scratch / 'bin'}:{scratch.env['PATH']}"
    return lambda: (scratch / "calls").read_text().splitlines()


def test_readiness_status_reload_and_stopping(scratch, start, manager):
    """With no watchdog: the socket holds ten messages, so its pings would crowd out the others."""
    scratch.write(f"{VTCODE}/a.md", agent())
    daemon = start(env=manager.env)
    assert "1 agents" in manager.hears("READY=1\nSTATUS=")
    scratch.write(f"{VTCODE}/b.md", agent("b"))
    assert manager.hears("STATUS=watching: 1 views, 2 agents")
    scratch.write("home/.config/subagentd/config.toml", "oops = 1")
    daemon.process.send_signal(signal.SIGHUP)
    assert manager.hears("RELOADING=1")
    assert manager.hears("READY=1")
    daemon.process.terminate()
    assert manager.hears("STOPPING=1")


def test_the_watchdog_is_pinged_after_the_start_too(scratch, start, manager):
    scratch.write(f"{VTCODE}/a.md", agent())
    start(env=manager.env | {"WATCHDOG_USEC": "200000"})
    manager.forget()
    assert manager.hears("WATCHDOG=1")


def test_a_stuck_engine_does_not_ping_the_watchdog(scratch, start):
    scratch.write(f"{VTCODE}/a.md", agent())
    manager = Manager(str(scratch / "notify"))
    start(command=STUCK, env=manager.env | {"WATCHDOG_USEC": "20000"}, wait=False)
    manager.socket.settimeout(1)
    with manager.socket, pytest.raises(TimeoutError):
        [manager.socket.recv(99) for _ in range(1000)]


def test_socket_activation(scratch, start, program):
    scratch.write(f"{VTCODE}/a.md", agent())
    passed = [f"--setenv={name}" for name in ("HOME", "SUBAGENTD_SYSTEM_ROOT")]
    daemon = start(
        command=[program("systemd-socket-activate"), "--listen", scratch.socket, *passed, COMMAND], wait=False
    )
    assert daemon.call("get", name="a")["definition"]["name"] == "a"
    assert daemon.status()["socket"] == str(scratch.socket)
    assert "already running" in scratch.run("serve").stderr
    assert scratch.run("stop").returncode == 0
    assert (daemon.process.wait(PATIENCE), scratch.socket.is_socket()) == (0, True)


def test_descriptors_meant_for_another_process_are_left_alone(start):
    assert start(env={"LISTEN_PID": "1", "LISTEN_FDS": "1"}).status()["protocol"] == 1


@pytest.mark.parametrize("folder", ["plain", "with space 100%", 'it\'s "$HOME" \\'])
@pytest.mark.usefixtures("systemctl")
def test_installed_units_verify_wherever_the_executable_is(scratch, program, folder):
    (scratch / folder).mkdir()
    script = shutil.copy(COMMAND, scratch / folder)
    assert scratch.run("service", "install", command=scratch.link("bin/subagentd", script)).returncode == 0
    (scratch / "runtime").mkdir()
    units = [scratch / UNITS / name for name in systemd.NAMES]
    verified = scratch.run("--user", "verify", *units, command=program("systemd-analyze"))
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")  # it exits with 0 on a misspelt key
    for unit in units:
        source = (REPOSITORY / "systemd" / unit.name).read_text().splitlines()
        differing = [line for line in unit.read_text().splitlines()[:-1] if line not in source]
        assert [(line.startswith("ExecStart="), str(scratch.root) in line) for line in differing] in (
            [],
            [(True, True)],
        )


def test_install_takes_over_from_a_running_daemon_and_uninstall_undoes_it(scratch, start, systemctl):
    scratch.write("home/.config/subagentd/config.toml", 'socket = "{root}/run/s"')
    daemon = start()
    assert scratch.run("service", "install").returncode == 0
    assert eventually(lambda: daemon.process.poll() == 0)
    assert f"ListenStream={scratch.socket}\n" in (scratch / UNITS / "subagentd.socket").read_text()
    assert systemctl()[-1] == "--user enable --now subagentd.socket subagentd.service"
    assert scratch.run("service", "uninstall").returncode == 0
    assert (systemctl()[-2].split()[1], os.listdir(scratch / UNITS)) == ("disable", [])


@pytest.mark.usefixtures("systemctl")
def test_without_a_user_manager_it_writes_the_units_and_says_what_next(scratch):
    scratch.write("no-manager", "")
    done = scratch.run("service", "install")
    assert (done.returncode, "systemctl --user enable --now" in done.stdout, len(os.listdir(scratch / UNITS))) == (
        0,
        True,
        2,
    )


@pytest.mark.usefixtures("systemctl")
def test_an_edited_unit_survives_both(scratch):
    scratch.run("service", "install")
    unit = scratch / UNITS / "subagentd.service"
    unit.write_text(edited := unit.read_text().replace("WatchdogSec=60", "WatchdogSec=5"))
    assert [scratch.run("service", verb).returncode for verb in ("install", "uninstall")] == [1, 1]
    assert (unit.read_text(), os.listdir(unit.parent)) == (edited, [unit.name])


@pytest.mark.usefixtures("systemctl")
def test_a_unit_of_an_earlier_release_is_upgraded(scratch):
    unit = scratch.write(f"{UNITS}/subagentd.service", RELEASED)
    assert (scratch.run("service", "install").returncode, "/old/" in unit.read_text()) == (0, False)
