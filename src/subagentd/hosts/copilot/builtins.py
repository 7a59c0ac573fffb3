"""The agents that come with Copilot CLI, and what a file with the name of one does to it."""

from subagentd.hostkit.access import FULL_ACCESS, SESSION_TOOLS
from subagentd.model import Access, Agent


def _builtin(name: str, description: str, access: tuple[Access, ...] = FULL_ACCESS) -> Agent:
    return Agent(name=name, description=description, access=access, unknown_tools=SESSION_TOOLS)


BUILTINS = (
    _builtin("explore", "Searches and reads the code", ("read", "run")),
    _builtin("task", "Runs builds and tests, and reports briefly"),
    _builtin("general-purpose", "Takes tasks of several steps"),
    _builtin("code-review", "Reviews a change"),
    _builtin("research", "Researches a question in depth"),
    _builtin("security-review", "Looks for security faults in a change"),
    Agent(name="rubber-duck", description="Not always on offer, but its name is reserved"),
    Agent(name="rem-agent", description="Not always on offer, but its name is reserved"),
)
BUILTIN_NAMES = tuple(agent.name for agent in BUILTINS)
