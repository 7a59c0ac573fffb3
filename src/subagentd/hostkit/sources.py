"""Places where a host looks, and what it finds there."""

import os
from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from subagentd import limits
from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.outline import Outline
from subagentd.hostkit.result import AgentParser, ParseResult, with_diagnostics
from subagentd.model import Code, Diagnostic, Range, Related, Severity, encodable
from subagentd.vfs.parse_cache import CachedParse, fingerprint
from subagentd.wording import scope_word

Effect = Literal["widens", "narrows"]


class Layout(Struct, frozen=True):
    """How the files in an agents folder are arranged."""

    suffix: str
    shape: Literal["flat", "nested", "folder-each"]
    entry_file: str = ""
    skips: Callable[[str], bool] | None = None
    """Given the name of a file or subfolder, whether the host leaves it out. Nothing is said of those."""
    in_any_case: tuple[str, ...] = ()
    """More endings that it reads, in any case."""
    deepest: int = limits.FOLDER_DEPTH

    @property
    def depth(self) -> int:
        """How many levels of subfolders matter. One level of a flat folder is read, to find misplaced files."""
        return self.deepest if self.shape == "nested" else 1


class Reason(Struct, frozen=True):
    """Why valid files do not count, and the file or folder that would change that."""

    cause: str
    remedy: str
    path: str | None = None
    range: Range | None = None
    """Of the setting in that file."""
    needs_consent: bool = False
    """Only the user's own trust or approval is missing."""


class Influence(Struct, frozen=True, gc=False):
    """A setting that changes a definition's access or permissions. It has no path if it is in the environment."""

    path: str | None
    range: Range | None
    phrase: str
    """With the setting as its unspoken subject: "denies `bash`". It quotes only the names of tools and agents."""
    effect: Effect = "narrows"
    tools: frozenset[str] = frozenset()
    """Those that it gives or takes, in the host's names."""


class Source(Struct, frozen=True, kw_only=True, cache_hash=True):
    """One place that a host reads: a folder with a layout, one file without, or with no path a list not on disk."""

    host: str
    origin: str
    """The host whose folder it is."""
    scope: str
    path: str | None
    rank: tuple[int, int]
    """Lower is better. One name twice at one rank is a collision."""
    order: int
    """Settles a tie within a rank."""
    tier: str
    """The scope that it ranks with in the merged view."""
    tie_rule: str | None = None
    """Why it wins a tie with another source, where the host's usual rule does not say."""
    parser: AgentParser
    layout: Layout | None = None
    plugin: str | None = None
    inactive: Reason | None = None
    not_searched: Reason | None = None
    """Set on a folder where people put agents but the host does not look. Its path is the right folder."""
    excluded: frozenset[str] = frozenset()
    """Real paths that another source reads."""
    details: Any = None
    """The host's own data. It must be hashable."""


class Location(Struct, frozen=True, gc=False):
    """Where a file was found."""

    source: Source
    path: str
    real_path: str
    is_link: bool = False
    through_link: bool = False
    """Whether the file, or a folder between it and the source's own, is a link."""

    @property
    def steps(self) -> list[str]:
        """The subfolders below the source, then the file's name."""
        root = self.source.path if self.source.layout and self.source.path else os.path.dirname(self.path)
        return encodable(self.path[len(root.rstrip("/")) + 1 :]).split("/")


class Found(Struct, frozen=True, eq=False, kw_only=True, gc=False):
    """One host's parse result in its place. Compared by identity, so that it can key a map cheaply."""

    source: Source
    path: str | None
    real_path: str | None = None
    parsed: ParseResult
    digest: str = ""
    part: int = 0
    """Tells the definitions in one file apart."""
    is_agent_file: bool = True
    """False for a misplaced file, a folder or a settings file's faults: the host gives no verdict on those."""
    is_settings: bool = False
    """It comes from planning, so its file may contain secrets."""
    inactive: Reason | None = None
    """Set by `Host.combine`, where other definitions switch this one off."""
    explanation: str | None = None
    """Set by `Host.combine`, where rank alone does not say why it wins or loses. It has no full stop."""
    is_merged: bool = False
    """Set by `Host.combine`, where a definition that loses still gives its fields to the winner."""
    draws_on: tuple["Found", ...] = ()
    """Set by `Host.combine`: the definitions whose text has gone into this one, itself included."""
    influences: tuple[Influence, ...] = ()
    """Set by `Host.combine`, where settings change its access or permissions."""
    parse: CachedParse | None = None
    """Keeps the cached parse alive for as long as anything refers to this."""

    @property
    def name(self) -> str | None:
        return self.parsed.name

    @property
    def outline(self) -> Outline:
        """Of the file as it was parsed, whatever its host has made of the result since."""
        found: Outline = (self.parse.value if self.parse else self.parsed).outline
        return found

    @property
    def place(self) -> str:
        """For a message."""
        return encodable(self.path) if self.path else f"the {scope_word(self.source.scope)} definition"

    def identifier(self) -> str:
        source = self.source
        return fingerprint(repr((source.origin, source.scope, source.plugin, self.path, self.name)).encode())

    def related(self, message: str) -> Related:
        return Related(self.path and encodable(self.path), message)

    def diagnose(self, severity: Severity, fault: Fault, effect: str, *related: Related) -> Diagnostic:
        """A diagnostic at the definition's name."""
        diagnostic = diagnose(self.source.host, severity, fault, effect)
        return replace(diagnostic, range=self.parsed.name_range, related=related)

    def noting(self, severity: Severity, fault: Fault, effect: str, *related: Related) -> "Found":
        """For a host's `combine`: the definition, with one more diagnostic."""
        return replace(self, parsed=with_diagnostics(self.parsed, self.diagnose(severity, fault, effect, *related)))

    def without(self, code: Code) -> "Found":
        """For a host's `combine`: the definition, less the diagnostics that its rivals make moot."""
        kept = tuple(one for one in self.parsed.diagnostics if one.code != code)
        return replace(self, parsed=replace(self.parsed, diagnostics=kept))

    def colliding(self, rival: "Found", severity: Severity, cause: str, effect: str, remedy: str) -> "Found":
        """For a collision that only its host can see. The engine reports those within one rank by itself."""
        return self.noting(severity, Fault("name-collision", cause, remedy), effect, rival.related("has the same name"))


def stem(path: str) -> str:
    return encodable(os.path.splitext(os.path.basename(path))[0])
