"""Small trees, each with what the real host loaded from it. docs/hosts.md names the versions."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

LINES = [
    line
    for file in sorted(Path(__file__).with_name("recorded").glob("*.jsonl"))
    for line in file.read_text().splitlines()
]


def comparable(value):
    return value.replace("\r\n", "\n").strip() if isinstance(value, str) else json.loads(msgspec.json.encode(value))


def unmasked(got, wanted):
    """With each masked value filled in, if what is left of it agrees."""
    if isinstance(got, dict) and isinstance(wanted, dict):
        return {key: unmasked(value, wanted.get(key)) for key, value in got.items()}
    if isinstance(got, list) and isinstance(wanted, list) and len(got) == len(wanted):
        return list(map(unmasked, got, wanted))
    return wanted if isinstance(got, str) and got.endswith("***") and str(wanted).startswith(got[:-3]) else got


@pytest.mark.parametrize("line", LINES, ids=lambda line: "{host}/{name}".format(**json.loads(line)))
def test_view_equals_what_the_host_loaded(scratch, scan, line):
    case = json.loads(line.replace("{root}", str(scratch.root)))
    shutil.rmtree(scratch.workspace)
    for folder in (case["workspace"], *(path for path in case["files"] if path.endswith("/"))):
        (scratch / folder).mkdir(parents=True, exist_ok=True)
    for path, content in case["files"].items():
        if not path.endswith("/"):
            scratch.write(path, bytes.fromhex(content["hex"]) if isinstance(content, dict) else content)
    for path, target in case.get("links", {}).items():
        scratch.link(path, target)
    env = {"HOME": str(scratch.home), **case.get("env", {})}
    view = scan(case["host"], workspace=scratch / case["workspace"], env=env, **case.get("params", {}))

    wanted = case["expect"]
    assert sorted(view.agents) == sorted(wanted["effective"])
    for name, fields in wanted["effective"].items():
        got = {key: view.winners[name] if key == "path" else getattr(view.agents[name], key) for key in fields}
        if "mcp_servers" in got:
            got["mcp_servers"] = unmasked(comparable(got["mcp_servers"]), fields["mcp_servers"])
        assert {key: comparable(value) for key, value in got.items()} == {
            key: comparable(value) for key, value in fields.items()
        }
    for name, fields in wanted.get("builtins", {}).items():
        assert comparable(view.everything[name].access) == fields["access"]
    losers = sorted([one.name, scratch.relative(one.path)] for one in view.listing.shadowed if one.scope != "builtin")
    if "shadowed" in wanted:
        assert losers == wanted["shadowed"]
    flagged = {scratch.relative(one.path) for one in view.diagnostics if one.severity != "info"}
    assert flagged >= set(wanted.get("flagged", ()))
    assert {one.code for one in view.diagnostics} >= set(wanted.get("codes", ()))
    assert not (wanted.get("quiet") and flagged)
