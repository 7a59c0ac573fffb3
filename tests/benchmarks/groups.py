"""The table's rows and targets, in groups that can be run alone. How each figure is taken is left to `measures`."""

import sys
import tempfile
import time
from contextlib import ExitStack
from functools import cached_property, partial
from statistics import median

from subagentd.catalog import TITLES
from subagentd.hosts import HOSTS
from tests.benchmarks import measures, peers, under_load
from tests.benchmarks.measures import in_turns, percentile_99, round_trips, saves, timed
from tests.benchmarks.workload import Workload, repository
from tests.support.daemon import Daemon
from tests.support.scratch import COMMAND, Scratch, agent

HEADLINES = ("idle", "save", "first_scan", "large_check", "small_check")
_UNDER_LOAD = ("noise", "latin1", "beside_scan", "beside_validate")
GROUPS = (*HEADLINES, "saves", "after_quiet", *_UNDER_LOAD, "scans", "queries", "packages", "diff", "memory")
BORROWERS = [name for name, host in HOSTS.items() if "claude" in host.borrows]


class Benchmark(ExitStack):
    def __init__(self, row, corpus, *, quick):
        super().__init__()
        self.row = row
        self.corpus = corpus
        self.versions = {}
        self._quick = quick
        self._shared = {}

    def samples(self, full):
        return max(1, full // 5) if self._quick else full

    def scratch(self):
        return self.enter_context(Scratch(tempfile.gettempdir()))

    def new(self, size, **options):
        return Workload(self.scratch(), size, self.corpus, **options)

    def shared(self, size, **options):
        if (key := (size, *options.items())) not in self._shared:
            self._shared[key] = self.new(size, **options)
        return self._shared[key]

    def serving(self, size):
        return Daemon(self.shared(size).scratch, sweep=None)

    def watching(self, workload, settle=None):
        self.versions["Watchman"] = peers.watchman_version()
        return peers.watchman(workload, settle)

    def watchman_median(self, settle):
        with self.watching(workload := self.new(1000), settle) as listener:
            return median(saves(workload, listener, count=self.samples(150)))

    @cached_property
    def watchman(self):
        return self.watchman_median(None)

    @cached_property
    def full_reload(self):
        """A function that times one."""
        self.versions["deepagents-code"], reload = peers.deepagents_loader(self.scratch().root)
        return partial(timed, partial(reload, self.shared(1000, folder_each=True).folder))

    def idle(self):
        cases = {
            "1,000 files": self.new(1000),
            "10,000 files": self.new(10_000),
            "a folder per agent": self.new(1000, folder_each=True),
        }
        with ExitStack() as running:
            daemons = [running.enter_context(Daemon(workload.scratch, sweep=None)) for workload in cases.values()]
            for daemon in daemons:
                daemon.follow()
            time.sleep(6)  # the timers that follow any work
            with measures.cpu_percent(*daemons) as waiting:
                time.sleep(self.samples(60))
            for label, daemon, cpu in zip(cases, daemons, waiting, strict=True):
                self.row(f"Idle CPU, {label}", cpu + measures.rare_sweep_percent(daemon), "allowed", 0.02, 1, "%")

    def save(self):
        with self.serving(1000) as daemon, self.watching(theirs := self.new(1000)) as listener:
            sides = (self.shared(1000), daemon.follow().wire), (theirs, listener)
            ours, peer = in_turns(self.samples(300), *(lambda side=side: saves(*side, count=1)[0] for side in sides))
        self.row("Save to event, median", ours, "Watchman", peer, 0.1)

    def first_scan(self):
        scan, reload = partial(measures.first_scan, self.shared(1000)), self.full_reload
        time.sleep(2)  # so that no file counts as just written
        ours, theirs = in_turns(self.samples(15), scan, reload)
        self.row("First scan, one host in use", ours, "full reload", theirs, 0.35)

    def large_check(self):
        tree = repository(self.scratch(), 1, 0, self.corpus)
        self.versions["agnix"], agnix = peers.agnix(self.scratch().root)
        sides = partial(measures.check, tree, 1000), partial(measures.agnix_check, tree, 1000, agnix)
        ours, theirs = in_turns(self.samples(5), *sides)
        self.row("`subagentd check .`, 1,000 files", ours, "agnix", theirs, 0.1)

    def small_check(self):
        tree = repository(self.scratch(), 1, 0, self.corpus, agents=30)
        sides = [partial(measures.check, tree, 30, command) for command in (COMMAND, peers.release_0_2())]
        in_turns(1, *sides)  # so that both have their bytecode
        ours, theirs = in_turns(self.samples(31), *sides)
        self.row("`subagentd check .`, 30 files", ours, "release 0.2", theirs, 0.6)

    def saves(self):
        with self.serving(1000) as daemon:
            ours = saves(self.shared(1000), daemon.follow().wire, count=self.samples(600))
        with self.serving(10_000) as daemon:
            large = saves(self.shared(10_000), daemon.follow().wire, count=150)
        with self.serving(1000) as daemon:
            crowd = saves(self.shared(1000), *(daemon.follow().wire for _ in range(100)), count=150)
        self.row("The same, against a tuned peer", median(ours), "Watchman, `settle` 1", self.watchman_median(1))
        self.row("The same, 99th percentile", percentile_99(ours), "Watchman's median", self.watchman, 1)
        self.row("The same, 10,000 files", median(large), "1,000 files", median(ours), 2)
        self.row("The same, at the last of 100 subscribers", median(crowd), "Watchman, with one", self.watchman, 1)

    def after_quiet(self):
        """Many daemons share the waiting."""
        with ExitStack() as running:
            ours = [
                (workload := self.new(1000), running.enter_context(Daemon(workload.scratch, sweep=None)).follow().wire)
                for _ in range(5)
            ]
            theirs = [(workload := self.new(1000), running.enter_context(self.watching(workload))) for _ in range(2)]
            rounds = [measures.first_saves_after_quiet(ours + theirs) for _ in range(self.samples(2))]
        first = median(sample for samples in rounds for sample in samples[: len(ours)])
        peer = median(sample for samples in rounds for sample in samples[len(ours) :])
        self.row("The same, after 30 quiet seconds", first, "Watchman", peer, 0.33)

    def noise(self):
        with self.serving(1000) as daemon, under_load.unrelated_files(daemon.scratch.home, per_second=3000):
            daemon.follow()
            with measures.cpu_percent(daemon) as cpu:
                time.sleep(10)
        self.row("CPU while a parent folder gets 3,000 unrelated files a second", cpu[0], "allowed", 14, 1, "%")

    def latin1(self):
        workload = self.shared(1000)
        with self.serving(1000) as daemon:
            listener = daemon.follow().wire
            quiet = median(saves(workload, listener, count=100))
            with under_load.latin_1_file(daemon.scratch.home):
                beside = median(saves(workload, listener, count=100))
        self.row("A save while a file with a Latin-1 name is written in the home folder", beside, "quiet", quiet, 20)

    def beside_scan(self):
        large = self.new(30_000).scratch.workspace
        with self.serving(1000) as daemon:
            request = under_load.request("get", name="agent-0", workspace=large)
            slowest, scan = under_load.slowest_save_during(self.shared(1000), daemon, request)
        self.row("The slowest save during another view's scan of 30,000 files", slowest, "that scan", scan, 0.1)

    def beside_validate(self):
        workload = self.shared(1000)
        with self.serving(1000) as daemon:
            runs = [
                under_load.slowest_save_during(workload, daemon, under_load.large_batch(workload)) for _ in range(5)
            ]
        slowest, batch = map(median, zip(*runs, strict=True))
        self.row("The slowest save during a batch of eight 800 kB `validate` calls", slowest, "that batch", batch, 0.05)

    def scans(self):
        workloads = [self.shared(1000), self.shared(1000, folder_each=True)]
        workloads += [self.shared(1000, also=host) for host in BORROWERS]
        large_workload = self.shared(10_000)
        time.sleep(2)  # so that no file counts as just written
        scans = (partial(measures.first_scan, workload) for workload in workloads)
        reload, scan, folder_each, *two_hosts = in_turns(self.samples(9), self.full_reload, *scans)
        self.row("First scan, a folder per agent", folder_each, "full reload", reload, 0.5)
        for host, both in zip(BORROWERS, two_hosts, strict=True):
            self.row(f"What {TITLES[host]} adds by reading the same files", both - scan, "full reload", reload, 0.15)
        (large,) = in_turns(3, partial(measures.first_scan, large_workload))
        self.row("First scan, 10,000 files", large, "ten times 1,000", 10 * scan)
        during = measures.status_during_first_scan(large_workload)
        self.row("`status` during that scan, 99th percentile", during, "Watchman's median", self.watchman, 3)

    def queries(self):
        scratch = self.shared(1000).scratch
        with self.serving(1000) as daemon, peers.echo(scratch) as echo:
            listing = round_trips(daemon.wire, "list", 200, workspace=scratch.workspace)
            get = {"name": "agent-0", "workspace": scratch.workspace}
            gets, echoes = in_turns(
                15,
                lambda: median(round_trips(daemon.wire, "get", 500, **get)),
                lambda: median(round_trips(echo, "get", 500, **get)),
            )
        self.row("`list` of an unchanged view", median(listing), "full reload", *in_turns(3, self.full_reload), 0.01)
        self.row("`get`", gets, "anyio echo", echoes, 3)
        command = partial(measures.command, self.shared(100).scratch)
        with self.serving(100):
            ours, bare = in_turns(
                31, lambda: command(COMMAND, "list", "--json"), lambda: command(sys.executable, "-c", "pass")
            )
        self.row("`subagentd list --json`, 100 files", ours, "`python -c pass`", bare, 7)

    def packages(self):
        trees = [repository(self.scratch(), *shape, self.corpus) for shape in ((50, 100_000), (1, 0))]
        large, small = in_turns(self.samples(5), *(partial(measures.check, tree, 1000) for tree in trees))
        self.row("`subagentd check .`, 50 packages among 100,000 other files", large, "one folder", small, 3)

    def diff(self):
        for label, shape in {"1,000 files": (1, 0), "50 packages among 100,000 other files": (50, 100_000)}.items():
            tree = repository(self.scratch(), *shape, self.corpus)
            identity = "-c", "user.name=a", "-c", "user.email=a@example.invalid", "-c", "gc.auto=0"
            tree.run(*identity, "commit", "--message", "Start", command="git", check=True)
            tree.write("ws/packages/0/.claude/agents/0.md", agent("agent-0"))
            ours, check = in_turns(self.samples(5), partial(measures.diff, tree), partial(measures.check, tree, 1000))
            self.row(f"`subagentd diff HEAD`, {label}", ours, "`check .`", check, 2.5)

    def memory(self):
        cases = {f"{size:,} files": self.shared(size) for size in (100, 1000, 10_000)}
        cases["10,000 files, two hosts reading each"] = self.shared(10_000, also="vtcode")
        for label, workload in cases.items():
            with Daemon(workload.scratch, sweep=None) as daemon:
                saves(workload, daemon.follow().wire, count=50)
                self.row(
                    f"Resident memory, {label}", daemon.resident_mb(), "allowed", 50 + 2 * workload.megabytes, 1, "MB"
                )
