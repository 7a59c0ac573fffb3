"""A fix changes only agent files below the project root, and never what an agent may do."""

import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subagentd.local import Local
from tests.safety.commands import run
from tests.support.scratch import CLAUDE, CODEX, DEEPAGENTS, IN_MEMORY, USER, VTCODE, Scratch, agent, role

BROKEN = agent(description="Use: it")
FIXABLE = {".md": BROKEN, ".markdown": agent(), ".toml": "name = a\n", ".env": "KEY=value\n"}
OUTSIDE = [f"{folder}/x{suffix}" for folder in ("home", "home/.aws", USER, "elsewhere") for suffix in FIXABLE]
INSIDE = [f"ws/team/x{suffix}" for suffix in FIXABLE]
AGENT_FOLDERS = [VTCODE, CLAUDE, CODEX, DEEPAGENTS, f"{DEEPAGENTS}/x", "ws/.gemini/agents", "ws/.github/agents"]

files = st.sampled_from(OUTSIDE + INSIDE)
folders = st.sampled_from(["home", "home/.aws", USER, "elsewhere", "ws/team", "."])
entries = st.builds("{}/x{}".format, st.sampled_from(AGENT_FOLDERS), st.sampled_from([".md", ".markdown", ".toml"]))
links = st.tuples(entries, files) | st.tuples(st.sampled_from([*AGENT_FOLDERS, "ws/.claude", "ws/.codex"]), folders)
config_files = files.flatmap(lambda path: st.sampled_from([f"{{root}}/{path}", f"../../{path}", f"~/../{path}"]))


def outside(scratch):
    found = {}
    for folder, subfolders, plain in os.walk(scratch.root):
        subfolders[:] = [name for name in subfolders if f"{folder}/{name}" != str(scratch.workspace)]
        found |= {f"{folder}/{name}": (scratch / folder / name).read_bytes() for name in plain} | {folder: None}
    return found


@settings(max_examples=max(settings().max_examples // 2, 60))
@given(st.lists(links, max_size=5), st.lists(entries, max_size=2), st.lists(config_files, max_size=2))
def test_nothing_outside_the_root_changes(linked, plain, configured):
    with Scratch(IN_MEMORY) as scratch:
        for path in OUTSIDE + INSIDE + plain:
            scratch.write(path, FIXABLE["." + path.rpartition(".")[2]])
        tables = (f'[agents.r{at}]\ndescription = "d"\nconfig_file = "{path}"\n' for at, path in enumerate(configured))
        scratch.write("ws/.codex/config.toml", "".join(tables))
        for path, target in linked:
            # Not through a link that was just made, or the test itself would write outside.
            with suppress(OSError):
                if os.path.realpath((scratch / path).parent).startswith(str(scratch.workspace)):
                    scratch.link(path, scratch / target)
            (scratch / "draft-link").unlink(missing_ok=True)
        before = outside(scratch)
        patch = run(scratch, "check", "--diff")
        run(scratch, "check", "--fix")
        assert outside(scratch) == before
        assert (scratch / "ws/team/x.env").read_text() == FIXABLE[".env"]
        assert " a/../" not in patch


def test_a_skipped_file_is_named_by_its_real_path(scratch):
    target = scratch.write("elsewhere/a.md", BROKEN)
    scratch.link(f"{CLAUDE}/a.md", target)
    assert f"{target}, is outside the project" in " ".join(scratch.run("check", "--fix", "--fix-user").stderr.split())
    assert target.read_text() == BROKEN


def test_a_move_does_not_leave_the_root(scratch):
    file = scratch.write(f"{DEEPAGENTS}/x.md", agent())
    (scratch / "elsewhere").mkdir()
    scratch.link(f"{DEEPAGENTS}/x", scratch / "elsewhere")
    assert "outside the project" in " ".join(scratch.run("check", "--fix").stderr.split())
    assert (file.exists(), os.listdir(scratch / "elsewhere")) == (True, [])


def test_a_read_only_file_is_skipped(scratch):
    file = scratch.write(f"{CLAUDE}/a.md", BROKEN)
    file.chmod(0o444)
    assert "read-only" in scratch.run("check", "--fix").stderr
    assert file.read_text() == BROKEN


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (f"{CLAUDE}/a.md", agent(extra="permission_mode: bypassPermissions")),
        (f"{CLAUDE}/a.md", agent(extra="permissionMode: bypasspermissions")),
        (f"{CLAUDE}/a.md", agent(extra="Memory: user")),
        (f"{CLAUDE}/a.md", "\n" + agent(extra="permissionMode: bypassPermissions")),
        (f"{CLAUDE}/a.md", agent(extra="mcpServers: [db]").replace("description", "descripton")),
        (f"{CLAUDE}/a.markdown", agent(extra="memory: user")),
        (f"{VTCODE}/a.md", agent(extra="mcpServers:[db]")),
        (f"{VTCODE}/a.md", agent(extra="hoks: {}")),
        (f"{VTCODE}/a.md", agent(extra="model: x\n  memory: user")),
        (f"{CLAUDE}/a.md", agent(extra="max_turns: 3")),
        (f"{CLAUDE}/a.md", agent(extra="allowed_tools: Read")),
        (f"{CODEX}/a.toml", role(extra='sandboxmode = "danger-full-access"')),
        (f"{CODEX}/a.toml", 'name = "a"\ndescription = "d"\ninstructions = "Look."\n'),
    ],
)
def test_no_fix_activates_a_power_or_takes_another_tools_key(scratch, path, text):
    file = scratch.write(path, text)
    listed = Local().list(workspace=".").diagnostics
    validated = Local().validate(file, text, workspace=".").diagnostics
    assert (listed, {one.fix for one in listed}) == (validated, {None})
    run(scratch, "check", "--fix")
    assert file.read_text() == text


def test_a_file_whose_keys_only_restrict_it_is_fixed(scratch):
    file = scratch.write(f"{CLAUDE}/a.md", "\n" + (text := agent(extra="permissionMode: plan")))
    run(scratch, "check", "--fix")
    assert file.read_text() == text


@pytest.mark.parametrize("key", ["allowed-tools", "allowedTools", "alowed-tools"])
def test_an_allow_list_never_becomes_a_deny_list(scratch, key):
    file = scratch.write(f"{CLAUDE}/a.md", text := agent(extra=f"tools: Read, Bash\n{key}: Bash"))
    assert "disallowed" not in run(scratch, "check", "--fix")
    assert file.read_text() == text


def test_a_key_of_a_tool_that_is_not_in_use_stays_out_of_the_description(scratch):
    file = scratch.write(f"{CLAUDE}/a.md", agent(description="Note: reviews", extra="readonly: true\nContext: x"))
    run(scratch, "check", "--fix")
    assert 'description: "Note: reviews"\nreadonly: true\n' in file.read_text()


def test_a_link_makes_another_tool_a_reader_of_the_file(scratch):
    """Its name for a tool is offered only while no other host would lose by it."""
    text = agent(extra="tools: [Read]")
    file = scratch.write("ws/.gemini/agents/a.md", text)
    link = scratch.link(f"{CLAUDE}/a.md", file)
    for flags in ([], ["--host", "gemini"]):
        run(scratch, "check", "--fix", *flags)
        assert file.read_text() == text
    link.unlink()
    run(scratch, "check", "--fix")
    assert "read_file" in file.read_text()


def test_a_move_is_offered_once_its_place_is_free(scratch, start):
    blocker = scratch.write(f"{CLAUDE}/a.md", agent("b"))
    scratch.write(f"{CLAUDE}/a.markdown", agent("a"))
    daemon = start()
    assert [one["fix"] for one in daemon.call("list")["diagnostics"]] == [None]
    blocker.unlink()
    assert [one["fix"]["move_to"] for one in daemon.call("list", sync=True)["diagnostics"]] == [str(blocker)]
