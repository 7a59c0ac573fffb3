"""The agents that come with Copilot CLI, and what a file with the name of one does to it."""

from msgspec.structs import replace

from subagentd.formats.document import cite
from subagentd.hostkit.access import FULL_ACCESS, SESSION_TOOLS
from subagentd.hostkit.influences import influenced
from subagentd.hostkit.sources import Found, Influence
from subagentd.hosts.copilot import tools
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


def narrowed_by(builtin: Found, file: Found) -> Found:
    """The built-in keeps its prompt, and of its tools only those that the file lists too."""
    agent, limit = builtin.parsed.agent, file.parsed.agent
    if not (agent and agent.access and limit and limit.tools is not None):
        return builtin
    access = tuple(kind for kind in agent.access if kind in tools.access(limit.tools))
    influence = Influence(file.path, file.parsed.details, f"limits the tools of {cite(agent.name)}", "narrows")
    narrower = replace(agent, access=access, unknown_tools=tools.unknown(limit.tools))
    return builtin if narrower == agent else influenced(builtin, narrower, [influence])
