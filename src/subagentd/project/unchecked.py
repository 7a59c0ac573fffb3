"""What a walk of the project met and no view has read. A check that passes must not leave those out in silence."""

import os
from collections.abc import Collection, Iterator

from subagentd import ospath
from subagentd.formats.document import Fault, cite
from subagentd.ospath import is_below
from subagentd.project.root import Project
from subagentd.project.strays import agent_like_files
from subagentd.project.units import Survey

_STRAY_REMEDY = (
    "Move it into a tool's agents folder. Or in .subagentd.toml, check it with "
    '`collections = [{{ path = "{0}", host = "HOST" }}]`, or leave it out with `exclude = ["{1}"]`'
)
_UNLISTED = Fault("unchecked", "This folder cannot be read, so nothing in it was checked", "Allow that, or exclude it")
_LINK = Fault("unchecked", "This is a link, so it was not followed", "Name its target to check that")


def unchecked(
    project: Project, survey: Survey, read: Collection[str], named: Collection[str]
) -> Iterator[tuple[str, Fault]]:
    """`read` has the paths, real ones too, on which some view has a say. `named` are those that were asked for."""
    read = set(map(ospath.folded, read))
    others = set(survey.left_to_others())
    for folder, names in survey.listings:
        relative = folder[len(project.folder) :].lstrip("/")
        real = ospath.join(project.root or "/", relative, "")
        for name in agent_like_files(
            folder, (name for name in names if ospath.folded(real + name) not in read), relative
        ):
            path = ospath.join(folder, name)
            is_left_out = ospath.folded(path) in read or project.excludes(path) or survey.git_ignores(path)
            if not is_left_out and others.isdisjoint(ospath.lineage(folder)):
                yield path, _stray(relative, name)
    yield from ((folder, _UNLISTED) for folder in survey.unlisted)
    for path in named:
        if os.path.isdir(path) and ospath.realpath(path) != path and not any(is_below(one, path) for one in read):
            yield path, _LINK


def _stray(folder: str, name: str) -> Fault:
    where = f"the folder {cite(folder)}" if folder else "the project's root"
    cause = f"This looks like an agent, but no tool reads it in {where}, so it was not checked"
    return Fault("unchecked", cause, _STRAY_REMEDY.format(folder or ".", f"/{folder}/" if folder else f"/{name}"))
