"""The two states of a repository that are compared, each as `check PATH` sees it, under rules that neither can bend."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from msgspec import Struct
from msgspec.structs import replace

from subagentd import limits, ospath
from subagentd.engine.project_view import ProjectView
from subagentd.engine.scanning.recording_reader import RecordingReader
from subagentd.errors import ConfigError, GitError
from subagentd.formats.text import Lines, decode, unix_newlines
from subagentd.hostkit.spec import ANY_CLONE, DaemonOptions, ViewSpec
from subagentd.model import encodable
from subagentd.ospath import is_below
from subagentd.project.config import FILE_NAME, ProjectConfig, parse
from subagentd.project.gitignore import GitIgnore
from subagentd.project.ownership import git_root
from subagentd.project.root import find_project
from subagentd.review.checkout import Checkout
from subagentd.review.git import Repository
from subagentd.review.report import Revision
from subagentd.vfs import syscalls
from subagentd.vfs.cache import FileCache
from subagentd.vfs.nodes import Node
from subagentd.vfs.parse_cache import CachedParse, Loaded, ParseCache, Parser
from subagentd.vfs.tracker import Tracker
from subagentd.vfs.tree import NodeTree
from subagentd.wording import config_mistakes


class _WorkingTree(NodeTree):
    is_hidden: Callable[[str], bool] | None = None

    def stat_path(self, entry: str) -> syscalls.FileInfo:
        info = syscalls.stat_path(entry)
        is_asked = info.kind != "absent" and ".git" not in entry.split("/")
        if is_asked and self.is_hidden and any(map(self.is_hidden, {entry, info.real})):
            return syscalls.FileInfo("absent", entry, (entry,))
        return info


class _CacheWithConfig(FileCache):
    """It gives the review's rules in place of those in the project's config file."""

    stand_ins: dict[str | None, CachedParse]

    def load(self, node: Node, parser: Parser, most: int) -> Loaded:
        return (parser is parse and self.stand_ins.get(node.path)) or super().load(node, parser, most)


class Side:
    """A commit, or without a checkout the working tree."""

    view: ProjectView

    def __init__(self, root: str, checkout: Checkout | None, parses: ParseCache, *, is_later: bool) -> None:
        self.is_later = is_later
        self._lines: dict[str | None, Lines] = {}
        self.root = checkout.folder if checkout else root
        self.checkout = checkout
        self.cache = _CacheWithConfig(checkout or _WorkingTree(), parses)
        self.cache.stand_ins = {}
        self.tracker = Tracker(self.cache, lambda: None)
        self.project = find_project(replace(ANY_CLONE, workspace=self.root), RecordingReader(self.tracker))
        """With its own config."""

    def scan(self, spec: ViewSpec, config: ProjectConfig, *, as_cloned: bool = False) -> None:
        """With `as_cloned`, the hosts do not see what git ignores, such as personal settings."""
        collections = (one for one in config.collections if self.tracker.stat(self.path(one.path)).kind == "folder")
        config = replace(config, collections=tuple(collections))
        self.cache.stand_ins = {self.project.config_path: CachedParse("", config)}
        self.view = view = ProjectView(spec, DaemonOptions(), self.cache)
        if as_cloned and isinstance(self.cache.tree, _WorkingTree):
            self.cache.tree.is_hidden = lambda path: view.survey.git_ignores(path)
        view.update(None)
        view.publish(1, None)

    def relative(self, path: str) -> str:
        """A path outside the repository stays absolute."""
        if is_below(path, self.root):
            return encodable(path[len(self.root) + 1 :] or ".")
        return self.as_on_disk(encodable(path))

    def as_on_disk(self, text: str) -> str:
        """Without the temporary folder, in a path or a message."""
        return text.replace(self.checkout.top + "/", ospath.root_of(self.checkout.top)) if self.checkout else text

    def path(self, relative: str) -> str:
        return ospath.normpath(ospath.join(self.root, relative))

    def read(self, path: str | None) -> bytes | None:
        if path is None or (info := self.tracker.stat(path)).kind != "file":
            return None
        data = syscalls.read(info.real, limits.SETTINGS_FILE_BYTES)
        return data if isinstance(data, bytes) else None

    def text(self, path: str | None) -> str:
        return self.lines(path).text

    def lines(self, path: str | None) -> Lines:
        if path not in self._lines:
            self._lines[path] = Lines(unix_newlines(decode(self.read(path) or b"").text))
        return self._lines[path]


class Sides(Struct, frozen=True):
    """Neither is scanned yet."""

    root: str
    revisions: tuple[Revision, Revision | None]
    old: Side
    new: Side
    config: ProjectConfig
    """It leaves out only what the configs of both sides do."""
    newly_ignored: list[str]
    """What git ignores in the working tree, and would not have by the earlier side's rules."""


@contextmanager
def open_sides(folder: str, first: str, second: str | None = None, *, to_working_tree: bool = False) -> Iterator[Sides]:
    """With `to_working_tree`, a range gives only its start."""
    if (root := git_root(ospath.realpath(folder))) is None:
        raise GitError(f"{folder} is not in a git repository, so there is no commit to compare it with.")
    with closing(Repository(root)) as repository, ExitStack() as stack:
        before, after = repository.revisions(first, second)
        after = None if to_working_tree else after
        parses = ParseCache()

        def side(revision: Revision | None, *, is_later: bool) -> Side:
            if revision is None:
                return Side(root, None, parses, is_later=is_later)
            checkout = Checkout(repository, revision.commit, like_working_tree=after is None)
            stack.callback(checkout.close)
            checkout.start()
            return Side(root, checkout, parses, is_later=is_later)

        old, new = side(before, is_later=False), side(after, is_later=True)
        if mistakes := new.project.diagnostics:
            raise ConfigError(config_mistakes(replace(one, path=ospath.join(root, FILE_NAME)) for one in mistakes))
        config = _common_config(old.project.config, new.project.config)
        yield Sides(root, (before, after), old, new, config, [] if after else list(_newly_ignored(repository, old)))


def _newly_ignored(repository: Repository, old: Side) -> Iterator[str]:
    before, after = GitIgnore(old.root), GitIgnore(repository.root)
    for entry in repository.ignored():
        path = ospath.normpath(ospath.join(repository.root, entry))
        if not before.covers(old.path(entry + "x" * entry.endswith("/"))) and after.ignores(path):
            # A tool's own folder, such as a virtual environment, has a .gitignore that no commit will ever have.
            own_rules = ospath.join(os.path.dirname(path), ".gitignore")
            if not (os.path.isfile(own_rules) and after.ignores(own_rules)):
                yield path


def _common_config(old: ProjectConfig, new: ProjectConfig) -> ProjectConfig:
    exceptions = (pattern for pattern in new.exclude if pattern.startswith("!") and new.exclude != old.exclude)
    kept = (pattern for pattern in old.exclude if pattern in new.exclude or pattern.startswith("!"))
    new_codes = dict(new.per_file_ignores)
    return ProjectConfig(
        hosts=None if old.hosts is None or new.hosts is None else tuple(dict.fromkeys(old.hosts + new.hosts)),
        exclude=(*kept, *exceptions),
        ignore=tuple(code for code in old.ignore if code in new.ignore),
        collections=tuple(dict.fromkeys(old.collections + new.collections)),
        per_file_ignores=tuple(
            (pattern, tuple(code for code in codes if code in (*new_codes.get(pattern, ()), *new.ignore)))
            for pattern, codes in old.per_file_ignores
        ),
    )
