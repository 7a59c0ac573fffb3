"""Random changes to every host's files, with 20 subscribers coming and going. No mirror may be wrong, and memory must
stay level."""

import argparse
import json
import os
import random
import shutil
import sys
import time
from contextlib import suppress

from subagentd.local import Local
from tests.support.daemon import Daemon
from tests.support.samples import all_samples
from tests.support.scratch import Scratch

SAMPLES = all_samples()
HOSTS = ("all", "all", *SAMPLES)
AGENTS = [item for samples in SAMPLES.values() for item in samples.agents.items()]
SETTINGS = [item for samples in SAMPLES.values() for item in samples.settings.items()]
SUBSCRIBERS = 20
COPIES = 6
BURST = 20
"""The mean number of changes between two pauses."""


def numbered(path, copy):
    """Another file in the same place. Where the folder names an agent, it is another folder."""
    folder, name = os.path.split(path)
    return path if not copy else f"{folder}{copy}/{name}" if name == "AGENTS.md" else f"{folder}/{copy}{name}"


def varied(chance, text, number):
    """With one of many names, so that each has a few rivals, and with bytes that were never seen before."""
    name = f"a{chance.randrange(60)}"
    if chance.random() < 0.9:
        text = text.replace("name: a", f"name: {name}", 1).replace('name = "a', f'name = "{name}', 1)
    return f"{text}\n# {f'{number} ' * 300}\n"


def change(scratch, chance, number):
    place, texts = chance.choice(AGENTS)
    path, text = numbered(place, chance.randrange(COPIES)), varied(chance, chance.choice(texts), number)
    dice = chance.random()
    with suppress(OSError):
        if dice < 0.001:
            shutil.rmtree((scratch / place).parent)
        elif dice < 0.002:
            (scratch / chance.choice(SETTINGS)[0]).unlink()
        elif dice < 0.01:
            path, texts = chance.choice(SETTINGS)
            scratch.write(path, chance.choice([texts[0], chance.choice(texts)]))
        elif dice < 0.1:
            (scratch / path).unlink()
        elif dice < 0.15:
            (scratch / path).rename(scratch / numbered(place, chance.randrange(COPIES)))
        elif dice < 0.17:
            scratch.link(path, scratch.write(f"store/{chance.randrange(10)}", text))
        elif dice < 0.25:
            scratch.write(path, text[: chance.randrange(40)])
        else:
            (scratch.save if dice < 0.7 else scratch.write)(path, text)


def count_wrong(scratch, followers):
    """Against cold scans by this process. The timed sweep is off, so only the watcher can pass."""
    cold = Local()
    truths = {
        host: json.loads(cold.request("list", {"workspace": str(scratch.workspace), "host": host})) for host in HOSTS
    }
    wrong = 0
    for host, follower in followers:
        try:
            follower.until(lambda: follower.equals(truths[host]), timeout=20)  # noqa: B023 (called within the iteration)
        except AssertionError:
            wrong += 1
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, default=100_000)
    parser.add_argument("--check-every", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", default="/dev/shm", help="where to work; on a disk, flushes take most of the time")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    wrong, checks, memory = 0, 0, []
    with Scratch(options.folder) as scratch, Daemon(scratch, "--log-file", "/dev/null", wait=False) as daemon:
        os.environ.clear()
        os.environ.update(scratch.env)
        for path, texts in AGENTS + SETTINGS:
            scratch.write(path, texts[0])

        def subscriber():
            host = chance.choice(HOSTS)
            return host, daemon.follow(host=host)

        followers = [subscriber() for _ in range(SUBSCRIBERS)]
        for number in range(1, options.changes + 1):
            change(scratch, chance, number)
            if chance.random() < 1 / BURST:
                time.sleep(chance.uniform(0, 0.01))
                _, reader = chance.choice(followers)
                reader.step(0)
                reader.events, reader.notifications = [], []
            if number % 500 == 50:
                followers.pop(chance.randrange(SUBSCRIBERS))[1].wire.close()
                followers.append(subscriber())
            if number % options.check_every == 0:
                wrong, checks = wrong + count_wrong(scratch, followers), checks + SUBSCRIBERS
            if number % (options.changes // 10) == 0:
                memory.append(daemon.resident_mb())
                print(
                    f"{number:>9,} changes: {memory[-1]:.1f} MB, {wrong} of {checks:,} mirror checks wrong", flush=True
                )
    # The allocator keeps what each burst needed, so early readings rise even with no leak.
    growth = max(memory[5:]) / max(memory[:5]) - 1
    print(f"Memory's peak changed by {growth:+.1%} from the first half to the second.")
    sys.exit(wrong > 0 or growth > 0.05)


main()
