"""A small check is nearly all imports, so it loads only what its tree needs."""

import re
import sys

from subagentd.formats import regex
from subagentd.hostkit.parsing.spelling import letters
from subagentd.hostkit.vocabulary import POWERLESS, VOCABULARY, all_hosts, powers
from tests.support.scratch import CLAUDE, agent

LISTING_MODULES = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from subagentd.cli import main
main()
"""
DAEMONS_OWN = ("daemon", "server", "watch", "logs", "service", "sockets", "client.blocking", "lsp")


def test_checking_claude_codes_files_loads_no_other_host_and_nothing_of_the_daemon(scratch):
    scratch.write(f"{CLAUDE}/sound.md", agent("sound", extra="tools:\n  - Read\n  - Bash\nmodel: sonnet"))
    scratch.write(f"{CLAUDE}/faulty.md", agent("faulty", "Example: this", "tools: Read, Bash"))
    done = scratch.run("-c", LISTING_MODULES, "check", ".", "-v", command=sys.executable)
    assert "not-portable" in done.stdout
    loaded = set(done.stderr.split())
    assert {name.split(".")[2] for name in loaded if name.startswith("subagentd.hosts.")} == {"claude"}
    assert loaded & {f"subagentd.{layer}" for layer in DAEMONS_OWN} == set()
    assert loaded & {"anyio", "asyncio", "socket", "structlog", "watchfiles", "logging", "wcwidth"} == set()


def test_the_common_keys_are_as_the_hosts_tables_say():
    keys = [
        (name, key) for host in all_hosts() if host.layout.suffix == ".md" for name, key in host.keys.key_of.items()
    ]
    lists = {letters(name) for name, key in keys if key.is_list}
    common = VOCABULARY.common
    assert common.keys <= VOCABULARY.keys
    assert common.prose == common.keys & {key for host in all_hosts() for key in host.keys.prose}
    assert common.lists == {key for key in common.keys if letters(key) in lists}
    assert set(map(letters, POWERLESS)).isdisjoint(map(letters, powers()))


def test_a_deferred_pattern_acts_as_a_compiled_one():
    pattern = regex.deferred("(a)b", re.IGNORECASE)
    assert [pattern.sub("-", "xAB"), pattern.match("ab")[1], pattern.groups, pattern.pattern] == ["x-", "a", 1, "(a)b"]
