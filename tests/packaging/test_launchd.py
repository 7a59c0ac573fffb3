"""macOS, as far as it can be tried elsewhere: with the platform's name changed, and a stand-in for launchctl."""

import os
import plistlib

import pytest

from tests.support.daemon import patched
from tests.support.scratch import eventually

AS_MACOS = patched("import sys, subagentd.cli.commands.managing; sys.platform = 'darwin'")
PLIST = "home/Library/LaunchAgents/subagentd.plist"


@pytest.fixture
def mac(scratch):
    script = '#!/bin/sh\necho "$*" >> {root}/calls\ntest ! -e {root}/no-login || { echo No domain >&2; exit 1; }\n'
    scratch.write("bin/launchctl", script).chmod(0o755)
    scratch.env["PATH"] = f"{scratch / 'bin'}:{scratch.env['PATH']}"
    return lambda *arguments, **options: scratch.run(*AS_MACOS[1:], *arguments, command=AS_MACOS[0], **options)


def verbs(scratch):
    return [call.split()[0] for call in (scratch / "calls").read_text().splitlines()]


def test_the_default_socket_is_in_the_library_folder(scratch, mac):
    path = mac("socket-path", env={"SUBAGENTD_SOCKET": "", "XDG_RUNTIME_DIR": ""}).stdout
    assert path == f"{scratch.home}/Library/Application Support/subagentd/daemon.sock\n"


def test_install_takes_over_with_an_agent_whose_command_works(scratch, start, mac):
    scratch.write("home/.config/subagentd/config.toml", 'socket = "{root}/run/s"')
    daemon = start()
    assert [mac("service", "install").returncode for _ in range(2)] == [0, 0]
    assert eventually(lambda: daemon.process.poll() == 0)
    assert (scratch / "calls").read_text().endswith(f"bootstrap gui/{os.getuid()} {scratch / PLIST}\n")
    agent = plistlib.loads((scratch / PLIST).read_bytes())
    assert (agent["Label"], agent["KeepAlive"]) == ("subagentd", {"SuccessfulExit": False})
    program, verb, *flags = agent["ProgramArguments"]
    status = start(*flags, command=[program], wait=False).status()
    assert (verb, status["log_file"]) == ("serve", str(scratch.home / ".local/state/subagentd/daemon.log"))
    assert mac("service", "uninstall").returncode == 0
    assert (verbs(scratch)[-1], (scratch / PLIST).exists()) == ("bootout", False)


def test_an_edited_agent_survives_both_and_is_disabled(scratch, mac):
    mac("service", "install")
    (scratch / PLIST).write_text(edited := (scratch / PLIST).read_text().replace("Interactive", "Background"))
    assert [mac("service", verb).returncode for verb in ("install", "uninstall")] == [1, 1]
    assert ((scratch / PLIST).read_text(), verbs(scratch)[-1]) == (edited, "disable")


def test_without_a_login_session_it_says_what_to_run(scratch, mac):
    scratch.write("no-login", "")
    done = mac("service", "install")
    assert (done.returncode, "launchctl bootstrap" in done.stdout, (scratch / PLIST).exists()) == (1, True, True)


def test_an_upgrade_waits_until_the_old_agent_is_gone(scratch, mac):
    busy_twice = "[ $1 != bootstrap ] || [ $(grep -c bootstrap {root}/calls) -gt 2 ] || exit 5\n"
    scratch.write("bin/launchctl", '#!/bin/sh\necho "$1" >> {root}/calls\n' + busy_twice).chmod(0o755)
    assert (mac("service", "install").returncode, verbs(scratch).count("bootstrap")) == (0, 3)


def test_a_mistake_in_the_config_file_is_told_once_and_not_retried(scratch, mac):
    mac("service", "install")
    program, *words = plistlib.loads((scratch / PLIST).read_bytes())["ProgramArguments"]
    scratch.write("home/.config/subagentd/config.toml", "sokcet = 1")
    done = scratch.run(*words, command=program)
    assert (done.returncode, "sokcet" in done.stderr, scratch.run("serve").returncode) == (0, True, 2)
