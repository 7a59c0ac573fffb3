"""Other things for the machine and the daemon to do while a save is timed."""

import json
import random
import select
import subprocess
import sys
import time
from contextlib import contextmanager

from tests.benchmarks.measures import save_to_event

_REPEAT = """
import itertools, os, sys, time
began = time.monotonic()
for number in itertools.count():
    time.sleep(max(0, began + number / {per_second} - time.monotonic()))
    {action}
"""


@contextmanager
def _repeating(folder, action, per_second):
    process = subprocess.Popen([sys.executable, "-c", _REPEAT.format(action=action, per_second=per_second)], cwd=folder)
    try:
        time.sleep(0.5)
        yield
        assert process.poll() is None
    finally:
        process.kill()
        process.wait()


def unrelated_files(folder, per_second):
    return _repeating(folder, "open(f'noise-{number}', 'w').write('x'); os.unlink(f'noise-{number}')", per_second)


def latin_1_file(folder):
    return _repeating(folder, r"open(b'caf\xe9.txt', 'w').write('x')", 100)


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def large_batch(workload):
    """For the view that is saved in. The bulk is frontmatter, which costs the most to parse."""

    def text():
        notes = "".join(f"  - {random.getrandbits(304):076x}\n" for _ in range(10_000))
        return f"---\nname: large\ndescription: Large\nskills:\n{notes}---\nLook around.\n"

    place = {"workspace": workload.scratch.workspace, "path": workload.folder / "large.md"}
    return [request("validate", text=text(), **place) for _ in range(8)]


def slowest_save_during(workload, daemon, message):
    """The slowest of the saves until another client has its whole reply, and the time that the reply took."""
    listener, other = daemon.follow().wire, daemon.connect().socket
    line = json.dumps(message, default=str).encode() + b"\n"
    time.sleep(0.1)
    began = time.perf_counter()
    other.sendall(line)
    samples, reply = [], b""
    while not reply.endswith(b"\n"):
        samples.append(save_to_event(workload, listener))
        while not reply.endswith(b"\n") and select.select([other], [], [], 0.02)[0]:
            reply += other.recv(1 << 24)
    elapsed = (time.perf_counter() - began) * 1000
    assert b'"error":{' not in reply[:100]
    listener.close()
    return max(samples), elapsed
