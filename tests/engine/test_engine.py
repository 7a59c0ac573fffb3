"""The engine's invariants, with the clock and the hints in the test's hands."""

import gc
import os
import sys

import pytest
from msgspec.structs import replace

from subagentd import limits
from subagentd.engine.debounce import DEBOUNCE_SECONDS
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.vfs import syscalls
from subagentd.vfs.parse_cache import ParseCache
from tests.support.engine import SteppedEngine
from tests.support.scratch import CLAUDE, IN_MEMORY, USER, VTCODE, Scratch, agent


class Bench:
    def __init__(self, scratch):
        self.scratch = scratch
        self.engine = SteppedEngine(DaemonOptions(system_root=str(scratch / "system")))
        self.parses = self.engine.cache.parses
        self.now = 1.0

    def open(self, host="all", workspace="ws"):
        env = (("HOME", str(self.scratch.home)),)
        view = self.engine.open(ViewSpec(host=host, workspace=str(self.scratch / workspace), env=env))
        self.engine.publish(self.now)
        return view

    def step(self, *hints, after=0):
        self.now += after
        self.engine.cache.hint([str(self.scratch / hint) for hint in hints])
        events = (event for change in self.engine.publish(self.now) for event in change.new.events_since(change.old))
        return [event.type for event in events]


@pytest.fixture
def bench(scratch):
    return Bench(scratch)


def calls_for_one_edit(files, folders):
    with Scratch(IN_MEMORY) as scratch:
        for number in range(files):
            for folder in folders:
                scratch.write(f"{folder}/{number}.md", agent(f"a{number}", extra="modle: x"))
        bench = Bench(scratch)
        bench.open()
        scratch.write(f"{folders[0]}/1.md", agent("a1", "edited"))
        calls = []
        sys.setprofile(lambda _frame, kind, _argument: calls.append(kind))
        try:
            assert set(bench.step(f"{folders[0]}/1.md")) == {"updated", "diagnostics"}
        finally:
            sys.setprofile(None)
        return len(calls)


@pytest.mark.parametrize(
    "folders",
    [[CLAUDE], ["ws/.github/agents", CLAUDE], ["ws/.opencode/agents", "home/.config/opencode/agents"]],
    ids=["names", "ids", "merging"],
)
def test_one_edit_takes_the_same_work_among_100_files_or_2000(folders):
    calls_for_one_edit(2, folders)  # so that neither count includes filling a cache
    assert calls_for_one_edit(2000, folders) < 1.1 * calls_for_one_edit(100, folders)


def test_unchanged_bytes_are_never_parsed_again(bench, scratch):
    file = scratch.write(f"{USER}/a.md", agent())
    bench.open()
    assert bench.parses.count == 1
    bench.open(workspace="home")
    bench.open("claude")
    scratch.save(f"{USER}/a.md", agent())
    assert bench.step(f"{USER}/a.md") == []
    file.rename(scratch / "away")
    bench.step(f"{USER}/a.md")
    (scratch / "away").rename(scratch / f"{USER}/b.md")
    bench.step(f"{USER}/b.md")
    bench.engine.sweep(bench.now)
    assert bench.parses.count == 1


def test_a_hint_says_nothing_of_what_happened(bench, scratch):
    scratch.write(f"{VTCODE}/a.md", agent())
    bench.open()
    assert bench.step(f"{VTCODE}/a.md", f"{VTCODE}/never.md", VTCODE, "ws", after=1) == []


def test_a_snapshot_never_changes(bench, scratch):
    scratch.write(f"{VTCODE}/a.md", agent("a", "one"))
    before = bench.open().snapshot
    scratch.write(f"{VTCODE}/a.md", agent("a", "two"))
    scratch.write(f"{VTCODE}/b.md", agent("b"))
    bench.step(VTCODE)
    assert [entry.definition.description for entry in before.entries()] == ["one"]


@pytest.mark.parametrize("halfway", [None, "", "---\nname: a\ndesc"])
def test_a_file_in_mid_save_is_debounced_and_a_finished_save_is_published_at_once(bench, scratch, halfway):
    file = scratch.write(f"{VTCODE}/a.md", agent("a", "one"))
    scratch.write(f"{USER}/a.md", agent("a", "user"))
    bench.open()
    file.unlink() if halfway is None else file.write_text(halfway)
    assert bench.step(file) == []
    file.write_text(agent("a", "two"))
    assert bench.step(file, after=0.01) == ["updated"]


def test_a_debounce_ends_with_a_second_look_and_is_never_extended(bench, scratch):
    file = scratch.write(f"{VTCODE}/a.md", agent("a", "one"))
    bench.open()
    file.write_text("")
    bench.step(file)
    file.write_text(agent("a", "two"))
    assert bench.step(after=2 * DEBOUNCE_SECONDS) == ["updated"]
    heard = []
    for number in range(3):
        file.write_text(f"broken {number}")
        heard.append(bench.step(file, after=0.6 * DEBOUNCE_SECONDS))
    assert heard == [[], [], ["removed", "unloaded", "diagnostics"]]


def test_a_rename_is_one_step_and_delays_no_other_name(bench, scratch):
    file = scratch.write(f"{VTCODE}/a.md", agent("a"))
    bench.open()
    assert bench.step(file, file.rename(file.with_name("b.md"))) == []
    assert bench.step(scratch.write(f"{VTCODE}/c.md", agent("c"))) == ["added"]
    assert bench.step(after=2 * DEBOUNCE_SECONDS) == ["removed", "added"]


def test_settings_in_mid_save_are_not_believed(bench, scratch):
    scratch.write(f"{CLAUDE}/a.md", agent())
    denial = {"permissions": {"deny": ["Agent(a)"]}}
    settings = scratch.write("ws/.claude/settings.json", denial)
    bench.open("claude")
    settings.write_text("")
    assert bench.step(settings) == []
    scratch.write("ws/.claude/settings.json", denial)
    assert bench.step(after=2 * DEBOUNCE_SECONDS) == []


@pytest.mark.parametrize("also", ["", '[agents.lost]\nconfig_file = "lost.toml"'])
def test_an_agent_that_mended_settings_declare_comes_unblocked(bench, scratch, also):
    scratch.write("home/r.toml", 'developer_instructions = "x"')
    settings = scratch.write("home/.codex/config.toml", "model = ")
    view = bench.open("codex")
    settings.write_text(f'{also}\n[agents.r]\ndescription = "d"\nconfig_file = "../r.toml"')
    assert bench.step(settings) == []
    assert "added" in bench.step(after=2 * DEBOUNCE_SECONDS)
    assert view.snapshot.names.get("r")[0].definition.verdicts["codex"].outcome == "loads"
    assert bench.step(after=2 * DEBOUNCE_SECONDS) == []


def test_a_file_that_was_fresh_is_read_again_though_its_stamp_is_the_same(bench, scratch, monkeypatch):
    real_look = syscalls.stat_path
    monkeypatch.setattr(
        syscalls, "stat_path", lambda entry: replace(real_look(entry), stamp=0, fresh=True)
    )  # a coarse clock
    file = scratch.write(f"{VTCODE}/a.md", agent("a", "one"))
    bench.open()
    file.write_text(agent("a", "two"))
    assert (bench.engine.sweep(bench.now), bench.step()) == (1, ["updated"])


def test_an_overfull_folder_recovers(bench, scratch, monkeypatch):
    monkeypatch.setattr(limits, "FOLDER_ENTRIES", 5)
    scratch.write(f"{CLAUDE}/a.md", agent())
    bench.open("claude")
    clutter = [scratch.write(f"{CLAUDE}/deep/{number}", "") for number in range(9)]
    assert bench.step(f"{CLAUDE}/deep") + bench.step(after=1) == ["removed", "diagnostics"]
    for file in clutter[2:]:
        file.unlink()
    assert sorted(bench.step(*clutter) + bench.step(after=1)) == ["added", "diagnostics"]


def test_closing_a_view_releases_its_nodes_watches_and_parses_without_the_collector(bench, scratch):
    scratch.write(f"{CLAUDE}/a.md", agent())
    scratch.write("ws/.claude/settings.json", {})
    gc.disable()
    try:
        bench.engine.close(bench.open().spec)
        assert (len(bench.engine.cache), dict(bench.engine.cache.folders), len(bench.parses)) == (0, {}, 0)
    finally:
        gc.enable()


def test_a_defect_in_a_parser_costs_one_file():
    assert ParseCache().parse(lambda data: 1 / 0, b"").code == "internal-error"


def test_absent_unreadable_and_invalid_are_three_states(bench, scratch):
    scratch.write(f"{CLAUDE}/invalid.md", "---\n[\n---\n")
    scratch.link(f"{CLAUDE}/dangling.md", "nowhere")
    os.mkfifo(scratch / f"{CLAUDE}/pipe.md")
    found = {os.path.basename(one.path): one.code for one in bench.open().snapshot.all_diagnostics()}
    assert found == {"invalid.md": "syntax", "dangling.md": "broken-link", "pipe.md": "unreadable"}


def test_a_file_with_another_suffix_is_judged_again_when_its_twin_comes_or_goes(scratch, bench):
    other = str(scratch.write(f"{CLAUDE}/a.markdown", agent()))
    view = bench.open("claude")

    def severities():
        bench.step(f"{CLAUDE}/a.md")
        bench.step(after=2 * DEBOUNCE_SECONDS)
        return [one.severity for one in view.snapshot.diagnostics.get(other)]

    assert severities() == ["error"]
    twin = scratch.write(f"{CLAUDE}/a.md", agent())
    assert severities() == ["warning"]
    twin.unlink()
    assert severities() == ["error"]
