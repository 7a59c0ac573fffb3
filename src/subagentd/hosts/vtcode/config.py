"""The one setting that we read from vtcode.toml: the switch for all subagents."""

from functools import partial

from subagentd import ospath
from subagentd.formats.document import Document, Fault
from subagentd.hostkit.parsing.report import Report, read_toml
from subagentd.hostkit.parsing.shapes import FLAG, mismatches
from subagentd.hostkit.planning.gates import ScopeGate
from subagentd.hostkit.planning.layers import Setting, pick
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, Settings, below, range_in


def _read(data: bytes) -> Settings[list[Setting]]:
    report = Report("vtcode", data, SETTINGS_REFUSAL)
    document, path = read_toml(report) or Document(), ("subagents", "enabled")
    if (enabled := below(document.data, *path)) is not None:
        for mismatch in mismatches(path, enabled, FLAG):
            report.refuse(Fault("invalid-field", mismatch.cause, mismatch.remedy, document.value_spans.get(path)))
    settings = pick(document.data, {"subagents.enabled": FLAG}, partial(range_in, report, document))
    return Settings(None if report.refused else settings, report.diagnostics())


def plan_switch(planner: Planner, workspace: str) -> None:
    layers = planner.layers([(ospath.join(workspace, "vtcode.toml"), "project")], _read)
    if off := layers.switched("subagents.enabled", on=False):
        reason = off.reason("`subagents.enabled` is false", f"Remove that setting from {off.path}")
        planner.plan.gates.append(ScopeGate(reason, spares_main_agents=True))
