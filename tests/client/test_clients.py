"""The blocking and the async client pass the same tests."""

import json
import pickle
import socket
import sys
import threading
from contextlib import ExitStack, suppress
from functools import partial

import anyio
import pytest
from anyio.from_thread import start_blocking_portal

import subagentd
from subagentd.protocol.messages import METHODS
from tests.support.daemon import patched
from tests.support.scratch import CLAUDE, PATIENCE, USER, agent, eventually


class Driven:
    """An async client or mirror behind blocking calls."""

    def __init__(self, portal, target):
        self._portal, self._target = portal, target

    def __getattr__(self, name):
        value = getattr(self._target, name)
        if not callable(value):
            return value

        async def call(*arguments, **named):
            result = await value(*arguments, **named)
            return Driven(self._portal, result) if name == "mirror" else result

        return lambda *arguments, **named: self._portal.call(partial(call, *arguments, **named))


@pytest.fixture(params=["blocking", "async"])
def connect(request):
    with ExitStack() as stack:
        if request.param == "blocking":
            yield lambda **options: stack.enter_context(subagentd.Client(**options))
        else:
            portal = stack.enter_context(start_blocking_portal())

            def enter(**options):
                client = subagentd.AsyncClient(**options)
                stack.callback(portal.call, client.aclose)
                return Driven(portal, portal.call(client.__aenter__))

            yield enter


@pytest.fixture
def patient_status(monkeypatch):
    """A client asks for `status` by itself, and goes on without it after a second."""
    for module in ("blocking", "asynchronous"):
        monkeypatch.setattr(f"subagentd.client.{module}.STATUS_SECONDS", PATIENCE)


@pytest.fixture
def impostor(scratch):
    """A server that answers each request with what `script` makes of it."""
    scratch.socket.parent.mkdir()
    with socket.socket(socket.AF_UNIX) as listening:
        listening.bind(str(scratch.socket))
        listening.listen()

        def serve(script):
            with suppress(OSError), listening.accept()[0] as peer, peer.makefile("rb") as lines:
                for request in map(json.loads, lines):
                    for message in script(request["method"]):
                        reply = {"id": request["id"]} if isinstance(message, dict) and "result" in message else None
                        peer.sendall(json.dumps(message | reply if reply else message).encode() + b"\n")

        yield lambda script: threading.Thread(target=serve, args=[script], daemon=True).start()
    scratch.socket.unlink()


def test_every_method_has_a_typed_result(scratch, start, connect):
    file = scratch.write(f"{CLAUDE}/a.md", agent())
    daemon = start()
    client = connect()
    view = {"workspace": scratch.workspace}
    assert all(hasattr(client, method) for method in METHODS)
    assert client.list(workspace=".").effective == subagentd.discover(**view).effective
    assert client.get("a", **view).definition.prompt == "Look around."
    assert client.explain(path=file, **view).hosts["claude"].candidates[0].definition.name == "a"
    assert client.validate(file, agent(extra="modle: x"), **view).diagnostics[0].fix.edits[0].new_text == "model"
    assert client.sources(**view).hosts["claude"].in_use
    assert client.fields(file, **view).host == "claude"
    subscription = client.subscribe(**view).subscription
    assert client.notification(0.01) is None
    scratch.save(file, agent("a", "new"))
    assert client.notification(PATIENCE).events[0].definition.description == "new"
    client.unsubscribe(subscription)
    assert client.status().pid == daemon.process.pid
    client.shutdown()
    assert client.notification(PATIENCE) == subagentd.Closing("shutdown")


def test_a_client_sends_its_own_environment(scratch, start, connect, monkeypatch):
    scratch.write("moved/agents/a.md", agent())
    start()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(scratch / "moved"))
    assert [one.name for one in connect().list().effective] == ["a"]


def test_one_exception_family(scratch, start, connect):
    with pytest.raises(subagentd.UnavailableError):
        connect()
    scratch.write(f"{USER}/a.md", agent("reviewer"))
    daemon = start()
    client = connect()
    with pytest.raises(subagentd.NotFoundError) as raised:
        client.get("reveiwer")
    assert raised.value.suggestions == ["reviewer"]
    with pytest.raises(subagentd.InvalidParamsError, match="wrkspace"):
        client.list(wrkspace="/")
    with pytest.raises(subagentd.LimitError):
        client.validate("/a", "x" * (9 << 20))
    daemon.__exit__()
    with pytest.raises(subagentd.UnavailableError):
        client.status()
    daemon = start()
    assert client.status().pid == daemon.process.pid
    errors = [getattr(subagentd, name) for name in subagentd.__all__ if name.endswith("Error")]
    assert all(issubclass(error, subagentd.SubagentdError) for error in errors)


def test_a_silent_daemon_times_out(impostor, connect):
    impostor(lambda _method: [])
    with pytest.raises(subagentd.ReplyTimeoutError):
        connect(timeout=0.05).list()


def test_garbage_is_a_protocol_error(impostor, connect):
    impostor(lambda _method: ["nonsense"])
    with pytest.raises(subagentd.ProtocolError):
        connect().list()


@pytest.mark.usefixtures("patient_status")
def test_a_later_daemon_is_tolerated_and_pointed_out(impostor, connect):
    listing = {"subscription": 1, "revision": 1, "effective": [], "shadowed": [], "diagnostics": [], "novel": 1}
    events = [{"type": "novel"}, {"type": "diagnostics", "path": "/a", "diagnostics": [], "novel": 1}]
    notifications = [
        {"method": "novel"},
        {"method": "changed", "params": {"subscription": 1, "revision": 2, "events": events}},
    ]
    impostor(
        lambda method: (
            [{"result": {"version": "99.0"}}] if method == "status" else [{"result": listing}, *notifications]
        )
    )
    client = connect()
    with pytest.warns(subagentd.VersionWarning, match="99.0"):
        client.subscribe()
    assert [event.type for event in client.notification(PATIENCE).events] == ["diagnostics"]


def test_a_mirror_outlives_a_restart_and_reports_what_changed_meanwhile(scratch, start, connect):
    gone = scratch.write(f"{CLAUDE}/gone.md", agent("gone", extra="modle: x"))
    scratch.write(f"{CLAUDE}/kept.md", agent("kept"))
    with start():
        client = connect()
        mirror = client.mirror(workspace=scratch.workspace)
        assert (mirror.wait(0.01), len(mirror.diagnostics)) == ([], 1)
        scratch.save(f"{CLAUDE}/edited.md", agent("edited"))
        assert [event.type for event in mirror.wait(PATIENCE)] == ["added"]

    def has_noticed():
        assert mirror.wait(0.2) == []
        return not mirror.connected

    eventually(has_noticed)
    gone.unlink()
    scratch.write(f"{CLAUDE}/edited.md", agent("edited", body="New."))
    start()
    removed, updated, cleared = mirror.wait(PATIENCE)
    assert (removed.type, updated.fields, cleared.diagnostics) == ("removed", ["digest", "prompt"], [])
    assert mirror.effective == connect().list(workspace=scratch.workspace).effective


def test_a_mirror_can_be_polled_and_keeps_no_prompts(scratch, start, connect):
    start()
    client = connect()
    mirror = client.mirror()
    scratch.save(f"{USER}/a.md", agent(extra="temperature: 1"))
    assert eventually(lambda: mirror.wait(0))[0].type == "added"
    scratch.save(f"{USER}/a.md", agent(extra="temperature: true"))
    assert eventually(lambda: mirror.wait(0))[0].fields == ["extra", "digest"]
    with pytest.raises(subagentd.InvalidParamsError):
        client.mirror(prompts=True)


def test_discover_takes_and_refuses_what_a_client_does(scratch):
    assert subagentd.discover(env={"HOME": scratch.home}).effective == []
    for wrong in ({"directories": ["x"]}, {"host": "vtcode", "cli_agents": {"a": object()}}):
        with pytest.raises(subagentd.InvalidParamsError):
            subagentd.discover(**wrong)


def test_errors_survive_pickling():
    error = pickle.loads(pickle.dumps(subagentd.NotFoundError("No", ["yes"])))
    assert (type(error), str(error), error.suggestions) == (subagentd.NotFoundError, "No", ["yes"])


def test_tasks_share_an_async_client(scratch, start):
    for number in range(20):
        scratch.write(f"{USER}/{number}.md", agent(f"a{number}"))
    start()
    got = {}

    async def main():
        async with subagentd.AsyncClient() as client, anyio.create_task_group() as tasks:

            async def get(name):
                got[name] = (await client.get(name)).definition.name

            tasks.start_soon(client.notification, 1)
            for number in range(20):
                tasks.start_soon(get, f"a{number}")

    anyio.run(main)
    assert got == {f"a{number}": f"a{number}" for number in range(20)}


def test_importing_the_client_loads_neither_the_engine_nor_the_watcher(scratch):
    code = "import sys, subagentd.cli; from subagentd import Client, AsyncClient; print(*sys.modules)"
    loaded = set(scratch.run("-c", code, command=sys.executable).stdout.split())
    assert "subagentd.client.blocking" in loaded
    assert loaded.isdisjoint(
        {"subagentd.engine", "subagentd.hosts", "watchfiles", "yaml", "structlog", "pygls", "rich"}
    )


def test_every_public_name_exists():
    assert [name for name in subagentd.__all__ if not hasattr(subagentd, name)] == []


def test_an_async_mirror_works_when_its_first_subscription_failed(scratch, start):
    start()

    async def main():
        async with subagentd.AsyncClient() as client:
            mirror = client.mirror(workspace=scratch / "later")
            with pytest.raises(subagentd.InvalidParamsError):
                await mirror
            (scratch / "later").mkdir()
            await mirror
            scratch.save("later/.claude/agents/a.md", agent())
            assert [event.type for event in await mirror.wait(PATIENCE)] == ["added"]
        assert (mirror.closed, mirror.connected) == (True, False)

    anyio.run(main)


def test_waiting_on_a_closed_async_mirror_lets_other_tasks_run():
    async def main():
        mirror = subagentd.AsyncClient().mirror()
        await mirror.aclose()
        with anyio.CancelScope() as scope:
            scope.cancel()
            await mirror.wait()
        assert scope.cancelled_caught

    anyio.run(main)


def test_an_async_client_closes_right_after_its_read_is_cancelled(start):
    async def main():
        async with anyio.create_task_group() as tasks, subagentd.AsyncClient() as client:
            tasks.start_soon(client.notification)
            await anyio.wait_all_tasks_blocked()
            tasks.cancel_scope.cancel()
        async with client:
            return await client.status()

    daemon = start()
    assert anyio.run(main).pid == daemon.process.pid


@pytest.mark.usefixtures("patient_status")
def test_a_client_sends_the_variables_that_the_daemon_asks_for(scratch, start, connect, monkeypatch):
    later_daemon = """
import subagentd.catalog as catalog
catalog.HOST_VARIABLES += ("NOVEL_HOME",)
"""
    start(command=patched(later_daemon))
    monkeypatch.setenv("NOVEL_HOME", "/" + "too long" * 1000)
    client = connect()
    assert client.list().effective == []  # it cannot know yet
    for call in (client.list, client.mirror):
        with pytest.raises(subagentd.InvalidParamsError, match="NOVEL_HOME"):
            call()
