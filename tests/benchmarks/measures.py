"""Each measure, in milliseconds unless its name says otherwise."""

import json
import random
import subprocess
import time
from contextlib import contextmanager
from statistics import median

from subagentd.server.sweeper import rare_interval
from tests.support.daemon import Daemon
from tests.support.scratch import COMMAND

QUIET_SECONDS = 30


def timed(action):
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000


def in_turns(rounds, *measures):
    """The median of each. They take turns, so that a machine whose speed drifts favours none."""
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [median(column) for column in zip(*samples, strict=True)]


def percentile_99(samples):
    return sorted(samples)[int(len(samples) * 0.99)]


def save_to_event(workload, *listeners):
    """From the rename to the last byte of the event, at the last listener."""
    save = workload.draft()

    def round_trip():
        save()
        for listener in listeners:
            listener.read_line()

    return timed(round_trip)


def saves(workload, *listeners, count, pause=0.01):
    """At random pauses, so that they do not fall in step with anyone's polling."""
    samples = []
    for _ in range(count):
        time.sleep(random.uniform(pause, 3 * pause))
        samples.append(save_to_event(workload, *listeners))
    return samples


def round_trips(wire, method, count, **params):
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, default=str).encode() + b"\n"

    def round_trip():
        wire.socket.sendall(request)
        wire.read_line()

    return [timed(round_trip) for _ in range(count)]


def idle_daemon(scratch):
    """With default settings, and no view of the workload yet."""
    return Daemon(scratch, "-w", scratch.home, sweep=None)


def first_scan(workload):
    """A fresh daemon's first `list` of the workspace, to the last byte."""
    with idle_daemon(workload.scratch) as daemon:
        return round_trips(daemon.wire, "list", 1, workspace=workload.scratch.workspace)[0]


def status_during_first_scan(workload):
    with idle_daemon(workload.scratch) as daemon:
        daemon.connect().send("get", name="agent-0", workspace=workload.scratch.workspace)
        samples = []
        while not any(view["effective"] for view in daemon.status()["views"]):
            samples += round_trips(daemon.wire, "status", 1)
            time.sleep(0.002)
        return percentile_99(samples)


def command(scratch, *arguments):
    options = {"env": scratch.env, "cwd": scratch.workspace, "stdout": subprocess.DEVNULL, "check": True}
    return timed(lambda: subprocess.run(arguments, **options))


def check(scratch, agents, executable=COMMAND):
    began = time.perf_counter()
    files = scratch.json("check", ".", command=executable)["files"]
    elapsed = (time.perf_counter() - began) * 1000
    assert files == agents, files
    return elapsed


def diff(scratch):
    began = time.perf_counter()
    changes = scratch.json("diff", "HEAD")["changes"]
    elapsed = (time.perf_counter() - began) * 1000
    assert [change["name"] for change in changes] == ["agent-0"], changes
    return elapsed


def agnix_check(scratch, agents, executable):
    began = time.perf_counter()
    files = json.loads(scratch.run("--format", "json", ".", command=executable).stdout)["files_checked"]
    elapsed = (time.perf_counter() - began) * 1000
    assert files >= agents, files
    return elapsed


def rare_sweep_percent(daemon):
    """Its share of a core, which no short wait would see. A `sync` stands in for it, and does a little more."""
    before = daemon.cpu_seconds()
    daemon.call("get", name="agent-0", sync=True)
    return (daemon.cpu_seconds() - before) / rare_interval(daemon.stat("files")) * 100


@contextmanager
def cpu_percent(*daemons):
    """Gives a list, which is filled at the end."""
    percents, began, before = [], time.monotonic(), [daemon.cpu_seconds() for daemon in daemons]
    yield percents
    seconds = time.monotonic() - began
    percents += [(daemon.cpu_seconds() - spent) / seconds * 100 for daemon, spent in zip(daemons, before, strict=True)]


def first_saves_after_quiet(pairs):
    """One for each pair of a workload and its listener. They share the waiting, and the machine rests between them."""
    time.sleep(QUIET_SECONDS)
    return [saves(workload, listener, count=1, pause=0.3)[0] for workload, listener in pairs]
