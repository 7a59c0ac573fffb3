"""Random file operations, with hints dropped, repeated and reordered. Every view must end up equal to a cold scan."""

import json
import os
import shutil
from contextlib import suppress

import msgspec
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from subagentd.answers.listing import listing_members
from subagentd.answers.validation import validate
from subagentd.engine.engine import Engine
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.protocol.messages import ValidateParams
from tests.support.scratch import CLAUDE, CODEX, DEEPAGENTS, USER, VTCODE, Scratch, agent, role
from tests.support.wire import Copy

PLUGIN = "ws/.vtcode/plugins/p"
FOLDERS = [
    VTCODE,
    CLAUDE,
    f"{CLAUDE}/x",
    USER,
    f"{DEEPAGENTS}/a",
    f"{DEEPAGENTS}/b",
    "store",
    f"{PLUGIN}/agents",
    CODEX,
]
SETTINGS = {
    "ws/.claude/settings.json": ['{"permissions": {"deny": ["Agent(a)"]}}', "{}", "{"],
    "home/.codex/config.toml": ['[projects."{root}/ws"]\ntrust_level = "trusted"', '[agents.a]\ndescription = "d"'],
    "ws/.codex/config.toml": ['[agents.b]\nconfig_file = "agents/1.toml"', "[agents.a]"],
    f"{PLUGIN}/.vtcode-plugin/plugin.json": ['{"name": "p"}', '{"name": "q", "agents": ["../../../../store/1.md"]}'],
}
names = st.sampled_from("ab")
folders = st.sampled_from([*FOLDERS, "ws/.claude", "ws/.vtcode", "ws/.git", "ws", "home", DEEPAGENTS, PLUGIN])
files = st.builds("{}/{}".format, st.sampled_from(FOLDERS), st.sampled_from(["1.md", "2.md", "AGENTS.md"]))
roles = st.sampled_from([f"{CODEX}/1.toml", f"{CODEX}/2.toml", "home/.codex/agents/1.toml"])
texts = st.builds(agent, names | st.just("a:b"), st.sampled_from(["one", "two", "a: b"])) | st.sampled_from(
    ["", "---\nname: a\n---"]
)
toml = st.builds(role, names, st.sampled_from(["one", "two"])) | st.just('name = "a"\ndeveloper_instructions = "i"')


def listing(view):
    return json.loads(b"{%b}" % b"".join(listing_members(view.snapshot, prompts=False)))


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = Scratch()
        self.site = DaemonOptions(system_root=str(self.scratch / "system"))
        env = (("HOME", str(self.scratch.home)),)
        hosts = ("all", "vtcode", "claude", "codex", "deepagents")
        self.specs = [ViewSpec(host=host, workspace=str(self.scratch.workspace), env=env) for host in hosts]
        self.engine = Engine(self.site)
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
        changed = {path for path, _ in before.items() ^ self.entries().items()}
        changed |= {os.path.realpath(self.scratch / path) for path in touched}
        self.hints += sorted(path for path in changed if os.path.dirname(path) in watched)

    @rule(path=files, text=texts)
    def write(self, path, text):
        self.change(lambda: self.scratch.write(path, text), path)

    @rule(path=roles, text=toml)
    def write_role(self, path, text):
        self.change(lambda: self.scratch.write(path, text), path)

    @rule(choice=st.sampled_from([(path, text) for path, options in SETTINGS.items() for text in options]))
    def write_settings(self, choice):
        self.change(lambda: self.scratch.write(*choice), choice[0])

    @rule(path=files | roles | folders | st.sampled_from(sorted(SETTINGS)))
    def remove(self, path):
        target = self.scratch / path
        self.change(lambda: shutil.rmtree(target) if target.is_dir() and not target.is_symlink() else target.unlink())

    @rule(pair=st.tuples(files, files) | st.tuples(folders, folders))
    def rename(self, pair):
        self.change(lambda: (self.scratch / pair[0]).rename(self.scratch / pair[1]))

    @rule(pair=st.tuples(files, files) | st.tuples(folders, folders))
    def link(self, pair):
        (self.scratch / "draft-link").unlink(missing_ok=True)
        self.change(lambda: self.scratch.link(pair[0], self.scratch / pair[1]))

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

    @rule(at=st.integers(0, 4))
    def reopen(self, at):
        self.engine.close(self.specs[at])
        self.open(self.specs[at])

    @rule(at=st.integers(0, 4), path=files | roles | st.sampled_from(sorted(SETTINGS)), text=texts | toml)
    def validating_changes_nothing(self, at, path, text):
        view = self.engine.views[self.specs[at]]
        validate(view, ValidateParams(path=str(self.scratch / path), text=text))
        assert self.engine.publish(self.now) == []

    @rule(at=st.integers(0, 4))
    def mirror_catches_up(self, at):
        view = self.engine.views[self.specs[at]]
        copy, heard = self.mirrors[view.spec]
        if view.snapshot is not heard:
            copy.apply(view.snapshot.revision, json.loads(msgspec.json.encode(view.snapshot.events_since(heard))))
        self.mirrors[view.spec] = copy, view.snapshot
        assert copy.equals(listing(view))

    @rule(at=st.integers(0, 4))
    def sync_needs_no_hints(self, at):
        self.engine.catch_up(self.engine.views[self.specs[at]], self.now)
        self.wait_out_holds()
        self.assert_equals_cold_scan(self.specs[at])

    @rule()
    def the_disk_goes_quiet(self):
        """Hints alone must do, unless one was lost."""
        self.engine.cache.hint(self.hints)
        if self.lost:
            self.engine.sweep(self.now)
        self.hints, self.lost = [], False
        self.wait_out_holds()
        for at, spec in enumerate(self.specs):
            self.assert_equals_cold_scan(spec)
            self.mirror_catches_up(at)

    def tick(self, seconds):
        self.engine.publish(self.now)
        self.now += seconds
        self.engine.publish(self.now)

    def wait_out_holds(self):
        self.tick(0.1)
        while self.engine.deadline:
            self.tick(0.1)

    def assert_equals_cold_scan(self, spec):
        cold = Engine(self.site)
        view = cold.open(spec)
        cold.publish(None)
        live = self.engine.views[spec]
        assert listing(live) | {"revision": 1} == listing(view)
        assert live.snapshot.counts == view.snapshot.counts

    def teardown(self):
        with self.scratch:
            self.the_disk_goes_quiet()
            for spec in self.specs:
                self.engine.close(spec)
            cache = self.engine.cache
            assert (len(cache), cache.files, dict(cache.folders)) == (0, 0, {})


TestMachine = Machine.TestCase
TestMachine.settings = settings(max_examples=max(settings().max_examples // 4, 80), stateful_step_count=40)
