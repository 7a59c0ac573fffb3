"""Measure a real daemon and its peers in one run, and print the table of docs/performance.md."""

import argparse
import os
import platform
from pathlib import Path

from tests.benchmarks.groups import GROUPS, HEADLINES, Benchmark
from tests.benchmarks.table import HEAD, Table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"only these rows: {', '.join(GROUPS)}")
    parser.add_argument("--headlines", action="store_true", help=f"short for {' '.join(HEADLINES)}")
    parser.add_argument("--corpus", type=Path, help="take the files from this folder of real agents")
    parser.add_argument("--quick", action="store_true", help="take fewer samples, for a rough figure")
    parser.add_argument("--write", action="store_true", help="put the rows into docs/performance.md")
    options = parser.parse_args()
    if unknown := set(options.groups).difference(GROUPS):
        parser.error(f"there is no group {min(unknown)}")
    if options.quick and options.write:
        parser.error("rough figures do not belong in the page")
    groups = [*(HEADLINES if options.headlines else ()), *options.groups] or GROUPS
    system = f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"{system}\n\n{HEAD}")
    table = Table()
    with Benchmark(table.row, options.corpus, quick=options.quick) as benchmark:
        for group in groups:
            getattr(benchmark, group)()
        print("", *(f"{peer} {version}" for peer, version in benchmark.versions.items()), sep="\n")
    if options.write:
        table.update_page()


main()
