"""The few of Gemini CLI's settings that concern agents: how they merge, and what they do to a definition."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import diagnose, host_fails
from subagentd.hostkit.node_json import read_node_json
from subagentd.hostkit.report import Report
from subagentd.hostkit.result import with_diagnostics
from subagentd.hostkit.settings import SETTINGS_REFUSAL, Settings
from subagentd.hostkit.sources import Found, Reason
from subagentd.model import Related, encodable
from subagentd.vfs.parse_cache import fingerprint

Values = dict[tuple[str, str], Any]
"""By the agent's name, or `""` for a general setting, and the setting's own name."""

DOES_NOT_START = host_fails("gemini", "This file is not valid", "does not start")
_FIELDS = {"model": "modelConfig.model", "max_turns": "runConfig.maxTurns"}


class Setting(Struct, frozen=True):
    value: Any
    path: str


Merged = dict[str, dict[str, Setting]]


class _File(Struct):
    agents: Any = None
    security: Any = None
    experimental: Any = None


def _below(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def read_settings(data: bytes) -> Settings[Values]:
    """A value of the wrong type does not stop the host, and counts here as absent."""
    report = Report("gemini", data, SETTINGS_REFUSAL)
    if (file := read_node_json(report, _File, comments=True)) is None:
        return Settings(None, (*report.diagnostics(), DOES_NOT_START))
    typed: list[tuple[str, str, Any, type]] = [
        ("", "folderTrust", _below(file.security, "folderTrust", "enabled"), bool),
        ("", "enableAgents", _below(file.experimental, "enableAgents"), bool),
    ]
    overrides = _below(file.agents, "overrides")
    for name, override in overrides.items() if isinstance(overrides, dict) else ():
        turns = _below(override, "runConfig", "maxTurns")
        typed += [
            (name, "enabled", _below(override, "enabled"), bool),
            (name, "tools", isinstance(_below(override, "tools"), list) or None, bool),
            (name, "model", _below(override, "modelConfig", "model"), str),
            (name, "max_turns", int(turns) if type(turns) in (int, float) and abs(turns) < 2**53 else None, int),
        ]
    values = {(name, key): value for name, key, value, kind in typed if type(value) is kind}
    return Settings(values, report.diagnostics())


def merge(weakest_first: Iterable[tuple[str, Values | None]]) -> Merged:
    merged: Merged = {}
    for path, values in weakest_first:
        for (name, key), value in (values or {}).items():
            merged.setdefault(name, {})[key] = Setting(value, path)
    return merged


def switched_off(merged: Merged, name: str, key: str) -> str | None:
    """The file that sets this to false, if one does."""
    setting = merged.get(name, {}).get(key)
    return setting.path if setting and setting.value is False else None


def apply_overrides(candidates: list[Found], merged: Merged | None) -> list[Found]:
    """`agents.overrides` changes local agents, built-in ones too."""
    override = merged and merged.get(candidates[0].name or "")
    return [_overridden(found, override) for found in candidates] if override else candidates


def _overridden(found: Found, override: dict[str, Setting]) -> Found:
    parsed = found.parsed
    if (agent := parsed.agent) is None or (parsed.details and parsed.details.is_remote):
        return found
    if tools := override.get("tools"):
        cause = "`agents.overrides` gives this agent a `tools` list, which triggers a defect in Gemini CLI 0.72"
        return replace(found, inactive=Reason(cause, "Move the list into the agent's file", tools.path))
    changes = {field: override[field].value for field in _FIELDS if field in override}
    for field, value in changes.items():
        if getattr(agent, field) not in (None, value):
            fault = Fault(
                "ignored-field", f"`agents.overrides` sets `{_FIELDS[field]}` for this agent", "Change it there"
            )
            note = diagnose("gemini", "info", fault, f"ignores the file's `{field}`")
            related = (Related(encodable(override[field].path), "set here"),)
            parsed = with_diagnostics(parsed, replace(note, range=parsed.name_range, related=related))
    if not changes:
        return found
    digest = fingerprint(f"{found.digest}{changes}".encode())
    return replace(found, parsed=replace(parsed, agent=replace(agent, **changes)), digest=digest)
