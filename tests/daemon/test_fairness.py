"""One view or client never delays another. Here long work is work that does not end until it is allowed to."""

import json
import socket

from subagentd import limits
from tests.support.daemon import patched
from tests.support.scratch import CLAUDE, agent, eventually, text_of

FILE = f"{CLAUDE}/a.md"
# A parse of text that contains SLOW is noted in the file `parses`, and lasts until the file `go` exists.
SLOW_PARSES = patched("""
import os, time, subagentd.vfs.parse_cache as module
root, parse = os.path.dirname(os.environ["HOME"]), module.ParseCache.parse
def slow(self, parser, data):
    if b"SLOW" in data:
        with open(root + "/parses", "ab") as parses:
            parses.write(data.split()[-1] + b" ")
        while not os.path.exists(root + "/go"):
            time.sleep(0.01)
    return parse(self, parser, data)
module.ParseCache.parse = slow
""")


def slow_parses(scratch):
    """The last word of each slow parse that has begun. The file exists a moment before its first word is in it."""
    return text_of(scratch / "parses").split()


def assert_saves_arrive(scratch, follower):
    for word in ("one", "two", "three"):
        scratch.save(FILE, agent("a", word))
        follower.reaches(a=word)


def test_a_long_scan_delays_no_other_view(scratch, start):
    slow = scratch.write("large/.claude/agents/b.md", agent("b", "before", body="SLOW"))
    daemon = start(command=SLOW_PARSES)
    follower, waiting = daemon.follow(), daemon.connect()
    waiting.send("subscribe", workspace=scratch / "large")
    eventually(lambda: slow_parses(scratch))
    assert_saves_arrive(scratch, follower)
    assert daemon.call("list", host="claude", sync=True)["effective"]
    scratch.save(slow, agent("b", "during"))  # after it was read, and before its folder is watched
    scratch.write("go", "")
    assert "result" in waiting.read()
    daemon.follow(workspace=scratch / "large").reaches(b="during")


def test_a_long_validate_delays_no_save_and_ends_with_its_client(scratch, start):
    daemon = start(command=SLOW_PARSES)
    follower, leaving = daemon.follow(), daemon.connect()
    view = {"workspace": str(scratch.workspace), "path": str(scratch / FILE)}
    batch = [
        {"jsonrpc": "2.0", "id": number, "method": "validate", "params": view | {"text": agent(body=f"SLOW {number}")}}
        for number in range(8)
    ]
    leaving.socket.sendall(json.dumps(batch).encode() + b"\n")
    eventually(lambda: slow_parses(scratch))
    assert_saves_arrive(scratch, follower)
    assert daemon.call("validate", **view, text=agent())["recognized"]
    leaving.close()
    eventually(lambda: daemon.stat("connections") == 2)
    scratch.write("go", "")
    assert_saves_arrive(scratch, follower)
    assert set(slow_parses(scratch)) == {"0"}


def test_a_client_that_has_only_stopped_writing_keeps_its_work(scratch, start):
    daemon = start(command=SLOW_PARSES)
    follower, wire = daemon.follow(), daemon.connect()
    wire.send("validate", workspace=scratch.workspace, path=scratch / FILE, text=agent(body="SLOW"))
    wire.socket.shutdown(socket.SHUT_WR)
    eventually(lambda: slow_parses(scratch))
    for _ in range(10):
        assert_saves_arrive(scratch, follower)
    scratch.write("go", "")
    assert wire.read()["result"]["recognized"]


def test_views_that_share_a_file_share_its_one_parse(scratch, start):
    (scratch / "second").mkdir()
    daemon = start(command=SLOW_PARSES)
    followers = daemon.follow(), daemon.follow(workspace=scratch / "second")
    scratch.save("home/.claude/agents/a.md", agent("a", "shared", body="SLOW"))
    eventually(lambda: slow_parses(scratch))
    daemon.call("list", include_user=False)
    assert slow_parses(scratch) == ["SLOW"]
    scratch.write("go", "")
    for follower in followers:
        follower.reaches(a="shared")
    assert daemon.stat("parses") == 1


def test_unfinished_requests_are_bounded_together_and_lock_nobody_out(scratch, start):
    daemon = start()
    before = daemon.resident_mb()
    hoarders = [daemon.connect() for _ in range(40)]
    for wire in hoarders:
        wire.socket.sendall(b"x" * (limits.REQUEST_BYTES - 1000))
    assert daemon.call("validate", path=scratch / FILE, text=agent(body="x" * 900_000))["recognized"]
    assert daemon.resident_mb() - before < 3 * limits.ALL_REQUESTS_BYTES / 1e6
    hoarders[0].socket.sendall(b"\n")
    error = hoarders[0].read()["error"]
    assert (error["code"], "32 MiB" in error["message"]) == (-32002, True)
    assert hoarders[0].call("status")["pid"] == daemon.process.pid
