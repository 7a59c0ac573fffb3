"""The few of Gemini CLI's settings that concern agents: how they merge, and what they do to a definition."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import diagnose, host_fails
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, JsonPlaces, Settings, below, read_node_json
from subagentd.hostkit.powers.influences import Removal, narrowed
from subagentd.hostkit.result import with_diagnostics
from subagentd.hostkit.sources import Found, Reason
from subagentd.hosts.gemini.removals import ToolSettings, read_tool_settings
from subagentd.hosts.gemini.tools import KINDS, offered
from subagentd.model import Range, Related, encodable
from subagentd.vfs.parse_cache import fingerprint

Values = dict[tuple[str, str], tuple[Any, Range | None]]
"""By the agent's name, or `""` for a general setting, and the setting's own name."""

DOES_NOT_START = host_fails("gemini", "This file is not valid", "does not start")
_FIELDS = {"model": "modelConfig.model", "max_turns": "runConfig.maxTurns"}


class Setting(Struct, frozen=True):
    value: Any
    path: str
    range: Range | None


Merged = dict[str, dict[str, Setting]]


class Content(Struct, frozen=True):
    values: Values
    tools: ToolSettings


class Session(Struct):
    """The plan's `details`."""

    overrides: Merged = {}
    removals: list[Removal] = []
    in_bundles: dict[str | None, list[Removal]] = {}
    """An extension that is checked in its source folder takes tools only from its own agents."""


class _File(Struct, rename="camel"):
    agents: Any = None
    security: Any = None
    experimental: Any = None
    tools: Any = None
    policy_paths: Any = None
    admin_policy_paths: Any = None


def read_settings(data: bytes) -> Settings[Content]:
    """A value of the wrong type does not stop the host, and counts here as absent."""
    report = Report("gemini", data, SETTINGS_REFUSAL)
    if (file := read_node_json(report, _File, comments=True)) is None:
        return Settings(None, (*report.diagnostics(), DOES_NOT_START))
    places = JsonPlaces(report, "agents", "experimental", "tools")
    values: Values = {}
    if isinstance(checks_trust := below(file.security, "folderTrust", "enabled"), bool):
        values["", "folderTrust"] = checks_trust, None
    if isinstance(blocks := below(file.security, "blockGitExtensions"), bool):
        values["", "blockGitExtensions"] = blocks, None
    if isinstance(patterns := below(file.security, "allowedExtensions"), list):
        values["", "allowedExtensions"] = bool(patterns), None
    if isinstance(has_agents := below(file.experimental, "enableAgents"), bool):
        values["", "enableAgents"] = has_agents, places.range("experimental", "enableAgents")
    overrides = below(file.agents, "overrides")
    for name, override in overrides.items() if isinstance(overrides, dict) else ():
        turns = below(override, "runConfig", "maxTurns")
        for key, value, kind in (
            ("enabled", below(override, "enabled"), bool),
            ("tools", isinstance(below(override, "tools"), list) or None, bool),
            ("model", below(override, "modelConfig", "model"), str),
            ("max_turns", int(turns) if type(turns) in (int, float) and abs(turns) < 2**53 else None, int),
        ):
            if type(value) is kind:
                values[name, key] = value, places.range("agents", "overrides", name, *_FIELDS.get(key, key).split("."))
    tools = read_tool_settings(file.tools, places, file.policy_paths, file.admin_policy_paths)
    return Settings(Content(values, tools), report.diagnostics())


def merge(weakest_first: Iterable[tuple[str, Content | None]]) -> Merged:
    merged: Merged = {}
    for path, content in weakest_first:
        for (name, key), (value, place) in content.values.items() if content else ():
            merged.setdefault(name, {})[key] = Setting(value, path, place)
    return merged


def switched_off(merged: Merged, name: str, key: str) -> Setting | None:
    """The setting, if it is false."""
    setting = merged.get(name, {}).get(key)
    return setting if setting and setting.value is False else None


def is_on(merged: Merged, key: str) -> bool:
    """Of a general setting."""
    return key in merged.get("", {}) and merged[""][key].value is True


def apply(candidates: list[Found], session: Session | None) -> list[Found]:
    """The settings change local agents, built-in ones too."""
    if session is None:
        return candidates
    if override := session.overrides.get(candidates[0].name or ""):
        candidates = [_overridden(found, override) for found in candidates]
    return [_narrowed(found, session) for found in candidates] if session.removals or session.in_bundles else candidates


def _narrowed(found: Found, session: Session) -> Found:
    removals = session.removals + session.in_bundles.get(found.source.plugin, [])
    return narrowed(found, offered(found.parsed.agent.tools), KINDS, removals) if found.parsed.agent else found


def _overridden(found: Found, override: dict[str, Setting]) -> Found:
    parsed = found.parsed
    if (agent := parsed.agent) is None or (parsed.details and parsed.details.is_remote):
        return found
    if tools := override.get("tools"):
        cause = "`agents.overrides` gives this agent a `tools` list, which triggers a defect in Gemini CLI 0.72"
        return replace(found, inactive=Reason(cause, "Move the list into the agent's file", tools.path, tools.range))
    changes = {field: override[field].value for field in _FIELDS if field in override}
    for field, value in changes.items():
        if getattr(agent, field) not in (None, value):
            fault = Fault(
                "ignored-field", f"`agents.overrides` sets `{_FIELDS[field]}` for this agent", "Change it there"
            )
            note = diagnose("gemini", "info", fault, f"ignores the file's `{field}`")
            related = (Related(encodable(override[field].path), "set here", override[field].range),)
            parsed = with_diagnostics(parsed, replace(note, range=parsed.name_range, related=related))
    if not changes:
        return found
    digest = fingerprint(f"{found.digest}{changes}".encode())
    return replace(found, parsed=replace(parsed, agent=replace(agent, **changes)), digest=digest)
