"""Text output says what each tool does, says it once, and fits the terminal."""

import json
import signal
import subprocess
from contextlib import contextmanager

import pytest
from wcwidth import width

from subagentd.catalog import CATALOG, HOST_NAMES
from tests.support.scratch import CLAUDE, CODEX, COMMAND, USER, VTCODE, agent, role

TRUSTED = '[projects."{root}/ws"]\ntrust_level = "trusted"\n'
SHOP = {"source": {"source": "github", "repo": "a/shop"}, "installLocation": "{root}/shop", "lastUpdated": "2026-01-01"}
MARKETPLACE = {"name": "shop", "owner": {"name": "a"}, "plugins": [{"name": "kit", "source": "./kit"}]}
NAMELESS = "---\ndescription: Finds files\n---\n"


@pytest.fixture
def copies(scratch):
    """One agent, written once for each of two tools."""
    scratch.write("home/.codex/config.toml", TRUSTED)
    scratch.write(f"{CLAUDE}/twin.md", agent("twin", "Twelve chars"))
    scratch.write(f"{CODEX}/twin.toml", role("twin", "Four"))


@pytest.mark.usefixtures("copies")
def test_copies_for_two_tools_share_a_row_and_are_not_shadowed(scratch):
    printed = scratch.run("list").stdout
    (row,) = [line for line in printed.splitlines() if "twin" in line]
    assert (row.split()[3:5], "shadowed" in printed) == (["loads", "loads"], False)
    assert "sent with every request: 12 in Claude Code, 4 in Codex." in printed


@pytest.mark.parametrize("columns", [40, 80, 160])
@pytest.mark.parametrize("hosts", [["claude"], HOST_NAMES], ids=["one", "all"])
def test_rows_fit_with_any_name_and_every_host(scratch, columns, hosts):
    scratch.write("home/.config/subagentd/config.toml", f"hosts = {list(hosts)}\n")
    for number, name in enumerate(["short", "long-" * 40, "長い名前" * 20]):
        for folder in (CLAUDE, USER):
            scratch.write(f"{folder}/{'deep' * 20}{number}.md", agent(name, "説明 😀 words " * 40))
    scratch.write(f"{CLAUDE}/{'broken' * 20}.md", NAMELESS)
    lines = scratch.run("list", env={"COLUMNS": str(columns)}).stdout.splitlines()
    assert columns - 3 <= max(map(width, lines)) <= columns
    assert sum(line.startswith(("short", "long-", "長い", "broken")) for line in lines) == 4


@pytest.mark.parametrize(("pattern", "names"), [("VIEW", ["reviewer", "viewer"]), ("v*", ["viewer"]), ("zz", [])])
def test_a_pattern_filters_by_name(scratch, pattern, names):
    for name in ("reviewer", "viewer", "tester"):
        scratch.write(f"{CLAUDE}/{name}.md", agent(name))
    assert [one["name"] for one in scratch.json("list", pattern)["effective"]] == names
    printed = scratch.run("list", pattern).stdout
    assert [line.split()[0] for line in printed.splitlines() if " project " in line] == names
    assert f"{len(names)} of 3 names shown" in printed


def test_one_cause_is_said_once_with_its_files_and_errors_come_last(scratch):
    for number in range(12):
        scratch.write(f"{CLAUDE}/a{number}.md", NAMELESS)
    scratch.write(f"{CLAUDE}/typo.md", agent("typo", extra="modle: x"))
    scratch.write(f"{CLAUDE}/note.md", agent("note", "Use: it"))
    printed = scratch.run("check", env={"COLUMNS": "60"}).stdout
    assert [printed.count(f".claude/agents/a{number}.md:") for number in range(12)] == [1] * 12
    assert printed.count("error missing-field") == 1
    assert printed.index("warning unknown-field") < printed.index("error missing-field")
    assert printed.endswith("1 note: see --verbose\n1 warning: 1 unknown-field\n12 errors: 12 missing-field\n")
    assert max(map(width, printed.splitlines())) <= 60
    assert ("note.md" in printed, "note.md" in scratch.run("check", "--verbose").stdout) == (False, True)


def test_one_cause_is_said_once_for_several_hosts(scratch):
    scratch.write(f"{VTCODE}/own.md", agent("own"))
    scratch.write(f"{CLAUDE}/a.md", agent(extra="modle: x"))
    printed = scratch.run("check").stdout
    assert (printed.count("warning unknown-field"), "The same goes for Claude Code." in printed) == (1, True)


def test_check_never_passes_files_that_it_did_not_read(scratch):
    done = scratch.run("check")
    assert (done.returncode, "No problems" in done.stdout) == (0, False)
    assert all(words in done.stdout for words in ("No agent files were read", "--host"))
    scratch.write(f"{CLAUDE}/a.md", agent())
    assert scratch.run("check").stdout == "No problems in 1 agent file for Claude Code.\n"
    scratch.write(f"{CLAUDE}/b.md", NAMELESS)
    scratch.write("ws/.claude/settings.json", "{")
    assert scratch.json("check")["files"] == 2


@pytest.mark.usefixtures("copies")
def test_explain_leads_with_the_verdicts_and_names_each_file_once(scratch):
    (scratch / VTCODE).mkdir(parents=True)
    scratch.write(f"{USER}/twin.md", agent("twin"))
    printed = scratch.run("explain", "twin").stdout
    assert printed.startswith("VT Code (vtcode), Claude Code (claude): loads .claude/agents/twin.md (project)\n")
    assert (printed.count(" .claude/agents/twin.md"), printed.count("~/.claude/agents/twin.md")) == (1, 1)


@pytest.mark.usefixtures("copies")
def test_explain_mentions_another_tools_copy(scratch):
    assert "twin for Codex: .codex/agents/twin.toml" in scratch.run("explain", "twin", "--host", "claude").stdout


def test_explain_finds_a_plugins_agent_under_its_prefix(scratch):
    scratch.write("home/.claude/settings.json", {"enabledPlugins": {"kit@shop": True}})
    installs = {"kit@shop": [{"scope": "user", "installPath": "{root}/installed"}]}
    scratch.write("home/.claude/plugins/installed_plugins.json", {"version": 2, "plugins": installs})
    scratch.write("home/.claude/plugins/known_marketplaces.json", {"shop": SHOP})
    scratch.write("shop/.claude-plugin/marketplace.json", MARKETPLACE)
    scratch.write("installed/agents/finder.md", agent("finder"))
    done = scratch.run("explain", "finder")
    assert (done.returncode, "as kit:finder" in done.stdout, "installed/agents" in done.stdout) == (0, True, True)
    scratch.write(f"{CLAUDE}/finder.md", agent("finder"))
    assert "kit:finder for Claude Code" in scratch.run("explain", "finder").stdout


def test_explain_says_from_where_a_nested_file_loads(scratch):
    scratch.write("ws/apps/web/.claude/agents/a.md", agent())
    done = scratch.run("explain", "apps/web/.claude/agents/a.md")
    assert (done.returncode, "starts in apps/web." in done.stdout, "(claude): loads" in done.stdout) == (1, True, True)


def test_explain_judges_a_plugins_source_file_as_if_installed(scratch):
    scratch.write("ws/kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    scratch.write("ws/kit/agents/a.md", agent())
    scratch.write("ws/notes/agents/a.md", agent(extra="tools: Read"))
    said = scratch.run("explain", "kit/agents/a.md").stdout
    assert ("only once it is installed" in said, "loads kit/agents/a.md (plugin) as kit:a" in said) == (True, True)
    assert "warning unchecked" in scratch.run("explain", "notes/agents/a.md").stdout


def test_an_error_wraps_at_words(scratch):
    scratch.write("ws/.subagentd.toml", 'ignore = ["no-such-code"]')
    done = scratch.run("check", ".", env={"COLUMNS": "60"})
    assert (done.returncode, len(done.stderr.splitlines()) > 1) == (2, True)
    assert all(len(line) <= 60 or " " not in line.strip() for line in done.stderr.splitlines())


def test_hosts_lists_the_catalogue_and_which_are_in_use(scratch):
    scratch.write(f"{CLAUDE}/a.md", agent())
    rows = scratch.run("hosts").stdout.split("\n\n")[0].splitlines()[1:]
    assert {row.split()[0]: " yes: " in row for row in rows} == {name: name == "claude" for name in CATALOG}
    assert [one["name"] for one in scratch.json("hosts")["hosts"] if one["in_use"]] == ["claude"]


@contextmanager
def watching(scratch):
    """Gives a function that reads lines up to one that contains some words."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([COMMAND, "watch"], env=scratch.env, **pipes) as watch:

        def read_until(words):
            lines = [watch.stdout.readline()]
            while lines[-1] and words not in lines[-1]:
                lines.append(watch.stdout.readline())
            return [line[len("00:00:00 ") :].strip() for line in lines]

        try:
            assert "Watching" in watch.stderr.readline()
            yield read_until
        finally:
            watch.send_signal(signal.SIGINT)


@pytest.mark.usefixtures("copies")
def test_watch_says_promoted_only_when_a_tool_notices(scratch):
    with watching(scratch) as read_until:
        (scratch / f"{CLAUDE}/twin.md").unlink()
        assert read_until("removed") == ["removed  twin  .claude/agents/twin.md"]
        scratch.save("home/.codex/agents/twin.toml", role("twin"))
        assert read_until("added") == ["added    twin  ~/.codex/agents/twin.toml  (shadowed in Codex)"]
        (scratch / f"{CODEX}/twin.toml").unlink()
        assert read_until("promoted")[-1] == "promoted twin  ~/.codex/agents/twin.toml  (in Codex)"


def test_watch_sums_up_a_large_change(scratch):
    (scratch / "ws/.claude").mkdir()
    for number in range(40):
        scratch.write(f"branch/a{number}.md", agent(f"a{number}"))
    scratch.write("branch/broken.md", NAMELESS)
    with watching(scratch) as read_until:
        (scratch / "branch").rename(scratch / CLAUDE)
        summary, added, error = read_until("missing-field")
    assert (summary, added[:17]) == ("Changes to 41 files; now 1 error.", "41 added: a0, a1,")
    assert error.startswith(".claude/agents/broken.md:")


def test_a_verdict_from_an_sdk_says_so(scratch):
    scratch.write("ws/.cursor/agents/a.md", agent(extra="raedonly: true"))
    for words in ("list", "show a", "explain a", "check", "check .", "check --format github", "check --format sarif"):
        assert "its SDK" in scratch.run(*words.split()).stdout, words


def test_can_filters_by_access_and_counts_the_unknown(scratch):
    for name, tools in (("reader", "Read"), ("runner", "Read, Bash"), ("writer", "Read, Write")):
        scratch.write(f"{CLAUDE}/{name}.md", agent(name, extra=f"tools: {tools}"))
    scratch.write("ws/.cursor/agents/vague.md", agent("vague"))
    done = scratch.run("list", "--can", "run", "--json")
    assert [one["name"] for one in json.loads(done.stdout)["effective"]] == ["runner"]
    printed = scratch.run("list", "--can", "read", "--can", "write").stdout
    assert [line.split()[:3] for line in printed.splitlines() if " project " in line] == [["writer", "project", "rw-?"]]
    # Cursor loads all four, and of the three that are left out it is not known what it gives them.
    assert all("3 agents whose access is unknown" in said for said in (done.stderr, printed))


@pytest.mark.parametrize("command", ["show", "explain"])
def test_an_agent_with_a_shell_is_never_called_read_only(scratch, command):
    scratch.write(f"{CLAUDE}/reader.md", agent("reader", extra="tools: Read"))
    scratch.write(f"{CLAUDE}/runner.md", agent("runner", extra="tools: Read, Bash"))
    reader, runner = (scratch.run(command, name).stdout for name in ("reader", "runner"))
    assert ("read-only" in reader, "read-only" in runner, "run commands" in runner) == (True, False, True)


def test_a_host_that_merges_shadows_nothing(scratch):
    scratch.write("ws/.opencode/agents/a.md", "---\ndescription: Ours\n---\nLook.\n")
    scratch.write("home/.config/opencode/agents/a.md", "---\ntemperature: 0.1\n---\nLook.\n")
    for words in (["list"], ["explain", "a"]):
        printed = scratch.run(*words).stdout.lower()
        assert ("merged into" in printed, "shadowed" in printed) == (True, False), printed


def test_each_cause_lists_the_other_files_that_have_it(scratch):
    for name, keys in (("a", "owner: x\nteam: y"), ("b", "owner: x\nteam: y"), ("c", "stage: x")):
        scratch.write(f"ws/.gemini/agents/{name}.md", agent(name, extra=keys))
    headline, *rest = scratch.run("check", ".").stdout.split("\n\n")[0].splitlines()
    assert headline.startswith(".gemini/agents/a.md:4:1: error unknown-field: `owner` ")
    assert rest == ["  also in:", "    .gemini/agents/b.md:4:1"]


def test_explain_says_what_a_blocked_host_would_load(scratch):
    scratch.write(f"{VTCODE}/a.md", agent())
    scratch.write(f"{VTCODE}/broken.md", NAMELESS)
    verdict = scratch.run("explain", "a").stdout.splitlines()[0]
    assert ("loads no agents at all" in verdict, "would load .vtcode/agents/a.md" in verdict) == (True, True)


def test_a_tie_is_not_merged(scratch):
    for folder in ("agent", "agents"):
        scratch.write(f"ws/.opencode/{folder}/a.md", "---\ndescription: Ours\n---\nLook.\n")
    assert "Shadowed in OpenCode" in scratch.run("explain", "a").stdout
    printed = scratch.run("list").stdout
    assert ("1 shadowed" in printed, "merged" in printed) == (True, False), printed


def test_a_file_that_two_folders_link_to_does_not_shadow_itself(scratch):
    scratch.write("ws/.claude/agents/a.md", agent())
    scratch.link("ws/.github/agents", "../.claude/agents")
    assert "shadowed" not in scratch.run("list").stdout


def test_access_goes_by_every_host_that_loads_the_file(scratch):
    scratch.write("ws/.claude/agents/a.md", agent(extra="tools: Read, Grep"))
    (scratch / "ws/.cursor").mkdir()
    assert "cannot judge 1 agent" in scratch.run("list", "--can", "write").stdout
    (scratch / "ws/.vtcode").mkdir()
    assert [one["name"] for one in scratch.json("list", "--can", "run")["effective"]] == ["a"]
    scratch.write("ws/.subagentd.toml", 'hosts = ["claude", "vtcode", "cursor"]')
    assert "r-x?" in scratch.run("list").stdout
    shown = scratch.run("show", "a").stdout
    assert ("Claude Code: read-only" in shown, "VT Code: can run commands" in shown) == (True, True)


@pytest.mark.parametrize("folder", ["", "web/"])
def test_a_sound_entry_of_a_refused_config_is_explained_by_its_files_error(scratch, folder):
    entry = {"description": "Only looks", "permission": {"bash": "deny", "edit": "deny"}}
    scratch.write(f"ws/{folder}opencode.json", json.dumps({"model": 3, "agent": {"sound": entry}}))
    printed = scratch.run("explain", "sound").stdout
    assert f"{folder}opencode.json:1:11: error invalid-field: `model` is a number" in printed
    assert ("The same name" in printed, "Searched:" in printed) == (False, False), printed
    shown = json.loads(scratch.run("show", "sound", "--json", "-w", folder or ".").stdout)["definition"]
    verdict = shown["verdicts"]["opencode"]
    assert (shown["description"], verdict["access"]) == ("Only looks", ["read"])
    assert (verdict["outcome"], verdict["code"]) == ("rejected", "host-fails")
