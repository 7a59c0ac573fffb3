"""The schema describes real traffic."""

import json

from jsonschema import Draft202012Validator

from subagentd.protocol.messages import METHODS
from tests.support.scratch import CLAUDE, USER, agent

RICH = "tools: Read\nmcpServers: [a, {b: {url: x}}]\nhooks: {Stop: [{hooks: [{type: command, command: x}]}]}\nmine: [1]"


def test_real_traffic_fits_the_schema(scratch, start):
    printed = json.loads(scratch.run("schema").stdout)
    Draft202012Validator.check_schema(printed)
    scratch.write(f"{USER}/a.md", agent("a", "user", RICH))
    scratch.write(f"{CLAUDE}/b.markdown", agent("b"))
    follower = start().follow()
    wire, view = follower.wire, {"workspace": str(scratch.workspace)}
    traffic = wire.traffic = []
    file = scratch / f"{CLAUDE}/a.md"
    for text, description in (
        (agent("a", "one", RICH), "one"),
        (agent("a", "two"), "two"),
        (agent("a", ""), "user"),
    ):
        scratch.save(file, text)
        follower.reaches(a=description)
    calls = {
        "list": {**view, "prompts": True},
        "get": {**view, "name": "a"},
        "explain": {**view, "name": "a"},
        "validate": {**view, "path": str(file), "text": agent()},
        "check": view,
        "sources": view,
        "hosts": view,
        "fields": {**view, "path": str(file)},
        "subscribe": view,
        "unsubscribe": {"subscription": 2},
        "status": {},
        "shutdown": {},
    }
    assert list(calls) == list(METHODS)
    wire.reply("get", name="nobody")
    for method, params in calls.items():
        Draft202012Validator({"$defs": printed["$defs"], **printed["methods"][method]["result"]}).validate(
            wire.call(method, **params)
        )
    assert wire.read()["method"] == "closing"
    assert len({event["type"] for event in follower.events}) == 7
    validator = Draft202012Validator(printed)
    for message in traffic:
        validator.validate(message)
    assert not validator.is_valid({"jsonrpc": "2.0", "id": 1, "method": "list", "params": {"wrkspace": "/"}})
