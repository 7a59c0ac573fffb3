"""Everyday changes, in every mode. The timed sweep is off, so in `events` only the watcher can pass these."""

import pytest

from tests.support.daemon import NO_WAKE_UPS
from tests.support.scratch import CLAUDE, CODEX, DEEPAGENTS, USER, VTCODE, agent, role


@pytest.fixture(params=["events", "events, without wake-ups", "hybrid", "poll"])
def start(start, request):
    options = {"command": NO_WAKE_UPS} if "," in request.param else {}
    return lambda: start("--watcher", request.param.partition(",")[0], **options)


def test_folders_that_do_not_exist_yet_are_watched(scratch, start):
    follower = start().follow()
    scratch.write(f"{VTCODE}/a.md", agent("a", "one"))
    scratch.write("home/.deepagents/agent/agents/b/AGENTS.md", agent("b", "two"))
    scratch.write(f"{USER}/deep/er/c.md", agent("c", "three"))
    scratch.write("ws/.vtcode/plugins/p/agents/d.md", agent("d", "four"))
    scratch.write("ws/.vtcode/plugins/p/.vtcode-plugin/plugin.json", {"name": "p"})
    follower.reaches(a="one", b="two", c="three", d="four")


def test_every_type_of_event(scratch, start):
    scratch.write("home/.vtcode/agents/a.md", agent("a", "user"))
    follower = start().follow()
    winner = scratch.save(f"{VTCODE}/z.md", agent("a", "project"))
    follower.reaches(a="project")
    assert follower.take_kinds() == [("added", "project"), ("shadowed", "user")]

    scratch.save(winner, agent("a", "project", "model: m", "Another prompt."))
    follower.until(lambda: follower.events)
    assert sorted(follower.events[0]["fields"]) == ["digest", "model", "prompt"]
    assert follower.take_kinds() == [("updated", "project")]

    scratch.save(winner, "---\nname: a\n---\n")
    follower.reaches(a="user")
    assert follower.take_kinds() == [("promoted", "user"), ("removed", "project")]
    assert follower.codes(winner) == {"missing-field", "host-fails"}
    winner.unlink()
    follower.until(lambda: not follower.diagnostics)


def test_only_changed_bytes_are_parsed(scratch, start):
    files = [scratch.write(f"{VTCODE}/{number}.md", agent(f"a{number}")) for number in range(50)]
    daemon = start()
    follower = daemon.follow()
    files[0].touch()
    scratch.save(files[1], agent("a1"))
    scratch.save(files[2], agent("a2", "edited"))
    follower.until(lambda: follower.events)
    daemon.call("list", sync=True)
    assert (follower.take_kinds(), daemon.stat("parses")) == ([("updated", "edited")], 51)


def test_workspaces_stay_apart_and_share_user_files(scratch, start):
    scratch.write("second/.claude/agents/a.md", agent("a", "second"))
    daemon = start()
    first, second = daemon.follow(), daemon.follow(workspace=scratch / "second")
    scratch.save(f"{USER}/a.md", agent("a", "user"))
    first.reaches(a="user")
    second.until(lambda: len(second.definitions) == 2)
    assert (second.effective, daemon.stat("parses")) == ({"a": "second"}, 2)


def test_a_burst_of_saves_loses_none(scratch, start):
    scratch.write(f"{VTCODE}/keep.md", agent("0"))
    daemon = start()
    follower = daemon.follow()
    for round_ in range(20 if daemon.status()["watcher"]["mode"] != "poll" else 3):
        for number in range(30):
            scratch.save(f"{VTCODE}/{number}.md", agent(f"a{number}", f"v{round_}"))
        follower.reaches(**{f"a{number}": f"v{round_}" for number in range(30)})


def test_sync_includes_every_finished_write(scratch, start):
    daemon = start()
    for number in range(100, 200):
        file = scratch.write(f"{VTCODE}/a.md", agent("a", f"v{number}"))
        assert daemon.call("get", name="a", sync=True)["definition"]["description"] == f"v{number}"
    file.unlink()
    assert daemon.call("list", sync=True)["effective"] == []


def test_sync_waits_for_settings_and_for_the_files_that_they_take_away(scratch, start):
    manifest = scratch.write("ws/.vtcode/plugins/p/.vtcode-plugin/plugin.json", {"name": "p"})
    scratch.write("ws/.vtcode/plugins/p/agents/a.md", agent())
    daemon = start()
    manifest.write_text("{")
    listing = daemon.call("list", sync=True)
    assert (listing["effective"], [one["code"] for one in listing["diagnostics"]]) == ([], ["syntax", "host-fails"])


def test_settings_trust_and_git_are_watched(scratch, start):
    (scratch / "ws/.git").rename(scratch / "git")
    scratch.write(f"{CLAUDE}/a.md", agent("a", "one"))
    scratch.write(f"{CODEX}/b.toml", role("b", "two"))
    scratch.write(f"{DEEPAGENTS}/c/AGENTS.md", agent("c", "three"))
    daemon = start()
    claude, codex, deepagents = (daemon.follow(host=host) for host in ("claude", "codex", "deepagents"))
    assert (claude.effective, codex.effective, deepagents.effective) == ({"a": "one"}, {}, {})
    scratch.write("ws/.claude/settings.local.json", {"permissions": {"deny": ["Agent(a)"]}})
    scratch.write("home/.codex/config.toml", '[projects."{root}/ws"]\ntrust_level = "trusted"\n')
    (scratch / "git").rename(scratch / "ws/.git")
    claude.reaches()
    codex.reaches(b="two")
    deepagents.reaches(c="three")


def test_a_host_coming_into_use_is_noticed(scratch, start):
    file = scratch.write(f"{CLAUDE}/a.md", agent(extra="permissionMode: plan"))
    follower = start().follow()
    assert follower.codes(file) == set()
    (scratch / "ws/.vtcode").mkdir()
    follower.until(lambda: "host-fails" in follower.codes(file))


def test_unsubscribing_ends_the_events_of_that_subscription_alone(scratch, start):
    wire = start().connect()
    first, second = (wire.call("subscribe", workspace=scratch.workspace)["subscription"] for _ in range(2))
    assert wire.call("unsubscribe", subscription=first) is None
    scratch.save(f"{VTCODE}/a.md", agent())
    assert wire.read()["params"]["subscription"] == second
    assert (wire.reply("unsubscribe", subscription=first)["error"]["code"], wire.notifications) == (-32001, [])
