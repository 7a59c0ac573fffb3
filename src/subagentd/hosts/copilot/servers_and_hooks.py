"""An agent's MCP servers and hooks, as Copilot CLI checks them. One bad entry refuses the file."""

from typing import Any

from msgspec.structs import replace

from subagentd.formats.document import KeyPath
from subagentd.hostkit.parsing.fields import Fields, mcp_entries
from subagentd.hostkit.parsing.hooks import read_groups
from subagentd.hostkit.parsing.shapes import COUNT, TEXT, TEXT_MAP, TEXTS, Shape, choice, record
from subagentd.hostkit.parsing.unknown_keys import check_inner_keys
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
_ENTRIES = Shape("a list of actions", (list,))
_ACTION = Shape(
    "a map, such as `{command: ...}`",
    (dict,),
    keys={"type": choice("command", "http")},
    variants={"http": record({"url": TEXT})},
)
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
    check_inner_keys(fields, ("hooks",), given, _EVENTS, "a hook event", None, "Use an event such as `preToolUse`")
    hooks = {}
    for event, entries in given.items():
        if event in _EVENTS and fields.check(("hooks", event), entries, _ENTRIES):
            for at, entry in enumerate(entries):
                _check_entry(fields, ("hooks", event, at), entry)
            hooks[event] = read_groups(entries, takes_bare_hooks=True)
    return hooks


def _check_entry(fields: Fields, path: KeyPath, entry: Any) -> None:
    """An entry is one action, or a matcher with several."""
    is_group = isinstance(entry, dict) and isinstance(entry.get("hooks"), list)
    actions = {(*path, "hooks", at): one for at, one in enumerate(entry["hooks"])} if is_group else {path: entry}
    for place, action in actions.items():
        if fields.check(place, action, _ACTION, label=_label) and action.get("type") != "http":
            has_shell = any(isinstance(action.get(key), str) for key in _SHELL_KEYS)
            if has_shell == ("exec" in action):
                cause = "This hook has both `exec` and a shell command" if has_shell else "This hook has no command"
                fields.refuse(place, cause, "Give either `exec`, or any of `command`, `bash` and `powershell`")


def _label(path: KeyPath) -> str:
    return f"This hook's `{path[-1]}`" if isinstance(path[-1], str) else "This hook"
