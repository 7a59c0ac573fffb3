"""Claude Code's hooks. It refuses a file whose guards are malformed, and skips any other malformed event."""

from typing import Any

from subagentd.formats.document import Fault, KeyPath, excerpt
from subagentd.formats.plain import plain
from subagentd.hostkit.fields import Fields
from subagentd.model import HookGroup

_GUARDS = ("PreToolUse", "PermissionRequest")
_NEEDED_BY_TYPE = {"command": "command", "prompt": "prompt", "agent": "prompt", "http": "url"}


def read_hooks(fields: Fields) -> dict[str, list[HookGroup]] | None:
    given = fields.data.get("hooks")
    if given is None:
        return None
    if not isinstance(given, dict):
        fields.wrong_type("hooks", "a map from each event to a list of groups", "error")
        return None
    hooks = {}
    for event, groups in given.items():
        if flaw := _flaw(("hooks", event), groups):
            path, cause, remedy = flaw
            if event in _GUARDS:
                fields.refuse(path, cause, remedy)
            else:
                fault = Fault("ignored-field", cause, remedy, fields.span(path))
                fields.report.warn(fault, f"ignores the hooks of {excerpt(event)}")
        else:
            hooks[event] = [HookGroup(_matcher(group), plain(group["hooks"])) for group in groups]
    return hooks


def _matcher(group: dict[str, Any]) -> str | None:
    matcher = group.get("matcher")
    return matcher if isinstance(matcher, str) else None


def _flaw(path: KeyPath, groups: Any) -> tuple[KeyPath, str, str] | None:
    if not isinstance(groups, list):
        return path, "This hook event is not a list", "Make it a list of `{matcher, hooks}`"
    for index, group in enumerate(groups):
        if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
            return (*path, index), "This hook group has no `hooks` list", "Add one, and put the commands in it"
        for at, hook in enumerate(group["hooks"]):
            place = (*path, index, "hooks", at)
            if not isinstance(hook, dict) or not isinstance(hook.get("type"), str):
                return place, "This hook has no `type`", "Add `type: command`"
            needed = _NEEDED_BY_TYPE.get(hook["type"])
            if needed and not isinstance(hook.get(needed), str):
                return place, f"This hook of type `{hook['type']}` has no `{needed}`", "Add it"
    return None
