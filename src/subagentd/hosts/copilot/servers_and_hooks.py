"""An agent's MCP servers and hooks, as Copilot CLI checks them. One bad entry refuses the file."""

from typing import Any

from msgspec.structs import replace

from subagentd.formats.document import KeyPath, excerpt
from subagentd.hostkit.parsing.fields import Fields, mcp_entries
from subagentd.hostkit.parsing.hooks import read_groups
from subagentd.hostkit.parsing.shapes import COUNT, TEXT, TEXT_MAP, TEXTS, Shape, choice, record
from subagentd.hostkit.parsing.spelling import did_you_mean
from subagentd.model import HookGroup

_IN_BOTH_CASES = (
    "preToolUse", "postToolUse", "postToolUseFailure", "permissionRequest", "subagentStart", "subagentStop",
    "sessionStart", "sessionEnd", "preCompact", "notification", "errorOccurred",
)  # fmt: skip
_EVENTS = (
    *_IN_BOTH_CASES,
    *(event[0].upper() + event[1:] for event in _IN_BOTH_CASES),
    *("agentStop", "Stop", "userPromptSubmitted", "UserPromptSubmit", "userPromptTransformed", "preMcpToolCall"),
)
_SHELL_KEYS = ("command", "bash", "powershell")
_TOOLS = replace(TEXTS, wanted="a list of the tools that the agent may use")
_OPTIONS = {
    **dict.fromkeys(("command", "cwd"), TEXT),
    **dict.fromkeys(("env", "headers"), TEXT_MAP),
    "args": TEXTS,
    "timeout": replace(COUNT, types=(int,)),
    "type": choice("local", "stdio", "http", "sse"),
}
_LOCAL = record({"command": TEXT, "args": TEXTS, "tools": _TOOLS}, _OPTIONS)
_REMOTE = record({"url": TEXT, "type": choice("http", "sse"), "tools": _TOOLS}, _OPTIONS)


def read_servers(fields: Fields) -> list[str | dict[str, Any]]:
    servers = fields.optional("mcp-servers", Shape("a map from each server's name to its settings", (dict,))) or {}
    for name, server in servers.items():
        is_remote = isinstance(server, dict) and ("url" in server or server.get("type") in ("http", "sse"))
        fields.check(("mcp-servers", name), server, _REMOTE if is_remote else _LOCAL)
    return mcp_entries(servers) or []


def read_hooks(fields: Fields) -> dict[str, list[HookGroup]] | None:
    if (given := fields.optional("hooks", Shape("a map from each event to a list", (dict,)))) is None:
        return None
    hooks = {}
    for event, entries in given.items():
        path = "hooks", event
        if event not in _EVENTS:
            remedy = did_you_mean(event, _EVENTS) or "Use one of them, such as `preToolUse`"
            fields.refuse(path, f"{excerpt(event)} is not one of its hook events", remedy)
        elif not isinstance(entries, list):
            fields.refuse(path, f"The hook event `{event}` is not a list", "Make it a list of actions")
        else:
            for at, entry in enumerate(entries):
                _check_entry(fields, (*path, at), entry)
            hooks[event] = read_groups(entries, takes_bare_hooks=True)
    return hooks


def _check_entry(fields: Fields, path: KeyPath, entry: Any) -> None:
    """An entry is one action, or a matcher with several."""
    is_group = isinstance(entry, dict) and isinstance(entry.get("hooks"), list)
    actions = {(*path, "hooks", at): one for at, one in enumerate(entry["hooks"])} if is_group else {path: entry}
    for place, action in actions.items():
        if flaw := _flaw(action):
            fields.refuse(place, *flaw)


def _flaw(action: Any) -> tuple[str, str] | None:
    if not isinstance(action, dict):
        return "This hook is not a map", "Write it as `{command: ...}`"
    kind = action.get("type", "command")
    if kind == "http":
        return None if isinstance(action.get("url"), str) else ("This `http` hook has no `url`", "Add it")
    if kind != "command":
        return "This hook's `type` is neither `command` nor `http`", "Use one of those"
    has_shell = any(isinstance(action.get(key), str) for key in _SHELL_KEYS)
    if has_shell == ("exec" in action):
        cause = "This hook has both `exec` and a shell command" if has_shell else "This hook has no command"
        return cause, "Give either `exec`, or any of `command`, `bash` and `powershell`"
    return None
