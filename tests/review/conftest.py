import shutil

import pytest

from subagentd.review.diff import diff


class Repository:
    """A real one, in the scratch workspace."""

    def __init__(self, scratch):
        self.scratch = scratch
        shutil.rmtree(scratch / "ws/.git")
        self.git("init", "--initial-branch", "main")

    def git(self, *words, **options):
        identity = "-c", "user.name=a", "-c", "user.email=a@example.invalid"
        return self.scratch.run(*identity, *words, command="git", check=True, **options).stdout.strip()

    def write(self, files):
        """None deletes a file or a folder."""
        for path, content in files.items():
            target = self.scratch.workspace / path
            if content is None:
                shutil.rmtree(target) if target.is_dir() else target.unlink()
            else:
                self.scratch.write(target, content)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "change")

    def diff(self, *refs):
        return diff(str(self.scratch.workspace), *(refs or ["HEAD"]))

    def change(self, before, after):
        self.commit(before)
        self.write(after)
        return self.diff()


@pytest.fixture
def repository(scratch, program, monkeypatch):
    program("git")
    monkeypatch.setenv("HOME", str(scratch.home))
    return Repository(scratch)
