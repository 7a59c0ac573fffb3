"""Random file operations, with hints dropped, repeated and reordered. Every view must end up equal to a cold scan."""

import json
import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import PurePath

import msgspec
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from subagentd.answers.listing import listing_members
from subagentd.answers.validation import validate
from subagentd.engine.engine import Engine
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.protocol.messages import ValidateParams
from tests.support.engine import SteppedEngine
from tests.support.samples import Samples, all_samples
from tests.support.scratch import CLAUDE, USER, Scratch, agent
from tests.support.wire import Copy

SAMPLES = all_samples()
SHARED = Samples(
    agents={
        f"{folder}/{name}": [
            agent("a", "one"),
            agent("b", "two"),
            agent("a:b"),
            agent("a", extra="tools: Read"),
            agent("b", extra="tools: Agent(a)\nhooks: {Stop: [{hooks: [{type: command, command: bin/x}]}]}"),
            agent("a", "a: b"),
            "---\nname: a\n---",
        ]
        for folder in (CLAUDE, f"{CLAUDE}/x", USER, "store")
        for name in ("1.md", "1.markdown")
    },
    settings={
        "ws/.subagentd.toml": ["", 'exclude = [".claude/x"]', 'ignore = ["syntax"]', "ignore = ["],
        "ws/bin/x": [""],
    },
)
"""In every run, since several hosts read these folders."""
HALF_SAVED = ["", "---\nname: a\n", "{"]
views = st.integers(0, 2)


def listing(view):
    return json.loads(b"{%b}" % b"".join(listing_members(view.snapshot, prompts=False)))


class Machine(RuleBasedStateMachine):
    """Each run is about one host's files and its neighbour's, in their own views and the merged one."""

    host: str

    def __init__(self):
        super().__init__()
        self.scratch = Scratch()
        self.site = DaemonOptions(system_root=str(self.scratch / "system"))
        self.specs = []
        self.cold_scans = {}
        """Of the disk as it is now."""

    @initialize(neighbour=st.sampled_from(sorted(SAMPLES)), populated=st.booleans())
    def begin(self, neighbour, populated):
        own, other = SAMPLES[self.host], SAMPLES[neighbour]
        self.texts = SHARED.agents | SHARED.settings | other.agents | other.settings | own.agents | own.settings
        self.files = st.sampled_from(sorted(own.agents | own.settings)) | st.sampled_from(sorted(self.texts))
        parents = {str(parent) for path in self.texts for parent in PurePath(path).parents} - {"."}
        self.folders = st.sampled_from(sorted({*parents, "ws/.git"}))
        for path in (own.agents | own.settings) if populated else ():
            self.scratch.write(path, self.texts[path][0])
        env = (("HOME", str(self.scratch.home)),)
        hosts = ("all", self.host, neighbour)
        self.specs = [ViewSpec(host=host, workspace=str(self.scratch.workspace), env=env) for host in hosts]
        self.engine = SteppedEngine(self.site)
        self.now = 1.0
        self.hints = []
        self.lost = False
        self.mirrors = {}
        for spec in self.specs:
            self.open(spec)

    def open(self, spec):
        view = self.engine.open(spec)
        self.engine.publish(self.now)
        self.mirrors[spec] = Copy(listing(view)), view.snapshot

    def entries(self):
        """Each entry by its real path, as the kernel would name it in an event."""
        found = {}
        for folder, subfolders, plain in os.walk(self.scratch.root):
            for name in subfolders + plain:
                status = os.lstat(path := f"{folder}/{name}")
                found[path] = status.st_ino, os.path.islink(path) and os.readlink(path)
        return found

    def change(self, operation, *touched):
        """Only watched folders give hints, as with the real watcher."""
        before, watched = self.entries(), set(self.engine.cache.folders)
        with suppress(OSError):
            operation()
        self.cold_scans.clear()
        changed = {path for path, _ in before.items() ^ self.entries().items()}
        changed |= {os.path.realpath(self.scratch / path) for path in touched}
        self.hints += sorted(path for path in changed if os.path.dirname(path) in watched)

    def draw_file(self, data):
        path = data.draw(self.files)
        return path, data.draw(st.sampled_from(self.texts[path] * 2 + HALF_SAVED))

    def draw_pair(self, data):
        return data.draw(st.tuples(self.files, self.files) | st.tuples(self.folders, self.folders))

    @rule(data=st.data(), count=st.integers(1, 4))
    def write(self, data, count):
        for path, text in [self.draw_file(data) for _ in range(count)]:
            self.change(partial(self.scratch.write, path, text), path)

    @rule(data=st.data())
    def remove(self, data):
        target = self.scratch / data.draw(self.files | self.folders)
        self.change(lambda: shutil.rmtree(target) if target.is_dir() and not target.is_symlink() else target.unlink())

    @rule(data=st.data())
    def rename(self, data):
        old, new = self.draw_pair(data)
        self.change(lambda: (self.scratch / old).rename(self.scratch / new))

    @rule(data=st.data())
    def link(self, data):
        path, target = self.draw_pair(data)
        (self.scratch / "draft-link").unlink(missing_ok=True)
        self.change(lambda: self.scratch.link(path, self.scratch / target))

    @rule(chance=st.randoms(use_true_random=False), fate=st.sampled_from(["deliver", "deliver", "repeat", "drop"]))
    def pass_some_hints(self, chance, fate):
        chance.shuffle(self.hints)
        cut = chance.randint(0, len(self.hints))
        if fate == "drop":
            self.lost |= cut > 0
        else:
            self.engine.cache.hint(self.hints[:cut])
            self.tick(0.03)
        self.hints = self.hints if fate == "repeat" else self.hints[cut:]

    @rule(at=views)
    def reopen(self, at):
        self.engine.close(self.specs[at])
        self.open(self.specs[at])

    @rule(at=views, data=st.data())
    def validating_changes_nothing(self, at, data):
        path, text = self.draw_file(data)
        view = self.engine.views[self.specs[at]]
        validate(view, ValidateParams(path=str(self.scratch / path), text=text))
        assert self.engine.publish(self.now) == []

    @rule(at=views)
    def mirror_catches_up(self, at):
        view = self.engine.views[self.specs[at]]
        copy, last_sent = self.mirrors[view.spec]
        if view.snapshot is not last_sent:
            copy.apply(view.snapshot.revision, json.loads(msgspec.json.encode(view.snapshot.events_since(last_sent))))
        self.mirrors[view.spec] = copy, view.snapshot
        assert copy.equals(listing(view))

    @rule(at=views)
    def sync_needs_no_hints(self, at):
        self.engine.catch_up(self.engine.views[self.specs[at]], self.now)
        self.wait_out_debouncing()
        self.assert_equals_cold_scan(self.specs[at])

    @rule()
    def the_disk_goes_quiet(self):
        """Hints alone must do, unless one was lost."""
        self.engine.cache.hint(self.hints)
        if self.lost:
            self.engine.sweep(self.now)
        self.hints, self.lost = [], False
        self.wait_out_debouncing()
        for at, spec in enumerate(self.specs):
            self.assert_equals_cold_scan(spec)
            self.mirror_catches_up(at)

    def tick(self, seconds):
        self.engine.publish(self.now)
        self.now += seconds
        self.engine.publish(self.now)

    def wait_out_debouncing(self):
        self.tick(0.1)
        while self.engine.deadline:
            self.tick(0.1)

    def assert_equals_cold_scan(self, spec):
        if spec not in self.cold_scans:
            cold = Engine(self.site)
            view = cold.open(spec)
            cold.publish(None)
            self.cold_scans[spec] = listing(view), view.snapshot.counts
        live = self.engine.views[spec]
        assert (listing(live) | {"revision": 1}, live.snapshot.counts) == self.cold_scans[spec]
        assert self.engine.cache.parses.defects.take() == []

    def teardown(self):
        with self.scratch:
            if not self.specs:
                return
            self.the_disk_goes_quiet()
            for spec in self.specs:
                self.engine.close(spec)
            cache = self.engine.cache
            assert (len(cache), cache.files, dict(cache.folders)) == (0, 0, {})


@pytest.mark.parametrize("host", SAMPLES)
def test_every_view_converges(host):
    effort = settings(max_examples=max(settings().max_examples // 20, 20), stateful_step_count=40)
    if effort.derandomize:  # shrinking takes five minutes, so only the deep profile does it
        effort = settings(effort, phases=[Phase.generate])
    run_state_machine_as_test(type("Machine", (Machine,), {"host": host}), settings=effort)
