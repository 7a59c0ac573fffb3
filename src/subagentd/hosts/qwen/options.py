"""The optional keys of a Qwen Code agent, other than its tools. A bad value refuses the file or is ignored, by key."""

from typing import Any

from subagentd.hostkit.parsing.fields import Fields, mcp_entries
from subagentd.hostkit.parsing.hooks import read_groups
from subagentd.hostkit.parsing.shapes import COUNT, LIST, MAP, POSITIVE, TEXTS, Shape, choice, record
from subagentd.hosts.qwen.dialect import UNREADABLE
from subagentd.hosts.qwen.javascript import has_map, to_number, to_string
from subagentd.hosts.qwen.keys import MADE_TEXT
from subagentd.model import HookGroup

_PROVIDERS = ("openai", "openai-responses", "qwen-oauth", "gemini", "vertex-ai", "anthropic")
_WIZARD_COLORS = ("Automatic Color", "Blue", "Green", "Purple", "Orange", "Red", "Cyan")
"""Its own wizard writes these labels, which its loader drops. That is no slip of the author's."""
_RUN_CONFIG = record({}, {"max_turns": COUNT, "max_time_minutes": POSITIVE})
_EXECUTOR = record(
    {"kind": choice("acp", "codex"), "command": Shape("a program's name", (str,), str.strip)}, {"args": TEXTS}
)


def _map(fields: Fields, key: str, wanted: str) -> dict[str, Any]:
    return fields.optional(key, Shape(wanted, (dict,))) or {}


def _entries(fields: Fields, key: str, shape: Shape, wanted: str) -> dict[str, Any]:
    """The entries of a map that have the right type. The host drops the others one by one."""
    entries = _map(fields, key, f"a map of {wanted}").items()
    return {
        name: value
        for name, value in entries
        if fields.check((key, name), value, shape, label=lambda _path: f"This entry of `{key}`")
    }


def _count(value: Any) -> int | None:
    return min(int(value), 2**53) if type(value) in COUNT.types and COUNT.accepts(value) else None


def refuse_maps(fields: Fields) -> None:
    """Such a value is then removed, so that nothing more is said of it."""
    for key in MADE_TEXT:
        if has_map(fields.data.get(key)):
            remedy = "Write one value on the line of its key, in quotes if it has `{` or `:`"
            fields.refuse((key,), f"`{key}` is read as a map", remedy)
            fields.explained.add(key)
            del fields.data[key]


def read_color(fields: Fields) -> str | None:
    return None if fields.data.get("color") in _WIZARD_COLORS else fields.choice("color")


def read_model(fields: Fields) -> str | None:
    older = _map(fields, "modelConfig", "a map with `model` in it").get("model")
    path, model = ("model",), to_string(fields.data.get("model"))
    if not model and isinstance(older, str):
        path, model = ("modelConfig",), older
    provider, colon, identifier = model.partition(":")
    if model.isspace():
        fields.refuse(path, "`model` contains only spaces", "Name a model, or remove the key")
    elif colon and provider.strip() in _PROVIDERS and not identifier.strip():
        fields.refuse(path, "`model` names a provider and no model", "Add the model's id after the colon")
    return model or None


def read_max_turns(fields: Fields) -> int | None:
    limits = _map(fields, "runConfig", "a map with `max_turns` or `max_time_minutes` in it")
    fields.check(("runConfig",), limits, _RUN_CONFIG, "error")
    value = fields.data.get("maxTurns")
    turns = _count(to_number(value) if isinstance(value, str) else value)
    if value is not None and not turns:
        fields.check(("maxTurns",), value, COUNT)
    return turns or _count(limits.get("max_turns"))


def check_approval(fields: Fields) -> None:
    if (mode := fields.data.get("approvalMode", "")) != "":
        fields.optional("approvalMode", choice(*fields.table.by_name["approvalMode"].values), "error")
    if fields.choice("permissionMode") and mode:
        cause, remedy = "`approvalMode` is set as well", "Give `approvalMode` the stricter mode of the two"
        fields.warn_key(("permissionMode",), "ignored-field", cause, "ignores `permissionMode`", remedy)


def read_background(fields: Fields) -> bool:
    value = fields.data.get("background")
    return value == "true" if value in ("true", "false") else fields.flag("background")


def read_mcp_servers(fields: Fields) -> list[str | dict[str, Any]]:
    return mcp_entries(_entries(fields, "mcpServers", MAP, "each server's name to its settings")) or []


def read_hooks(fields: Fields) -> dict[str, list[HookGroup]] | None:
    events = _entries(fields, "hooks", LIST, "each event to a list")
    return {event: read_groups(groups) for event, groups in events.items()} or None


def check_execution(fields: Fields) -> None:
    if fields.data.get("executionBackend", "container") not in ("container", UNREADABLE):
        fields.refuse(("executionBackend",), "`executionBackend` is not `container`", "Write that")
    if (executor := fields.data.get("executor", UNREADABLE)) is not UNREADABLE:
        fields.check(("executor",), executor, _EXECUTOR, "error")
