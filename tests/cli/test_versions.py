"""Installed versions, and the choice between two versions of one tool. Every tool here is a stand-in layout."""

import hashlib
import os

import pytest

import subagentd
from subagentd.catalog import CATALOG, HOST_NAMES
from subagentd.cli.render import host_words
from subagentd.local import Local
from tests.support.scratch import CLAUDE, agent, eventually

ONE, TWO = "opencode", "opencode2"
AGENTS = "ws/.opencode/agents"
PLAIN = "---\ndescription: Plain\n---\nLook.\n"
NO_SHELL = "---\nmode: subagent\npermissions:\n  - {action: shell, resource: '*', effect: deny}\n---\nLook.\n"
STOPS_ONE = "---\ndescription: Old\nmode: subagent\ncolor: sky\ndisabled: false\n---\nLook.\n"


def npm(scratch, host, version=None, prefix="npm"):
    """Returns the folder to put on PATH."""
    install = CATALOG[host].install
    package = f"{prefix}/lib/node_modules/{install.package}"
    scratch.write(f"{package}/package.json", {"name": install.package, "version": version or CATALOG[host].version})
    program = scratch.write(f"{package}/bin/cli", "#!/bin/sh\ntouch {root}/ran\n")
    program.chmod(0o755)
    for command in install.commands:
        scratch.link(f"{prefix}/bin/{command}", program)
    return str(scratch / f"{prefix}/bin")


def env(scratch, *folders):
    return {"HOME": str(scratch.home), "PATH": ":".join(map(str, folders))}


def hosts(scratch, *folders):
    return {one.name: one for one in Local().hosts(workspace=scratch.workspace, env=env(scratch, *folders)).hosts}


def versions(scratch, *folders):
    return {name: one.installed.version for name, one in hosts(scratch, *folders).items() if one.installed}


def in_use(scratch, *folders):
    return [name for name, one in hosts(scratch, *folders).items() if one.in_use]


def test_each_npm_package_gives_its_version_without_being_run(scratch):
    packaged = [host for host, entry in CATALOG.items() if entry.install.package and host != TWO]
    (folder,) = {npm(scratch, host, "1.2.3") for host in packaged}
    assert versions(scratch, folder) == dict.fromkeys(packaged, "1.2.3")
    assert not (scratch / "ran").exists()


@pytest.mark.parametrize(
    ("command", "program", "files", "expected"),
    [
        ("home/.local/bin/claude", "home/.local/share/claude/versions/2.1.9", {}, {"claude": "2.1.9"}),
        ("system/opt/homebrew/bin/opencode", "brew/Cellar/opencode/2.3.0_1/bin/opencode", {}, {TWO: "2.3.0"}),
        ("system/usr/bin/opencode", "brew/Cellar/opencode/1.3.0/bin/opencode", {}, {ONE: "1.3.0"}),
        ("bin/codex", "c/bin/codex", {"c/codex-package.json": {"version": "0.9.1"}}, {"codex": "0.9.1"}),
        (
            "bin/dcode",
            "venv/bin/dcode",
            {"venv/lib/python3.12/site-packages/deepagents_code-0.2.1.dist-info/METADATA": ""},
            {"deepagents": "0.2.1"},
        ),
        ("bin/code", "c/bin/code", {"c/resources/app/package.json": {"version": "1.9.0"}}, {"vscode": "1.9.0"}),
        ("home/.cargo/bin/vtcode", "v/vtcode", {}, {"vtcode": None}),
        ("bin/gemini", "g/bin/gemini", {"g/package.json": {"name": "other", "version": "9.9.9"}}, {"gemini": None}),
        ("bin/gemini", "g/bin/gemini", {"g/package.json": "[" * 5000}, {"gemini": None}),
        ("bin/opencode", "o/bin/o", {"o/package.json": {"name": "opencode-ai", "version": "2.3.0"}}, {TWO: "2.3.0"}),
        ("bin/opencode", "shim", {}, {ONE: None, TWO: None}),
    ],
)
def test_other_layouts(scratch, command, program, files, expected):
    scratch.link(command, scratch.write(program, "program"))
    for path, content in files.items():
        scratch.write(path, content)
    assert versions(scratch, scratch / "bin") == expected


@pytest.mark.parametrize(("stamp", "expected"), [("1.19.5", {ONE: "1.19.5"}), ("latest/2.2.5/cli", {TWO: "2.2.5"})])
def test_a_native_program_ends_with_its_version(scratch, stamp, expected):
    scratch.write("home/.opencode/bin/opencode", bytes(1 << 20) + f"--user-agent=opencode/{stamp} --x".encode())
    assert versions(scratch) == expected


def test_a_tools_own_update_overrides_its_package(scratch):
    folder = npm(scratch, "copilot", "1.0.9")
    npm(scratch, "qwen", "0.24.4")
    launcher = hashlib.sha256(os.path.realpath(f"{folder}/qwen").encode()).hexdigest()[:16]
    scratch.write(f"home/.qwen/updates/npm/{launcher}/active.json", {"version": "0.25.0"})
    scratch.write("home/.qwen/updates/npm/another/active.json", {"version": "0.26.0"})
    for version in ("1.0.2", "1.0.10"):
        scratch.write(f"home/.cache/copilot/pkg/linux-x64/{version}/app.js", "")
    assert versions(scratch, folder) == {"copilot": "1.0.10", "qwen": "0.25.0"}


def test_a_manifest_that_is_a_link_is_not_opened(scratch):
    folder = npm(scratch, "claude")
    secret = scratch.write("home/.claude/.credentials.json", {"name": "@anthropic-ai/claude-code", "version": "2.0.0"})
    scratch.link("npm/lib/node_modules/@anthropic-ai/claude-code/package.json", secret)
    assert versions(scratch, folder) == {"claude": None}


def test_a_repository_cannot_pose_as_an_installed_tool(scratch):
    scratch.write(f"{AGENTS}/a.md", PLAIN)
    inside = npm(scratch, TWO, prefix="ws/tools")
    scratch.link("shortcut", inside)
    scratch.link("ws/bin", npm(scratch, TWO, prefix="elsewhere"))
    path = ("", ".", "tools/bin", inside, scratch / "shortcut", scratch / "ws/bin", npm(scratch, ONE))
    assert (in_use(scratch, *path), versions(scratch, *path)) == ([ONE], {ONE: CATALOG[ONE].version})


def test_the_config_decides_first_and_then_the_command(scratch):
    one, two = npm(scratch, ONE, prefix="one"), npm(scratch, TWO, prefix="two")
    assert in_use(scratch, two) == []
    scratch.write(f"{AGENTS}/a.md", NO_SHELL)
    assert in_use(scratch, one) == [ONE]
    assert in_use(scratch, two, one) == [TWO]  # the first hides the second
    assert in_use(scratch, one, two) == [ONE, TWO]  # version 2 has a second command
    passed_over = hosts(scratch, one)[TWO]
    assert (passed_over.reason, passed_over.chosen_by) == ("other-version", "installed")
    scratch.write("ws/.subagentd.toml", 'hosts = ["opencode"]')
    assert in_use(scratch, two) == [ONE]
    scratch.write("ws/.subagentd.toml", 'hosts = ["opencode", "opencode2"]')
    assert in_use(scratch) == [ONE, TWO]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({f"{AGENTS}/a.md": PLAIN}, ONE),
        ({f"{AGENTS}/a.md": PLAIN, f"{AGENTS}/b.md": NO_SHELL}, TWO),
        ({f"{AGENTS}/a.md": PLAIN, "ws/opencode.json": {"permissions": []}}, TWO),
        ({f"{AGENTS}/b.md": NO_SHELL, "ws/app/.opencode/agents/a.md": PLAIN}, TWO),
        ({f"{AGENTS}/a.md": PLAIN, "home/.config/opencode/agents/b.md": NO_SHELL}, ONE),
    ],
)
def test_with_neither_installed_the_files_decide_as_in_any_clone(scratch, files, expected):
    for path, content in files.items():
        scratch.write(path, content)
    assert in_use(scratch) == [expected]
    assert Local().check(workspace=scratch.workspace).hosts == [expected]
    other = env(scratch, npm(scratch, TWO if expected == ONE else ONE))
    assert Local().check([scratch.workspace], workspace=scratch.workspace, env=other).hosts == [expected]


def test_an_unsaved_file_is_judged_as_it_would_be_once_saved(scratch):
    file = scratch.write(f"{AGENTS}/a.md", PLAIN)
    local = Local()
    for text, expected in ((NO_SHELL, TWO), (PLAIN, ONE)):
        (definition,) = local.validate(file, text, workspace=scratch.workspace).definitions
        assert list(definition.verdicts) == [expected]
    scratch.write(file, NO_SHELL)
    assert local.fields(file, workspace=scratch.workspace, sync=True).host == TWO


def test_check_says_what_it_assumed_only_when_that_decides_a_finding(scratch):
    scratch.write(f"{AGENTS}/a.md", "---\ndescription: Plain\nmode: subagent\n---\nLook.\n")
    assert Local().check([scratch.workspace], workspace=scratch.workspace).assumed == []
    scratch.write(f"{AGENTS}/b.md", STOPS_ONE)
    checked = scratch.run("check", ".")
    assert checked.returncode == 0
    assert "Assumed OpenCode 2, since .opencode/agents/b.md has keys that only it reads" in checked.stdout
    assert '"opencode" or "opencode2" in `hosts` in .subagentd.toml' in checked.stdout
    scratch.write("ws/.subagentd.toml", 'hosts = ["opencode"]')
    checked = scratch.run("check", ".")
    assert (checked.returncode, "Assumed" in checked.stdout) == (1, False)


def test_a_daemon_with_a_short_path_follows_its_clients_installs(scratch, start):
    scratch.write(f"{AGENTS}/a.md", NO_SHELL)
    daemon = start(env={"PATH": "/usr/bin"})
    with (
        subagentd.Client() as client,
        client.mirror(workspace=scratch.workspace, env=env(scratch, scratch / "npm/bin")) as mirror,
    ):

        def judges():
            mirror.wait(0.05)
            return [host for one in mirror.effective for host in one.verdicts]

        assert judges() == [TWO]
        npm(scratch, ONE)
        eventually(lambda: judges() == [ONE])
        folder = npm(scratch, TWO)
        eventually(lambda: judges() == [TWO])
    listed = daemon.call("hosts", env=env(scratch, folder), only_in_use=True, sync=True)["hosts"]
    assert [(one["name"], one["installed"]["version"]) for one in listed] == [(TWO, CATALOG[TWO].version)]


def test_paths_that_lead_to_the_same_command_share_a_view(scratch, start):
    scratch.write(f"{AGENTS}/a.md", PLAIN)
    usual, unusual = npm(scratch, TWO, prefix="home/.local"), npm(scratch, ONE)
    daemon = start()
    for path in ([], [usual], [scratch / "venv/bin", ".", usual, usual], [npm(scratch, "claude", prefix="other")]):
        daemon.call("list", env=env(scratch, *path))
    assert len(daemon.status()["views"]) == 1
    for path in ([unusual], [scratch / "venv/bin", f"{unusual}/"]):
        daemon.call("list", env=env(scratch, *path))
    assert len(daemon.status()["views"]) == 2


def test_a_view_with_no_choice_to_make_watches_no_command(scratch):
    scratch.write(f"{CLAUDE}/a.md", agent())
    view = {"workspace": scratch.workspace, "env": env(scratch, npm(scratch, TWO))}
    for files, is_watched in (
        ({}, False),
        ({f"{AGENTS}/a.md": PLAIN}, True),
        ({"ws/.subagentd.toml": 'hosts = ["opencode"]'}, False),
    ):
        for path, content in files.items():
            scratch.write(path, content)
        assert any("/npm/" in node.path for node in Local().project(**view).nodes()) == is_watched


@pytest.mark.parametrize("command", [["list"], ["explain", "a"]])
def test_only_an_unknown_major_version_gets_a_line(scratch, command):
    scratch.write(f"{CLAUDE}/a.md", agent())
    path = {"PATH": npm(scratch, "codex", "7.0.0")}  # not in use
    npm(scratch, "claude", "2.99.0")
    before = scratch.run(*command, env=path).stdout.splitlines()
    npm(scratch, "claude", "3.0.0")
    after = scratch.run(*command, env=path).stdout.splitlines()
    assert [line for line in after if line not in before] == [
        f"Claude Code 3.0.0 is installed, but these rules are for {CATALOG['claude'].version}."
    ]
    assert "is installed" not in "".join(before)


def test_hosts_fits_80_columns_and_keeps_its_released_keys(scratch):
    scratch.write(f"{CLAUDE}/a.md", agent())
    scratch.write(f"{AGENTS}/a.md", PLAIN)
    scratch.write("home/.cargo/bin/vtcode", "program")
    path = {"PATH": npm(scratch, TWO, "2.3.0-beta.20270101")}
    lines = scratch.run("hosts", env=path).stdout.splitlines()
    rows = {line.split()[0]: " ".join(line.split()) for line in lines if line}
    assert max(map(len, lines)) <= 80
    assert rows["claude"] == f"claude Claude Code not found {CATALOG['claude'].version} run yes: .claude"
    assert rows["vtcode"].startswith("vtcode VT Code unknown")
    assert (rows[ONE].endswith("no: OpenCode 2 is used"), rows[TWO].endswith("yes: installed")) == (True, True)
    assert {"name", "title", "version", "evidence", "in_use"} < scratch.json("hosts")["hosts"][0].keys()


def test_explain_says_what_an_upgrade_would_change(scratch):
    scratch.write(f"{AGENTS}/file.md", "---\nname: a\ndescription: Plain\npermission: {write: deny}\n---\nLook.\n")
    lines = scratch.run("explain", "a", "--compare-versions").stdout.splitlines()
    changes = [line.strip() for line in lines[lines.index("From OpenCode 1 to OpenCode 2:") :]]
    assert "name: a -> file" in changes
    assert any(line.startswith("mode: all") and "-> primary, which cannot be started" in line for line in changes)
    assert any(line.startswith("access: can read and write files") for line in changes)


def test_list_fits_80_columns_with_every_host_in_use(scratch):
    scratch.write("ws/.subagentd.toml", f"hosts = {list(HOST_NAMES)}")
    scratch.write(f"{CLAUDE}/a.md", agent("a-rather-long-name-for-an-agent", "Finds files " * 20))
    scratch.write(f"{AGENTS}/b.md", PLAIN)
    lines = scratch.run("list", env={"COLUMNS": "80"}).stdout.splitlines()
    headers = list(map(host_words.short, HOST_NAMES))
    assert len(set(headers)) == len(HOST_NAMES)
    assert " ".join(headers) in lines[0]
    assert max(map(len, lines)) <= 80
    assert not any(line.endswith("…") and "Finds" not in line for line in lines)
