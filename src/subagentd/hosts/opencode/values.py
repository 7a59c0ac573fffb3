"""Check one definition's values, from Markdown or JSON, and keep those that merge."""

from typing import Any

from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import NO_START, diagnose
from subagentd.hostkit.parsing.models import IS_CLAUDE_ALIAS, is_claude_alias
from subagentd.hostkit.parsing.shapes import TEXT
from subagentd.hostkit.parsing.unknown_keys import check_keys
from subagentd.hosts.opencode import keys
from subagentd.hosts.opencode.layers import Layer, is_usable_model
from subagentd.hosts.opencode.tool_names import TOOLS
from subagentd.hosts.opencode_shared import rule_maps, shapes
from subagentd.hosts.opencode_shared.fields import OpenCodeFields

DOES_NOT_START = diagnose(
    "opencode",
    "error",
    Fault("host-fails", "This file has an error", "Fix it: until then, none of the listed agents is available"),
    NO_START,
)


def read_layer(fields: OpenCodeFields, *, is_mode: bool) -> Layer:
    """A wrong value refuses the definition."""
    data = fields.data
    kept = shapes.checked_values(fields, shapes.SHAPES)
    permission, placed = rule_maps.read_permission(fields, TOOLS)
    check_keys(fields, keys.OTHER_KEYS)
    _check_model(fields, kept.get("model"))
    if fields.report.refused:
        return Layer({})
    if is_mode:
        shapes.make_primary(fields, kept)
    if permission:
        kept["permission"] = permission
    if isinstance(effort := data.get("reasoningEffort", kept.get("options", {}).get("reasoningEffort")), str):
        kept["reasoningEffort"] = effort
    others = {key: value for key, value in data.items() if key not in keys.KEYS.key_of and key != "prompt"}
    return Layer.read(fields, kept | others, placed, is_old=True)


def _check_model(fields: OpenCodeFields, model: Any) -> None:
    if model and isinstance(model, str) and not is_usable_model(model):
        cause = IS_CLAUDE_ALIAS if is_claude_alias(model) else "`model` names no provider"
        fault = Fault("cannot-start", cause, shapes.WRITE_MODEL, fields.span(("model",)))
        fields.report.add("error", fault, "lists the agent, and fails when it is used")


def check_name(fields: OpenCodeFields) -> bool:
    """OpenCode does not check `name`. With another type than text, its list of agents breaks, and so does every run."""
    name = fields.data.get("name")
    return name is None or fields.check(("name",), name, TEXT, "error")
