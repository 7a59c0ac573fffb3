"""VT Code's names for tools, and the access that they give. The names are data: update them with its version."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial

from msgspec import Struct

from subagentd.catalog import CATALOG
from subagentd.formats.document import Fault, excerpt
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.spelling import if_you_meant, near_miss
from subagentd.hostkit.powers.access import SESSION_TOOLS, access_of
from subagentd.hostkit.powers.tool_limit import Purpose, by_listing
from subagentd.hostkit.powers.tool_spelling import unknown_tools
from subagentd.hostkit.vocabulary import foreign_tool
from subagentd.model import Access


def by_word(**groups: str) -> dict[str, str]:
    """From each word of a group to that group's name."""
    return {word: name for name, words in groups.items() for word in words.split()}


READERS = "read read_file readfile grep grep_file grepfile glob list list_file list_files listfile listfiles list-files"
RENAMED = by_word(
    exec_command=f"{READERS} bash shell command exec_command",
    apply_patch="write edit multiedit multi_edit multi-edit patch applypatch apply_patch",
    spawn_agent="agent task",
    request_user_input="askuserquestion ask_user_question requestuserinput request_user_input",
    code_search="code_search",
)
OFFERED = (
    "exec_command",
    "write_stdin",
    "apply_patch",
    "code_search",
    "web_search",
    "web_fetch",
    "request_user_input",
    "spawn_agent",
    "task_tracker",
    "list_skills",
    "load_skill",
    "load_skill_resource",
)
"""The usual tools, which completion offers."""
BY_PURPOSE: Mapping[Purpose, str] = {
    "shell": "exec_command",
    "edit": "apply_patch",
    "write": "apply_patch",
    "grep": "code_search",
    "fetch": "web_fetch",
    "search": "web_search",
    "todo": "task_tracker",
    "agent": "spawn_agent",
    "skill": "load_skill",
    "ask": "request_user_input",
}
ENFORCER = by_listing(
    {**BY_PURPOSE, "read": "code_search", "glob": "code_search", "list": "code_search"},  # `read_file` means the shell
    ("tools", "allowed_tools", "enabled_tools", "disallowedTools", "disallowed_tools", "disabled_tools"),
)
_TOOLS_WITH: Mapping[Access, str] = {
    "read": "code_search read_file grep_file list_files search_dispatch_internal",
    "write": """apply_patch write_file edit_file create_file delete_file move_file copy_file search_replace file_op
        file_operation_internal""",
    "run": "exec_command shell exec_pty_cmd run_pty_cmd create_pty_session execute_code command_session_internal",
}
KINDS = {tool: kind for kind, names in _TOOLS_WITH.items() for tool in names.split()}
_OTHERS = """agent ask_questions close_agent close_pty_session cron cron_create cron_delete cron_list defuddle_fetch
    fetch fetch_url get_errors list_pty_sessions matrix memory read_pty_session record_decision resize_pty_session
    resume_agent search_tools send_input send_pty_input spawn_background_subprocess start_planning think wait_agent"""
KNOWN = frozenset((*OFFERED, *KINDS, *_OTHERS.split()))
_OF_UNKNOWN_POWER = """agent spawn_agent spawn_background_subprocess resume_agent send_input matrix write_stdin
    send_pty_input load_skill search_tools cron cron_create memory start_planning"""
"""They set other agents, tools or running programs to work, or may write files of their own."""
_UNDERSTOOD = KNOWN.difference(_OF_UNKNOWN_POWER.split())
_SUGGESTED = (*OFFERED, *RENAMED)
_LONGEST_CACHED = 1000
_RELEASE = f"{CATALOG['vtcode'].title} {CATALOG['vtcode'].version}"


def _renamed(tool: str) -> str:
    return RENAMED.get(tool.lower().removesuffix("(*)").strip(), tool)


def renamed(tools: Iterable[str]) -> list[str]:
    once: dict[str, str] = {}
    for name in map(_renamed, tools):
        once.setdefault(name.lower(), name)
    return list(once.values())


def access(allowed: Sequence[str] | None, denied: Sequence[str]) -> tuple[Access, ...]:
    offered = set(map(str.lower, OFFERED if allowed is None else allowed))
    return access_of(offered.difference(map(str.lower, denied)), KINDS)


def unknown(allowed: Sequence[str] | None, denied: Sequence[str]) -> tuple[str, ...]:
    """A name with a specifier, or one that only another host has, matches nothing."""
    if allowed is None:
        return SESSION_TOOLS
    settled = _UNDERSTOOD.union(map(str.lower, denied))
    left = (name for name in allowed if name.lower() not in settled and "(" not in name)
    return tuple(name for name in left if name.lower() in KNOWN or not foreign_tool(name, "vtcode"))


def _is_known(tool: str, *, renames: bool) -> bool:
    word = (_renamed(tool.strip()) if renames else tool.strip()).lower()
    return not word or word in KNOWN or word.startswith("mcp")


class ToolLimits(Struct, frozen=True):
    """The two lists in VT Code's names, and the access that results."""

    allowed: list[str] | None
    denied: list[str]
    access: tuple[Access, ...]
    unknown: tuple[str, ...]
    all_known: bool


def resolve(allowed: Sequence[str] | None, denied: Sequence[str], *, renames: bool) -> ToolLimits:
    is_short = sum(map(len, (*(allowed or ()), *denied))) <= _LONGEST_CACHED
    return (_resolve if is_short else _resolve.__wrapped__)(
        None if allowed is None else tuple(allowed), tuple(denied), renames
    )


@lru_cache(maxsize=256)  # many files have the same lists
def _resolve(allowed: tuple[str, ...] | None, denied: tuple[str, ...], renames: bool) -> ToolLimits:
    all_known = all(_is_known(tool, renames=renames) for tool in (*(allowed or ()), *denied))
    spell = renamed if renames else list
    kept, removed = None if allowed is None else spell(allowed), spell(denied)
    return ToolLimits(kept, removed, access(kept, removed), unknown(kept, removed), all_known)


def check_names(fields: Fields, name: str, *, renames: bool) -> None:
    """Skills and newer versions add tools, so a name is worth a warning only where we can tell what was meant."""
    key, written = fields.get(name)
    if not isinstance(written, str | list):
        return
    for tool in unknown_tools(fields, key, partial(_is_known, renames=renames)):
        cause, remedy = f"{excerpt(tool.name)} is not a tool in {_RELEASE}", _remedy(tool.name, grants=name == "tools")
        if name == "tools":
            advice = remedy or "Write one of VT Code's names in its place, unless a skill adds it"
            fault = Fault("unknown-tool", cause, advice, tool.span)
            fields.report.add("warning" if remedy else "info", fault, "drops the name")
        elif remedy:
            fields.report.warn(Fault("unrestricted-tools", cause, remedy, tool.span), "denies nothing for it")


def _remedy(tool: str, *, grants: bool) -> str | None:
    base, bracket, _ = tool.partition("(")
    if bracket and _renamed(base.strip()).lower() in KNOWN:
        return "Name the tool alone here, and put the pattern in a rule under `permissions`"
    if foreign := foreign_tool(tool, "vtcode"):
        return foreign.equivalent and f"That is {foreign.owner}'s name; VT Code calls it `{foreign.equivalent}`"
    meant = near_miss(tool, _SUGGESTED)
    if grants and meant in READERS.split():  # spelt rightly, it would give the shell
        return "To let it read files, write `code_search`"
    return meant and if_you_meant(_renamed(meant))
