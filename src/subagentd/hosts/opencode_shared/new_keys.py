"""Recognise the keys that only version 2 has. With another type of value, such a key is rather a slip."""

from typing import Any

from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.sources import Found, Source
from subagentd.hosts.opencode_shared.json_file import SECTIONS

NEW_KEYS = {"permissions": list, "request": dict, "system": str, "disabled": bool}
"""Of a definition."""


def new_key_of_definition(data: dict[str, Any]) -> str | None:
    return next((key for key, kind in NEW_KEYS.items() if isinstance(data.get(key), kind)), None)


def new_key_of_config(data: dict[str, Any]) -> str | None:
    sections = {key: data[key] for key in SECTIONS if isinstance(data.get(key), dict)}
    entries = (entry for section in sections.values() for entry in section.values() if isinstance(entry, dict))
    if "agents" in sections:
        return "agents"
    return "permissions" if any(isinstance(one.get("permissions"), list) for one in (data, *entries)) else None


def note_new_key(planner: Planner, source: Source, path: str, key: str | None) -> None:
    """A JSON file shows such a key as an agent file does, on a parse result."""
    if key:
        planner.plan.given.append(
            Found(source=source, path=path, parsed=ParseResult(newer_key=key), is_agent_file=False)
        )
