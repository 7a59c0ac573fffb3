"""The agents that come with Copilot CLI, and what a file with the name of one does to it."""

from msgspec.structs import replace

from subagentd.formats.document import cite
from subagentd.hostkit.powers.access import with_session_tools
from subagentd.hostkit.powers.influences import influenced
from subagentd.hostkit.sources import Found, Influence
from subagentd.hosts.copilot import tools
from subagentd.model import Agent

BUILTINS = (
    with_session_tools("explore", "Searches and reads the code", ("read", "run")),
    with_session_tools("task", "Runs builds and tests, and reports briefly"),
    with_session_tools("general-purpose", "Takes tasks of several steps"),
    with_session_tools("code-review", "Reviews a change"),
    with_session_tools("research", "Researches a question in depth"),
    with_session_tools("security-review", "Looks for security faults in a change"),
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
    influence = Influence(file.path, file.parsed.details, f"limits the tools of {cite(agent.name)}")
    narrower = replace(agent, access=access, unknown_tools=tools.unknown(limit.tools))
    return builtin if narrower == agent else influenced(builtin, narrower, [influence])
