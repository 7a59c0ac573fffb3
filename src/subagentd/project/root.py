"""The project that a view's workspace is in: its root, and its `.subagentd.toml`."""

import os

from msgspec import Struct
from msgspec.structs import replace

from subagentd import ospath
from subagentd.formats.document import Fault, cite
from subagentd.hostkit.planning import git
from subagentd.hostkit.planning.planner import Reader
from subagentd.hostkit.spec import ViewSpec, normal_path
from subagentd.model import Diagnostic, Range, Severity, encodable
from subagentd.project import config as project_config
from subagentd.project.config import ProjectConfig

_NO_CONFIG = ProjectConfig()
_NOT_APPLIED = "subagentd does not apply this file"


class Project(Struct, frozen=True):
    """The default is that of a view with no workspace, in which nothing is below the root."""

    root: str | None = None
    """The real path of the git root, or else of the workspace."""
    config_path: str | None = None
    """Below the root as the workspace spells it."""
    config: ProjectConfig = _NO_CONFIG
    diagnostics: tuple[Diagnostic, ...] = ()
    """The mistakes in the config file."""
    outer: "Project | None" = None
    """For a repository inside the project that is checked. What that one's config ignores counts too."""

    def contains(self, real_path: str) -> bool:
        return _below(self.root, real_path) is not None

    @property
    def folder(self) -> str:
        """The root, as the workspace spells it."""
        return os.path.dirname(self.config_path or "/")

    def excludes(self, path: str) -> bool:
        """A folder's path ends in `/`."""
        return (relative := self._relative(path)) is not None and self.config.excludes(relative)

    def ignores(self, path: str, diagnostic: Diagnostic) -> bool:
        if self.outer and self.outer.ignores(path, diagnostic):
            return True
        relative = self._relative(path)
        return relative is not None and self.config.ignores(relative, diagnostic.host, diagnostic.code)

    def _relative(self, path: str) -> str | None:
        """None also where there is no config to ask."""
        return None if self.config is _NO_CONFIG else _below(self.folder, path) or _below(self.root, path)


def _below(folder: str | None, path: str) -> str | None:
    prefix = folder and folder.rstrip("/") + "/"
    return path.removeprefix(prefix) if prefix and path.startswith(prefix) else None


def find_project(spec: ViewSpec, reader: Reader) -> Project:
    if spec.workspace is None:
        return Project()
    root = git.lineage(reader, spec.workspace).root or spec.root or spec.workspace
    path = ospath.join(root, project_config.FILE_NAME)
    outer = None if spec.root in (None, root) else find_project(replace(spec, workspace=spec.root, root=None), reader)
    project = Project(reader.real(root), path, outer=outer)
    loaded = reader.load(path, project_config.parse)
    real = reader.real(path)
    if isinstance(loaded, tuple) and not (project.contains(real) and real.endswith(project_config.FILE_NAME)):
        # A link can lead to any file, whose keys the messages would quote.
        loaded = Fault("invalid-field", "This links to a file that is not a valid config", "Replace it with a file")
    if isinstance(loaded, Fault | tuple):
        mistakes = (
            own_finding(spec, path, "error", replace(fault, cause=f"{fault.cause}, so {_NOT_APPLIED}"), place)
            for fault, place in ([(loaded, None)] if isinstance(loaded, Fault) else loaded)
        )
        return replace(project, diagnostics=tuple(mistakes))
    project = replace(project, config=loaded or _NO_CONFIG)
    folders = ((one.path, normal_path(root, one.path)) for one in project.config.collections)
    lost = [
        given for given, path in folders if not (reader.is_folder(path) and project.contains(reader.real(path) + "/"))
    ]
    causes = (f"The collection {cite(given)} is not a folder below the project root" for given in lost)
    faults = (Fault("invalid-field", cause, "Correct its path") for cause in causes)
    return replace(project, diagnostics=tuple(own_finding(spec, path, "error", fault) for fault in faults))


def own_finding(spec: ViewSpec, path: str, severity: Severity, fault: Fault, place: Range | None = None) -> Diagnostic:
    """One that is subagentd's, and no host's."""
    cause, remedy = encodable(fault.cause), encodable(fault.remedy)
    return Diagnostic(
        host=spec.host,
        path=encodable(path),
        severity=severity,
        code=fault.code,
        message=f"{cause}. {remedy}.",
        cause=cause,
        remedy=remedy,
        range=place,
    )
