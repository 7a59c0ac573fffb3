"""Measure a real daemon and its peers in one run, and print the table of docs/performance.md."""

import argparse
import os
import platform
from pathlib import Path

from tests.benchmarks import peers
from tests.benchmarks.groups import GROUPS, Benchmark
from tests.benchmarks.table import HEAD, Table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"only these rows: {', '.join(GROUPS)}")
    parser.add_argument("--corpus", type=Path, help="take the files from this folder of real agents")
    parser.add_argument("--quick", action="store_true", help="leave out the idle measures, which take over a minute")
    parser.add_argument("--write", action="store_true", help="put the rows into docs/performance.md")
    options = parser.parse_args()
    if unknown := set(options.groups).difference(GROUPS):
        parser.error(f"there is no group {min(unknown)}")
    system = f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"{system}; Watchman {peers.watchman_version()}\n\n{HEAD}")
    table = Table()
    with Benchmark(table.row, options.corpus) as benchmark:
        for group in options.groups or GROUPS:
            if not (options.quick and group == "idle"):
                getattr(benchmark, group)()
        if benchmark.loader_version:
            print(f"\nThe full reload is that of deepagents-code {benchmark.loader_version}.")
    if options.write:
        table.update_page()


main()
