"""Qwen Code's tool names. It loads any name, and drops those that it does not know when the agent starts."""

from collections.abc import Sequence

from subagentd.formats.plain import kind_of, texts_in
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.powers.access import FULL_ACCESS, SESSION_TOOLS, access_of
from subagentd.hostkit.powers.tool_limit import Purpose
from subagentd.hostkit.powers.tool_spelling import advise, split_at_commas, unknown_tools
from subagentd.hostkit.powers.written_limits import how_to_rewrite
from subagentd.model import Access

BY_PURPOSE: dict[Purpose, str] = {
    "read": "read_file",
    "write": "write_file",
    "edit": "edit",
    "shell": "run_shell_command",
    "grep": "grep_search",
    "glob": "glob",
    "list": "list_directory",
    "fetch": "web_fetch",
    "search": "web_search",
    "todo": "todo_write",
    "agent": "agent",
    "skill": "skill",
    "ask": "ask_user_question",
}
NAMES = (*BY_PURPOSE.values(), "notebook_edit", "monitor", "lsp", "save_memory", "read_mcp_resource")
_RARE = (
    *("exec", "zoom_image", "display_image", "image_gen", "enter_plan_mode", "exit_plan_mode", "structured_output"),
    *("cron_create", "cron_list", "cron_delete", "loop_wakeup", "create_sub_session", "list_agents", "send_message"),
    *("task_stop", "task_create", "task_update", "task_list", "team_create", "team_delete", "team_plan_approval"),
    *("request_shutdown", "tool_call", "tool_search", "enter_worktree", "exit_worktree", "workflow", "artifact"),
    *("record_artifact", "record_source", "report_findings", "get_goal", "update_goal", "propose_goal"),
)
_DISPLAY_NAMES = {
    "grep_search": ("Grep", "SearchFiles"),
    "glob": ("Glob", "FindFiles"),
    "list_directory": ("ListFiles", "ReadFolder"),
    "run_shell_command": ("Shell",),
    "todo_write": ("TodoList", "TodoWrite"),
    "agent": ("Agent", "Task"),
    "get_goal": ("Goal",),
}
"""Old ones too. Any other tool's is its name in CamelCase."""
TOOL_OF = {
    spelling: name
    for name in (*NAMES, *_RARE)
    for spelling in (name, *_DISPLAY_NAMES.get(name, (name.title().replace("_", ""),)))
}
_OBSOLETE = {"read_many_files": "read_file", "MultiEdit": "edit", "NotebookRead": "read_file"}
"""Retired here or in Claude Code, each with the tool that does its work."""
KINDS: dict[str, Access] = {
    "zoom_image": "read",
    "read_file": "read",
    "glob": "read",
    "grep_search": "read",
    "list_directory": "read",
    "write_file": "write",
    "edit": "write",
    "notebook_edit": "write",
    "run_shell_command": "run",
    "monitor": "run",
}
OF_BUILTIN = {
    "Explore": ("read_file", "grep_search", "glob", "run_shell_command"),
    "statusline-setup": ("read_file", "write_file", "edit"),
    "review-agent": ("read_file", "grep_search", "glob", "run_shell_command", "write_file", "edit"),
}
"""The tools that give access, of the built-ins that have a list."""
OPT_IN = "list_directory"
"""Only a setting makes it offer this one."""
_OF_UNKNOWN_POWER = frozenset(
    {
        *("agent", "create_sub_session", "send_message", "team_create", "workflow", "skill", "exec", "tool_call"),
        *("cron_create", "loop_wakeup", "enter_worktree", "exit_worktree", "save_memory", "image_gen", "artifact"),
    }
)
"""They set other agents or tools to work, or may write files of their own."""
_NO_TOOL = frozenset(
    {"read", "write", "bash", "ls", "replace", "search_file_content", *map(str.lower, (*TOOL_OF, *_OBSOLETE))}
)
"""In lower case. Unless one is spelled as in `TOOL_OF`, it was seen to give nothing."""
_EASILY_MISSED = {"notebook_edit": ("write_file", "edit"), "monitor": ("run_shell_command",)}


def read_tools(fields: Fields) -> list[str] | None:
    """None stands for every tool."""
    names = _read_names(fields, "tools", "gives the agent every tool")
    if names == []:
        remedy = "Name the tools that it needs. For next to none, write `tools: [todo_write]`"
        fields.warn_key(("tools",), "unrestricted-tools", "`tools` names no tool", "gives the agent every tool", remedy)
    return None if not names or "*" in names else names


def read_disallowed(fields: Fields) -> list[str]:
    names = _read_names(fields, "disallowedTools", "denies no tool") or []
    if "*" in names:
        cause, remedy = "`*` matches no tool in `disallowedTools`", "List only the tools that it may use in `tools`"
        fields.warn_key(("disallowedTools",), "unrestricted-tools", cause, "denies nothing by it", remedy)
    return names


def _read_names(fields: Fields, key: str, when_lost: str) -> list[str] | None:
    if (value := fields.data.get(key)) is None:
        return None
    if not isinstance(value, str | list):
        remedy = how_to_rewrite(fields, key)
        fields.warn_key((key,), "unrestricted-tools", f"`{key}` is {kind_of(value)}", when_lost, remedy)
        return None
    names = split_at_commas(value) if isinstance(value, str) else texts_in(value)
    if not all(map(str.strip, names)):
        fields.refuse((key,), f"An item of `{key}` is blank", "Write a tool's name there")
    elif names and isinstance(value, list) and len(names) < len(value):
        fields.warn_key((key,), "ignored-field", f"An item of `{key}` is not text", "ignores it", "Write a tool's name")
    _report_unknown(fields, key, names)
    return names


def _advise(name: str) -> tuple[str, str | None]:
    successor = _OBSOLETE.get(name)
    return (f"`{successor}` does its work", successor) if successor else advise("qwen", name, NAMES)


def _report_unknown(fields: Fields, key: str, names: list[str]) -> None:
    listed = {TOOL_OF.get(name) for name in names}
    for tool in unknown_tools(fields, key, _is_known):
        if tool.name in _OBSOLETE and _OBSOLETE[tool.name] in listed:
            remedy = f"Remove it, since `{_OBSOLETE[tool.name]}` does its work"
            fields.report.add("info", tool.fault("unknown-tool", remedy), "drops it")
        elif key == "tools":
            fields.report.warn(tool.fault("unknown-tool", *_advise(tool.name)), "drops it")
        else:
            fields.report.warn(tool.fault("unrestricted-tools", *_advise(tool.name)), "denies nothing by it")


def _is_known(name: str) -> bool:
    return name in TOOL_OF or name.strip() in ("*", "") or name.startswith(("mcp__", "omni_", "computer_use__"))


def access(fields: Fields, tools: Sequence[str] | None, disallowed: Sequence[str]) -> tuple[Access, ...]:
    if tools is None and not disallowed:
        return FULL_ACCESS
    denied, left = _resolved(disallowed), offered(tools, disallowed) - {OPT_IN}
    for tool, usual in _EASILY_MISSED.items():
        if tools is None and tool in left and denied.issuperset(usual):
            cause = f"`disallowedTools` leaves `{tool}`"
            effect = "still lets the agent " + ("run commands" if KINDS[tool] == "run" else "write notebooks")
            fields.note_key(("disallowedTools",), "unrestricted-tools", cause, effect, "Add it to the list")
    return access_of(left, KINDS)


def _resolved(names: Sequence[str]) -> set[str]:
    return {TOOL_OF.get(name, name) for name in names}


def offered(tools: Sequence[str] | None, disallowed: Sequence[str]) -> set[str]:
    """Before the settings have their say."""
    return (set(KINDS) if tools is None else _resolved(tools)) - _resolved(disallowed)


def unknown(tools: Sequence[str] | None, disallowed: Sequence[str]) -> tuple[str, ...]:
    return SESSION_TOOLS if tools is None else tuple(sorted(filter(_is_unknown, offered(tools, disallowed))))


def _is_unknown(name: str) -> bool:
    if name in _OF_UNKNOWN_POWER or name.startswith("mcp__"):
        return True
    return name.lower() not in _NO_TOOL and not any(sign in name for sign in "*( ")
