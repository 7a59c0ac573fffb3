"""The one setting that we read from vtcode.toml: the switch for all subagents."""

from msgspec import Struct

from subagentd import ospath
from subagentd.formats.document import Fault
from subagentd.hostkit.parsing.report import Report, read_toml
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, Settings, below, range_in
from subagentd.hostkit.sources import Found, Reason
from subagentd.model import Range


class _SubagentsOff(Struct, frozen=True):
    """A gate that leaves alone the agents that can be the main one."""

    reason: Reason

    def __call__(self, found: Found) -> Reason | None:
        return self.reason if found.parsed.agent and found.parsed.agent.mode == "subagent" else None


def _read_switch(data: bytes) -> Settings[tuple[Range | None]]:
    """Its value is the switch's place, if that is off."""
    report = Report("vtcode", data, SETTINGS_REFUSAL)
    document = read_toml(report)
    enabled = document and below(document.data, "subagents", "enabled")
    if document and not isinstance(enabled, bool | None):
        cause, remedy = "`subagents.enabled` is not a boolean", "Make it `true` or `false`, without quotes"
        report.refuse(Fault("invalid-field", cause, remedy, document.value_spans.get(("subagents", "enabled"))))
    if document is None or enabled is not False or report.refused:
        return Settings(None, report.diagnostics())
    return Settings((range_in(report, document, ("subagents", "enabled")),), report.diagnostics())


def plan_switch(planner: Planner, workspace: str) -> None:
    path = ospath.join(workspace, "vtcode.toml")
    if off := planner.settings(path, "project", _read_switch):
        reason = Reason("`subagents.enabled` is false", f"Remove that setting from {path}", path, *off)
        planner.plan.gates.append(_SubagentsOff(reason))
