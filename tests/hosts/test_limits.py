"""Each limit gives a diagnostic that names it, under a cap on memory and processor time."""

import os
import resource

import pytest

from subagentd import limits
from tests.support.scratch import CLAUDE, CODEX, DEEPAGENTS, VTCODE, agent, role

ALIASES = "a0: &a0 [x, x]\n" + "\n".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 40))
MERGES = "a0: &a0 {x: 1}\n" + "\n".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}" for n in range(1, 40))
MARKDOWN = [f"{VTCODE}/a.md", f"{CLAUDE}/a.md", f"{DEEPAGENTS}/a/AGENTS.md"]
TOML = [f"{CODEX}/a.toml"]

PAST_A_LIMIT = {
    "size": (MARKDOWN, agent(body="x" * limits.MIB), "1 MiB"),
    "settings size": (["ws/.claude/settings.json", "ws/.codex/config.toml"], " " * (8 * limits.MIB + 1), "8 MiB"),
    "nodes": (MARKDOWN, agent(extra="a: [" + "x," * 60_000 + "]"), "50,000"),
    "aliases": (MARKDOWN, agent(extra=ALIASES), "50,000"),
    "merge keys": (MARKDOWN, agent(extra=MERGES), "50,000"),
    "long aliases": (MARKDOWN, agent(extra=f"a: &a {'x' * 500_000}\nb: [{'*a,' * 20_000}]"), "1 MiB"),
    "cycle": (MARKDOWN, agent(extra="a: &a [*a]"), "64"),
    "flow depth": (MARKDOWN, agent(extra="a: " + "[" * 200_000 + "]" * 200_000), "64"),
    "block depth": (MARKDOWN, agent(extra="a:\n" + "- " * 200_000 + "x"), "64"),
    "TOML nodes": (TOML, role(extra="a = [" + "1," * 60_000 + "]"), "50,000"),
    "TOML depth": (TOML, role(extra="a = " + "[" * 100_000 + "]" * 100_000), "64"),
    "TOML dotted depth": (TOML, role(extra="a" + ".a" * 200_000 + " = 1"), "64"),
}

# Each would take minutes if any step were quadratic.
SIZE = 900_000
JUST_BELOW = {
    "long line": agent(description="word " * (SIZE // 5)),
    "colons": agent(description="a: " * (SIZE // 3)),
    "spaces": agent(description="a:" + " " * SIZE + "b: c"),
    "hashes": agent(description="a #" * (SIZE // 3)),
    "quotes": agent(description='"' * SIZE),
    "backslashes": agent(description='"' + "\\" * SIZE + 'q"'),
    "run-on": agent(description="A: b\n" + "more text\n" * (SIZE // 10)),
    "dialogue": agent(description="A: b\n" + "user: hi\n" * (SIZE // 50)),
    "repairs": agent(extra="\n".join(f"k{n}: a: b" for n in range(20_000))),
    "bad lists": agent(extra="\n".join(f"k{n}: [a: b: c]" for n in range(10_000))),
    "repeats": agent(extra="modle: x\n" * 20_000),
    "tabs": agent(extra="tools:\n" + "\t- x\n" * 40_000),
    "parentheses": agent(extra="tools: " + "a(" * (SIZE // 2)),
    "blank lines": "\n" * SIZE + agent(),
    "fences": "---\n" * (SIZE // 4),
    "digits": agent(extra="a: " + "9" * SIZE),
    "sexagesimal": agent(extra="a: 1" + ":11" * (SIZE // 3)),
    "emoji": agent(extra="a: " + "😀" * (SIZE // 5) + ": b"),
    "open TOML strings": "a = " + '"""\\' * (SIZE // 4),
    "TOML tables": role(extra="\n".join(f"[t{n}]" for n in range(40_000))),
}


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (40, 40))


def limit_messages(scratch):
    found = scratch.json("check", preexec_fn=capped)["diagnostics"]
    return {scratch.relative(one["path"]): one["message"] for one in found if one["code"] == "too-large"}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_the_limit_is_named(scratch, case):
    paths, content, named = PAST_A_LIMIT[case]
    for path in paths:
        scratch.write(path, content)
    assert {path: named in message for path, message in limit_messages(scratch).items()} == dict.fromkeys(paths, True)


@pytest.mark.parametrize("case", JUST_BELOW)
def test_the_largest_files_are_read_within_the_caps(scratch, case):
    paths = TOML if "TOML" in case else MARKDOWN
    for path in paths:
        scratch.write(path, JUST_BELOW[case])
    listing = scratch.json("list", preexec_fn=capped)
    assert {
        scratch.relative(one["path"]) for part in ("effective", "shadowed", "diagnostics") for one in listing[part]
    } == set(paths)
    assert "internal-error" not in {one["code"] for one in listing["diagnostics"]}


def test_a_file_of_exactly_the_limit_loads(scan):
    assert list(scan("claude", {f"{CLAUDE}/a.md": agent().ljust(limits.MIB)}).agents) == ["a"]


def test_too_many_entries(scratch):
    first = scratch.write(f"{CLAUDE}/a.md", agent())
    for number in range(limits.FOLDER_ENTRIES):
        os.link(first, f"{first.parent}/{number}")
    assert "50,000" in limit_messages(scratch)[CLAUDE]


def test_too_deep_a_folder(scan):
    view = scan("claude", {f"{CLAUDE}/{'d/' * 32}a.md": agent("a"), f"{CLAUDE}/{'d/' * 33}b.md": agent("b")})
    assert (list(view.agents), "32" in view.only("too-large").message) == (["a"], True)
