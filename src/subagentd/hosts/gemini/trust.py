"""Whether Gemini CLI trusts a workspace, and which of that workspace's agents the user has approved."""

import sys
from typing import Any

from msgspec import Struct

from subagentd import ospath
from subagentd.hostkit.diagnostics import NO_START
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.spelling import one_of
from subagentd.hostkit.planning.gemini_family import TRUST_LEVELS, ruled_folder, trust_file
from subagentd.hostkit.planning.layers import Layers, Setting
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import JsonFile, JsonPlaces
from subagentd.hostkit.sources import Found, Reason
from subagentd.hosts.gemini.settings import DOES_NOT_START

_DENYING_VARIABLES = {"GEMINI_CLI_TRUST_WORKSPACE": "false", "GEMINI_RESTRICTED_MODE": "true"}
_read_approvals = JsonFile("gemini", dict[str, Any], is_node=True, refusal="takes no project's agent as approved")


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


def why_untrusted(planner: Planner, config: str, layers: Layers) -> Reason | None:
    spec = planner.spec
    if spec.repository:
        return None
    for name, value in _DENYING_VARIABLES.items():
        if spec.raw_variable(name) == value:
            return Reason(f"`{name}={value}` makes this folder untrusted", "Unset that variable")
    is_check_off = layers.switched("security.folderTrust.enabled", on=False)
    if spec.raw_variable("GEMINI_CLI_TRUST_WORKSPACE") == "true" or is_check_off:
        return None
    path = trust_file(planner, "GEMINI_CLI", config)
    rules = planner.settings(path, "user", _read_trusted_folders, NO_START) or []
    if spec.is_trusted:  # only now, since a broken file of rules stops the tool even so
        return None
    if not (rule := spec.workspace and _deciding_rule(planner, spec.workspace, rules)):
        return Reason("This folder is not trusted", "Start Gemini CLI in it and trust it", path, needs_consent=True)
    if rule.value == "DO_NOT_TRUST":
        remedy = "Change that with `/permissions` in Gemini CLI"
        return Reason("A rule marks this folder as untrusted", remedy, path, rule.range, needs_consent=True)
    return None


def _deciding_rule(planner: Planner, workspace: str, rules: list[Setting]) -> Setting | None:
    """The rule that covers the workspace, and is longest as it is written."""
    fold = str.lower if sys.platform == "darwin" else str
    here = fold(planner.reader.real(workspace))
    for rule in sorted(rules, key=lambda one: len(one.key), reverse=True):
        if ospath.is_below(here, fold(ruled_folder(planner, workspace, rule.key, rule.value))):
            return rule
    return None


@JsonFile("gemini", dict[str, Any], comments=True, is_node=True, failure=DOES_NOT_START).keeping
def _read_trusted_folders(report: Report, levels: dict[str, Any]) -> list[Setting]:
    """Only a rule that denies trust has its place."""
    places = JsonPlaces(report, *(path for path in levels if levels[path] not in ("TRUST_FOLDER", "TRUST_PARENT")))
    for path, level in levels.items():
        if level not in TRUST_LEVELS:
            places.refuse((path,), "This is not a level of trust", f"Use {one_of(TRUST_LEVELS)}")
    return [Setting(path, level, places.range((path,))) for path, level in levels.items()]
