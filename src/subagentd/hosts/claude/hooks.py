"""An agent's hooks. Claude Code refuses a file whose guards are malformed or misplaced, and skips other bad events."""

from collections.abc import Iterator
from typing import Any

from subagentd.formats.document import KeyPath
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.hooks import groups_of, hook_label, read_groups
from subagentd.hostkit.parsing.shapes import FLAG, POSITIVE, TEXT, URL, Shape, by_type, choice, mismatches, record
from subagentd.hostkit.parsing.unknown_keys import check_inner_keys
from subagentd.hosts.claude.names import GUARD_EVENTS, HOOK_EVENTS, HOOK_SHELLS, VERSION
from subagentd.model import HookGroup

_EVENTS = frozenset(HOOK_EVENTS)
_BY_EVENT = Shape("a map from each event to a list of groups", (dict,))
_TYPES = {
    "command": record({"command": Shape("a shell command", (str,))}, {"async": FLAG, "shell": choice(*HOOK_SHELLS)}),
    "prompt": record({"prompt": TEXT}),
    "agent": record({"prompt": TEXT}),
    "http": record({"url": URL}),
    "mcp_tool": record({"server": TEXT, "tool": TEXT}),
}
_GROUPS = groups_of(by_type(_TYPES, {"timeout": POSITIVE, "once": FLAG, "if": TEXT}), matcher=TEXT)


def read_hooks(fields: Fields) -> dict[str, list[HookGroup]] | None:
    misplaced = _check_places(fields)
    if fields.data.get("hooks") is False or (given := fields.optional("hooks", _BY_EVENT, "error")) is None:
        return None
    events = {event: groups for event, groups in given.items() if ("hooks", event) not in misplaced}
    effect, remedy = f"{VERSION} never runs its hooks", "Use an event such as `PreToolUse` or `Stop`"
    check_inner_keys(fields, ("hooks",), events, HOOK_EVENTS, "a hook event", effect, remedy)
    hooks = {}
    for event, groups in events.items():
        if event not in _EVENTS or groups is None:
            continue
        if not (flaw := next(mismatches(("hooks", event), groups, _GROUPS, hook_label), None)):
            hooks[event] = read_groups(groups)
        elif event in GUARD_EVENTS:
            fields.refuse(flaw.path, flaw.cause, flaw.remedy)
        else:
            fields.warn(flaw.path, "ignored-field", flaw.cause, f"ignores the hooks of `{event}`", flaw.remedy)
    return hooks


def _check_places(fields: Fields) -> set[KeyPath]:
    """Report events that are not directly under `hooks`. Returns the first two keys of the path to each guard."""
    misplaced = set()
    for path in _events_with_hooks(fields.data, ()):
        if path[:-1] == ("hooks",):
            continue
        cause = f"`{path[-1]}` is not directly under a top-level `hooks`"
        if path[-1] in GUARD_EVENTS:
            fields.refuse_key(path, cause, "Move it there")
            fields.explained.add(str(path[0]))
            misplaced.add(path[:2])
        elif len(path) == 1:
            fields.note_key(path, "ignored-field", cause, "never runs its hooks", "Move it there")
    return misplaced


def _events_with_hooks(data: dict[str, Any], path: KeyPath) -> Iterator[KeyPath]:
    for key, value in data.items():
        if key in _EVENTS and value and isinstance(value, list | dict):
            yield (*path, key)
        if isinstance(value, dict) and key not in GUARD_EVENTS:
            yield from _events_with_hooks(value, (*path, key))
