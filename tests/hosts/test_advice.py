"""Whoever follows the advice about a limit gives the agent no more access than its author wrote."""

import json
import re
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subagentd.hosts import HOSTS

ALL = {"read", "write", "run"}
KINDS = {
    "read": [["Read", "Grep", "Glob", "LS"], ["read_file", "grep_search", "glob", "list_directory"]],
    "write": [["Write", "Edit", "NotebookEdit"], ["write_file", "replace"], ["apply_patch"]],
    "run": [["Bash"], ["shell"], ["execute"]],
}
CAN_ENFORCE = ["claude", "vtcode", "gemini", "qwen", "opencode", "opencode2", "copilot"]
LINE = re.compile(r"(add|replace (?:it|`\w+`|it and `\w+`) with) `([^`]+)`")


def parse(host, entries):
    if host == "codex":
        head = 'name = "scout"\ndescription = "d"\ndeveloper_instructions = "p"\n'
        return HOSTS[host].parser((head + "".join(f"{line}\n" for line in entries)).encode())
    lines = "".join(f"{line}\n" for line in entries)
    return HOSTS[host].parser(f"---\nname: scout\ndescription: d\n{lines}---\nFind the code.\n".encode())


def follow(entries, diagnostic):
    """The entries after doing what the remedy says, to the letter."""
    entries, at = list(entries), diagnostic.range.start.line - 3
    if step := LINE.search(diagnostic.remedy):
        gone = re.findall(r"`(\w+)`", step[1]) + ([entries[at].partition(":")[0]] if " it " in step[1] else [])
        return [entry for entry in entries if entry.partition(":")[0] not in gone] + [step[2]]
    if rename := re.match(r"If you meant `(\w+)`", diagnostic.remedy):
        entries[at] = f"{rename[1]}:{entries[at].partition(':')[2]}"
    elif diagnostic.remedy.startswith("Put the names in `[ ]`"):
        entries[at] = "{}: [{}]".format(*entries[at].split(": "))
    else:
        assert diagnostic.remedy.startswith("Remove it"), diagnostic.message
        del entries[at]
    return entries


@st.composite
def limits(draw):
    """A key that limits tools, with the access that it leaves."""
    kinds = draw(st.sets(st.sampled_from(sorted(ALL)), min_size=1, max_size=2))
    names = [name for kind in sorted(kinds) for name in draw(st.sampled_from(KINDS[kind]))]
    value = draw(st.sampled_from([", ".join(names), json.dumps(names)]))
    allowing = ["allowed-tools", "allowedTools", "enabledTools", "includeTools"]
    denying = ["disallowed-tools", "deniedTools", "disabledTools", "exclude_tools"]
    return draw(
        st.sampled_from(
            [
                *((f"{key}: {value}", kinds) for key in allowing),
                *((f"{key}: {value}", ALL - kinds) for key in denying),
                ("allowed-tools: Read, Bash(git:*)", {"read"}),
                ("allowedTools: []", set()),
                ("disabledTools: '*'", set()),
                ("readonly: true", {"read"}),
                ("sandbox_mode: read-only", {"read"}),
            ]
        )
    )


def access_after_advice(host, entries):
    for _ in range(6):
        parsed = parse(host, entries)
        if not (advice := [one for one in parsed.diagnostics if one.severity != "info" and one.code != "unknown-tool"]):
            return parsed.agent
        entries = follow(entries, advice[0])
    raise AssertionError(f"the advice never ends: {entries}")


@pytest.mark.parametrize("host", CAN_ENFORCE)
@settings(max_examples=60, derandomize=True, deadline=None)
@given(written=st.lists(limits(), min_size=1, max_size=2, unique_by=lambda one: one[0].partition(":")[0]))
def test_following_advice_gives_no_more_than_was_written(host, written):
    agent = access_after_advice(host, [entry for entry, _ in written])
    assert set(agent.access) <= set.intersection(*(kinds for _, kinds in written))


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(
    "kinds",
    [set(kinds) for size in range(3) for kinds in combinations(sorted(ALL), size)],
    ids=lambda kinds: "+".join(sorted(kinds)),
)
def test_a_host_enforces_some_access_or_says_that_it_cannot(host, kinds):
    found = HOSTS[host].limit_to(kinds)
    parsed = parse(host, [found.line])
    assert [one for one in parsed.diagnostics if one.severity != "info"] == []
    assert not (found.gap and host in CAN_ENFORCE)
    assert found.gap or parsed.agent.access is None or set(parsed.agent.access) == kinds


def test_gemini_gets_the_line_that_keeps_a_deny_list():
    (refusal,) = parse("gemini", ["disallowedTools: Write, Edit, Bash"]).diagnostics
    tools = "read_file, grep_search, glob, list_directory, web_fetch, google_web_search"
    assert refusal.remedy == f"To keep the limit, replace it with `tools: [{tools}]`"


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("key", ["enabledTools", "disabledTools", "allowed-tools", "excludeTools"])
def test_every_host_warns_of_every_limit_key(host, key):
    (found,) = parse(host, [key + (" = " if host == "codex" else ": ") + '["Write", "Edit"]']).diagnostics
    assert found.severity != "info"
    assert not found.remedy.startswith("Remove")
