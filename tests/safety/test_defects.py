"""An exception in a host's code costs one file, one name or that host's part of the view, and is kept for the log."""

import pytest
from msgspec.structs import replace

from subagentd.engine.engine import Engine
from subagentd.hostkit.result import named
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.hosts import HOSTS
from tests.support.scratch import CLAUDE, DEEPAGENTS, agent

CLAUDE_CODE = HOSTS["claude"]


def failing(function, is_bad):
    def call(*arguments):
        if is_bad(*arguments):
            raise KeyError("file text")
        return function(*arguments)

    return call


BREAKAGES = {
    "parse": ({"parser": failing(CLAUDE_CODE.parser, lambda data: b"name: bad" in data)}, ["good", "other"]),
    "place": ({"place": failing(CLAUDE_CODE.place, lambda _at, parsed: parsed.name == "bad")}, ["good", "other"]),
    "rank": ({"combine": failing(CLAUDE_CODE.combine, lambda found, _: found[0].name == "bad")}, ["good", "other"]),
    "plan": ({"plan": lambda planner: [CLAUDE_CODE.plan(planner), {}["file text"]]}, ["other"]),
}


def scan_with(scratch, monkeypatch, **changes):
    monkeypatch.setitem(HOSTS.loaded, "claude", replace(CLAUDE_CODE, **changes))
    hosts = tuple(host for host in HOSTS if host != "vtcode")  # or it would stand in for the files that are lost
    for path, name in ((f"{CLAUDE}/1.md", "bad"), (f"{CLAUDE}/2.md", "good"), (f"{DEEPAGENTS}/x/AGENTS.md", "other")):
        scratch.write(path, agent(name))
    engine = Engine(DaemonOptions(system_root=str(scratch / "system")))
    view = engine.open(ViewSpec(workspace=str(scratch.workspace), env=(("HOME", str(scratch.home)),), only_hosts=hosts))
    engine.publish(None)
    names = [entry.definition.name for entry in view.snapshot.entries() if entry.definition.state != "unloaded"]
    return names, [one.code for one in view.snapshot.all_diagnostics()], engine.cache.parses.defects.take()


@pytest.mark.parametrize("stage", BREAKAGES)
def test_the_rest_is_still_served(scratch, monkeypatch, stage):
    changes, survivors = BREAKAGES[stage]
    names, codes, (defect,) = scan_with(scratch, monkeypatch, **changes)
    assert (names, codes) == (survivors, ["internal-error"])
    assert (defect["stage"], defect["error"], "file text" in str(defect)) == (stage, "KeyError", False)
    assert any(frame.startswith("test_defects.py:") for frame in defect["stack"])


def test_a_value_that_json_cannot_carry_costs_its_file(scratch, monkeypatch):
    def place(_at, parsed):
        return named(parsed, "\ud800") if parsed.name == "bad" else parsed

    assert scan_with(scratch, monkeypatch, place=place)[:2] == (["good", "other"], ["internal-error"])


def test_an_escape_for_half_a_surrogate_pair_loads():
    text = agent(description='"x \\U0000d800"', extra="#\t")
    assert HOSTS["deepagents"].parser(text.encode()).agent.description == "x \ufffd"
