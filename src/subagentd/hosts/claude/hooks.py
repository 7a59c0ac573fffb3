"""An agent's hooks. Claude Code refuses a file whose guards are malformed or misplaced, and skips other bad events."""

from collections.abc import Iterator
from typing import Any

from subagentd.formats import regex
from subagentd.formats.document import KeyPath, excerpt
from subagentd.formats.plain import plain
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.shapes import FLAG, POSITIVE, TEXT, Mismatch, Shape, choice, mismatches
from subagentd.hostkit.parsing.spelling import did_you_mean, one_of
from subagentd.hosts.claude.names import GUARD_EVENTS, HOOK_EVENTS, HOOK_SHELLS, HOOK_TYPES, VERSION
from subagentd.model import HookGroup

_URL = regex.deferred(r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):/*(?=[^\s/])(?P<authority>[^/\\?#]*)")
_HOST_AND_PORT = regex.deferred(r"(?:\[[0-9A-Fa-f:.]+\]|[^\s:<>\[\]^|]+)(?::(?P<port>[0-9]{0,5}))?")
_EVENTS = frozenset(HOOK_EVENTS)
_MOST_REPORTED = 50


def _is_url(value: str) -> bool:
    """As JavaScript parses one. Variables are not expanded first, so `${PORT}` is no port."""
    url = _URL.match(value.strip())
    if not url or url["scheme"].lower() not in ("http", "https"):
        return bool(url)
    address = _HOST_AND_PORT.fullmatch(url["authority"].rpartition("@")[2])
    return address is not None and int(address["port"] or 0) < 2**16


_BY_EVENT = Shape("a map from each event to a list of groups", (dict,))
_OPTIONS = {"timeout": POSITIVE, "once": FLAG, "if": TEXT}
_OPTIONS_BY_TYPE = {
    "command": {"async": FLAG, "shell": choice(*HOOK_SHELLS)},
    "http": {"url": Shape("a URL", (str,), _is_url)},
}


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
        elif not (flaw := next(_flaws(("hooks", event), groups), None)):
            hooks[event] = [HookGroup(group.get("matcher"), plain(group["hooks"])) for group in groups]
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


def _flaws(path: KeyPath, groups: Any) -> Iterator[Mismatch]:
    if not isinstance(groups, list):
        yield Mismatch(path, "This hook event is not a list", "Make it a list of `{matcher, hooks}`")
        return
    for index, group in enumerate(groups):
        if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
            yield Mismatch((*path, index), "This hook group has no `hooks` list", "Add one, and put the commands in it")
        elif not isinstance(group.get("matcher", ""), str):
            remedy = "Write a pattern such as `Edit|Write`, or remove the key"
            yield Mismatch((*path, index, "matcher"), "This `matcher` is not text", remedy)
        else:
            flaws = (_flaw_in_hook((*path, index, "hooks", at), hook) for at, hook in enumerate(group["hooks"]))
            yield from filter(None, flaws)


def _flaw_in_hook(path: KeyPath, hook: Any) -> Mismatch | None:
    if not isinstance(hook, dict) or not isinstance(kind := hook.get("type"), str):
        return Mismatch(path, "This hook has no `type`", "Add `type: command`")
    if kind not in HOOK_TYPES:
        cause = f"{excerpt(kind)} is not a type of hook in version {VERSION}"
        return Mismatch((*path, "type"), cause, f"Use {one_of(tuple(HOOK_TYPES))}")
    keys = dict.fromkeys(HOOK_TYPES[kind], TEXT) | _OPTIONS | _OPTIONS_BY_TYPE.get(kind, {})
    if missing := next((key for key in HOOK_TYPES[kind] if key not in hook), None):
        return Mismatch(path, f"This hook of type `{kind}` has no `{missing}`", "Add it")
    return next(mismatches(path, hook, Shape("a map", (dict,), keys=keys), lambda at: f"This hook's `{at[-1]}`"), None)
