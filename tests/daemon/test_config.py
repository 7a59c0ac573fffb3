import signal

import pytest

from tests.support.scratch import CLAUDE, agent, eventually

CONFIG = "home/.config/subagentd/config.toml"
# Every key of the released format. This text must load in each later release.
RELEASED = """
workspaces = ["{root}/ws", "~/later"]
hosts = ["claude"]
directories = [{ path = "~/team", host = "claude", scope = "user" }]
socket = "{root}/run/s"
sweep_interval = 0.1
log_level = "info"
log_format = "json"
log_file = "{root}/daemon.log"
"""


def pinned(daemon):
    return [daemon.scratch.relative(view["workspace"]) for view in daemon.status()["views"] if view["pinned"]]


def test_every_key_takes_effect(scratch, start):
    scratch.write(CONFIG, RELEASED)
    scratch.write("home/team/a.md", agent())
    (scratch / "ws/.vtcode").mkdir()
    daemon = start(sweep=None, env={"SUBAGENTD_SOCKET": ""}, stderr=None)
    assert pinned(daemon) == ["ws", "home/later"]
    assert daemon.logged("workspace_missing")
    assert [one["hosts"] for one in daemon.call("list")["effective"]] == [{"claude": "effective"}]
    eventually(lambda: daemon.stat("sweeps") > 5)


def test_flags_override_the_file(scratch, start):
    other = scratch.write("other.toml", 'workspaces = ["~"]\nlog_format = "console"\nsocket = "~/unused"')
    assert pinned(start("--config", other, "-w", scratch.workspace, "--log-format", "json")) == ["ws"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sweep_intervall = 1", ["sweep_intervall", "`sweep_interval`"]),
        ("sweep_interval = -1", ["sweep_interval", "seconds"]),
        ('hosts = ["emacs"]', ["hosts[0]", "emacs"]),
        ('workspaces = ["relative"]', ["workspaces", "absolute"]),
        ('directories = [{ path = "/x" }]', ["directories[0]", "host"]),
        ('watcher = "inotify"', ["watcher", "hybrid"]),
        ("log_level = \n", ["TOML", "line 1"]),
    ],
)
def test_a_mistake_gives_the_file_the_key_and_the_reason(scratch, text, words):
    file = scratch.write(CONFIG, text)
    done = scratch.run("serve")
    assert done.returncode == 2
    assert [word for word in (str(file), *words) if word not in done.stderr] == []


@pytest.mark.parametrize("flags", [["--config", "nowhere.toml"], ["--sweep-interval", "nan"]])
def test_a_bad_flag_is_wrong_usage(scratch, flags):
    assert scratch.run("serve", *flags).returncode == 2


def test_sighup_applies_a_good_file_and_survives_a_bad_one(scratch, start):
    scratch.write("home/team/a.md", agent("a", "team"))
    daemon = start()
    follower = daemon.follow()
    scratch.write(CONFIG, RELEASED)
    daemon.process.send_signal(signal.SIGHUP)
    follower.reaches(a="team")
    assert pinned(daemon) == ["ws", "home/later"]

    scratch.write(CONFIG, "hosts = 3")
    daemon.process.send_signal(signal.SIGHUP)
    assert "hosts" in eventually(lambda: daemon.logged("config_refused"))[0]["reason"]
    scratch.save(f"{CLAUDE}/b.md", agent("b", "later"))
    follower.reaches(a="team", b="later")
    assert scratch.run("status").returncode == 0
