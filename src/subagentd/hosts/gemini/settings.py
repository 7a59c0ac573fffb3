"""The few of Gemini CLI's settings that concern agents: how they are read, and what they do to a definition."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import host_fails
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.shapes import FLAG, LIST, TEXT, Shape
from subagentd.hostkit.planning.layers import Layers, Setting, pick
from subagentd.hostkit.planning.settings import JsonFile, JsonPlaces, only
from subagentd.hostkit.powers.influences import narrowed
from subagentd.hostkit.sources import Found, Influence
from subagentd.hosts.gemini.removals import tool_settings
from subagentd.hosts.gemini.tools import KINDS, offered
from subagentd.model import Related, encodable
from subagentd.vfs.parse_cache import fingerprint

DOES_NOT_START = host_fails("gemini", "This file is not valid")
_OVERRIDES = {"tools": "tools", "model": "modelConfig.model", "max_turns": "runConfig.maxTurns"}
"""By an agent's field, the key that sets it below the agent's name."""
_SHAPES = {
    "security.folderTrust.enabled": FLAG,
    "security.blockGitExtensions": FLAG,
    "security.allowedExtensions": LIST,
    "experimental.enableAgents": FLAG,
    "agents.overrides.*.enabled": FLAG,
    "agents.overrides.*.tools": LIST,
    "agents.overrides.*.modelConfig.model": TEXT,
    "agents.overrides.*.runConfig.maxTurns": Shape("a number", (int, float), lambda turns: abs(turns) < 2**53),
}
_KEYS = only("agents", "security", "experimental", "tools", "policyPaths", "adminPolicyPaths")


class Session(Struct):
    """The plan's `details`."""

    overrides: dict[str, dict[str, Setting]] = {}
    """By an agent's field, and then by its name."""
    removals: list[Influence] = []
    in_bundles: dict[str | None, list[Influence]] = {}
    """An extension that is checked in its source folder takes tools only from its own agents."""


@JsonFile("gemini", _KEYS, comments=True, is_node=True, failure=DOES_NOT_START).keeping
def read_settings(report: Report, data: dict[str, Any]) -> list[Setting]:
    """A value of the wrong type does not stop the host, and counts here as absent. Of a list, no item matters."""
    places = JsonPlaces(report, "agents", "experimental", "tools")
    picked = pick(data, _SHAPES, places.range)
    kept = [replace(one, value=bool(one.value)) if isinstance(one.value, list) else one for one in picked]
    return [*kept, *tool_settings(data, places)]


def overrides(layers: Layers) -> dict[str, dict[str, Setting]]:
    return {field: layers.by_name(f"agents.overrides.*.{key}") for field, key in _OVERRIDES.items()}


def apply(candidates: list[Found], session: Session | None) -> list[Found]:
    """The settings change local agents, built-in ones too."""
    if session is None:
        return candidates
    name = candidates[0].name or ""
    if override := {field: by_name[name] for field, by_name in session.overrides.items() if name in by_name}:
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
        return replace(found, inactive=tools.reason(cause, "Move the list into the agent's file"))
    changes = {field: int(one.value) if field == "max_turns" else one.value for field, one in override.items()}
    for field, setting in override.items():
        if getattr(agent, field) not in (None, changes[field]):
            cause = f"`agents.overrides` sets `{_OVERRIDES[field]}` for this agent"
            fault = Fault("ignored-field", cause, "Change it there")
            related = Related(encodable(setting.path), "set here", setting.range)
            found = found.noting("info", fault, f"ignores the file's `{field}`", related)
    digest = fingerprint(f"{found.digest}{changes}".encode())
    return replace(found, parsed=replace(found.parsed, agent=replace(agent, **changes)), digest=digest)
