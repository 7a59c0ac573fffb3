"""100,000 changes, with 20 subscribers coming and going. No mirror may be wrong, and memory must stay level."""

import argparse
import random
import shutil
import sys
import time
from contextlib import suppress

from tests.support.daemon import Daemon
from tests.support.scratch import CLAUDE, CODEX, DEEPAGENTS, USER, VTCODE, Scratch, agent, role

HOSTS = ("all", "all", "vtcode", "claude", "deepagents")
PLACES = (
    f"{VTCODE}/%d.md",
    f"{CLAUDE}/%d.md",
    f"{CLAUDE}/deep/%d.md",
    f"{USER}/%d.md",
    f"{DEEPAGENTS}/%d/AGENTS.md",
    f"{CODEX}/%d.toml",
)
SUBSCRIBERS = 20
CHECK_EVERY = 1000


def change(scratch, chance, number):
    place = chance.choice(PLACES)
    path, name = place % chance.randrange(40), f"a{chance.randrange(60)}"
    text = role(name, f"v{number}") if path.endswith(".toml") else agent(name, f"v{number}", body=f"{number} " * 1000)
    dice = chance.random()
    with suppress(OSError):
        if dice < 0.001:
            shutil.rmtree(scratch / place.partition("/%d")[0])
        elif dice < 0.002:
            scratch.write("ws/.claude/settings.json", {"permissions": {"deny": [f"Agent({name})"]}})
        elif dice < 0.1:
            (scratch / path).unlink()
        elif dice < 0.15:
            (scratch / path).rename(scratch / (place % chance.randrange(40)))
        elif dice < 0.17:
            scratch.link(path, scratch.write(f"store/{chance.randrange(10)}", text))
        elif dice < 0.25:
            scratch.write(path, text[: chance.randrange(40)])
        else:
            (scratch.save if dice < 0.7 else scratch.write)(path, text)


def count_wrong(scratch, followers):
    """Against cold scans by another process. The timed sweep is off, so only the watcher can pass."""
    truths = {host: scratch.json("list", "--host", host, "--socket", scratch / "nobody") for host in set(HOSTS)}
    wrong = 0
    for host, follower in followers:
        try:
            follower.until(lambda: follower.equals(truths[host]), timeout=10)  # noqa: B023 (called within the iteration)
        except AssertionError:
            wrong += 1
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    wrong, checks, memory = 0, 0, []
    with Scratch() as scratch, Daemon(scratch, "--log-file", "/dev/null", wait=False) as daemon:

        def subscriber():
            host = chance.choice(HOSTS)
            return host, daemon.follow(host=host)

        followers = [subscriber() for _ in range(SUBSCRIBERS)]
        for number in range(1, options.changes + 1):
            change(scratch, chance, number)
            time.sleep(0.001)
            _, reader = chance.choice(followers)
            reader.step(0)
            reader.events, reader.notifications = [], []
            if number % 100 == 50:
                followers.pop(chance.randrange(SUBSCRIBERS))[1].wire.close()
                followers.append(subscriber())
            if number % CHECK_EVERY == 0:
                wrong, checks = wrong + count_wrong(scratch, followers), checks + SUBSCRIBERS
            if number % (options.changes // 10) == 0:
                memory.append(daemon.resident_mb())
                print(
                    f"{number:>7,} changes: {memory[-1]:.1f} MB, {wrong} of {checks:,} mirror checks wrong", flush=True
                )
    growth = max(memory) / memory[0] - 1
    print(f"Memory was at most {growth:.1%} above its level after the first tenth.")
    sys.exit(wrong > 0 or growth > 0.1)


main()
