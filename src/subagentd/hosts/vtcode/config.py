"""The one setting that we read from vtcode.toml: the switch for all subagents."""

import os

from msgspec import Struct

from subagentd.formats.document import Fault
from subagentd.hostkit.planner import Planner
from subagentd.hostkit.report import Report, read_toml
from subagentd.hostkit.settings import SETTINGS_REFUSAL, Settings
from subagentd.hostkit.sources import Found, Reason


class _SubagentsOff(Struct, frozen=True):
    """A gate that leaves alone the agents that can be the main one."""

    reason: Reason

    def __call__(self, found: Found) -> Reason | None:
        return self.reason if found.parsed.agent and found.parsed.agent.mode == "subagent" else None


def _read_switch(data: bytes) -> Settings[bool]:
    report = Report("vtcode", data, SETTINGS_REFUSAL)
    document = read_toml(report)
    section = document.data.get("subagents") if document else None
    enabled = section.get("enabled", True) if isinstance(section, dict) else True
    if document and not isinstance(enabled, bool):
        cause, remedy = "`subagents.enabled` is not a boolean", "Make it `true` or `false`, without quotes"
        report.refuse(Fault("invalid-field", cause, remedy, document.value_spans.get(("subagents", "enabled"))))
    return Settings(None if report.refused else enabled, report.diagnostics())


def plan_switch(planner: Planner, workspace: str) -> None:
    path = os.path.join(workspace, "vtcode.toml")
    if planner.settings(path, "project", _read_switch) is False:
        reason = Reason("`subagents.enabled` is false", f"Remove that setting from {path}", path)
        planner.plan.gates.append(_SubagentsOff(reason))
