"""The project that a view's workspace is in: its root, and its `.subagentd.toml`."""

import os

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import Fault
from subagentd.hostkit import git
from subagentd.hostkit.planner import Reader
from subagentd.hostkit.spec import ViewSpec
from subagentd.model import Diagnostic, encodable
from subagentd.project import config as project_config
from subagentd.project.config import Mistakes, ProjectConfig

_NO_CONFIG = ProjectConfig()


class Project(Struct, frozen=True):
    """The default is that of a view with no workspace, in which nothing is below the root."""

    root: str | None = None
    """The real path of the git root, or else of the workspace."""
    config_path: str | None = None
    """Below the root as the workspace spells it."""
    config: ProjectConfig = _NO_CONFIG
    diagnostics: tuple[Diagnostic, ...] = ()
    """The mistakes in the config file."""

    def contains(self, real_path: str) -> bool:
        return _below(self.root, real_path) is not None

    def ignores(self, path: str, diagnostic: Diagnostic) -> bool:
        if self.config == _NO_CONFIG or self.config_path is None:
            return False
        relative = _below(os.path.dirname(self.config_path), path) or _below(self.root, path)
        return relative is not None and self.config.ignores(relative, diagnostic.host, diagnostic.code)


def _below(folder: str | None, path: str) -> str | None:
    prefix = folder and folder.rstrip("/") + "/"
    return path.removeprefix(prefix) if prefix and path.startswith(prefix) else None


def find_project(spec: ViewSpec, reader: Reader) -> Project:
    if spec.workspace is None:
        return Project()
    root = git.lineage(reader, spec.workspace).root or spec.workspace
    path = os.path.join(root, project_config.FILE_NAME)
    project = Project(reader.real(root), path)
    loaded = reader.load(path, project_config.parse)
    real = reader.real(path)
    if isinstance(loaded, Mistakes) and not (project.contains(real) and real.endswith(project_config.FILE_NAME)):
        # A link can lead to any file, whose keys the messages would quote.
        loaded = Fault("invalid-field", "This links to a file that is not a valid config", "Replace it with a file")
    if isinstance(loaded, Fault):
        loaded = project_config.mistakes([loaded])
    if isinstance(loaded, Mistakes):
        placed = (replace(one, host=spec.host, path=encodable(path)) for one in loaded.diagnostics)
        return replace(project, diagnostics=tuple(placed))
    return replace(project, config=loaded or _NO_CONFIG)
