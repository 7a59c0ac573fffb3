"""Extensions: folders with a manifest and an `agents` folder, installed per user and switched off by path.

It finds them and reports those that a host skips. Adding their agents to the plan is left to the host.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from subagentd import ospath
from subagentd.formats.document import Fault, cite
from subagentd.formats.wildcards import simple_matcher
from subagentd.hostkit.diagnostics import diagnose, host_fails
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, JsonPlaces, Settings, read_node_json
from subagentd.hostkit.powers.grants import HOOKS, Grants
from subagentd.hostkit.spec import normal_path

_SKIPS = "skips this extension"


class Extension(Struct, frozen=True):
    name: str
    root: str

    def add_to(self, planner: Planner, details: Any = None) -> None:
        tie_rule = "the first extension in name order wins"
        folder = ospath.join(self.root, "agents")
        planner.folder(folder, "plugin", rank="extensions", plugin=self.name, tie_rule=tie_rule, details=details)


class _Manifest(Struct):
    name: Any = None
    version: Any = None


class _Install(Struct):
    type: Any = None
    source: Any = None


class _Enablement(Struct):
    overrides: list[str] = []


@dataclass(frozen=True, kw_only=True)
class ExtensionFormat:
    """The points on which hosts' extensions differ. Make it once, since parses are cached by its methods."""

    host: str
    manifest: str
    install_record: str
    name_pattern: re.Pattern[str]
    name_rule: str
    """The pattern in words."""
    needs_version: bool = False
    fails_on_broken_link: bool = False
    is_other_format: Callable[[Planner, str], bool] = lambda _planner, _root: False
    """Whether a folder is a valid extension of a kind that has no agents."""

    @property
    def grants(self) -> dict[str, Grants]:
        return {"hooks/hooks.json": HOOKS, self.manifest: Grants(servers="mcpServers", deny="excludeTools")}

    def active(self, planner: Planner, folder: str) -> Iterator[Extension]:
        """The extensions in a user's folder that are switched on for the view's workspace."""
        if not planner.wants("user") or not (entries := planner.reader.names(folder)):
            return
        rules = planner.settings(ospath.join(folder, "extension-enablement.json"), "user", self._read_enablement) or {}
        workspace = planner.spec.workspace and planner.reader.real(planner.spec.workspace)
        names: set[str] = set()
        for entry in entries:
            root = self._root(planner, ospath.join(folder, entry))
            if not (extension := root and self.at(planner, root)):
                continue
            if extension.name in names:
                cause = f"Another extension also has the name {cite(extension.name)}"
                failure = host_fails(self.host, cause, "does not start")
                planner.report(ospath.join(extension.root, self.manifest), "plugin", failure)
            elif _is_enabled(rules.get(extension.name, []), workspace):
                yield extension
            names.add(extension.name)

    def at(self, planner: Planner, root: str) -> Extension | None:
        if self.is_other_format(planner, root):
            return None
        manifest = ospath.join(root, self.manifest)
        if name := planner.settings(manifest, "plugin", self._read_manifest):
            return Extension(name, root)
        if not planner.reader.exists(manifest) and planner.reader.is_folder(ospath.join(root, "agents")):
            self._warn(planner, root, Fault("misplaced", f"This folder has agents and no `{self.manifest}`", "Add one"))
        return None

    def _root(self, planner: Planner, entry: str) -> str | None:
        """Where an installed extension has its manifest and agents."""
        reader = planner.reader
        if not reader.exists(entry):
            fault = Fault("broken-link", "This link's target does not exist", "Repoint it, or remove it")
            if self.fails_on_broken_link:
                planner.report(entry, "plugin", host_fails(self.host, fault.cause, "does not start"))
            else:
                self._warn(planner, entry, fault)
        if not reader.is_folder(entry):
            return None
        record = ospath.join(entry, self.install_record)
        if not (source := planner.settings(record, "plugin", self._read_link)):
            return entry
        if reader.is_folder(root := normal_path(planner.spec.workspace or entry, source)):
            return root
        self._warn(planner, record, Fault("broken-link", "`source` names no folder", "Link the extension again"))
        return None

    def _warn(self, planner: Planner, path: str, fault: Fault) -> None:
        planner.report(path, "plugin", diagnose(self.host, "warning", fault, _SKIPS))

    def _read_manifest(self, data: bytes) -> Settings[str]:
        report = Report(self.host, data, _SKIPS)
        if (manifest := read_node_json(report, _Manifest)) is None:
            return Settings(None, report.diagnostics())
        for key in ("name", "version") if self.needs_version else ("name",):
            if not getattr(manifest, key):
                report.refuse(Fault("missing-field", f"`{key}` is missing or empty", "Add it", (0, 0)))
        if manifest.name and not (isinstance(manifest.name, str) and self.name_pattern.fullmatch(manifest.name)):
            span = JsonPlaces(report, "name").value_span("name")
            report.refuse(Fault("invalid-field", "`name` is not a valid name", f"Use only {self.name_rule}", span))
        return Settings(None if report.refused else manifest.name, report.diagnostics())

    def _read_link(self, data: bytes) -> Settings[str]:
        report = Report(self.host, data, SETTINGS_REFUSAL)
        install = read_node_json(report, _Install) or _Install()
        is_link = install.type == "link" and isinstance(install.source, str)
        return Settings(install.source if is_link else None, report.diagnostics())

    def _read_enablement(self, data: bytes) -> Settings[dict[str, list[str]]]:
        report = Report(self.host, data, SETTINGS_REFUSAL)
        entries = read_node_json(report, dict[str, _Enablement]) or {}
        return Settings({name: entry.overrides for name, entry in entries.items()}, report.diagnostics())


def _is_enabled(rules: list[str], workspace: str | None) -> bool:
    """The last rule that matches the workspace decides."""
    if workspace is None:
        return True
    folder = workspace.rstrip("/") + "/"
    last = simple_matcher(tuple(rule.removeprefix("!") for rule in rules), "*").last_match(folder)
    return last < 0 or not rules[last].startswith("!")
