"""The few keys that we take from VS Code's settings, and what they do to an agent."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.layers import Setting
from subagentd.hostkit.planning.settings import Settings, below, read_json
from subagentd.hostkit.result import with_diagnostics
from subagentd.hostkit.sources import Found

_LOCATIONS = "chat.agentFilesLocations"
_SWITCHES = {
    "reads_parents": "chat.useCustomizationsInParentRepositories",
    "runs_hooks": "chat.useCustomAgentHooks",
    "delegates": "chat.customAgentInSubagent.enabled",
}


class Switches(Struct, frozen=True):
    reads_parents: bool = False
    runs_hooks: bool = False
    delegates: bool = True


def read_layer(data: bytes) -> Settings[list[Setting]]:
    """Most of these files have nothing on agents, and their faults are none of our business."""
    if not any(key.split(".")[1].encode() in data for key in (_LOCATIONS, *_SWITCHES.values())):
        return Settings([])
    report = Report("vscode", data)
    settings = read_json(report, dict[str, Any], comments=True, trailing_commas=True) or {}
    report.forgive("may not apply its settings for agents")

    def setting(key: str) -> Any:
        return settings.get(key, below(settings, *key.split(".")))

    given = setting(_LOCATIONS)
    words = {path.strip(): str(on).strip().lower() for path, on in given.items()} if isinstance(given, dict) else {}
    kept = [Setting("location", word == "true", name=path) for path, word in words.items() if word in ("true", "false")]
    switches = {name: value for name, key in _SWITCHES.items() if isinstance(value := setting(key), bool)}
    kept += (Setting("switch", is_on, name=name) for name, is_on in switches.items())
    return Settings(kept, report.diagnostics())


def apply(found: Found, switches: Switches) -> Found:
    parsed = found.parsed
    if parsed.agent and not switches.delegates:
        parsed = replace(parsed, agent=replace(parsed.agent, mode="primary"))
    if parsed.agent and parsed.agent.hooks and not switches.runs_hooks:
        is_guard = any(event.lower() == "pretooluse" for event in parsed.agent.hooks)
        fault = Fault("ignored-field", f"`{_SWITCHES['runs_hooks']}` is off", "Turn it on in `.vscode/settings.json`")
        diagnostic = diagnose("vscode", "warning" if is_guard else "info", fault, "does not run this agent's `hooks`")
        parsed = replace(parsed, agent=replace(parsed.agent, hooks=None))
        parsed = with_diagnostics(parsed, replace(diagnostic, range=parsed.details))
    return found if parsed is found.parsed else replace(found, parsed=parsed)
