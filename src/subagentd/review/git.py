"""Read commits through git's plumbing. None of these commands checks a file out, so no filter or hook can run."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, cast

from msgspec import Struct

from subagentd import limits
from subagentd.errors import GitError
from subagentd.review.report import Revision

FOLDER, LINK, SUBMODULE, PROGRAM = b"40000", b"120000", b"160000", b"100755"

_GIT = ("git", "--no-pager", "--no-replace-objects", "-c", "core.fsmonitor=")
# A partial clone fetches what it lacks, with a program that its config can name.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
"""Git sets these for a hook."""
_REQUESTS_AT_ONCE = 60
"""They fit in the smallest pipe, so writing them never waits for their answers to be read."""


class Entry(Struct, frozen=True, gc=False):
    mode: bytes
    id: str


class Repository:
    def __init__(self, root: str) -> None:
        self.root = root
        self._reader: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        if reader := self._reader:
            self._reader = None
            with suppress(OSError), reader:
                reader.kill()

    def revisions(self, first: str, second: str | None) -> tuple[Revision, Revision | None]:
        """`A..B` stands for `A B`, and `A...B` starts from their merge base. An empty side is `HEAD`, as in git."""
        if second is not None or not (ends := re.fullmatch(r"(.*?)(\.\.\.?)(.*)", first)):
            return self.revision(first), None if second is None else self.revision(second)
        start, end = self.revision(ends[1] or "HEAD"), self.revision(ends[3] or "HEAD")
        if ends[2] == "..":
            return start, end
        if not (base := self._ask("merge-base", start.commit, end.commit)):
            raise GitError(f"`{start.ref}` and `{end.ref}` have no commit in common here. {self._deepen()}".strip())
        return Revision(f"the merge base with {start.ref}", base), end

    def revision(self, ref: str) -> Revision:
        named = not ref.startswith("-") and self._ask("rev-parse", "--verify", "--quiet", ref)
        is_object = named and re.fullmatch("[0-9a-f]+", named)
        if is_object and (commit := self._ask("rev-parse", "--verify", "--quiet", f"{named}^{{commit}}")):
            return Revision(ref, commit)
        branch = re.split("[~^]", ref)[0].removeprefix("origin/")
        fetch = (
            f"git fetch origin {branch}" if re.fullmatch(r"\w[\w./-]*", branch) and branch != "HEAD" else "git fetch"
        )
        advice = self._deepen() or f"Check its spelling, or fetch it with `{fetch}`."
        raise GitError(f"`{ref}` is not a commit in {self.root}. {advice}")

    def find(self, commit: str, names: Sequence[str]) -> Iterator[str]:
        """The paths of the submodules, and of all that has one of these names."""
        with self._start("ls-tree", "-r", "-t", "-z", "--full-tree", commit) as process:
            listing = cast("IO[bytes]", process.stdout).read(limits.COMMIT_LISTING_BYTES + 1)
            if len(listing) > limits.COMMIT_LISTING_BYTES:
                process.kill()
                most = limits.COMMIT_LISTING_BYTES // limits.MIB
                raise GitError(f"The list of the files in commit {commit[:12]} exceeds the limit of {most} MiB.")
        if process.returncode:
            raise self._incomplete()
        endings = tuple(start + os.fsencode(name) for name in names for start in (b"\t", b"/"))
        lines = (line for line in listing.split(b"\0") if line.endswith(endings) or line.startswith(SUBMODULE))
        return (os.fsdecode(line.partition(b"\t")[2]) for line in lines)

    def entries(self, tree: str) -> dict[str, Entry]:
        """Of a tree, or of a commit's."""
        (data,) = self.contents([tree + "^{tree}"], limits.COMMIT_LISTING_BYTES)
        if data is None:
            raise self._incomplete()
        found = re.findall(rb"0*([0-7]+) ([^\0]*)\0(.{%d})" % (len(tree) // 2), data, re.DOTALL)
        return {os.fsdecode(name): Entry(mode, raw.hex()) for mode, name, raw in found}

    def contents(self, ids: Sequence[str], most: int) -> Iterator[bytes | None]:
        """None for one of more than `most` bytes. Take all of them before asking for anything else."""
        done = 0
        while batch := ids[done : done + _REQUESTS_AT_ONCE]:
            answers = self._request(batch)
            for _ in batch:
                done += 1
                if not (size := answers.readline().rpartition(b" ")[2].strip()).isdigit():
                    raise self._incomplete()
                if int(size) > most:
                    self.close()  # which is quicker than reading past it
                    yield None
                    break
                yield answers.read(int(size) + 1)[:-1]

    def ignored(self) -> list[str]:
        """What the .gitignore files keep out of the index. A folder ends in `/`."""
        listing = self._ask(
            "ls-files", "-z", "--others", "--ignored", "--exclude-per-directory=.gitignore", "--directory"
        )
        return (listing or "").split("\0")[:-1]

    def staged(self, path: str) -> bytes | None:
        """A file as the index has it."""
        if "\n" in path:
            return None
        answers = self._request([f":0:{path}"])
        size = answers.readline().rpartition(b" ")[2].strip()
        if size.isdigit() and int(size) <= limits.SETTINGS_FILE_BYTES:
            return answers.read(int(size) + 1)[:-1]
        self.close()
        return None

    def _request(self, names: Sequence[str]) -> IO[bytes]:
        self._reader = self._reader or self._start("cat-file", "--batch")
        requests = cast("IO[bytes]", self._reader.stdin)
        with suppress(BrokenPipeError):  # there is then no answer, which is the error
            requests.write(os.fsencode("\n".join(names) + "\n"))
            requests.flush()
        return cast("IO[bytes]", self._reader.stdout)

    def _ask(self, *words: str) -> str | None:
        """None if git's answer is no."""
        with self._start(*words, errors=subprocess.PIPE) as process:
            output, complaint = process.communicate()
        if process.returncode > 1 and "--quiet" not in words:
            raise GitError(f"git cannot read {self.root}: {' '.join(os.fsdecode(complaint[:500]).split())}")
        return None if process.returncode else os.fsdecode(output).rstrip("\r\n")

    def _start(self, *words: str, errors: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        env = {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY} | _OFFLINE
        argv, pipe = [*_GIT, "-C", self.root, *words], subprocess.PIPE
        try:
            return subprocess.Popen(argv, env=env, stdin=pipe, stdout=pipe, stderr=errors)
        except OSError as error:
            raise GitError(f"Reading a commit needs git, which cannot be started ({error.strerror}).") from None

    def _deepen(self) -> str:
        if self._ask("rev-parse", "--is-shallow-repository") != "true":
            return ""
        return (
            "This is a shallow clone. Fetch the rest with `git fetch --unshallow origin "
            "'+refs/heads/*:refs/remotes/origin/*'`, or give actions/checkout `fetch-depth: 0`."
        )

    def _incomplete(self) -> GitError:
        return GitError(
            f"{self.root} lacks part of a commit, as a partial clone or a submodule may. "
            "Fetch it there with `git fetch --refetch --no-filter`."
        )
