"""VS Code's names for tools. They match only in their own case, and extensions and MCP servers add more."""

from collections.abc import Sequence

from subagentd.formats import regex
from subagentd.hostkit.powers.access import FULL_ACCESS, SESSION_TOOLS, access_of
from subagentd.hostkit.powers.unmatched_tools import built_in_names
from subagentd.model import Access


def _spellings(full_names: str) -> list[str]:
    """A tool also answers to its name without its set."""
    return [name for full in full_names.split() for name in (full, full.rpartition("/")[2])]


# `runCommands`, `runTasks` and `runNotebooks` are the sets' earlier names.
_BY_ACCESS: dict[Access, str] = {
    "read": """read read/readFile read/getNotebookSummary read/readNotebookCellOutput read/problems search
        search/readFile search/codebase search/fileSearch search/textSearch search/listDirectory search/searchResults
        search/changes search/usages runNotebooks/getNotebookSummary runNotebooks/readNotebookCellOutput""",
    "write": """edit edit/editFiles edit/createFile edit/createDirectory edit/editNotebook edit/createJupyterNotebook
        edit/rename""",
    "run": """execute shell execute/runInTerminal execute/createAndRunTask execute/runTask execute/runTests
        execute/runNotebookCell runCommands runCommands/runInTerminal runTasks runTasks/createAndRunTask
        runTasks/runTask runNotebooks runNotebooks/runCell""",
}
KINDS: dict[str, Access] = {name: kind for kind, names in _BY_ACCESS.items() for name in _spellings(names)}
_HARMLESS = _spellings(
    """web web/fetch web/githubRepo todo todos vscode/askQuestions read/terminalSelection read/terminalLastCommand
    execute/getTerminalOutput execute/awaitTerminal execute/testFailure runCommands/terminalSelection
    runCommands/terminalLastCommand runCommands/getTerminalOutput"""
)
KNOWN = (*KINDS, *_HARMLESS, "agent", "agent/runSubagent", "runSubagent", "vscode")
_KNOWN, _IN_LOWER_CASE = frozenset(KNOWN), frozenset(name.lower() for name in KNOWN)

FROM_CLAUDE = {
    "Read": ("read/readFile", "read/getNotebookSummary"),
    "Grep": ("search/textSearch",),
    "Glob": ("search/fileSearch",),
    "Edit": ("edit/editNotebook", "edit/editFiles"),
    "Write": ("edit/createDirectory", "edit/createFile", "edit/createJupyterNotebook"),
    "NotebookEdit": ("edit/editNotebook",),
    "Bash": ("execute",),
    "WebFetch": ("web",),
    "WebSearch": ("web",),
    "Task": ("agent",),
    "AskUserQuestion": ("vscode/askQuestions",),
}
"""In a `.claude/agents` folder, every other name is dropped."""

_NAME = regex.deferred(r"""[ \t]*+(?:(?:"([^"]*+)"?|'([^']*+)'?)[ \t]*+|([^,]*+)),?""")


def split(text: str) -> list[str]:
    """At commas, except in quotes."""
    return [name for double, single, bare in _NAME.findall(text) if (name := double or single or bare.rstrip())]


def gives_nothing(name: str) -> bool:
    """Any other name may be an extension's or an MCP server's."""
    if name in _KNOWN:
        return False
    return name == "*" or "(" in name or name.lower() in _IN_LOWER_CASE or name in built_in_names()


def access(names: Sequence[str] | None) -> tuple[Access, ...]:
    return FULL_ACCESS if names is None else access_of(names, KINDS)


def unknown(names: Sequence[str] | None) -> tuple[str, ...]:
    """`agent` is among them, since the agents that it starts may have any tool."""
    if names is None:
        return SESSION_TOOLS
    return tuple(
        name for name in dict.fromkeys(names) if not (name in KINDS or name in _HARMLESS or gives_nothing(name))
    )
