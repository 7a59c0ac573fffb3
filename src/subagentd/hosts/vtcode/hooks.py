"""VT Code's hooks, in its own `lifecycle` form and in Claude Code's."""

from typing import Any

from msgspec.structs import replace

from subagentd.formats.document import KeyPath
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.hooks import groups_of, hook_label, read_groups
from subagentd.hostkit.parsing.shapes import Shape, record
from subagentd.model import HookGroup

_BORROWED = {
    "PreToolUse": "pre_tool_use",
    "PostToolUse": "post_tool_use",
    "PermissionRequest": "permission_request",
    "Stop": "stop",
    "SubagentStart": "subagent_start",
    "SubagentStop": "subagent_stop",
}
_TOP_LEVEL = _BORROWED | {event: event for event in _BORROWED.values()}
_ONLY_IN_LIFECYCLE = (
    "session_start",
    "session_end",
    "user_prompt_submit",
    "pre_compact",
    "task_completion",
    "task_completed",
    "notification",
)
_LIFECYCLE = {event: event for event in (*_BORROWED.values(), *_ONLY_IN_LIFECYCLE)}
_GROUPS = groups_of(record({"command": Shape("a shell command, the only kind of hook", (str,))}))


def read_hooks(fields: Fields) -> dict[str, list[HookGroup]] | None:
    given = fields.data.get("hooks")
    if given is None:
        return None
    path: KeyPath = ("hooks",)
    events = _TOP_LEVEL
    if isinstance(given, dict) and "lifecycle" in given:
        given, path, events = given["lifecycle"], (*path, "lifecycle"), _LIFECYCLE
    if not isinstance(given, dict):
        fields.refuse(path, f"`{path[-1]}` is not a map", "Map each event to a list of groups")
        return None
    hooks: dict[str, list[HookGroup]] = {}
    for key, groups in given.items():
        if key in events:
            fields.check((*path, key), groups, _GROUPS, "error", hook_label)
            for group in read_groups(groups) if isinstance(groups, list) else ():
                commands = [_command(hook) for hook in group.hooks if isinstance(hook.get("command"), str)]
                hooks.setdefault(events[key], []).append(replace(group, hooks=commands))
    return hooks


def _command(hook: dict[str, Any]) -> dict[str, Any]:
    timeout = hook.get("timeout_seconds")
    valid = type(timeout) is int and 0 <= timeout < 2**63
    return {"type": "command", "command": hook["command"], "timeout_seconds": timeout if valid else None}
