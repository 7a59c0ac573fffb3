"""Each measure, in milliseconds unless its name says otherwise."""

import json
import random
import subprocess
import time
from statistics import median

from tests.support.daemon import Daemon

QUIET_SECONDS = 31


def timed(action):
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000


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


def saves(workload, *listeners, count=300):
    """At random pauses, so that they do not fall in step with anyone's polling."""
    samples = []
    for _ in range(count):
        time.sleep(random.uniform(0.01, 0.03))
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


def first_scan(workload, runs):
    """A fresh daemon's first `list` of the workspace, to the last byte."""
    samples = []
    for _ in range(runs):
        with idle_daemon(workload.scratch) as daemon:
            samples += round_trips(daemon.wire, "list", 1, workspace=workload.scratch.workspace)
    return median(samples)


def status_during_first_scan(workload):
    with idle_daemon(workload.scratch) as daemon:
        daemon.connect().send("get", name="agent-0", workspace=workload.scratch.workspace)
        samples = []
        while not any(view["effective"] for view in daemon.status()["views"]):
            samples += round_trips(daemon.wire, "status", 1)
            time.sleep(0.002)
        return percentile_99(samples)


def command(scratch, *arguments, runs=31):
    options = {"env": scratch.env, "cwd": scratch.workspace, "stdout": subprocess.DEVNULL, "check": True}
    return median(timed(lambda: subprocess.run(arguments, **options)) for _ in range(runs))


def idle_cpu_percent(daemon, seconds=60):
    time.sleep(QUIET_SECONDS)
    before = daemon.cpu_seconds()
    time.sleep(seconds)
    return (daemon.cpu_seconds() - before) / seconds * 100


def first_saves_after_quiet(pairs, rounds=9):
    """The median for each pair of a workload and its listener. They share the waiting."""
    samples = []
    for _ in range(rounds):
        time.sleep(QUIET_SECONDS + random.random())
        samples.append([save_to_event(workload, listener) for workload, listener in pairs])
    return [median(column) for column in zip(*samples, strict=True)]
