"""After `--fix`, no agent in any tool in use has more than its author wrote."""

import os
from contextlib import chdir
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subagentd.local import Local
from tests.safety.commands import run
from tests.support.scratch import CLAUDE, DEEPAGENTS, IN_MEMORY, VTCODE, Scratch, agent

QWEN, OPENCODE, GEMINI = (f"ws/.{host}/agents" for host in ("qwen", "opencode", "gemini"))
COPILOT = {"ws/.github/agents/x.md": agent("x")}
CURSOR = {"ws/.cursor/agents/x.md": agent("x")}


def late(name="scout", extra=""):
    """No host but Cursor finds frontmatter after a blank line."""
    return "\n" + agent(name, extra=extra)


WITHHELD = {
    "approval": (f"{OPENCODE}/a.md", agent(extra='tools:\n  bash: "true"\n  write: yes'), {}, "without asking"),
    "approval beside a fault": (f"{OPENCODE}/a.md", agent(extra="color: blue\ntools: {bash: true}"), {}, "`allow`"),
    "approval of reading": (f"{OPENCODE}/a.md", agent(extra="tools: [read]"), {}, "without asking"),
    "an empty list": (f"{QWEN}/a.md", late(extra="tools: []"), {}, "Qwen Code would then load it without a limit"),
    "a key that is ignored": (f"{DEEPAGENTS}/a/AGENTS.md", late(extra="tools: Read"), {}, "without its `tools`"),
    "a move that loses a limit": (f"{QWEN}/team/a.md", agent("scout", extra="tools: []"), {}, "without a limit"),
    "a borrower's denials": (
        f"{CLAUDE}/a.md",
        agent(description="Use: it", extra="disallowedTools: Bash"),
        COPILOT,
        "Copilot CLI would then load it without its `disallowedTools`",
    ),
    "any spelling of a limit": (f"{DEEPAGENTS}/a/AGENTS.md", late(extra="blockedTools: Bash"), {}, "`blockedTools`"),
    "a borrower's mode": (f"{CLAUDE}/a.md", late(extra="permissionMode: plan"), COPILOT, "its `permissionMode`"),
    "a reader that is a shell": (
        f"{VTCODE}/a.md",
        agent(description="Use: it", extra="tools: Read"),
        {},
        "would let it run commands",
    ),
    "archive": (f"{QWEN}/old-reviewers/a.md", agent("scout"), {}, "put aside"),
    "disabled": (f"{VTCODE}/2024_Disabled/a.md", agent(), {}, "put aside"),
    "a second suffix": (f"{CLAUDE}/a.old.markdown", agent(), {}, "put aside"),
    "a move over the user's": (
        f"{QWEN}/team/a.md",
        agent("scout"),
        {"home/.qwen/agents/b.md": agent("scout")},
        "take the place of",
    ),
    "a repair over the user's": (
        f"{CLAUDE}/a.md",
        late(),
        {"home/.claude/agents/b.md": agent("scout")},
        "take the place of",
    ),
    "too many rivals": (
        f"{CLAUDE}/a.md",
        late(),
        {f"{CLAUDE}/0{number}.md": agent("scout") for number in range(20)},
        "than the limit of 20",
    ),
    "a new name": (
        f"{QWEN}/a.md",
        agent("my scout"),
        {"home/.qwen/agents/b.md": agent("my-scout")},
        "take the place of",
    ),
    "a merge": (
        f"{OPENCODE}/a.md",
        agent(extra="color: blue"),
        {"home/.config/opencode/agents/a.md": agent(extra="permission: {bash: allow}")},
        "merge with",
    ),
    "a start": (
        f"{VTCODE}/a.md",
        agent(description="Use: it"),
        {f"{VTCODE}/b.md": agent("b", extra="tools: false")},
        "VT Code would then start",
    ),
    "a stop by the model": (
        f"{DEEPAGENTS}/a/AGENTS.md",
        agent(description="Use: it", extra="model: sonnet"),
        {},
        "would then stop deepagents",
    ),
    "a stop by a move": (f"{DEEPAGENTS}/a.md", agent(extra="model: sonnet"), {}, "would then stop deepagents"),
    "a stop by the colour": (
        f"{OPENCODE}/a.md",
        agent(description='"Use" it', extra="color: 5"),
        {},
        "would then stop OpenCode 1",
    ),
}


@pytest.mark.parametrize(("path", "text", "others", "reason"), WITHHELD.values(), ids=WITHHELD)
def test_a_fix_that_widens_is_withheld_everywhere_with_its_reason(scratch, path, text, others, reason):
    file = scratch.write(path, text)
    for other in others.items():
        scratch.write(*other)
    listed = [one for one in Local().list(workspace=".").diagnostics if one.path == str(file)]
    assert {one.fix for one in (*listed, *Local().validate(file, text, workspace=".").diagnostics)} == {None}
    assert reason in " ".join(run(scratch, "check", "--fix").split())
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("path", "text", "others", "fixed"),
    [
        (f"{CLAUDE}/a.md", late(), COPILOT | CURSOR, agent("scout")),
        (f"{CLAUDE}/a.md", late(extra="tools: Read"), COPILOT, agent("scout", extra="tools: Read")),
        (f"{QWEN}/a.md", agent("ab", extra="tools: Bash"), {}, agent("ab", extra="tools: run_shell_command")),
        (f"{CLAUDE}/a.md", agent(extra="disallowedTools: bash"), {}, agent(extra="disallowedTools: Bash")),
        (f"{OPENCODE}/a.md", agent(extra="tools: {bash: no}"), {}, agent(extra="tools: {bash: false}")),
        (f"{OPENCODE}/a.md", agent(extra="tools: {Bash: false}"), {}, agent(extra="tools: {bash: false}")),
        (f"{OPENCODE}/plan.md", agent("plan", extra='steps: "3"'), {}, agent("plan", extra="steps: 3")),
        ("home/.claude/agents/a.md", late(), {f"{CLAUDE}/b.md": agent("scout")}, agent("scout")),
    ],
    ids=["no limit", "a kept limit", "a tool", "a denial", "a flag", "a rule", "a built-in", "it loses"],
)
def test_a_fix_that_gives_only_what_was_written_is_made(scratch, path, text, others, fixed):
    file = scratch.write(path, text)
    for other in others.items():
        scratch.write(*other)
    said = run(scratch, "check", "--fix", "--fix-user")
    assert file.read_text() == fixed, said


@pytest.mark.parametrize("path", [f"{CLAUDE}/a.md", f"{CLAUDE}/a.markdown"])
@pytest.mark.parametrize("flags", [["--no-user"], ["--host", "claude", "--no-user"]])
def test_a_view_without_the_users_agents_still_protects_them(scratch, path, flags):
    scratch.write("home/.claude/agents/b.md", agent("scout"))
    scratch.write(path, late())
    assert "take the place of" in " ".join(run(scratch, "check", "--fix", *flags).split())
    assert [one.scope for one in Local().list(workspace=".").effective if one.name == "scout"] == ["user"]


def test_a_file_that_is_partly_fixed_says_what_is_left(scratch):
    scratch.write(f"{QWEN}/a.md", late(extra="tools: []\nmodle: fast"))
    said = " ".join(run(scratch, "check", "--fix").split())
    assert ("Fixed" in said, "without a limit" in said) == (True, True)


FAULTS = [
    lambda name, extra: agent(name, "Use: it", extra),
    lambda name, extra: "\ufeff" + agent(name, extra=extra),
    lambda name, extra: agent(name, extra=f"color: blue\n{extra}"),
    late,
]
# What the author wrote, and the most access that it allows.
LIMITS = {
    "": {"read", "write", "run"},
    "tools: []": set(),
    "tools: Read": {"read"},
    "tools: [Read, Grep]": {"read"},
    "tools: [read_file]": {"read"},
    "allowed-tools: Read": {"read"},
    "readonly: true": {"read"},
    "tools: {write: no, bash: no}": {"read"},
    'tools: {bash: "true"}': {"read", "write", "run"},
    "disallowedTools: Bash, Monitor, PowerShell": {"read", "write"},
}
PLACES = ["a.md", "a.markdown", "team/a.md", "archive/a.md"]
USERS = ["home/.claude/agents", "home/.qwen/agents", "home/.config/opencode/agents", "home/.gemini/agents"]


def loaded(hosts):
    views = {host: Local().list(workspace=".", host=host).effective for host in hosts}
    return {(host, one.name): one for host, effective in views.items() for one in effective if one.path}


@settings(max_examples=max(settings().max_examples // 2, 60))
@given(
    st.sampled_from([CLAUDE, CLAUDE, QWEN, OPENCODE, GEMINI, VTCODE, DEEPAGENTS]),
    st.sampled_from(PLACES),
    st.sampled_from(FAULTS),
    st.sampled_from(list(LIMITS)),
    st.sets(st.sampled_from(["ws/.github/agents", VTCODE, *USERS]), max_size=2),
)
def test_no_agent_has_more_than_its_author_wrote(folder, place, fault, limit, neighbours):
    with Scratch(IN_MEMORY) as scratch, patch.dict(os.environ, scratch.env, clear=True), chdir(scratch.workspace):
        scratch.write(f"{folder}/{place}", fault("scout", limit))
        for other in neighbours:
            scratch.write(f"{other}/x.md", agent("scout" if other in USERS else "other"))
        hosts = [name for name, host in Local().sources(workspace=".").hosts.items() if host.in_use]
        before = loaded(hosts)
        run(scratch, "check", "--fix")
        for key, after in loaded(hosts).items():
            renamed = (one for (host, _), one in before.items() if (host, one.path) == (key[0], after.path))
            old = before.get(key) or next(renamed, None)
            if old and old.scope == "user":
                assert after == old
            elif after.name != "other":
                assert old or not place.startswith("archive") or folder in (CLAUDE, OPENCODE)
                assert set(after.access) <= LIMITS[limit] | set(old.access if old else ())
                assert not (after.permissions and after.permissions.allow)


def test_a_fix_that_changes_a_name_does_not_merge_it_with_the_users_agent(scratch):
    scratch.write("home/.config/opencode/agents/scout.md", agent("scout"))
    file = scratch.write(f"{OPENCODE}/a.md", late())
    assert "merge with" in " ".join(scratch.run("check", "--fix").stderr.split())
    assert file.read_text() == late()


def test_an_offer_follows_the_files_that_decide_it(scratch, start):
    scratch.write(f"{QWEN}/a.md", agent("my scout"))
    daemon = start()

    def is_offered():
        return any(one["fix"] for one in daemon.call("list", sync=True)["diagnostics"])

    assert is_offered()
    rival = scratch.write("home/.qwen/agents/b.md", agent("my-scout"))
    assert not is_offered()
    rival.unlink()
    assert is_offered()
