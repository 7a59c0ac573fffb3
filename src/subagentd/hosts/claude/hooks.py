"""An agent's hooks. Claude Code refuses a file whose guards are malformed or misplaced, and skips other bad events."""

from collections.abc import Iterator
from typing import Any

from subagentd.formats.document import KeyPath, excerpt
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.hooks import groups_of, hook_label, read_groups
from subagentd.hostkit.parsing.shapes import FLAG, POSITIVE, TEXT, URL, Shape, by_type, choice, mismatches, record
from subagentd.hostkit.parsing.spelling import did_you_mean
from subagentd.hosts.claude.names import GUARD_EVENTS, HOOK_EVENTS, HOOK_SHELLS, VERSION
from subagentd.model import HookGroup

_EVENTS = frozenset(HOOK_EVENTS)
_MOST_REPORTED = 50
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
    hooks = {}
    for event, groups in given.items():
        if ("hooks", event) in misplaced:  # it has its error
            continue
        if event not in _EVENTS:
            if len(fields.report.findings) < _MOST_REPORTED:
                _unknown_event(fields, event)
        elif groups is None:
            continue
        elif not (flaw := next(mismatches(("hooks", event), groups, _GROUPS, hook_label), None)):
            hooks[event] = read_groups(groups)
        elif event in GUARD_EVENTS:
            fields.refuse(flaw.path, flaw.cause, flaw.remedy)
        else:
            fields.warn(flaw.path, "ignored-field", flaw.cause, f"ignores the hooks of `{event}`", flaw.remedy)
    return hooks


def _unknown_event(fields: Fields, event: str) -> None:
    remedy = did_you_mean(event, HOOK_EVENTS) or "Use an event such as `PreToolUse` or `Stop`"
    cause = f"{excerpt(event)} is not a hook event"
    fields.warn_key(("hooks", event), "unknown-field", cause, f"{VERSION} never runs its hooks", remedy)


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
