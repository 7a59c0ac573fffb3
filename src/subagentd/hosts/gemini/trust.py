"""Whether Gemini CLI trusts a workspace, and which of that workspace's agents the user has approved."""

import os
import sys
from typing import Any

from msgspec import Struct

from subagentd import ospath
from subagentd.formats.document import Fault
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.spelling import one_of
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, JsonPlaces, Settings, read_node_json
from subagentd.hostkit.sources import Found, Reason
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.gemini.settings import DOES_NOT_START
from subagentd.model import Range

_Rule = tuple[str | None, Range | None]
"""A level of trust, and where it stands if it denies trust."""
_LEVELS = ("TRUST_FOLDER", "TRUST_PARENT", "DO_NOT_TRUST")
_DENYING_VARIABLES = {"GEMINI_CLI_TRUST_WORKSPACE": "false", "GEMINI_RESTRICTED_MODE": "true"}


class ProjectGate(Struct, frozen=True):
    """An agent in the workspace's own folder needs both trust and approval."""

    folder: str
    distrust: Reason | None
    approved: dict[str, Any]
    record: str

    def __call__(self, found: Found) -> Reason | None:
        if found.source.path != self.folder or found.source.scope != "project":
            return None
        approved = self.approved.get(found.name or "")
        if self.distrust or approved == found.parsed.details.hash:
            return self.distrust
        cause = "This agent has changed since it was approved" if approved else "This project agent is not approved yet"
        return Reason(cause, "Start Gemini CLI in this folder and approve it", self.record, needs_consent=True)


def project_gate(planner: Planner, config: str, folder: str, distrust: Reason | None) -> ProjectGate:
    record = ospath.join(config, "acknowledgments", "agents.json")
    approvals = planner.settings(record, "user", _read_approvals) or {}
    approved = approvals.get(planner.reader.real(planner.spec.workspace or "/"))
    return ProjectGate(folder, distrust, approved if isinstance(approved, dict) else {}, record)


def why_untrusted(planner: Planner, config: str, *, checks_trust: bool) -> Reason | None:
    spec = planner.spec
    if spec.repository:
        return None
    for name, value in _DENYING_VARIABLES.items():
        if spec.raw_variable(name) == value:
            return Reason(f"`{name}={value}` makes this folder untrusted", "Unset that variable")
    if spec.raw_variable("GEMINI_CLI_TRUST_WORKSPACE") == "true" or not checks_trust:
        return None
    path = spec.variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or ospath.join(config, "trustedFolders.json")
    rules = planner.settings(path, "user", _read_trusted_folders) or {}
    if spec.is_trusted:  # only now, since a broken file of rules stops the tool even so
        return None
    level, place = _deciding_rule(planner, spec.workspace, rules) if spec.workspace else (None, None)
    if level == "DO_NOT_TRUST":
        remedy = "Change that with `/permissions` in Gemini CLI"
        return Reason("A rule marks this folder as untrusted", remedy, path, place, needs_consent=True)
    remedy = "Start Gemini CLI in it and trust it"
    return None if level else Reason("This folder is not trusted", remedy, path, needs_consent=True)


def _deciding_rule(planner: Planner, workspace: str, rules: dict[str, _Rule]) -> _Rule:
    """The rule that covers the workspace, and is longest as it is written."""

    def comparable(path: str) -> str:
        real = planner.reader.real(path).rstrip("/") + "/"
        return real.lower() if sys.platform == "darwin" else real

    here = comparable(workspace)
    for written in sorted(rules, key=len, reverse=True):
        path, level = normal_path(workspace, written), rules[written][0]
        if here.startswith(comparable(os.path.dirname(path) if level == "TRUST_PARENT" else path)):
            return rules[written]
    return None, None


def _read_trusted_folders(data: bytes) -> Settings[dict[str, _Rule]]:
    report = Report("gemini", data, SETTINGS_REFUSAL)
    rules = read_node_json(report, dict[str, Any], comments=True) or {}
    if wrong := [path for path, level in rules.items() if level not in _LEVELS]:
        places = JsonPlaces(report, *wrong)
        for path in wrong:
            span = places.value_span(path)
            report.refuse(Fault("invalid-field", "This is not a level of trust", f"Use {one_of(_LEVELS)}", span))
    if report.refused:
        return Settings(None, (*report.diagnostics(), DOES_NOT_START))
    denying = {path for path, level in rules.items() if level == "DO_NOT_TRUST"}
    keys = JsonPlaces(report, *denying)
    placed = {path: (level, keys.range(path) if path in denying else None) for path, level in rules.items()}
    return Settings(placed, report.diagnostics())


def _read_approvals(data: bytes) -> Settings[dict[str, Any]]:
    report = Report("gemini", data, "takes no project's agent as approved")
    return Settings(read_node_json(report, dict[str, Any]), report.diagnostics())
