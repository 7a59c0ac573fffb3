"""No client can delay another, or make the daemon grow."""

import json
import socket
import threading
import time
from contextlib import suppress

import anyio
from anyio.lowlevel import checkpoint

from subagentd import limits
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.logs import Logs
from subagentd.server.open_views import IDLE_SECONDS
from subagentd.server.refresh import Refresher
from tests.support.scratch import VTCODE, agent, eventually

FILE = f"{VTCODE}/a.md"
LIST = b'{"jsonrpc":"2.0","id":1,"method":"list","params":{"workspace":"%b","prompts":true}}'


def test_a_reader_that_stalls_gets_fewer_larger_notifications(scratch, start):
    daemon = start()
    stalled, lively = daemon.follow(), daemon.follow()
    before = daemon.resident_mb()
    for number in range(200):
        description = f"v{number} " + "x" * 300_000
        scratch.save(FILE, agent("a", description))
        lively.reaches(a=description)
        lively.events, lively.notifications = [], []
    assert daemon.resident_mb() - before < 25
    stalled.reaches(a=description)
    assert len(stalled.notifications) < 5


def test_floods_garbage_and_endless_lines_cost_others_nothing(scratch, start):
    scratch.write(f"{VTCODE}/large.md", agent("large", "large", body="x" * 500_000))
    daemon = start()
    follower = daemon.follow()
    before = daemon.resident_mb()
    request = LIST % bytes(scratch.workspace)
    floods = [request + b"\n", b"[" + b",".join([request] * 2000) + b"]\n", b"\xff\0garbage\n" * 1000, b"x" * 1_000_000]
    floods.append(b'{"jsonrpc":"2.0","method":"list","params":{"sync":true}}\n' * 100)

    def flood(wire, chunk):
        with suppress(OSError):
            while True:
                wire.socket.sendall(chunk)

    wires = [daemon.connect() for _ in floods]
    for pair in zip(wires, floods, strict=True):
        threading.Thread(target=flood, args=pair, daemon=True).start()
    for number in range(20):
        scratch.save(FILE, agent("a", f"v{number}"))
        follower.reaches(a=f"v{number}", large="large")
    assert daemon.resident_mb() - before < 30
    for wire in wires:
        wire.socket.shutdown(socket.SHUT_RDWR)
    eventually(lambda: daemon.stat("connections") == 2)


def test_clients_that_vanish_in_mid_reply_leave_nothing(scratch, start):
    scratch.write(FILE, agent(description="x" * 900_000))
    daemon = start()
    descriptors = daemon.descriptors()
    for _ in range(100):
        wire = daemon.connect()
        wire.send("subscribe", workspace=scratch.workspace)
        wire.socket.recv(10)
        wire.close()
    eventually(lambda: (daemon.stat("connections"), daemon.stat("subscriptions")) == (1, 0))
    eventually(lambda: daemon.descriptors() <= descriptors)


def test_a_client_that_closes_its_writing_side_gets_its_replies(scratch, start):
    wire = start().connect()
    requests = [{"jsonrpc": "2.0", "id": number, "method": "list", "params": {"sync": True}} for number in range(20)]
    wire.socket.sendall("\n".join(map(json.dumps, requests)).encode())
    wire.socket.shutdown(socket.SHUT_WR)
    assert [wire.read()["id"] for _ in requests] == list(range(20))
    assert wire.socket.recv(1) == b""


def refusal(reply, limit):
    return reply["error"]["code"] == -32002 and str(limit) in reply["error"]["message"]


def test_the_limits_on_connections_subscriptions_and_views(start):
    daemon = start()
    wires = [daemon.connect() for _ in range(limits.CONNECTIONS - 1)]
    eventually(lambda: daemon.stat("connections") == limits.CONNECTIONS)
    assert refusal(daemon.connect().read(), limits.CONNECTIONS)
    for number in range(limits.SUBSCRIPTIONS):
        wires[0].call("subscribe", host="deepagents", profile=str(max(number, 1)))
    assert refusal(wires[0].reply("subscribe"), limits.SUBSCRIPTIONS)
    assert refusal(wires[1].reply("list"), limits.VIEWS)
    wires[0].call("unsubscribe", subscription=9)
    assert wires[1].call("list")["effective"] == []


def test_opening_and_closing_1000_workspaces_leaks_nothing(scratch, start):
    daemon = start()
    kept = limits.VIEWS - 1  # beside the pinned view, which has no agent
    folders = daemon.status()["watcher"]["folders"] + 1 + 3 * kept  # `many`, and three below it for each view

    def visit(numbers):
        for number in numbers:
            scratch.write(f"many/{number}/.vtcode/agents/a.md", agent("a", f"v{number}"))
            subscribed = daemon.call("subscribe", workspace=scratch / f"many/{number}")
            assert subscribed["effective"][0]["description"] == f"v{number}"
            daemon.wire.call("unsubscribe", subscription=subscribed["subscription"])
        eventually(settled)

    def settled():
        status = daemon.status()
        counts = len(status["views"]), status["stats"]["files"], status["stats"]["cached_parses"]
        watched = status["watcher"]["folders"], daemon.watches()
        return (counts, watched) == ((limits.VIEWS, kept, kept), (folders, 2 * folders))

    visit(range(400))
    memory, descriptors = daemon.resident_mb(), daemon.descriptors()
    visit(range(400, 1000))
    eventually(lambda: daemon.descriptors() <= descriptors)
    assert daemon.resident_mb() < memory + 8


def test_a_view_goes_ten_minutes_after_its_last_query_unless_it_is_pinned(scratch):
    pinned, idle = (ViewSpec(host=host, env=(("HOME", str(scratch.home)),)) for host in ("claude", "codex"))

    async def main():
        refresher = Refresher(DaemonOptions(system_root=str(scratch / "system")), 0, Logs())
        refresher.views.pin([pinned])
        async with anyio.create_task_group() as tasks:
            await tasks.start(refresher.run)
            await refresher.views.ready(idle, sync=False)
            async with anyio.create_task_group() as requests:
                requests.start_soon(lambda: refresher.views.ready(idle, sync=True))
                while not any(view.requests for view in refresher.views):
                    await checkpoint()
                refresher.views.close_idle(time.monotonic() + 2 * IDLE_SECONDS)  # not while a request waits for it
            open_views = []
            for later in (IDLE_SECONDS - 60, IDLE_SECONDS + 1):
                refresher.views.close_idle(time.monotonic() + later)
                open_views.append([view.spec for view in refresher.views])
            tasks.cancel_scope.cancel()
        return open_views

    assert anyio.run(main) == [[pinned, idle], [pinned]]
