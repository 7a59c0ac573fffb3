"""The agents that come with VT Code."""

from typing import Any

from subagentd.hosts.vtcode import tools
from subagentd.hosts.vtcode.delegates import as_delegate
from subagentd.model import Agent, Permissions

_MAY_ONLY_READ = Permissions("deny", allow=("read",))
_SEARCH_AND_ASK = ("code_search", "exec_command", "request_user_input")


def _builtin(name: str, description: str, mode: str, *aliases: str, **more: Any) -> Agent:
    defaults: dict[str, Any] = {
        "permissions": Permissions(),
        "access": tools.access(more.get("tools"), ()),
        "unknown_tools": tools.unknown(more.get("tools"), ()),
    }
    return Agent(name=name, description=description, mode=mode, aliases=aliases, **(defaults | more))


def _restricted(name: str, description: str, mode: str, *aliases: str, **more: Any) -> Agent:
    """It lists the shell. A subagent loses that, and a main agent keeps an unknown part of it."""
    return as_delegate(_builtin(name, description, mode, *aliases, permissions=_MAY_ONLY_READ, access=None, **more))


BUILTINS = (
    _builtin("build", "Makes changes, asking before risky steps", "primary", "builder"),
    _builtin(
        "auto", "Works through a task without stopping to ask", "primary", "autonomous", permissions=Permissions("auto")
    ),
    _restricted("plan", "Works out a plan and changes nothing", "primary", "planner", tools=_SEARCH_AND_ASK),
    _restricted("duck", "Talks a problem through", "primary", tools=_SEARCH_AND_ASK),
    _builtin("default", "Takes delegated work when no agent is named", "subagent"),
    _restricted(
        "explorer",
        "Searches and reads the code",
        "subagent",
        "explore",
        model="small",
        tools=("code_search", "exec_command", "read_file", "list_files"),
    ),
    _builtin("worker", "Carries out one bounded change", "subagent", "general", "general-purpose"),
)
