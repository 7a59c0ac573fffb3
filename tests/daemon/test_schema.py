"""The schema describes real traffic, and keeps every field of the released one."""

import copy
import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from subagentd.protocol.messages import METHODS
from subagentd.protocol.schema import schema
from tests.support.scratch import CLAUDE, USER, VTCODE, agent

# Add to it with `subagentd schema` when the protocol grows. Nothing in it may go or change.
RELEASED = json.loads(Path(__file__).with_name("released-schema.json").read_text())
RICH = "tools: Read\nmcpServers: [a, {b: {url: x}}]\nhooks: {Stop: [{hooks: [{type: command, command: x}]}]}\nmine: [1]"


def test_real_traffic_fits_the_schema(scratch, start):
    printed = json.loads(scratch.run("schema").stdout)
    Draft202012Validator.check_schema(printed)
    scratch.write(f"{USER}/a.md", agent("a", "user", RICH))
    scratch.write(f"{CLAUDE}/b.markdown", agent("b"))
    follower = start().follow()
    wire, view = follower.wire, {"workspace": str(scratch.workspace)}
    traffic = wire.traffic = []
    file = scratch / f"{VTCODE}/a.md"
    for text, description in (
        (agent("a", "one", RICH), "one"),
        (agent("a", "two"), "two"),
        (agent("a", "x: y"), "user"),
    ):
        scratch.save(file, text)
        follower.reaches(a=description)
    calls = {
        "list": {**view, "prompts": True},
        "get": {**view, "name": "a"},
        "explain": {**view, "name": "a"},
        "validate": {**view, "path": str(file), "text": agent()},
        "sources": view,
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
    assert len({event["type"] for event in follower.events}) == 6
    validator = Draft202012Validator(printed)
    for message in traffic:
        validator.validate(message)
    assert not validator.is_valid({"jsonrpc": "2.0", "id": 1, "method": "list", "params": {"wrkspace": "/"}})


def breaks(old, new, place=""):
    """Where `new` lacks or contradicts something that `old` promised."""
    if isinstance(old, dict) and isinstance(new, dict):
        if old.get("additionalProperties") is False and set(new.get("required", ())) - set(old.get("required", ())):
            yield f"{place} requires more"
        for key in old.keys() - ({"description", "title"} if not place.endswith("/properties") else set()):
            yield from breaks(old[key], new[key], f"{place}/{key}") if key in new else [f"{place}/{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list):
        # A field's type may not widen, but there may be more messages, required results and values.
        if place.endswith("anyOf") and "/properties/" in place and "/result/" not in place and len(new) > len(old):
            yield f"{place} has another type"
        yield from (f"{place} lost {item}" for item in old if all(any(breaks(item, other, place)) for other in new))
    elif old != new:
        yield f"{place} changed"


def test_no_released_field_goes_or_changes_type():
    """The one exception corrects a wrong result: without `profile`, a view takes the one that the host would."""
    broken = breaks(RELEASED, json.loads(json.dumps(schema())))
    assert [one for one in broken if not one.endswith("/properties/profile/default is gone")] == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda types: types["Definition"]["properties"].pop("description"),
        lambda types: types["Definition"]["properties"]["name"].update(type="integer"),
        lambda types: types["Definition"]["properties"]["model"]["anyOf"].append({"type": "array"}),
        lambda types: types["ListParams"]["required"].append("workspace"),
    ],
)
def test_such_a_change_is_noticed(damage):
    changed = copy.deepcopy(RELEASED)
    damage(changed["$defs"])
    assert list(breaks(RELEASED, changed))
