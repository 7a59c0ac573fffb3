"""The rules by which a change would leave files or findings out of later checks."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cache

from subagentd.formats.document import cite
from subagentd.ospath import is_below
from subagentd.project.config import FILE_NAME, ProjectConfig
from subagentd.project.gitignore import GitIgnore
from subagentd.review.report import Change
from subagentd.review.sides import Side, Sides


def scope_changes(sides: Sides) -> Iterator[Change]:
    """Ask once the later side is scanned."""
    for reason in _narrowings(sides.old.project.config, sides.new.project.config):
        yield Change(kind="scope", path=FILE_NAME, reason=reason)
    for file, paths in _newly_covered(sides.old, sides.new).items():
        more = f" and {len(paths) - 1:,} more" * (len(paths) > 1)
        yield Change(kind="scope", path=file, reason=f"A new rule covers `{min(paths)}`{more}")


def _newly_covered(old: Side, new: Side) -> dict[str, list[str]]:
    """The files that a tool reads and that git would now ignore, by the nearest .gitignore that has changed."""

    @cache
    def changed_file(folder: str) -> str | None:
        file = posixpath.join(folder, ".gitignore")
        if old.text(old.path(file)) != new.text(new.path(file)):
            return file
        return changed_file(posixpath.dirname(folder)) if folder else None

    before, after = GitIgnore(old.root), GitIgnore(new.root)
    covered: dict[str, list[str]] = {}
    settings = (path for view in new.view.parts for plan in view.plans.values() for path in plan.reader.once_parsed)
    for path in new.view.read_paths().union(settings):
        relative = new.relative(path)
        file = is_below(path, new.root) and changed_file(posixpath.dirname(relative))
        if file and after.covers(path) and not before.covers(old.path(relative)):
            covered.setdefault(file, []).append(relative)
    return covered


def _narrowings(old: ProjectConfig, new: ProjectConfig) -> Iterator[str]:
    """What later checks will leave out, as sentences without their full stops."""
    if added := [one for one in new.exclude if one not in old.exclude and not one.startswith("!")]:
        yield f"`exclude` now has {_listed(added)}"
    if dropped := [one for one in old.exclude if one not in new.exclude and one.startswith("!")]:
        yield f"`exclude` no longer has {_listed(dropped)}"
    if new.hosts is not None and (old.hosts is None or set(old.hosts) - set(new.hosts)):
        yield f"`hosts` now names {f'only {_listed(new.hosts)}' if new.hosts else 'no tool'}"
    if added := [code for code in new.ignore if code not in old.ignore]:
        yield f"`ignore` now has {_listed(added)}"
    old_codes = dict(old.per_file_ignores)
    for pattern, codes in new.per_file_ignores:
        if added := [code for code in codes if code not in old_codes.get(pattern, ())]:
            yield f"`per_file_ignores` now has {_listed(added)} for {cite(pattern)}"
    if dropped := [one.path for one in old.collections if one not in new.collections]:
        yield f"`collections` no longer has {_listed(dropped)}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(cite, names))
