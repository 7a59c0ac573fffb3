import json
import os
import pty
import signal
import subprocess

import pytest

from tests.support.scratch import CLAUDE, COMMAND, PATIENCE, USER, VTCODE, agent

NASTY = '"\\e[2J\\e]0;x\\a\\x9b31m\\u202e[bold]x[/bold]"'


@pytest.fixture
def files(scratch):
    scratch.write(f"{CLAUDE}/reviewer.md", agent("reviewer", "Ours", "tools: Read", "The prompt."))
    scratch.write(f"{USER}/reviewer.md", agent("reviewer", "Mine"))
    scratch.write(f"{VTCODE}/broken.md", "---\nname: broken\n---\n")


@pytest.mark.usefixtures("files")
def test_the_table_shows_winners_losers_and_problems(scratch):
    header, broken, winner, loser, *rest = scratch.run("list").stdout.splitlines()
    assert header.split() == ["NAME", "SCOPE", "ACCESS", "VTCODE", "CLAUDE", "DESCRIPTION"]
    assert broken.split() == ["broken", "project", "rwx", "rejected", "-", "missing-field:", ".vtcode/agents/broken.md"]
    assert winner.split()[:2] + winner.split()[3:] == ["reviewer", "project", "blocked", "loads", "Ours"]
    assert loser == "└ shadowed: ~/.claude/agents/reviewer.md"
    assert "1 agent, 1 shadowed, 1 not loaded; 2 errors: run `subagentd check`." in rest


def test_with_nothing_found_it_says_where_it_looked(scratch):
    assert "~/.deepagents/agent/agents" in scratch.run("list").stdout


@pytest.mark.usefixtures("files")
def test_the_answer_is_the_same_with_or_without_a_daemon(scratch, start):
    commands = [
        ["list"],
        ["show", "reviewer"],
        ["show", "x"],
        ["explain", "reviewer"],
        ["explain", "broken"],
        ["check"],
    ]

    def answers():
        runs = [scratch.run(*command, *form) for command in commands for form in ([], ["--json"])]
        return [(run.returncode, run.stdout, run.stderr) for run in runs]

    alone = answers()
    daemon = start()
    assert answers() == alone
    assert [status for status, _, _ in alone[::2]] == [0, 0, 1, 0, 1, 1]
    assert daemon.stat("sweeps") > len(alone)


@pytest.mark.usefixtures("files")
def test_show_and_explain_read_well(scratch):
    assert scratch.run("show", "reviewer").stdout.endswith("tools        Read\n\nThe prompt.\n")
    assert "Did you mean reviewer?" in scratch.run("show", "reveiwer").stderr
    assert "Claude Code (claude): loads .claude/agents/reviewer.md" in scratch.run("explain", "reviewer").stdout
    assert "`description` is missing" in scratch.run("explain", ".vtcode/agents/broken.md").stdout


def test_view_flags(scratch):
    scratch.write("more/a.md", agent("more"))
    scratch.write(f"{USER}/a.md", agent("user"))

    def names(*flags):
        return {one["name"] for one in scratch.json("list", *flags)["effective"]}

    assert names("--no-user", "--directory", "claude:project:../more") == {"more"}
    assert names("--no-defaults", "--agents", '{"x": {"description": "d"}}', "--plugin-file", "p=../more/a.md") == {
        "x",
        "more",
    }
    assert "Explore" in names("--host", "claude", "-w", scratch.root)


@pytest.mark.parametrize(
    "flags",
    [
        ["-w", "nowhere"],
        ["--agents", "{"],
        ["--agents", '{"a": 1}'],
        ["--directory", "x"],
        ["--directory", "x:user:/"],
        ["--profile", "a/b"],
    ],
)
def test_wrong_usage_exits_with_2(scratch, flags):
    done = scratch.run("list", *flags)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


@pytest.mark.parametrize(
    "command", [["list"], ["list", "--json"], ["show", "a"], ["explain", "a"], ["check", "-v"], ["check", "--diff"]]
)
def test_text_from_files_reaches_the_terminal_as_text(scratch, command):
    scratch.write(f"{CLAUDE}/\x1b]0;x\a.md", agent("a", NASTY, f"model: {NASTY}\ncolor: {NASTY}\nmodle: x", "\x1b[2J"))
    scratch.write(f"{CLAUDE}/b.md", agent(NASTY, extra="modle: x", body="\x1b[2J"))
    terminal, device = pty.openpty()
    subprocess.run([COMMAND, *command], env=scratch.env, stdout=device, stderr=device, timeout=PATIENCE)
    os.close(device)
    shown = os.read(terminal, 1 << 16).decode()
    os.close(terminal)
    assert [mark for mark in ("\x1b[2J", "\x1b]", "\a", "\x9b", "\u202e", "Traceback") if mark in shown] == []
    assert "\\x1b" in shown or "\\u001b" in shown


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_watch_starts_a_daemon_and_prints_events(scratch, form):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([COMMAND, "watch", *form], env=scratch.env, **pipes) as watch:
        try:
            assert "Watching 0 agents" in watch.stderr.readline()
            scratch.save(f"{CLAUDE}/a.md", agent("first", extra="modle: x"))
            lines = [watch.stdout.readline() for _ in range(2)]
        finally:
            watch.send_signal(signal.SIGINT)
    if form:
        assert [json.loads(line)["type"] for line in lines] == ["added", "diagnostics"]
    else:
        assert (lines[0].split()[1:3], "unknown-field" in lines[1]) == (["added", "first"], True)
    assert (watch.returncode, "watching" in scratch.run("status").stdout) == (0, True)


def test_every_command_has_help_and_completes(scratch):
    from subagentd.cli import subagentd

    commands = {name: subagentd.get_command(None, name) for name in subagentd.list_commands(None)}
    assert commands == subagentd.commands
    assert [name for name, command in commands.items() if not (command.help or command.hidden)] == []
    assert "_SUBAGENTD_COMPLETE" in scratch.run("completion", "zsh").stdout
    typed = {"_SUBAGENTD_COMPLETE": "bash_complete", "COMP_WORDS": "subagentd list --host cl", "COMP_CWORD": "3"}
    assert scratch.run(env=typed).stdout == "plain,claude\n"


def test_explain_says_why_a_path_is_not_loaded(scratch):
    scratch.write(f"{USER}/a.md", agent())
    scratch.write(f"{CLAUDE}/a.md", "---\nname: a\n---\n")
    scratch.write("ws/.claude/agent/a.md", agent())
    scratch.write("ws/.claude/settings.json", {"permissions": {"deny": ["Agent(Explore)"]}})
    said = {
        ".claude/agents/a.md": "is missing",
        ".claude/agent/a.md": "does not read",
        "x/y.md": "no file",
        "Explore": "settings.json",
    }
    for subject, words in said.items():
        done = scratch.run("explain", subject)
        assert (done.returncode, words in done.stdout) == (1, True), subject
