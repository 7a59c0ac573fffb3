"""Check one definition's values, from Markdown or JSON, and keep those that merge."""

from typing import Any

from subagentd.formats.document import Fault
from subagentd.formats.plain import plain
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.models import IS_CLAUDE_ALIAS, is_claude_alias
from subagentd.hostkit.parsing.shapes import TEXT
from subagentd.hostkit.parsing.unknown_keys import check_keys
from subagentd.hostkit.planning.settings import range_in
from subagentd.hosts.opencode import keys
from subagentd.hosts.opencode.layers import Layer, is_usable_model
from subagentd.hosts.opencode.tool_names import TOOLS
from subagentd.hosts.opencode_shared import rule_maps, shapes

DOES_NOT_START = diagnose(
    "opencode",
    "error",
    Fault("host-fails", "This file has an error", "Fix it: until then, none of the listed agents is available"),
    "does not start",
)


def read_layer(fields: Fields, *, is_json: bool, is_mode: bool) -> Layer:
    """A wrong value refuses the definition."""
    data = fields.data
    kept = shapes.checked_values(fields, shapes.SHAPES, is_json=is_json)
    permission, _ = rule_maps.read_permission(fields, TOOLS, is_json=is_json)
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
    return Layer(
        plain(kept | others),
        sets_prompt=not is_json or "prompt" in data,
        rule_ranges=rule_maps.rule_ranges(fields) if is_json and permission else {},
        disable_range=range_in(fields.report, fields.document, ("disable",)),
    )


def _check_model(fields: Fields, model: Any) -> None:
    if model and isinstance(model, str) and not is_usable_model(model):
        remedy = "Write it as `provider/model`, or remove it to use the session's model"
        cause = IS_CLAUDE_ALIAS if is_claude_alias(model) else "`model` names no provider"
        fault = Fault("cannot-start", cause, remedy, fields.span(("model",)))
        fields.report.add("error", fault, "lists the agent, and fails when it is used")


def check_name(fields: Fields) -> bool:
    """OpenCode does not check `name`. With another type than text, its list of agents breaks, and so does every run."""
    name = fields.data.get("name")
    return name is None or fields.check(("name",), name, TEXT, "error")
