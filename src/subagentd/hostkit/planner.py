"""A host's three answers, and the planner with which it gives the first: where does it look?"""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import msgspec

from subagentd import limits
from subagentd.formats.document import Fault, excerpt
from subagentd.hostkit.cli_agents import read_cli_agents
from subagentd.hostkit.host import Host
from subagentd.hostkit.report import diagnose
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.settings import SETTINGS_REFUSAL, Settings
from subagentd.hostkit.sources import Found, Source
from subagentd.hostkit.spec import DaemonOptions, ViewSpec, normal_path
from subagentd.model import SCOPES, Diagnostic, encodable
from subagentd.vfs.parse_cache import fingerprint

T = TypeVar("T")


class Reader(Protocol):
    """The disk, for planning. It records each path asked for, absent ones too, so that a plan knows when it is old."""

    def exists(self, path: str) -> bool: ...

    def is_folder(self, path: str) -> bool: ...

    def real(self, path: str) -> str:
        """With links resolved; the path itself when it is absent."""

    def names(self, path: str) -> list[str]: ...

    def load(self, path: str, parser: Callable[[bytes], T]) -> T | Fault | None:
        """None when the file is absent. Parses are cached by `parser`, so it must be a module-level function."""


@dataclass
class Plan:
    sources: list[Source] = field(default_factory=list)
    given: list[Found] = field(default_factory=list)
    """What needs no agent file: built-ins, command-line agents, roles in config files, faults in settings."""
    denied: dict[str, str] = field(default_factory=dict)
    """Each denied name, and the settings file that denies it."""
    in_use: bool = False


class Planner:
    def __init__(self, host: Host, spec: ViewSpec, options: DaemonOptions, reader: Reader) -> None:
        self.host = host
        self.spec = spec
        self.reader = reader
        self.plan = Plan()
        self._options = options
        self._ranks: dict[object, int] = {}
        self._order = 0

    def system_folder(self, path: str, on_macos: str | None = None) -> str:
        chosen = on_macos if on_macos and sys.platform == "darwin" else path
        return normal_path(self._options.system_root, chosen.lstrip("/"))

    def wants(self, scope: str) -> bool:
        return scope != "user" or self.spec.include_user

    def own_folder(self, path: str, scope: str) -> None:
        """A folder whose existence shows that someone uses this host."""
        if self.wants(scope) and self.reader.is_folder(path):
            self.plan.in_use = True

    def source(self, path: str | None, scope: str, *, rank: str = "", tier: str = "", **details: Any) -> Source:
        """Sources that name the same `rank` tie. `tier` ranks one with another scope than its own."""
        self._order += 1
        place = SCOPES.index(tier or scope), self._ranks.setdefault(rank or self._order, self._order)
        details = {"origin": self.host.name, "parser": self.host.parser, **details}
        return Source(host=self.host.name, scope=scope, path=path, rank=place, order=self._order, **details)

    def folder(self, path: str, scope: str, **details: Any) -> None:
        self.file(path, scope, **({"layout": self.host.layout} | details))

    def file(self, path: str, scope: str, **details: Any) -> None:
        if self.wants(scope):
            self.plan.sources.append(self.source(path, scope, **details))

    def settings(self, path: str, scope: str, parser: Callable[[bytes], Settings[T]]) -> T | None:
        loaded = self.reader.load(path, parser)
        if loaded is None:
            return None
        if isinstance(loaded, Fault):
            loaded = Settings(None, (diagnose(self.host.name, "error", loaded, SETTINGS_REFUSAL),))
        self.report(path, scope, *loaded.diagnostics)
        return loaded.value

    def report(self, path: str, scope: str, *diagnostics: Diagnostic) -> None:
        if diagnostics and self.wants(scope):
            parsed = ParseResult(diagnostics=diagnostics)
            source = self.source(path, scope)
            self.plan.given.append(Found(source=source, path=path, parsed=parsed, is_agent_file=False))

    def listed_files(self, manifest: str, root: str, entries: list[str]) -> list[str]:
        """The paths that a plugin's manifest lists. One that does not exist is reported there."""
        if len(entries) > limits.FOLDER_ENTRIES:
            cause = f"`agents` passes the limit of {limits.FOLDER_ENTRIES:,} entries"
            fault = Fault("too-large", cause, "List fewer")
            self.report(manifest, "plugin", diagnose(self.host.name, "error", fault, "loads none of them"))
            return []
        exists = {path: self.reader.exists(path) for path in (normal_path(root, entry) for entry in entries)}
        for path in [path for path in exists if not exists[path]][: limits.DIAGNOSTICS_PER_FILE]:
            cause = f"`agents` lists {excerpt(encodable(os.path.relpath(path, root)))}, which does not exist"
            fault = Fault("invalid-field", cause, "Correct the path, or remove it")
            self.report(manifest, "plugin", diagnose(self.host.name, "warning", fault, "passes over it"))
        return [path for path in exists if exists[path]]

    def make(self) -> Plan:
        host, spec = self.host, self.spec
        host.plan_given(self)
        if spec.cli_agents:
            source = self.source(None, "cli")
            for parsed, digest in read_cli_agents(host, msgspec.json.decode(spec.cli_agents)):
                self.plan.given.append(Found(source=source, path=None, parsed=parsed, digest=digest))
        if spec.include_defaults:
            host.plan(self)
            source = self.source(None, "builtin")
            for agent in host.builtins:
                parsed, digest = ParseResult(agent, name=agent.name), fingerprint(msgspec.json.encode(agent))
                self.plan.given.append(Found(source=source, path=None, parsed=parsed, digest=digest))
        for directory in dict.fromkeys(spec.directories + (self._options.directories if spec.include_defaults else ())):
            if directory.host == host.name:
                self.folder(directory.path, directory.scope)
                self.plan.in_use = True
        if self._options.hosts is not None:
            self.plan.in_use = host.name in self._options.hosts
        return self.plan
