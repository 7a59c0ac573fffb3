"""Measure a real daemon and its peers in one run, and print the table of docs/performance.md."""

import argparse
import os
import platform
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from tests.benchmarks import measures, peers
from tests.benchmarks.measures import in_turns, percentile_99, round_trips, saves, timed
from tests.benchmarks.workload import Workload
from tests.support.daemon import Daemon
from tests.support.scratch import COMMAND, Scratch

SIZES = (100, 1000, 10_000)


def row(measure, ours, against="", theirs=None, target=None, unit="ms"):
    def figure(value):
        return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"

    comparison = ["", "", ""] if theirs is None else [f"{against}: {figure(theirs)}", f"{ours / theirs:.3g}", ""]
    if target is not None:
        comparison[2] = f"{target}: {'met' if ours <= target * theirs else '**missed**'}"
    print("|", " | ".join([measure, figure(ours), *comparison]), "|", flush=True)


class Benchmark(ExitStack):
    def __init__(self, corpus):
        super().__init__()
        self.corpus = corpus
        self.workloads = {size: self.workload(size) for size in SIZES}
        self.watchman_median = None

    def workload(self, size, **options):
        return Workload(self.enter_context(Scratch()), size, self.corpus, **options)

    def for_two_hosts(self, size):
        workload = self.workload(size)
        (workload.scratch / "ws/.vtcode").mkdir()
        return workload

    def serving(self, size):
        return Daemon(self.workloads[size].scratch, sweep=None)

    def latency(self):
        by_settle = {}
        for settle in (None, 1):
            workload = self.workload(1000)
            with peers.watchman(workload, settle) as listener:
                by_settle[settle] = median(saves(workload, listener))
        watchman = self.watchman_median = by_settle[None]
        ours = {}
        for size in SIZES:
            with self.serving(size) as daemon:
                ours[size] = saves(self.workloads[size], daemon.follow().wire, count=600 if size == 1000 else 300)
        with self.serving(1000) as daemon:
            crowd = saves(self.workloads[1000], *(daemon.follow().wire for _ in range(100)))
        row("Save to event, median", median(ours[1000]), "Watchman", watchman, 0.33)
        row("The same", median(ours[1000]), "Watchman, `settle` 1", by_settle[1])
        row("The same, 99th percentile", percentile_99(ours[1000]), "Watchman's median", watchman, 1)
        row("The same, median at 100 files", median(ours[100]))
        row("The same, median at 10,000 files", median(ours[10_000]), "at 1,000", median(ours[1000]), 2)
        row("The same, at the last of 100 subscribers", median(crowd), "Watchman, with one", watchman, 1)

    def scans(self, reload):
        folders = self.workload(1000, folder_each=True)
        workloads = (*self.workloads.values(), self.for_two_hosts(1000), folders)
        scans = (partial(measures.first_scan, workload) for workload in workloads)
        full_reload, small, scan, large, two_hosts, folder_each = in_turns(
            11, lambda: timed(lambda: reload(folders.folder)), *scans
        )
        row("First scan", scan, "full reload", full_reload, 0.5)
        row("The same, a folder per agent", folder_each, "full reload", full_reload, 0.5)
        row("The same, two hosts reading each file", two_hosts, "full reload", full_reload, 0.5)
        row("First scan, 100 files", small)
        row("First scan, 10,000 files", large, "ten times 1,000", 10 * scan)
        during = measures.status_during_first_scan(self.workloads[10_000])
        row("`status` during that scan, 99th percentile", during, "Watchman's median", self.watchman_median, 3)
        return full_reload

    def queries(self, full_reload):
        scratch = self.workloads[1000].scratch
        with self.serving(1000) as daemon, peers.echo(scratch) as echo:
            listing = round_trips(daemon.wire, "list", 200, workspace=scratch.workspace)
            get = {"name": "agent-0", "workspace": scratch.workspace}
            gets, echoes = in_turns(
                15,
                lambda: median(round_trips(daemon.wire, "get", 500, **get)),
                lambda: median(round_trips(echo, "get", 500, **get)),
            )
        row("`list` of an unchanged view", median(listing), "full reload", full_reload, 0.01)
        row("`get`", gets, "anyio echo", echoes, 3)
        scratch = self.workloads[100].scratch
        with self.serving(100):
            ours, bare = in_turns(
                31,
                lambda: measures.command(scratch, COMMAND, "list", "--json"),
                lambda: measures.command(scratch, sys.executable, "-c", "pass"),
            )
        row("`subagentd list --json`, 100 files", ours, "`python -c pass`", bare, 7)

    def memory(self):
        cases = [(f"{size:,} files", workload) for size, workload in self.workloads.items()]
        for label, workload in [*cases, ("10,000 files, two hosts reading each", self.for_two_hosts(10_000))]:
            with Daemon(workload.scratch, sweep=None) as daemon:
                saves(workload, daemon.follow().wire, count=50)
                allowed = 50 + 2 * workload.megabytes
                row(f"Resident memory, {label}", daemon.resident_mb(), "allowed", allowed, 1, "MB")

    def idleness(self):
        workload, theirs = self.workloads[1000], self.workload(1000)
        with self.serving(1000) as daemon, peers.watchman(theirs) as watchman:
            listener = daemon.follow().wire
            with Daemon(self.workload(1000, folder_each=True).scratch, sweep=None) as other:
                other.follow()
                flat, folder_each = measures.idle_cpu_percent(daemon, other)
            row("Idle CPU, with a subscriber and sweeps", flat, "allowed", 0.3, 1, "%")
            row("The same, a folder per agent", folder_each, "allowed", 0.3, 1, "%")
            ours, peer = measures.first_saves_after_quiet([(workload, listener), (theirs, watchman)])
        row("First save after 30 quiet seconds, median", ours, "Watchman", peer, 4)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="take the files from this folder of real agents")
    parser.add_argument("--quick", action="store_true", help="leave out the idle measures, which take seven minutes")
    options = parser.parse_args()
    watchman = peers.watchman_version()
    with Benchmark(options.corpus) as benchmark:
        loader, reload = peers.deepagents_loader(benchmark.enter_context(Scratch()).root)
        time.sleep(2)  # so that no file counts as just written
        print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}", end="; ")
        print(f"Watchman {watchman}; deepagents-code {loader}\n")
        print("| Measure | subagentd | Against | Ratio | Target |\n| --- | --- | --- | --- | --- |")
        benchmark.latency()
        benchmark.queries(benchmark.scans(reload))
        benchmark.memory()
        if not options.quick:
            benchmark.idleness()


main()
