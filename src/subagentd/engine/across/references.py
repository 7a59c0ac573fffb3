"""`missing-reference`: a script, a skill or an agent that a file names, and that is not there."""

import os
from collections.abc import Iterator

from msgspec.structs import replace

from subagentd.engine.across.lookups import Lookups, Question
from subagentd.engine.candidates import Candidates, Key, name_key
from subagentd.formats.document import Fault, excerpt
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.references import Reference
from subagentd.hostkit.planning.planner import Plan
from subagentd.hostkit.sources import Found, Source
from subagentd.hostkit.spec import ViewSpec, normal_path
from subagentd.hosts import HOSTS
from subagentd.model import Diagnostic, Severity
from subagentd.ospath import is_below
from subagentd.project.ownership import package_of
from subagentd.project.root import Project
from subagentd.vfs.cache import FileCache

_Missing = tuple[Severity, str, str] | None
"""The severity, the cause and the remedy."""


def referred_keys(found: Found, reference: Reference) -> list[Key]:
    """Those under which the agent that a file names would be found. A plugin may leave out its own prefix."""
    if reference.kind != "agent":
        return []
    host, plugin = found.source.host, found.source.plugin
    names = (reference.target, f"{plugin}:{reference.target}") if plugin else (reference.target,)
    return [*(name_key(host, name) for name in names), *((host, key) for key in reference.other_keys)]


class References:
    """What it cannot be sure of is no finding, and what a place unknown to it could supply is a note."""

    def __init__(self, spec: ViewSpec, cache: FileCache, *, is_nested: bool) -> None:
        """A nested package's view leaves the files that it inherits to its parents'."""
        self.lookups = Lookups(cache)
        self._spec = spec
        self._own_folder = spec.workspace if is_nested else None

    def missing(self, found: Found, candidates: Candidates, plan: Plan, project: Project) -> Iterator[Diagnostic]:
        if not found.path or not is_below(found.path, self._own_folder or "/"):
            return
        skill_folders: dict[tuple[str, ...], list[Question | None]] = {}
        for reference in found.parsed.references:
            if reference.kind == "script":
                missing = self._script(found, reference.target, project)
            elif reference.kind == "skill":
                if (folders := reference.folders) not in skill_folders:
                    asked = (one for source in plan.sources for one in self._skill_folders(source, folders, project))
                    skill_folders[folders] = list(asked)
                missing = self._skill(found, reference, skill_folders[folders])
            else:
                missing = self._agent(found, reference, candidates)
            if missing:
                severity, cause, remedy = missing
                fault = Fault("missing-reference", cause, remedy)
                yield replace(diagnose(found.source.host, severity, fault, reference.effect), range=reference.range)

    def _script(self, found: Found, target: str, project: Project) -> _Missing:
        """The command may hold a secret, so no part of it is quoted."""
        question = self._where_is_script(found, target, project)
        if question is None or self.lookups.ask(found, question) != frozenset():
            return None
        if found.source.scope != "project" and question.root:
            return "info", "This hook's script is not in this project", "To use it everywhere, give its full path"
        start = "the project root" if package_of(found) == question.root else "the folder of its package"
        remedy = "Add the script, or correct its path" + f" from {start}" * (not target.startswith(("/", "~/")))
        return "warning", "This hook's script does not exist", remedy

    def _where_is_script(self, found: Found, target: str, project: Project) -> Question | None:
        """Only the user's own agents may ask about a path outside the project."""
        if "/../" in target.lstrip("./"):  # past a link, `..` does not lead where it seems to
            return None
        is_users = found.source.scope in ("user", "managed")
        if is_users and target.startswith(("/", "~/")):
            return Question("script", normal_path(self._spec.home, target.removeprefix("~/")), None)
        start = self._spec.workspace if is_users else package_of(found)
        if start is None or project.root is None or target.startswith("~/"):
            return None
        path = normal_path(start, target)
        return Question("script", path, project.folder) if is_below(path, project.folder) else None

    def _skill(self, found: Found, reference: Reference, folders: list[Question | None]) -> _Missing:
        """Always a note: a tool also has skills that are built in, or that come with the user's account."""
        plugin, _, own_name = reference.target.rpartition(":")
        if plugin and plugin != found.source.plugin:
            return None
        for question in folders:
            names = self.lookups.ask(found, question) if question else None
            if names is None or own_name in names:
                return None
        remedy = "Add it or correct the name, unless it is built in or each user installs it"
        return "info", f"No skill here has the name {excerpt(reference.target)}", remedy

    def _skill_folders(self, source: Source, folders: tuple[str, ...], project: Project) -> Iterator[Question | None]:
        """None for one that a repository has placed outside itself."""
        if not (source.path and source.layout and source.host == source.origin):
            return
        is_installed = source.scope != "project" and not self._spec.repository
        for folder in folders:
            path = normal_path(os.path.dirname(source.path), folder)
            if project.root and is_below(path, project.folder) and source.scope != "user":
                yield Question("skills", path, project.folder)
            else:
                yield Question("skills", path, None) if is_installed else None

    def _agent(self, found: Found, reference: Reference, candidates: Candidates) -> _Missing:
        """A file with that name counts even if it does not load, since it then has a finding of its own."""
        spec, name, host = self._spec, reference.target, HOSTS[found.source.host]
        candidates.depend(found, keys := referred_keys(found, reference))
        if any(candidates.with_key[key] for key in keys) or any(one.name == name for one in host.builtins):
            return None
        plugin = name.partition(":")[0] if ":" in name else None
        if plugin and plugin != found.source.plugin and spec.repository:
            return None
        sees_all = spec.include_user and spec.include_defaults and not spec.repository
        # A user's agent may be meant for other projects, and a plugin is judged before it is installed.
        is_sure = plugin == found.source.plugin if plugin else sees_all and found.source.scope == "project"
        if is_sure and not reference.may_be_unseen:
            return "warning", f"No agent has the name {excerpt(name)}", "Add it, or correct the name"
        remedy = "Add it or correct the name, unless each user installs it"
        return "info", f"No agent here has the name {excerpt(name)}", remedy
