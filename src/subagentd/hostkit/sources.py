"""Places where a host looks, and what it finds there."""

import os
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from subagentd import limits
from subagentd.hostkit.result import AgentParser, ParseResult
from subagentd.model import Diagnostic, Related, encodable
from subagentd.vfs.parse_cache import fingerprint


class Layout(Struct, frozen=True):
    """How an agents folder holds its files."""

    suffix: str
    shape: Literal["flat", "nested", "folder-each"]
    entry_file: str = ""

    @property
    def depth(self) -> int:
        """How many levels of subfolders matter. One level of a flat folder is read, to find misplaced files."""
        return limits.FOLDER_DEPTH if self.shape == "nested" else 1


class Reason(Struct, frozen=True):
    """Why valid files do not count, and the file or folder that would change that."""

    cause: str
    remedy: str
    path: str | None = None


class Declaration(Struct, frozen=True):
    """What a config file says of a role, unless the role's own file says otherwise."""

    name: str
    description: str = ""
    nicknames: tuple[str, ...] = ()


class Source(Struct, frozen=True, kw_only=True):
    """A folder with a layout, one file without, or with no path a list that is not on disk."""

    host: str
    origin: str
    scope: str
    path: str | None
    rank: tuple[int, int]
    """Lower is better. One name twice at one rank is a collision."""
    order: int
    """Settles a tie within a rank."""
    tie_rule: str | None = None
    """Why it wins a tie with another source, where the host's usual rule does not say."""
    parser: AgentParser
    layout: Layout | None = None
    plugin: str | None = None
    inactive: Reason | None = None
    not_searched: Reason | None = None
    """Set on a folder where people put agents but the host does not look. Its path is the right folder."""
    declaration: Declaration | None = None
    excluded: frozenset[str] = frozenset()
    """Real paths that another source reads."""
    owner_parser: AgentParser | None = None
    """When set, only the files that these rules refuse are read."""


class Found(Struct, frozen=True, eq=False, kw_only=True, gc=False):
    """One host's reading of one file, in its place. Compared by identity, so it can key a map cheaply."""

    source: Source
    path: str | None
    real_path: str | None = None
    parsed: ParseResult
    digest: str = ""
    is_agent_file: bool = True
    """False for a stray, a folder or a settings file: the host gives no verdict on those."""
    parse: object = None
    """Keeps the cached parse alive for as long as anything refers to this."""

    @property
    def name(self) -> str | None:
        return self.parsed.name

    def identifier(self) -> str:
        source = self.source
        return fingerprint(repr((source.origin, source.scope, source.plugin, self.path, self.name)).encode())

    def placed(self, diagnostic: Diagnostic) -> Diagnostic:
        path = self.path and encodable(self.path)
        return replace(diagnostic, path=path, name=diagnostic.name or self.name, message=encodable(diagnostic.message))

    def related(self, message: str) -> Related:
        return Related(self.path and encodable(self.path), message)


def stem(path: str) -> str:
    return encodable(os.path.splitext(os.path.basename(path))[0])


def named(parsed: ParseResult, name: str) -> ParseResult:
    return replace(parsed, name=name, agent=parsed.agent and replace(parsed.agent, name=name))
