"""The command line. It installs the tools, then runs itself again where only loopback can be reached."""

import argparse
import json
import os
import random
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from subagentd.catalog import HOST_VARIABLES
from tests.compat import cases, install, samples, sandbox
from tests.compat.compare import Comparison
from tests.compat.tools import TOOLS
from tests.support.scratch import REPOSITORY


@dataclass
class Row:
    tool: str
    version: str
    trees: str = ""
    differences: int = 0
    understated: int = 0
    skipped: str = ""

    def cells(self):
        outcome = f"{self.differences} ({self.understated} understate access)" if self.differences else "0"
        return self.tool, self.version, self.trees or "none", f"SKIPPED: {self.skipped}" if self.skipped else outcome


def parse(arguments):
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--tool", action="append", choices=TOOLS, help="only this tool; may be repeated")
    common.add_argument("--newest", action="store_true", help="take the newest versions, not the pinned ones")
    common.add_argument("--isolated", type=json.loads, help=argparse.SUPPRESS)
    parser = argparse.ArgumentParser(prog="python -m tests.compat", description="Run the real tools beside subagentd.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name, summary):
        return commands.add_parser(name, parents=[common], help=summary, description=summary)

    command("install", "Only install the tools.")
    compare = command("compare", "Compare subagentd with the tools on generated trees. This is the default.")
    compare.add_argument("--seed", type=int, default=1)
    compare.add_argument("--files", type=int, default=1000, help="files to load in each tool (%(default)s)")
    compare.add_argument("--agents", type=int, default=50, help="agents to start in each tool (%(default)s)")
    compare.add_argument("--group", type=int, default=25, help="agents to each set of settings (%(default)s)")
    compare.add_argument("--shrink", type=int, default=12, help="tries at shrinking, for each sort (%(default)s)")
    compare.add_argument("--out", type=Path, default=REPOSITORY / ".compat/found", help="the folder for the cases")
    replay = command("replay", "Check that the tools still do what the cases say.")
    replay.add_argument("paths", nargs="*", default=sorted((REPOSITORY / "tests/hosts/recorded").glob("*.jsonl")))
    record = command("record", "Print each case with the tool's answer as its expectation.")
    record.add_argument("paths", nargs="+")
    record.add_argument("--start", action="store_true", help="start the agents too, and record their access")
    for reader in (replay, record):
        reader.add_argument("-k", default="", metavar="TEXT", help="only the cases whose name contains this")
    return parser.parse_args(arguments)


def note(text):
    print(text, file=sys.stderr, flush=True)


def chosen_cases(options, name):
    return [case for case in cases.read_cases(options.paths) if case["host"] == name and options.k in case["name"]]


def compare(judge, options, row):
    tool, comparison = judge.tool, Comparison(judge)
    # Separate streams, so that one count does not change the other's samples.
    for_files, for_agents = (random.Random(f"{options.seed} {tool.name} {sort}") for sort in ("files", "agents"))
    loading = comparison.run(samples.slipped(tool, for_files, options.files))
    starting = comparison.run(samples.limited(tool, for_agents, options.agents if tool.kinds else 0, options.group))
    starting.sort(key=lambda finding: not finding.understates)
    row.trees = f"{options.files} files, {comparison.started} started agents"
    row.differences, row.understated = len(loading + starting), sum(one.understates for one in starting)

    findings = [*comparison.shrink(loading, options.shrink), *comparison.shrink(starting, options.shrink)]
    written = [comparison.case_of(finding) for finding in findings]
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / f"{tool.name}.jsonl").write_text("".join(json.dumps(case) + "\n" for case in written))
    for finding, case in zip(findings, written, strict=True):
        note(f"{tool.name} {case['name']}: " + "; ".join(map(str, finding.differences)))
    if written:
        note(f"{len(written)} cases are in {options.out / tool.name}.jsonl")


def replay(judge, options, row):
    chosen, agents = chosen_cases(options, row.tool), 0
    for case in chosen:
        started, found = cases.replay(judge, case)
        agents += started
        row.differences += bool(found)
        row.understated += any(one.understates for one in found)
        if found:
            note(f"{row.tool} {case['name']}: " + "; ".join(map(str, found)))
    row.trees = f"{len(chosen)} cases, {agents} started agents"


def record(judge, options, row):
    chosen = chosen_cases(options, row.tool)
    for case in chosen:
        print(json.dumps(cases.record(judge, case, options.start)), flush=True)
    row.trees = f"{len(chosen)} cases"


def ask(row, options):
    began = time.monotonic(), sum(os.times()[:4])
    with ExitStack() as stack:
        box = stack.enter_context(closing(sandbox.Sandbox()))
        os.environ["HOME"] = str(box.own)  # subagentd must not read the user's own config file
        tool = stack.enter_context(closing(TOOLS[row.tool](install.folder_of(row.tool, row.version), box)))
        try:
            {"compare": compare, "replay": replay, "record": record}[options.command](cases.Judge(tool), options, row)
        except (sandbox.RigError, OSError) as error:
            row.skipped = str(error)
            note(f"{row.tool}: {error} Its last output:\n{box.last_output()}")
    sandbox.reap()
    note(f"{row.tool} took {time.monotonic() - began[0]:.0f} s, and {sum(os.times()[:4]) - began[1]:.0f} s of CPU")


def installed(options):
    for name in options.tool or TOOLS:
        if "paths" in options and not chosen_cases(options, name):
            if options.tool:
                yield Row(name, TOOLS[name].pinned(), skipped="No case was chosen.")
            continue
        try:
            yield Row(name, install.install(TOOLS[name], options.newest))
        except install.InstallError as error:
            note(f"{name}: {error}")
            yield Row(name, "newest" if options.newest else TOOLS[name].pinned(), skipped="It could not be installed.")


def report(rows, file):
    """Returns the exit status: 1 for a difference, and else 2 for a skip."""
    table = [("Tool", "Version", "Trees", "Differences"), ("---",) * 4, *(row.cells() for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        print("| " + " | ".join(map(str.ljust, cells, widths)) + " |", file=file)
    return 1 if any(row.differences for row in rows) else 2 if not rows or any(row.skipped for row in rows) else 0


def main(arguments):
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments = ["compare", *arguments]
    options = parse(arguments)
    if options.command == "install":
        return 2 * any(row.skipped for row in list(installed(options)))
    if options.isolated is None:
        sandbox.check_can_isolate()
        rows = json.dumps([vars(row) for row in installed(options)])
        command = [*sandbox.UNSHARE, sys.executable, "-m", "tests.compat", *arguments, "--isolated", rows]
        os.execvp(command[0], command)
    sandbox.bring_up_loopback()
    for name in HOST_VARIABLES:
        os.environ.pop(name, None)
    rows = [Row(**fields) for fields in options.isolated]
    for row in rows:
        if not row.skipped:
            ask(row, options)
    return report(rows, sys.stderr if options.command == "record" else sys.stdout)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except (sandbox.RigError, FileNotFoundError) as error:
        note(error)
        sys.exit(2)
