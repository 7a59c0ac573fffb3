"""The planner, with which a host says where it looks. It lists sources and reads settings, but no agent file."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from subagentd import limits, ospath
from subagentd.formats.document import Fault, cite
from subagentd.hostkit.diagnostics import diagnose, diagnose_unread, host_fails
from subagentd.hostkit.examine import require_encodable
from subagentd.hostkit.host import Host
from subagentd.hostkit.planning.cli_agents import read_cli_agents
from subagentd.hostkit.planning.gates import Gate
from subagentd.hostkit.planning.layers import Layers, Setting
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, Settings
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.sources import Found, Reason, Source
from subagentd.hostkit.spec import DaemonOptions, ViewSpec, normal_path
from subagentd.model import Agent, Diagnostic, Range, Severity, encodable
from subagentd.vfs.parse_cache import fingerprint

T = TypeVar("T")

_TAKEN_FOR_AGENTS = ("subagents", "sub-agents", "agent")


class Reader(Protocol):
    """The disk, for planning. It records each path asked for, absent ones too, so that a plan knows when it is old."""

    def exists(self, path: str) -> bool: ...

    def is_folder(self, path: str) -> bool: ...

    def real(self, path: str) -> str:
        """With links resolved; the path itself when it is absent."""

    def names(self, path: str) -> list[str]: ...

    def load(self, path: str, parser: Callable[[bytes], T]) -> T | Fault | None:
        """None when the file is absent. Parses are cached by `parser`, so it must not be made anew for each plan."""


class Plan(Struct):
    """Where one host looks in one view, and what its settings say."""

    sources: list[Source] = []
    given: list[Found] = []
    """What needs no agent file: built-ins, command-line agents, agents in settings, faults in settings."""
    gates: list[Gate] = []
    details: Any = None
    """The host's own data, for its `combine`. It is compared."""
    in_use: bool = False
    is_named: bool = False
    """Whether someone has said that it is in use."""
    sign: str | None = None
    """Otherwise, the first folder or file that shows it."""


class Planner:
    def __init__(self, host: Host, spec: ViewSpec, options: DaemonOptions, reader: Reader) -> None:
        self.host = host
        self.spec = spec
        self.reader = reader
        self._options = options
        directories = spec.directories + (options.directories if spec.include_defaults else ())
        self._directories = [one for one in dict.fromkeys(directories) if one.host == host.name]
        self._bundles = [bundle.root for bundle in spec.bundles if bundle.host == host.name]
        is_asked_for = bool(self._directories or self._bundles) or host.name in spec.also_hosts
        named = is_asked_for if options.hosts is None else host.name in options.hosts
        self.plan = Plan(in_use=named, is_named=named)
        self._cli_agents = spec.cli_agents
        self._ranks: dict[object, int] = {}
        self._order = 0
        self._last_of_scope: dict[str, int] = {}
        self._appending = False

    @property
    def is_shown(self) -> bool:
        """Whether the view reports on this host. Ask after `own_folder`, before reading another host's settings."""
        return self.plan.in_use or self.spec.host != "all"

    def system_folder(self, path: str, on_macos: str | None = None, on_windows: str | None = None) -> str:
        chosen = {"darwin": on_macos, "win32": on_windows}.get(sys.platform) or path
        return normal_path(self._options.system_root, chosen.lstrip("/"))

    def wants(self, scope: str) -> bool:
        return not self._is_off_limits(scope) and (scope != "user" or self.spec.include_user)

    def _is_off_limits(self, scope: str) -> bool:
        return self.spec.repository and scope in ("user", "managed")

    def own_folder(self, path: str, scope: str) -> None:
        """A folder whose existence shows that someone uses this host."""
        if self.wants(scope) and self.reader.is_folder(path):
            self.mark_in_use(path)

    def own_agents(self, parent: str, scope: str, **more: Any) -> None:
        """The `agents` folder in a folder of the host's own."""
        self.own_folder(parent, scope)
        self.folder(ospath.join(parent, "agents"), scope, **more)

    def mark_in_use(self, sign: str | None = None) -> None:
        self.plan.sign = self.plan.sign or sign
        self.plan.in_use |= self._options.hosts is None

    def source(self, path: str | None, scope: str, *, rank: str = "", tier: str = "", **more: Any) -> Source:
        """Sources that name the same `rank` tie. `tier` ranks one with another scope than its own."""
        self._order += 1
        position = self._ranks.setdefault(rank or self._order, self._order)
        if self.host.scope_order:
            group = self.host.scope_order.index(tier or scope)
        else:
            group = self._last_of_scope.get(scope, position) if self._appending else position
            self._last_of_scope[scope] = group
        more = {"origin": self.host.name, "parser": self.host.parser, "tier": tier or scope, **more}
        return Source(host=self.host.name, scope=scope, path=path, rank=(group, position), order=self._order, **more)

    def folder(self, path: str, scope: str, **more: Any) -> None:
        """An agents folder. `more` are arguments of `source`, and fields of `Source`."""
        self.file(path, scope, **({"layout": self.host.layout} | more))

    def file(self, path: str, scope: str, **more: Any) -> None:
        if self.wants(scope):
            self.plan.sources.append(self.source(path, scope, **more))

    def define(self, source: Source, parsed: ParseResult, path: str | None = None, *, part: int = 0) -> None:
        """An agent that has no file of its own. `path` is the settings file that defines it."""
        if self.wants(source.scope):
            digest = fingerprint(msgspec.json.encode((parsed.agent, parsed.prompt.text)))
            real_path = path and self.reader.real(path)
            found = Found(source=source, path=path, real_path=real_path, parsed=parsed, digest=digest, part=part)
            self.plan.given.append(found)

    def builtins(self, *agents: Agent) -> None:
        source = self.source(None, "builtin", rank="built-ins")
        for agent in agents:
            self.define(source, ParseResult(agent, name=agent.name))

    def cli_agents(self) -> None:
        """A host calls this only where the order of its plan decides their rank."""
        if given := self._cli_agents:
            self._cli_agents, source = None, self.source(None, "cli")
            for parsed, digest in read_cli_agents(self.host, msgspec.json.decode(given)):
                self.plan.given.append(Found(source=source, path=None, parsed=parsed, digest=digest))

    def settings(self, path: str, scope: str, parser: Callable[[bytes], Settings[T]], stops: str = "") -> T | None:
        """Read a settings file, and report its faults. None when it is absent or refused.

        `stops` is what a host does that cannot go on when the file is there and cannot be read.
        """
        loaded = None if self._is_off_limits(scope) else self.reader.load(path, parser)
        if loaded is None:
            return None
        if isinstance(loaded, Fault):
            self.report(path, scope, diagnose_unread(self.host.name, loaded, SETTINGS_REFUSAL))
            if stops and loaded.code == "unreadable" and self.reader.exists(path):
                self.report(path, scope, host_fails(self.host.name, "This file cannot be read", stops))
            return None
        self.report(path, scope, *loaded.diagnostics)
        return loaded.value

    def layers(
        self,
        weakest_first: Iterable[tuple[str, str]],
        parser: Callable[[bytes], Settings[list[Setting]]],
        stops: str = "",
    ) -> Layers:
        """Read settings files of one kind. Each path comes with its scope."""
        return Layers((path, scope, self.settings(path, scope, parser, stops) or []) for path, scope in weakest_first)

    def report_fault(
        self, path: str | None, scope: str, severity: Severity, fault: Fault, effect: str, place: Range | None = None
    ) -> None:
        self.report(path, scope, replace(diagnose(self.host.name, severity, fault, effect), range=place))

    def report(self, path: str | None, scope: str, *diagnostics: Diagnostic) -> None:
        if diagnostics and self.wants(scope):
            # It takes no place in the order, or a new fault would renumber every later source.
            name, parser = self.host.name, self.host.parser
            source = Source(
                host=name, origin=name, scope=scope, tier=scope, path=path, rank=(0, 0), order=0, parser=parser
            )
            self.mention(source, path, ParseResult(diagnostics=diagnostics))

    def mention(self, source: Source, path: str | None, parsed: ParseResult) -> None:
        """What a settings file has that is no agent."""
        self.plan.given.append(Found(source=source, path=path, parsed=parsed, is_agent_file=False))

    def unread_folder(self, path: str, reason: Reason, read: Iterable[str] = ()) -> None:
        """A folder of a bundle's source where people put agents, of which the host reads only the files `read`."""
        if self.spec.repository:
            self.folder(path, "plugin", not_searched=reason, excluded=frozenset(map(self.reader.real, read)))

    def listed_files(self, manifest: str, root: str, listed: list[str] | str) -> list[str]:
        """The paths that a plugin's manifest lists. One that does not exist is reported there."""
        entries = [listed] if isinstance(listed, str) else listed
        if len(entries) > limits.FOLDER_ENTRIES:
            fault = Fault("too-large", f"`agents` exceeds the limit of {limits.FOLDER_ENTRIES:,} entries", "List fewer")
            self.report_fault(manifest, "plugin", "error", fault, "loads none of them")
            return []
        exists = {path: self.reader.exists(path) for path in (normal_path(root, entry) for entry in entries)}
        for path in [path for path in exists if not exists[path]][: limits.DIAGNOSTICS_PER_FILE]:
            cause = f"`agents` lists {cite(encodable(ospath.relpath(path, root)))}, which does not exist"
            fault = Fault("invalid-field", cause, "Correct the path, or remove it")
            self.report_fault(manifest, "plugin", "warning", fault, "skips it")
        return [path for path in exists if exists[path]]

    def plugin_agents(self, manifest: str, root: str, listed: list[str] | str | None, **more: Any) -> None:
        """The files and folders that a plugin's manifest lists, or without a list its `agents` folder."""
        if listed is None:
            self.folder(ospath.join(root, "agents"), "plugin", **more)
            return
        for path in self.listed_files(manifest, root, listed):
            self.folder(path, "plugin", **(more if self.reader.is_folder(path) else more | {"layout": None}))

    def _mistaken_folders(self) -> None:
        """Those beside its own `agents` folders that people take for them."""
        reader, searched = self.reader, {one.path for one in self.plan.sources}
        own = [one for one in self.plan.sources if one.scope in ("project", "user") and one.origin == one.host]
        for source in own if self.is_shown else ():
            parent, name = os.path.split(right := source.path or "")
            if name != "agents" or not source.layout or source.layout.shape == "folder-each":
                continue
            for mistake in _TAKEN_FOR_AGENTS:
                path = ospath.join(parent, mistake)
                if path not in searched and reader.is_folder(path) and reader.real(path) != reader.real(right):
                    reason = Reason(f"This file is in `{mistake}`, not in `agents`", "Move it there", right)
                    self.folder(path, source.scope, not_searched=reason)

    def make(self) -> Plan:
        host = self.host
        host.plan_given(self)
        if self.spec.include_defaults:
            host.plan(self)
            self._mistaken_folders()
        self.cli_agents()
        for root in self._bundles:
            host.plan_bundle(self, root)
        self._appending = True
        for directory in self._directories:
            host.plan_directory(self, directory)
        if self.spec.include_defaults:
            self.builtins(*host.builtins)
        require_encodable([found.parsed for found in self.plan.given])
        self.plan.given = [replace(found, is_settings=True) for found in self.plan.given]
        return self.plan
