"""Copilot CLI's names for tools. It checks none, and a name that matches nothing gives no tool."""

from collections.abc import Sequence

from subagentd.hostkit.powers.access import FULL_ACCESS, SESSION_TOOLS
from subagentd.model import Access

_BY_ACCESS: dict[Access, str] = {
    "read": """read view notebookread search grep glob codebase readfile filesearch textsearch search-readfile
        search-codebase search-filesearch search-textsearch""",
    "write": """edit create multiedit write notebookedit editfiles createfile createdirectory edit-editfiles
        create-createfile""",
    "run": "execute shell bash runcommands runinterminal runcommands-runinterminal",
}
KINDS: dict[str, Access] = {name: kind for kind, names in _BY_ACCESS.items() for name in names.split()}
"""In lower case, since it matches these in any case. Claude Code's names and VS Code's are among them."""
_EXACT_KINDS: dict[str, Access] = {
    **dict.fromkeys(("read_file", "grep_search", "file_search", "semantic_search", "rg"), "read"),
    "apply_patch": "write",
}
"""These match only in this case. `rg` and `apply_patch` exist only with some models, and we count them always."""
_HARMLESS_TOOLS = "web fetch webfetch websearch web_fetch web_search todo todos todowrite update_todo ask_user"
_OTHER_TOOLS = """agent task custom-agent runsubagent list_agents read_agent write_agent skill sql session_store_sql lsp
    powershell read_bash list_bash stop_bash tool_search_tool fetch_copilot_cli_documentation"""
_OTHER_COPILOTS = """runtasks runtests terminalcommand getterminaloutput terminallastcommand runcommand editnotebook
    listdirectory usages changes problems new vscode ls run_in_terminal create_file write_file"""
_NO_TOOL = frozenset(_OTHER_COPILOTS.split())
_HARMLESS = frozenset(_HARMLESS_TOOLS.split())
_BUILT_IN = _HARMLESS.union(_OTHER_TOOLS.split())
_VSCODE_GROUPS = frozenset({"read", "edit", "search", "execute", "web", "vscode", "agent", "runcommands", "runtasks"})
"""What VS Code writes before a slash. Any other prefix is taken for an MCP server."""


def kind_of_tool(name: str) -> Access | None:
    """Only the part after the last slash counts. The prefix is not checked."""
    tool = name.rpartition("/")[2]
    return _EXACT_KINDS.get(tool) or KINDS.get(tool.lower())


def access(names: Sequence[str] | None) -> tuple[Access, ...]:
    if names is None or "*" in names:
        return FULL_ACCESS
    given = set(map(kind_of_tool, names))
    return tuple(kind for kind in FULL_ACCESS if kind in given)


def is_of_a_server(name: str) -> bool:
    prefix = name.rpartition("/")[0]
    return prefix not in ("", "*") and prefix.lower() not in _VSCODE_GROUPS


def unknown(names: Sequence[str] | None) -> tuple[str, ...]:
    """`agent` is among them, since the agents that it starts may have any tool. So is `powershell`, for Windows."""
    return SESSION_TOOLS if names is None else tuple(dict.fromkeys(filter(_is_unknown, names)))


def _is_unknown(name: str) -> bool:
    if name == "*" or is_of_a_server(name):
        return True
    return not (kind_of_tool(name) or gives_nothing(name) or _last_part(name) in _HARMLESS)


def may_match(name: str) -> bool:
    return bool(kind_of_tool(name)) or is_of_a_server(name) or _last_part(name) in _BUILT_IN


def gives_nothing(name: str) -> bool:
    """Whether that is certain. An MCP server may have a tool of any other name."""
    tool = _last_part(name)
    is_lost = not tool or "/" in name or tool in _NO_TOOL or tool in _EXACT_KINDS or any(sign in tool for sign in "*( ")
    return is_lost and not may_match(name)


def _last_part(name: str) -> str:
    return name.rpartition("/")[2].lower()
