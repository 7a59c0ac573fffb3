"""Gemini CLI's tool names. One name that it does not know refuses the file."""

from collections.abc import Iterable, Sequence

from subagentd.formats import regex
from subagentd.formats.document import Fault, Replacement, excerpt
from subagentd.formats.plain import kind_of
from subagentd.formats.yaml.quoting import quoted
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.powers.access import SESSION_TOOLS
from subagentd.hostkit.powers.tool_limit import Purpose
from subagentd.hostkit.powers.tool_spelling import advise, split_at_commas, unknown_tools
from subagentd.hostkit.powers.written_limits import how_to_rewrite
from subagentd.model import Access

BY_PURPOSE: dict[Purpose, str] = {
    "read": "read_file",
    "write": "write_file",
    "edit": "replace",
    "shell": "run_shell_command",
    "grep": "grep_search",
    "glob": "glob",
    "list": "list_directory",
    "fetch": "web_fetch",
    "search": "google_web_search",
    "todo": "write_todos",
    "agent": "invoke_agent",
    "skill": "activate_skill",
    "ask": "ask_user",
}
NAMES = (
    *BY_PURPOSE.values(),
    *("read_many_files", "list_mcp_resources", "read_mcp_resource", "get_internal_docs"),
    *("complete_task", "enter_plan_mode", "exit_plan_mode", "update_topic"),
    *("tracker_add_dependency", "tracker_create_task", "tracker_get_task", "tracker_list_tasks"),
    *("tracker_update_task", "tracker_visualize"),
)
KINDS: dict[str, Access] = {
    "read_file": "read",
    "list_directory": "read",
    "glob": "read",
    "grep_search": "read",
    "write_file": "write",
    "replace": "write",
    "run_shell_command": "run",
}
_NEVER_OFFERED = ("read_many_files", "invoke_agent", "update_topic")
"""Valid names even so. No subagent starts another."""
OFFERED = tuple(name for name in NAMES if name not in _NEVER_OFFERED)
RENAMED = {"search_file_content": "grep_search"}
_VALID = frozenset({*NAMES, "search_file_content", "*", "mcp_*"})
_MCP = regex.deferred(r"mcp_[A-Za-z0-9.:-]+_(?:\*|(?!_+\Z)[A-Za-z0-9_.:-]+)")
_DOUBLED_MCP = regex.deferred(r"mcp__([A-Za-z0-9-]{1,99})(?:__(\*|[A-Za-z0-9][A-Za-z0-9_-]{0,99}))?")
_PLAIN_NAME = regex.deferred(r"[a-z][\w*-]*")
_OLDER_CLAUDE_NAMES = {"Task": "invoke_agent", "MultiEdit": "replace"}
_MOST_LISTED = 100


def read_tools(fields: Fields) -> list[str] | None:
    """None stands for every tool."""
    if "tools" not in fields.data:
        return None
    value = fields.data["tools"]
    rewritten: dict[str, str] = {}
    if isinstance(value, str):
        rewritten = _refuse_text(fields, value)
    elif not isinstance(value, list):
        fields.refuse(("tools",), f"`tools` is {kind_of(value)}, not a list", how_to_rewrite(fields, "tools"))
        return None
    elif (at := next((at for at, item in enumerate(value) if not isinstance(item, str)), None)) is not None:
        fields.refuse(("tools", at), f"An item of `tools` is {kind_of(value[at])}", "Write a tool's name there")
    for tool in unknown_tools(fields, "tools", lambda name: _is_valid(name) or name in rewritten):
        fields.report.refuse(tool.fault("invalid-field", *_advise(tool.name)))
    if isinstance(value, list) and value and all(name in _NEVER_OFFERED for name in value):
        cause, remedy = (
            "`tools` names only tools that no subagent gets",
            "Name those that it needs, such as `read_file`",
        )
        fields.warn_key(("tools",), "unknown-tool", cause, "starts it with no tool", remedy)
    return value if isinstance(value, list) and "*" not in value else None


def offered(names: Sequence[str] | None) -> Iterable[str]:
    return KINDS if names is None else (RENAMED.get(name, name) for name in names)


def unknown(names: Sequence[str] | None) -> tuple[str, ...]:
    if names is None:
        return SESSION_TOOLS
    return tuple(dict.fromkeys(name for name in names if name.startswith(("mcp_", "discovered_tool_"))))


def _is_valid(name: str) -> bool:
    return name in _VALID or name.startswith("discovered_tool_") or _MCP.fullmatch(name) is not None


def _advise(name: str) -> tuple[str, str | None]:
    if doubled := _DOUBLED_MCP.fullmatch(name):
        remedy = "`mcp__server__tool` is Claude Code's spelling; Gemini CLI writes `mcp_server_tool`"
        return remedy, f"mcp_{doubled[1]}_{doubled[2] or '*'}"
    if name.startswith("mcp_"):
        return "Write an MCP tool as `mcp_server_tool`, and all of a server's tools as `mcp_server_*`", None
    if meant := _OLDER_CLAUDE_NAMES.get(name):
        return f"`{name}` is Claude Code's name; Gemini CLI calls it `{meant}`", meant
    return advise("gemini", name, NAMES)


def _refuse_text(fields: Fields, value: str) -> dict[str, str]:
    """Other tools take such text, so one diagnostic translates it all. Returns the names that it covers."""
    span, names = fields.document.value_spans.get(("tools",)), split_at_commas(value)
    cause, remedy = "`tools` is text, not a list", "Put the names in `[ ]`"
    if not (span and 0 < len(names) <= _MOST_LISTED) or "(" in value or fields.report.text[span[0]] in "|>&*":
        fields.refuse(("tools",), cause, remedy)
        return {}
    rewritten = {name: meant for name in names if not _is_valid(name) and (meant := _advise(name)[1])}
    if rewritten:
        first, *rest = rewritten
        remedy += f". {_advise(first)[0]}"
        if others := [f"{excerpt(rewritten[name])} for {excerpt(name)}" for name in rest]:
            remedy += f". Likewise, write {', '.join(others)}"
    items = (rewritten.get(name, name) for name in names)
    listed = ", ".join(name if _PLAIN_NAME.fullmatch(name) else quoted(name) for name in items)
    fix = Replacement("Make `tools` a list of Gemini CLI's names", span, f"[{listed}]")
    fields.report.refuse(Fault("invalid-field", cause, remedy, span, fix))
    return rewritten
