import os
import stat

import pytest

from subagentd.fixer.planning import plan_fixes
from subagentd.fixer.writing import write_fix
from subagentd.local import Local
from tests.support.scratch import CLAUDE, CODEX, DEEPAGENTS, USER, VTCODE, agent, role

FILE = f"{VTCODE}/a.md"
BROKEN, FIXED = agent(description="Use: it"), agent(description='"Use: it"')


def test_the_place_is_marked_under_the_source_line(scratch):
    scratch.write(FILE, agent(description="😀 Use: it"))
    headline, source, marks = scratch.run("check").stdout.splitlines()[:3]
    assert headline.startswith(".vtcode/agents/a.md:3:19: error syntax: ")
    assert (source, marks) == ("  3 | description: 😀 Use: it", "    |                    ^")


@pytest.mark.parametrize(
    ("path", "text", "statuses"),
    [
        (FILE, agent(), [0, 0]),
        (FILE, BROKEN, [1, 1]),
        (FILE, agent(extra="modle: x"), [0, 1]),
        (f"{CODEX}/a.toml", role(), [0, 0]),
    ],
    ids=["fine", "error", "warning", "inactive"],
)
def test_exit_status(scratch, path, text, statuses):
    scratch.write(path, text)
    assert [scratch.run("check", *flags).returncode for flags in ([], ["--strict"])] == statuses


def test_fix_corrects_every_fault_keeps_the_rest_and_is_idempotent(scratch):
    def saved(text):
        return text.replace("\n", "\r\n").encode()

    body = "---\nBody: with  \t odd spacing\n\nand no last newline"
    file = scratch.write(FILE, saved(f"\ufeff---\nName: a  # mine\ndescription: Use: it\nmodle: m\n{body}"))
    file.chmod(0o640)
    assert scratch.run("check", "--fix").returncode == 0
    assert file.read_bytes() == saved(f'---\nname: a  # mine\ndescription: "Use: it"\nmodel: m\n{body}')
    after = file.stat()
    assert (stat.S_IMODE(after.st_mode), os.listdir(file.parent)) == (0o640, ["a.md"])
    assert (scratch.run("check", "--fix").stderr, file.stat().st_mtime_ns) == ("", after.st_mtime_ns)


def test_the_diff_is_a_patch_that_does_what_fix_does(scratch, program):
    scratch.write(FILE, "\ufeff" + BROKEN.replace("\n", "\r\n").rstrip())
    scratch.write(f"{DEEPAGENTS}/stray.md", BROKEN)
    patch = scratch.run("check", "--diff", text=False).stdout
    assert (scratch / f"{DEEPAGENTS}/stray.md").read_text() == BROKEN
    scratch.run("apply", command=program("git"), input=patch, text=False, check=True)
    assert (scratch / f"{DEEPAGENTS}/stray/AGENTS.md").read_text() == FIXED
    assert scratch.run("check", "--strict").returncode == 0


def test_fix_goes_through_links_and_moves_links_whole(scratch):
    targets = [scratch.write(f"ws/dotfiles/{name}.md", text) for name, text in (("a", BROKEN), ("b", agent("b")))]
    link = scratch.link(FILE, targets[0])
    scratch.link(f"{DEEPAGENTS}/b.md", "../../dotfiles/b.md")
    assert scratch.run("check", "--fix", "--strict").returncode == 0
    assert (link.is_symlink(), targets[0].read_text()) == (True, FIXED)
    assert (scratch / f"{DEEPAGENTS}/b/AGENTS.md").resolve() == targets[1]


def test_user_files_need_a_flag_and_plugins_are_never_touched(scratch):
    scratch.write("ws/.vtcode/plugins/p/.vtcode-plugin/plugin.json", {"name": "p"})
    plugins = agent("b", "Use: it")
    files = [scratch.write(f"{USER}/a.md", BROKEN), scratch.write("ws/.vtcode/plugins/p/agents/b.md", plugins)]
    for number, file in enumerate(files):
        scratch.link(f"{VTCODE}/{number}.md", file)
    for workspace in (scratch.workspace, scratch.home):
        scratch.run("check", "--fix", "-w", workspace)
        assert [file.read_text() for file in files] == [BROKEN, plugins]
    scratch.run("check", "--fix", "--fix-user")
    assert [file.read_text() for file in files] == [FIXED, plugins]


def test_a_move_never_overwrites(scratch):
    files = {f"{CLAUDE}/a.md": agent("a"), f"{CLAUDE}/a.markdown": agent("b")}
    for path, text in files.items():
        scratch.write(path, text)
    assert "exists already" in scratch.run("check", "--fix").stderr
    assert {path: (scratch / path).read_text() for path in files} == files


def test_a_file_is_not_moved_to_where_it_would_stop_the_host(scratch):
    file = scratch.write(f"{VTCODE}/old/a.md", agent(extra="mode: boss"))
    scratch.run("check", "--fix")
    assert file.exists()


def test_a_file_that_changed_meanwhile_is_skipped(scratch):
    file = scratch.write(FILE, BROKEN)
    view = Local().project(workspace=".")
    (repair,) = plan_fixes(view, view, bool, user_files=False)
    file.write_text(BROKEN + "More.\n")
    assert (write_fix(repair), file.read_text()) == ("it changed meanwhile", BROKEN + "More.\n")


def test_a_move_neither_unseats_an_agent_nor_meets_another_move(scratch):
    paths = ("live.md", "w/old.md", "x/b.md", "y/b.md", "z/c.md")
    for path, name in zip(paths, ("a", "a", "b", "other", "b"), strict=True):
        scratch.write(f"{VTCODE}/{path}", agent(name))
    assert scratch.run("check", "--diff").stdout.count("rename to") == 1
    assert scratch.run("check", "--fix").stderr.count("Skipped") == 3
    assert sorted(file.name for file in (scratch / VTCODE).glob("*.md")) == ["b.md", "live.md"]


@pytest.mark.parametrize("flags", [[], ["--host", "claude"], ["--no-user"]])
def test_a_narrower_view_lifts_no_guard(scratch, flags):
    scratch.write(f"{VTCODE}/own.md", agent("own"))
    files = {f"{CLAUDE}/b.md": agent("b", extra="maxturns: many"), "home/.vtcode/agents/a.md": BROKEN}
    for path, text in files.items():
        scratch.write(path, text)
    scratch.link(f"{CLAUDE}/a.md", scratch / "home/.vtcode/agents/a.md")
    said = scratch.run("check", "--fix", *flags).stderr
    assert ("--fix-user" in said, "another tool" in said) == (True, True)
    assert {path: (scratch / path).read_text() for path in files} == files


def test_an_editor_is_not_offered_what_fix_would_skip(scratch):
    scratch.write(FILE, agent())
    for path, text in (
        (f"{CLAUDE}/b.md", agent("b", extra="permissionmode: plan")),
        (f"{VTCODE}/a.markdown", agent("c")),
    ):
        assert {one.fix for one in Local().validate(scratch / path, text, workspace=".").diagnostics} == {None}


def test_a_patch_applies_through_links_and_from_a_subfolder(scratch, program):
    target = scratch.write("ws/shared/a.md", BROKEN)
    for name in "ab":
        scratch.link(f"ws/sub/.vtcode/agents/{name}.md", target)
    patch = scratch.run("check", "--diff", cwd=scratch / "ws/sub").stdout
    scratch.run("apply", command=program("git"), input=patch, check=True)
    assert target.read_text() == FIXED
