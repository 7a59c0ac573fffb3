"""One view of a whole project: its packages, plugins and collections."""

import json
import shutil
import sys
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subagentd.answers.table import QUERIES
from subagentd.config import Config
from subagentd.engine.engine import Engine
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.local import Local
from subagentd.protocol.messages import ListParams
from tests.support.engine import SteppedEngine
from tests.support.scratch import IN_MEMORY, Scratch, agent, role

NAMELESS = "---\ndescription: Finds files\n---\n"
PLUGIN = {"kit/.claude-plugin/plugin.json": {"name": "kit"}, "kit/agents/k.md": agent("k")}
COLLECTION = {".subagentd.toml": 'collections = [{ path = "team", host = "claude" }]', "team/t.md": agent("t")}


@pytest.fixture
def files(scratch):
    return lambda tree: [scratch.write(f"ws/{path}", text) for path, text in tree.items()]


def test_each_definition_is_in_its_own_unit_and_comes_once(scratch, files):
    files({".claude/agents/a.md": agent(), "web/.claude/agents/a.md": agent(), **PLUGIN, **COLLECTION})
    scratch.write("home/.claude/agents/u.md", agent("u"))
    listing = Local().list(workspace="web", project=True)
    units = [(one.name, scratch.relative(one.unit)) for one in listing.definitions]
    assert units == [("a", "ws"), ("a", "ws/web"), ("kit:k", "ws/kit"), ("t", "ws/team"), ("u", None)]
    assert listing.shadowed == []


def test_a_package_is_judged_with_what_it_inherits(scratch, files):
    files(
        {
            ".opencode/agents/a.md": agent(),
            "web/.opencode/agents/a.md": agent(),
            "web/.opencode/agents/b.md": agent("b"),
        }
    )

    def verdicts():
        nested = (one for one in Local().list(workspace=".", project=True).definitions if one.unit.endswith("web"))
        return {one.name: one.verdicts["opencode"].outcome for one in nested}

    assert verdicts() == {"a": "merged", "b": "loads"}
    files({".opencode/agents/z.md": agent("z", extra="color: blue")})
    assert verdicts() == {"a": "merged", "b": "blocked"}


def calls_for_a_check(paths):
    with Scratch(IN_MEMORY) as scratch:
        for number, path in enumerate(paths):
            scratch.write(f"ws/{path}", "\n" * (number % 2) + agent("same", extra="tools: Read"))
        calls = count()
        sys.setprofile(lambda *_: next(calls))
        try:
            assert Local(Config()).check([scratch.workspace], workspace=scratch.workspace).files == len(paths)
        finally:
            sys.setprofile(None)
        return next(calls)


@pytest.mark.parametrize("place", [".claude/agents/{}.md", "p{}/.claude/agents/a.md"])
def test_a_check_is_linear_among_namesakes_with_fixes(place):
    _warm, small, medium, large = (calls_for_a_check(list(map(place.format, range(size)))) for size in (2, 30, 60, 120))
    assert large - medium < 2.02 * (medium - small)


def test_a_package_takes_none_of_the_other_root_agents(scratch, files):
    files({f".claude/agents/r{number}.md": agent(f"r{number}") for number in range(20)})
    files({"web/.claude/agents/r0.md": agent("r0")})
    _, nested = Local().project(workspace=".").views.values()
    assert sorted(map(scratch.relative, filter(None, nested.index.records))) == [
        "ws/.claude/agents/r0.md",
        "ws/web/.claude/agents/r0.md",
    ]


@pytest.mark.parametrize("path", ["web/.claude/agents/n.md", "new/.claude/agents/n.md", "kit/agents/n.md", "team/n.md"])
def test_unsaved_text_is_judged_in_its_own_unit(scratch, files, path):
    files({"web/.claude/agents/a.md": agent(), **PLUGIN, **COLLECTION})
    local, view = Local(), {"workspace": ".", "project": True}
    result = local.validate(path, agent("n", extra="modle: x"), **view)
    assert [(one.host, one.code) for one in result.diagnostics] == [("claude", "unknown-field")]
    assert scratch.relative(result.definitions[0].unit) == f"ws/{path.partition('/')[0]}"
    assert local.fields(path, **view).host == "claude"


def test_the_config_also_counts_in_a_repository_inside_the_project(scratch, files):
    path, text = "sub/.claude/agents/a.md", agent(extra="modle: x")
    files({".git/HEAD": "", "sub/.git/HEAD": "", path: text, "agents/b.agent.md": agent("b")})
    local, view = Local(), {"workspace": ".", "project": True, "sync": True}

    def ignored():
        answers = local.list(**view), local.validate(path, text, **view)
        return [(one.code, one.ignored) for answer in answers for one in answer.diagnostics]

    codes = ["unchecked", "unknown-field", "unknown-field"]
    assert ignored() == [(code, False) for code in codes]
    files({".subagentd.toml": 'ignore = ["unchecked", "unknown-field"]'})
    assert ignored() == [(code, True) for code in codes]
    assert scratch.run("check", ".", "--fix").returncode == 0
    assert (scratch.workspace / path).read_text() == text


def test_explain_finds_a_file_or_a_name_in_another_unit(scratch, files):
    files({"web/opencode.json": {"model": "a/b"}, **PLUGIN})
    assert "reads web/opencode.json as settings" in scratch.run("explain", "web/opencode.json").stdout
    assert "loads kit/agents/k.md (plugin) as kit:k" in scratch.run("explain", "k").stdout


def test_a_subscriber_hears_of_nested_saves_and_of_a_new_package(scratch, files, start):
    files({"web/.claude/agents/a.md": agent("a", "one")})
    daemon = start()
    follower = daemon.follow(project=True)
    scratch.save("ws/web/.claude/agents/a.md", agent("a", "two"))
    follower.reaches(a="two")
    files({"api/.claude/agents/b.md": agent("b", "new")})
    daemon.call("list", project=True, sync=True)
    follower.reaches(a="two", b="new")


def test_files_that_no_tool_reads_fail_a_strict_check_until_they_are_dealt_with(scratch, files):
    files({".github/agents/a.agent.md": agent(), ".gemini/agents/_parked.md": agent("parked")})
    files({"agents/b.agent.md": agent("b"), ".agents/agents/c.md": agent("c"), "blog/post.md": "---\ntitle: a\n---"})

    def unchecked(*words):
        found = scratch.json("check", *words)["diagnostics"]
        return [
            scratch.relative(one["path"]) for one in found if one["severity"] != "info" and one["code"] != "inactive"
        ]

    assert unchecked(".") == unchecked() == ["ws/.agents/agents/c.md", "ws/agents/b.agent.md"]
    assert [scratch.run("check", ".", *flags).returncode for flags in ((), ("--strict",))] == [0, 1]
    files({".subagentd.toml": 'exclude = [".agents/"]\ncollections = [{ path = "agents", host = "copilot" }]'})
    assert unchecked(".") == []


FOLDERS = st.sampled_from(["", "web/", "web/deep/", "api/"])
TEXTS = st.sampled_from([None, agent(), agent("b"), agent(extra="color: blue"), agent(extra="modle: x"), NAMELESS])
PLACES = [".claude/agents/a.md", ".claude/agents/b.md", ".opencode/agents/a.md", ".opencode/agents/b.md", "agents/a.md"]
CHANGES = st.one_of(
    st.tuples(FOLDERS, st.sampled_from([*PLACES, ".github/agents/a.md"]), TEXTS),
    st.tuples(FOLDERS, st.just(".codex/agents/a.toml"), st.sampled_from([None, role()])),
    st.tuples(FOLDERS, st.just(".claude-plugin/plugin.json"), st.sampled_from([None, '{"name": "kit"}', "{"])),
    st.tuples(FOLDERS, st.just("opencode.json"), st.sampled_from([None, '{"permission": "deny"}', "{"])),
    st.tuples(FOLDERS, st.just(".claude"), st.none()),
    st.tuples(
        st.just(""), st.just(".subagentd.toml"), st.sampled_from([None, 'hosts = ["claude"]', 'exclude = ["web"]'])
    ),
)


@settings(max_examples=max(settings().max_examples // 8, 12))
@given(st.lists(st.lists(CHANGES, min_size=2, max_size=6), min_size=2, max_size=3))
def test_after_any_changes_it_equals_a_cold_scan(rounds):
    with Scratch() as scratch:
        spec = ViewSpec(workspace=str(scratch.workspace), env=(("HOME", str(scratch.home)),), project=True)
        options = DaemonOptions(system_root=str(scratch / "system"))

        def listing(engine):
            engine.publish(None)
            return json.loads(QUERIES["list"](engine.views[spec], ListParams())) | {"revision": 0}

        live = SteppedEngine(options)
        for changes in rounds:
            for folder, place, text in changes:
                shutil.rmtree(path := scratch / f"ws/{folder}{place}", ignore_errors=True)
                path.unlink(missing_ok=True) if text is None else scratch.write(path, text)
            live.catch_up(live.open(spec), None)
            (cold := Engine(options)).open(spec)
            assert listing(live) == listing(cold)
        live.close(spec)
        assert (len(live.cache), live.cache.parses.defects.take()) == (0, [])


@pytest.mark.parametrize("place", [".claude/agent", ".github/subagents", ".cursor/agent", ".qwen/sub-agents"])
def test_a_file_in_a_folder_that_people_take_for_the_agents_folder_is_misplaced(files, place):
    files({f"{place}/a.md": agent(), ".github/agents/b.md": agent("b")})
    (lost,) = Local().list(workspace=".", project=True).unloaded
    assert {verdict.code for verdict in lost.verdicts.values()} == {"misplaced"}
