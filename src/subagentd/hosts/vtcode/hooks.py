"""VT Code's hooks, in its own `lifecycle` form and in Claude Code's."""

from typing import Any

from subagentd.formats.document import KeyPath
from subagentd.hostkit.parsing.fields import Fields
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
        if key in events and (read := _groups(fields, (*path, key), groups)):
            hooks.setdefault(events[key], []).extend(read)
    return hooks


def _groups(fields: Fields, path: KeyPath, groups: Any) -> list[HookGroup]:
    if not isinstance(groups, list):
        fields.refuse(path, f"The hook event `{path[-1]}` is not a list", "Make it a list of `{matcher, hooks}`")
        return []
    read = []
    for index, group in enumerate(groups):
        if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
            fields.refuse((*path, index), "This hook group has no `hooks` list", "Add one, and put the commands in it")
            continue
        matcher = group.get("matcher")
        commands = [_command(fields, (*path, index, "hooks", at), hook) for at, hook in enumerate(group["hooks"])]
        read.append(HookGroup(matcher if isinstance(matcher, str) else None, commands))
    return read


def _command(fields: Fields, path: KeyPath, hook: Any) -> dict[str, Any]:
    if not isinstance(hook, dict) or not isinstance(hook.get("command"), str):
        fields.refuse(path, "This hook has no `command`", "Add one; there is no other kind of hook")
        return {}
    timeout = hook.get("timeout_seconds")
    valid = type(timeout) is int and 0 <= timeout < 2**63
    return {"type": "command", "command": hook["command"], "timeout_seconds": timeout if valid else None}
