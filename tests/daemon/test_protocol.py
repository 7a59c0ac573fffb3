import json

import pytest

from tests.support.daemon import Daemon
from tests.support.scratch import CLAUDE, CODEX, USER, VTCODE, Scratch, agent, role


@pytest.fixture(scope="module")
def daemon():
    with Scratch() as shared:
        shared.write(f"{CLAUDE}/reviewer.md", agent("reviewer", "project", body="The prompt."))
        shared.write(f"{USER}/reviewer.md", agent("reviewer", "user"))
        shared.write(f"{CLAUDE}/planner.md", "---\nname: planner\n---\n")
        shared.write(f"{CLAUDE}/explore.md", agent("Explore"))
        shared.write(f"{CODEX}/a.toml", role())
        with Daemon(shared) as running:
            yield running


STATUS = '"jsonrpc":"2.0","method":"status"'


@pytest.mark.parametrize(
    ("line", "code", "request_id"),
    [
        (b"{oops", -32700, None),
        (b'"\xff"', -32700, None),
        (b"7 7", -32700, None),
        (b"[" * 100_000, -32700, None),
        (b"7", -32600, None),
        (b"[]", -32600, None),
        (b'{"jsonrpc":"2.0","id":"x"}', -32600, "x"),
        (b'{"method":"status","id":1}', -32600, 1),
        (b'{"jsonrpc":"2.0","method":1}', -32600, None),
        (f'{{{STATUS},"id":{{}}}}'.encode(), -32600, None),
        (f'{{{STATUS},"id":2,"params":3}}'.encode(), -32600, 2),
        (f'{{{STATUS},"id":2.5,"params":[1]}}'.encode(), -32602, 2.5),
        (b'{"jsonrpc":"2.0","method":"nope","id":null}', -32601, None),
        (b" " * (8 << 20) + b"{}", -32002, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_gets_an_error_and_the_connection_lives_on(daemon, line, code, request_id):
    daemon.wire.socket.sendall(line + b"\n")
    reply = daemon.wire.read()
    assert (reply["error"]["code"], reply["id"]) == (code, request_id)
    assert daemon.status()["protocol"] == 1


def test_empty_params_may_be_spelled_in_any_way(daemon):
    for params in ("[]", "[ \t]", "{ }", "null"):
        daemon.wire.socket.sendall(f'{{{STATUS},"id":1,"params": {params} }}\n'.encode())
        assert daemon.wire.read()["result"]["protocol"] == 1


@pytest.mark.parametrize(
    ("method", "params", "named"),
    [
        ("list", {"wrkspace": "/"}, "wrkspace"),
        ("list", {"workspace": "relative"}, "workspace"),
        ("list", {"workspace": "/no/such/folder"}, "workspace"),
        ("list", {"workspace": "/a\0b"}, "workspace"),
        ("list", {"host": "x"}, "host"),
        ("list", {"sync": "yes"}, "sync"),
        ("list", {"env": {"HOME": "x"}}, "env"),
        ("list", {"profile": "../x"}, "profile"),
        ("list", {"directories": [{"path": "/", "host": "claude", "scope": "x"}]}, "directories"),
        ("list", {"cli_agents": {}}, "cli_agents"),
        ("list", {"host": "claude", "cli_agents": {"culprit": {"description": "d"}}}, "culprit"),
        ("list", {"plugin_files": [{"plugin": "p", "path": "/x"}]}, "plugin_files"),
        ("get", {}, "name"),
        ("explain", {"name": "a", "path": "/a"}, "path"),
        ("validate", {"path": "/a"}, "text"),
        ("status", {"workspace": "/"}, "workspace"),
    ],
)
def test_a_bad_parameter_is_named(daemon, method, params, named):
    error = daemon.wire.reply(method, **params)["error"]
    assert (error["code"], named in error["message"]) == (-32602, True)


def test_batches_and_notifications(daemon):
    lines = f'{{{STATUS}}}\n[{{{STATUS}}}]\n\r\n[{{{STATUS},"id":"a"}},{{{STATUS}}},1,{{{STATUS},"id":2}}]\r\n'
    daemon.wire.socket.sendall(lines.encode())
    assert [(reply["id"], "result" in reply) for reply in daemon.wire.read()] == [("a", True), (None, False), (2, True)]


def test_prompts_come_only_when_asked_for(daemon):
    listed = daemon.call("list")["effective"][-1]
    got = daemon.call("get", id=listed["id"])["definition"]
    assert "prompt" not in listed
    assert got == listed | {"prompt": "The prompt."} == daemon.call("list", prompts=True)["effective"][-1]


def test_an_unknown_name_gets_suggestions(daemon):
    error = daemon.wire.reply("get", name="reveiwer", workspace=daemon.scratch.workspace)["error"]
    assert (error["code"], error["data"]) == (-32001, {"suggestions": ["reviewer"]})


def test_a_given_environment_replaces_the_daemons(daemon):
    assert daemon.call("list", env={"OTHER": "ignored"})["shadowed"]
    assert not daemon.call("list", env={"CLAUDE_CONFIG_DIR": "/nowhere"}, host="claude")["shadowed"][1:]


def test_explain_gives_the_winner_each_loser_and_the_folders(daemon):
    by_name = daemon.call("explain", name="reviewer")
    assert by_name == daemon.call("explain", path=daemon.scratch / f"{USER}/reviewer.md")
    winner, loser = by_name["hosts"]["claude"]["candidates"]
    assert (winner["definition"]["state"], loser["definition"]["scope"]) == ("effective", "user")
    assert "project agents rank above user" in loser["reason"]
    searched = [(one["scope"], one["exists"]) for one in by_name["hosts"]["claude"]["searched"]]
    assert searched == [("managed", False), ("project", True), ("user", True)]


def test_explain_tells_of_files_that_were_meant_and_of_builtins(daemon):
    assert [one["code"] for one in daemon.call("explain", name="planner")["hosts"]["claude"]["diagnostics"]] == [
        "missing-field"
    ]
    assert [one["code"] for one in daemon.call("explain", name="a")["hosts"]["codex"]["diagnostics"]] == ["inactive"]
    assert "built-in" in daemon.call("explain", name="Explore")["hosts"]["claude"]["candidates"][0]["reason"]
    obstacles = daemon.call("explain", name="reviewer", host="vtcode")["hosts"]["vtcode"]["obstacles"]
    assert [one["code"] for one in obstacles] == ["host-fails"]


def test_validate_includes_shadowing_and_changes_nothing(daemon):
    before, parses = daemon.call("list"), daemon.stat("parses")
    result = daemon.call("validate", path=daemon.scratch / f"{USER}/new/unsaved.md", text=agent("Explore", "A: b"))
    (definition,) = result["definitions"]
    assert (definition["state"], definition["shadowed_by"]) == ("shadowed", before["effective"][0]["id"])
    assert (result["recognized"], [one["code"] for one in result["diagnostics"]]) == (True, ["not-portable"])
    assert (daemon.call("list", sync=True), daemon.stat("parses")) == (before, parses)


@pytest.mark.parametrize(
    ("path", "text", "recognized", "codes"),
    [
        ("ws/README.md", agent(), False, []),
        (f"{CLAUDE}/notes.txt", "x", False, []),
        (f"{CLAUDE}/a.markdown", agent(), True, ["misplaced"]),
        (f"{CLAUDE}/a.md", "x" * (2 << 20), True, ["too-large"]),
        ("ws/.codex/config.toml", "[agents.x]\n", True, ["missing-field"]),
        (f"{VTCODE}/a.md", agent(), True, []),
        (f"{VTCODE}/first.md", "no keys", True, ["no-frontmatter", "host-fails"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_validate_knows_where_hosts_look(daemon, path, text, recognized, codes):
    result = daemon.call("validate", path=daemon.scratch / path, text=text)
    assert (result["recognized"], [one["code"] for one in result["diagnostics"]]) == (recognized, codes)


def test_validate_knows_a_file_through_a_link(daemon):
    link = daemon.scratch.link("shortcut", daemon.scratch.workspace)
    result = daemon.call("validate", path=link / ".claude/agents/reviewer.md", text=agent("b"))
    assert [one["path"] for one in result["definitions"]] == [str(daemon.scratch / f"{CLAUDE}/reviewer.md")]


def test_fields_are_those_of_the_folders_owner(daemon):
    result = daemon.call("fields", path=daemon.scratch / f"{CLAUDE}/new.md")
    assert (result["host"], "permissionMode" in json.dumps(result["keys"])) == ("claude", True)
    assert daemon.call("fields", path="/etc/motd") == {"host": None, "keys": [], "matters": False, "workspace": None}
