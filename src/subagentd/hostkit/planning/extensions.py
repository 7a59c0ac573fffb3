"""Extensions: folders with a manifest and an `agents` folder, installed per user and switched off by path.

It finds them and reports those that a host skips. Adding their agents to the plan is left to the host.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd import ospath
from subagentd.formats.document import Fault, cite
from subagentd.formats.wildcards import simple_matcher
from subagentd.hostkit.diagnostics import host_fails
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import JsonFile, JsonPlaces, Settings, only
from subagentd.hostkit.powers.grants import HOOKS, Grants
from subagentd.hostkit.spec import normal_path

_SKIPS = "skips this extension"
INSTALL_RECORD = only("type", "source")


class Extension(Struct, frozen=True):
    name: str
    root: str
    details: Any
    """What the host keeps of the manifest."""

    def add_to(self, planner: Planner, details: Any = None) -> None:
        tie_rule = "the first extension in name order wins"
        folder = ospath.join(self.root, "agents")
        planner.folder(folder, "plugin", rank="extensions", plugin=self.name, tie_rule=tie_rule, details=details)


class _Enablement(Struct):
    overrides: list[str] = []


@dataclass(frozen=True, kw_only=True)
class ExtensionFormat:
    """The points on which hosts' extensions differ. Make it once, since parses are cached by its parser."""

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
    more_keys: tuple[str, ...] = ()
    details_of: Callable[[Report, dict[str, Any]], Any] = lambda _report, _manifest: None
    """Given the manifest, with its `more_keys`."""

    @property
    def grants(self) -> dict[str, Grants]:
        return {"hooks/hooks.json": HOOKS, self.manifest: Grants(servers="mcpServers", deny="excludeTools")}

    def active(self, planner: Planner, folder: str) -> Iterator[Extension]:
        """The extensions in a user's folder that are switched on for the view's workspace."""
        if not planner.wants("user") or not (entries := planner.reader.names(folder)):
            return
        parser = JsonFile(self.host, dict[str, _Enablement], is_node=True)
        rules = planner.settings(ospath.join(folder, "extension-enablement.json"), "user", parser) or {}
        workspace = planner.spec.workspace and planner.reader.real(planner.spec.workspace)
        names: set[str] = set()
        for entry in entries:
            root = self._root(planner, ospath.join(folder, entry))
            if not (extension := root and self.at(planner, root)):
                continue
            if extension.name in names:
                cause = f"Another extension also has the name {cite(extension.name)}"
                planner.report(ospath.join(extension.root, self.manifest), "plugin", host_fails(self.host, cause))
            elif _is_enabled(rules.get(extension.name, _Enablement()).overrides, workspace):
                yield extension
            names.add(extension.name)

    def at(self, planner: Planner, root: str) -> Extension | None:
        if self.is_other_format(planner, root):
            return None
        manifest = ospath.join(root, self.manifest)
        if extension := planner.settings(manifest, "plugin", self._read_manifest):
            return replace(extension, root=root)
        if not planner.reader.exists(manifest) and planner.reader.is_folder(ospath.join(root, "agents")):
            _skip(planner, root, Fault("misplaced", f"This folder has agents and no `{self.manifest}`", "Add one"))
        return None

    def _root(self, planner: Planner, entry: str) -> str | None:
        """Where an installed extension has its manifest and agents."""
        reader = planner.reader
        if not reader.exists(entry):
            fault = Fault("broken-link", "This link's target does not exist", "Repoint it, or remove it")
            if self.fails_on_broken_link:
                planner.report(entry, "plugin", host_fails(self.host, fault.cause))
            else:
                _skip(planner, entry, fault)
        if not reader.is_folder(entry):
            return None
        record = ospath.join(entry, self.install_record)
        install = planner.settings(record, "plugin", JsonFile(self.host, INSTALL_RECORD, is_node=True)) or {}
        source = install.get("source")
        if not (install.get("type") == "link" and source and isinstance(source, str)):
            return entry
        if reader.is_folder(root := normal_path(planner.spec.workspace or entry, source)):
            return root
        _skip(planner, record, Fault("broken-link", "`source` names no folder", "Link the extension again"))
        return None

    @cached_property
    def _read_manifest(self) -> Callable[[bytes], Settings[Extension]]:
        file = JsonFile(self.host, only("name", "version", *self.more_keys), is_node=True, refusal=_SKIPS)
        return file.keeping(self._checked)

    def _checked(self, report: Report, manifest: dict[str, Any]) -> Extension:
        for key in ("name", "version") if self.needs_version else ("name",):
            if not manifest.get(key):
                report.refuse(Fault("missing-field", f"`{key}` is missing or empty", "Add it", (0, 0)))
        name = manifest.get("name", "")
        if name and not (isinstance(name, str) and self.name_pattern.fullmatch(name)):
            JsonPlaces(report, "name").refuse(("name",), "`name` is not a valid name", f"Use only {self.name_rule}")
        return Extension(name, "", self.details_of(report, manifest))


def _skip(planner: Planner, path: str, fault: Fault) -> None:
    planner.report_fault(path, "plugin", "warning", fault, _SKIPS)


def _is_enabled(rules: list[str], workspace: str | None) -> bool:
    """The last rule that matches the workspace decides."""
    if workspace is None:
        return True
    folder = workspace.rstrip("/") + "/"
    last = simple_matcher(tuple(rule.removeprefix("!") for rule in rules), "*").last_match(folder)
    return last < 0 or not rules[last].startswith("!")
