"""A fix is written wholly or not at all."""

import errno
import os
import signal
import sys

import pytest

from subagentd.fixer.planning import FileFix
from subagentd.fixer.writing import write_fix


def tree(scratch):
    paths = (path for path in scratch.workspace.rglob("*") if ".git" not in path.parts)
    return {path: os.readlink(path) if path.is_symlink() else path.is_file() and path.read_text() for path in paths}


def planned(file, target=None):
    return FileFix(str(file), os.path.realpath(file), b"old", b"new", (), target and str(target))


@pytest.mark.parametrize("is_link", [False, True])
@pytest.mark.parametrize("failing", ["fsync", "mkdir", "link symlink", "unlink", "replace"])
def test_a_failure_at_any_step_changes_nothing(scratch, monkeypatch, is_link, failing):
    file = scratch.write("ws/a.md", "old")
    file = scratch.link("ws/link.md", "a.md") if is_link else file
    before = tree(scratch)

    name = failing.split()[-is_link]
    real, errors = getattr(os, name), [OSError(errno.ENOSPC, "No space left on device")]

    def fail_once(*arguments, **options):
        if errors:
            raise errors.pop()
        return real(*arguments, **options)

    monkeypatch.setattr(os, name, fail_once)
    assert write_fix(planned(file, scratch / "ws/new/folders/b.md")) == "No space left on device"
    assert tree(scratch) == before


def test_sigterm_waits_for_the_file_to_be_whole(scratch):
    file = scratch.write("ws/a.md", "old")
    program = f"""
import os
from subagentd.fixer.planning import FileFix
from subagentd.fixer.writing import write_fix
os.fsync = lambda _: os.kill(os.getpid(), 15)
write_fix({planned(file)!r})
"""
    assert scratch.run("-c", program, command=sys.executable).returncode == -signal.SIGTERM
    assert tree(scratch) == {file: "new"}


@pytest.mark.parametrize("is_member", [True, False])
def test_the_group_is_kept_without_the_owner_or_the_file_is_skipped(scratch, monkeypatch, is_member):
    file = scratch.write("ws/a.md", "old")
    groups = {54321} if os.geteuid() == 0 else set(os.getgroups()) - {file.stat().st_gid}
    if not groups:
        pytest.skip("needs a second group")
    os.chown(file, -1, group := groups.pop())
    fchown = os.fchown

    def as_another_user(descriptor, owner, wanted):
        if owner != -1 or not is_member:
            raise PermissionError
        fchown(descriptor, owner, wanted)

    monkeypatch.setattr(os, "fchown", as_another_user)
    assert write_fix(planned(file)) == (None if is_member else "its group could not be kept")
    assert (file.stat().st_gid, tree(scratch)) == (group, {file: "new" if is_member else "old"})
